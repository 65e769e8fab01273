package browser

import (
	"fmt"
	"testing"
)

func TestKept(t *testing.T) {
	for _, c := range []struct {
		want, got string
		kept      bool
	}{
		{"5551234567", "(555) 123-4567", true}, {"5551234567", "+1 555 123 4567", true}, {"1234.5", "$1,234.50", true},
		{"1234.5", "1.234,50 €", true}, {"abc", "ABC", true}, {"My Post", "my-post", true}, {"2027-03-04", "March 4, 2027", true},
		{"", "(___) ___", true},
		{"5551234567", "(555) 123-456", false}, {"12.5", "125", false}, {"-5", "5", false}, {"a@b.co", "ab.co", false},
		{"hello", "oldhello", false}, {"", "x", false}, {"hello", "", false}, {"100", "1000", false},
	} {
		if kept(c.want, c.got) != c.kept {
			t.Errorf("kept(%q, %q) is not %v", c.want, c.got, c.kept)
		}
	}
}

func TestShortcutsOnEachSystem(t *testing.T) {
	for _, c := range []struct {
		chord string
		mac   bool
		want  string
	}{
		{"ControlOrMeta+a", false, "a 2 <nil> <nil>"}, {"ControlOrMeta+A", true, "a 4 [selectAll] <nil>"},
		{"Meta+Shift+z", true, "Z 12 [redo] <nil>"}, {"Shift+Alt+Left", true, "ArrowLeft 9 [moveWordLeftAndModifySelection] <nil>"},
		{"Shift+1", false, "! 8 <nil> !"}, {"Control++", false, "+ 10 <nil> <nil>"}, {"é", false, "é 0 <nil> é"},
	} {
		keys, err := parseChord(c.chord, c.mac)
		if err != nil {
			t.Fatal(err)
		}
		modifiers := 0
		for _, k := range keys {
			modifiers |= k.bit
		}
		e := keys[len(keys)-1].event(true, modifiers, c.mac)
		if got := fmt.Sprintf("%v %v %v %v", e["key"], e["modifiers"], e["commands"], e["text"]); got != c.want {
			t.Errorf("%s: got %s, want %s", c.chord, got, c.want)
		}
	}
}
