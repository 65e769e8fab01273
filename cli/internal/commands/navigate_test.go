package commands

import (
	"testing"

	"chrome-use/cli/internal/command"
)

func TestCompleteURL(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com": "https://example.com", " example.com:8443/a?b=http://c ": "https://example.com:8443/a?b=http://c",
		"localhost:3000": "http://localhost:3000", "app.localhost/x": "http://app.localhost/x", "[::1]:80": "http://[::1]:80",
		"localhost.example.com": "https://localhost.example.com", "about:blank": "about:blank", "javascript:1": "", "two words": "",
	} {
		if got, err := completeURL(&command.Env{}, typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}
