package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestAllows(t *testing.T) {
	domains, err := ParseDomains([]string{"Example.com., *.bücher.test", "::1"})
	if err != nil {
		t.Fatal(err)
	}
	for want, urls := range map[bool]string{
		true: `https://EXAMPLE.com./a http://evil.test@example.com:81 wss://example.com about:blank blob:https://example.com/1
			https://a.xn--bcher-kva.test https://bücher.test http://[0::1]:80/`,
		false: `https://example.com.evil.test https://notexample.com https://a.example.com https://example.com@evil.test https://evil.test\@example.com
			https://evil.test#@example.com https://evil.test?example.com https://exаmple.com https://xbücher.test https://example.com..
			file://example.com/etc data:text/html,https://example.com javascript://example.com/%0aalert(1) view-source:https://example.com blob:null/1`,
	} {
		for url := range strings.FieldsSeq(urls) {
			if domains.Allows(url) != want {
				t.Errorf("%s: want %v", url, want)
			}
		}
	}
}

func TestWithinOnlyNarrows(t *testing.T) {
	if got := (Domains{"*.a.test", "b.test"}).Within(Domains{"x.a.test", "*.b.test", "c.test"}); !slices.Equal(got, Domains{"b.test", "x.a.test"}) {
		t.Error(got)
	}
	if (Domains{"a.test"}).Within(Domains{"b.test"}).Allows("https://b.test") {
		t.Error("lists with nothing in common allow something")
	}
}
