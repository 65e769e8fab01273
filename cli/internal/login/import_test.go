package login

import (
	"fmt"
	"strings"
	"testing"

	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

func parse(text string) (string, error) {
	cookies, err := ParseCookies(userfile.New("f", text), Cookie{Path: "/"}, "tab.test")
	var all []string
	for _, c := range cookies {
		all = append(all, fmt.Sprint(c.Name, "=", c.Value, "@", c.Domain, c.Path, map[bool]string{true: "+s"}[c.Secure], map[bool]string{true: "+h"}[c.HTTPOnly], c.SameSite))
	}
	return strings.Join(all, " "), err
}

func TestEveryFormReadsAlikeHoweverItWasSaved(t *testing.T) {
	for text, want := range map[string]string{
		"curl 'https://a.test/x' \\\n  -H 'referer: https://b.test/' \\\n  -b 'a=1; b=x=y'":   "a=1@a.test/+s b=x=y@a.test/+s",
		`curl -X POST http://a.test:81 -H $'Cookie: a=it\'s\u0021; b=\u00e9' --data-raw '-b'`: "a=it's!@a.test/ b=é@a.test/",
		"curl ^\"http://a.test/?q=^%^20^\" ^\n  -b ^\"a=^%^3D^&^\\^\"q^\\^\"; b=^^^$x^\"":     `a=%3D&"q"@a.test/ b=^$x@a.test/`,
		"curl.exe \"http://a.test\" ^\n -H \"Cookie: a=1\"":                                   "a=1@a.test/",
		"Cookie: a=1; __Host-b=2;": "a=1@tab.test/ __Host-b=2@tab.test/+s",
		"a=1;\nb=":                 "a=1@tab.test/ b=@tab.test/",
		"GET / HTTP/1.1\nHost: x\ncookie: a=1\nA: b=2":                                                                           "a=1@tab.test/",
		"# Netscape HTTP Cookie File\n.a.test\tTRUE\t/\tTRUE\t0\ta\t1\n#HttpOnly_a.test\tFALSE\t/p\tFALSE\t0\tb\t":               "a=1@.a.test/+s b=@a.test/p+h",
		"a.test\tFALSE\t/\tFALSE\t0\ta\tx=1":                                                                                     "a=x=1@a.test/",
		`[{"name":"a","value":"1","domain":"a.test","hostOnly":false,"sameSite":"no_restriction","secure":true,"storeId":null}]`: "a=1@.a.test/+sNone",
		`{"cookies":[{"name":"a","value":"1","sameSite":null}]}`:                                                                 "a=1@tab.test/",
	} {
		for _, saved := range []string{text, "\n\n" + text + "\n\n", strings.ReplaceAll(text+"\n", "\n", "\r\n"), strings.ReplaceAll(text+"\n", "\n", " \n")} {
			if got, err := parse(saved); got != want {
				t.Errorf("%q:\n got %s, %v\nwant %s", saved, got, err, want)
			}
		}
	}
}

func TestAMistakeNamesItsLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"curl http://a.test \\\n -b 'a=hunter2":                                        "line 2",
		"curl http://a.test \\\n -H 'A: b' \\\n -b 'hunter2'":                          "line 3",
		"curl http://a.test -b a=hunter2;\ncurl http://b.test":                         "several sites",
		"curl http://a.test":                                                           "holds no cookie",
		"\n\na=1; hunter2":                                                             "line 3",
		"# x\na.test\tTRUE\t/\tTRUE\t0\ta\t1\na.test TRUE / TRUE 0 a hunter2":          "line 3",
		"# x\na.test\tTRUE\t/\tTRUE\thunter2\ta\t1":                                    "line 2",
		"[{\"name\":\"a\",\"value\":\"1\"},\n{\"name\":\"b\",\"value\":\"hunter2;\"}]": "line 2",
		"[\n{\"name\":\"a\",\"value\":hunter2}]":                                       "line 2",
		"[\n\n{\"name\":\"a\"}]":                                                       "line 3",
	} {
		if _, err := parse(text); !fault.Is(err, fault.InvalidFile) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParseCookies(f *testing.F) {
	f.Add(`curl http://a.test -b $'a=\x41\'`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(text); err != nil && !fault.Is(err, fault.InvalidFile) {
			t.Fatal(err)
		}
	})
}
