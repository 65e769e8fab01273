// Package printable makes text from a page safe to print: it cannot forge a line
// or reach the terminal with a control character.
package printable

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

func dangerous(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r == 0x2028 || r == 0x2029 || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// Clean escapes every control character but newline and tab. JSON stays JSON.
func Clean(text string) string {
	if !strings.ContainsFunc(text, dangerous) {
		return text
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if dangerous(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// JSON encodes a value compactly, leaving <, > and & as they are.
func JSON(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return Clean(strings.TrimSuffix(out.String(), "\n")), err
}

// Quote is text as a JSON string, on one line.
func Quote(text string) string {
	quoted, _ := JSON(text)
	return quoted
}

// Shorten cuts text to about most bytes, between characters, and marks the cut.
func Shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}

// Unescaped rewrites JSON's \u escapes as the characters that they stand for, where that is safe.
func Unescaped(raw string) string {
	if !strings.Contains(raw, `\u`) {
		return raw
	}
	return EachString(raw, func(text string, _ bool) string { return text })
}

// EachString rewrites the strings of a JSON text.
func EachString(raw string, change func(text string, isKey bool) string) string {
	var out strings.Builder
	for {
		start := strings.IndexByte(raw, '"')
		if start < 0 {
			return out.String() + raw
		}
		text := gjson.Parse(raw[start:])
		rest := raw[start+len(text.Raw):]
		out.WriteString(raw[:start] + Quote(change(text.Str, strings.HasPrefix(rest, ":"))))
		raw = rest
	}
}
