package userfile

import (
	"strings"
	"testing"

	"chrome-use/internal/fault"
)

func TestText(t *testing.T) {
	for _, saved := range []string{"é", "\xef\xbb\xbfé", "\xff\xfe\xe9\x00"} {
		if got, err := Text("x", strings.NewReader(saved)); got != "é" {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	for _, saved := range []string{"\xe9", "a\x00b\x00", strings.Repeat("x", Most+1)} {
		if _, err := Text("x", strings.NewReader(saved)); !fault.Is(err, fault.Usage) {
			t.Errorf("%.9q: %v", saved, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n\r\n\"on\": hunter2}":           "line 3: this is not valid JSON",
		"{\n\"on\": \"hunter2\"\n}":           "line 2: on must be true or false",
		"{\"on\": true,\r\"of\": true}":       `line 2: "of" is not a field`,
		"{\"on\": true,\n\n\"on\": false}":    "line 3: on is given twice",
		"":                                    "line 1: the file is empty",
		"null":                                "line 1: it holds only null",
		"[]":                                  "line 1: the whole must be an object",
		strings.Repeat(`{"on":`, 20000) + "1": "nested too deeply",
	} {
		var into struct {
			On bool `json:"on"`
		}
		if err := New("f", text).DecodeStrict(&into); !fault.Is(err, fault.InvalidFile) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}
