package logfile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"
)

func TestKeepsTheNewestEntriesWithinItsBound(t *testing.T) {
	log := File{Path: filepath.Join(t.TempDir(), "log"), Limit: 1000}
	for n := range 1000 {
		if _, err := fmt.Fprintf(log, "entry %03d\n", n); err != nil {
			t.Fatal(err)
		}
	}
	all, err := log.ReadAll()
	if err != nil || len(all) < 1000 || len(all) > 2020 || !bytes.HasSuffix(all, []byte("entry 998\nentry 999\n")) {
		t.Errorf("%d bytes, %v", len(all), err)
	}
}
