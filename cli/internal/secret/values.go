package secret

import (
	"net/url"
	"strings"

	"chrome-use/internal/printable"
)

// shortest is the length below which hiding a value would garble more than it guards.
const shortest = 4

// Values are secrets that this process knows, which a page might repeat.
type Values []string

// OutOf hides them in a text, also where it quotes them or puts them in a URL.
func (v Values) OutOf(text string) string {
	for _, value := range v {
		quoted := printable.Quote(value)
		for _, form := range []string{value, quoted[1 : len(quoted)-1], url.QueryEscape(value), url.PathEscape(value)} {
			if len(value) >= shortest {
				text = strings.ReplaceAll(text, form, Hidden)
			}
		}
	}
	return text
}

// OutOfJSON hides them in the strings of a compact JSON text, and leaves its keys.
func (v Values) OutOfJSON(raw string) string {
	if v == nil {
		return raw
	}
	return printable.EachString(raw, func(text string, isKey bool) string {
		if isKey {
			return text
		}
		return v.OutOf(text)
	})
}
