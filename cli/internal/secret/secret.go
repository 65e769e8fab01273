// Package secret keeps passwords and tokens out of what is printed or logged. It knows them by their names.
package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden stands for a value that was left out.
const Hidden = "(hidden)"

// Named reports whether a header, field or query parameter is named like one that holds a secret.
func Named(name string) bool {
	name = strings.ToLower(name)
	parts := []string{"passw", "passphrase", "pwd", "secret", "token", "authorization", "cookie", "credential", "api-key", "api_key", "apikey", "signature"}
	return slices.Contains([]string{"pass", "pw", "key", "sig", "otp", "pin", "cvc", "cvv"}, name) ||
		slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) }) && !strings.HasPrefix(name, "access-control-")
}

// OutOfURL hides a URL's password and its secret query values. Other text comes back as it is.
func OutOfURL(text string) string {
	if !strings.ContainsAny(text, "@?#") || strings.HasPrefix(text, "@") {
		return text
	}
	scheme := ""
	if !strings.Contains(text, "://") {
		scheme = "https://"
	}
	u, err := url.Parse(scheme + text)
	if err != nil {
		return text
	}
	if password, _ := u.User.Password(); password != "" {
		u.User = nil
		text = strings.TrimPrefix(u.String(), scheme)
	}
	for _, pair := range strings.FieldsFunc(u.RawQuery+"&"+u.EscapedFragment(), func(r rune) bool { return r == '&' || r == '?' }) {
		if name, _, ok := strings.Cut(pair, "="); ok && Named(name) {
			text = strings.Replace(text, pair, name+"="+Hidden, 1)
		}
	}
	return text
}

// fields matches a name and its value, in each kind of body.
var fields = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"json":      regexp.MustCompile(`"([^"\\]{1,80})"\s*:\s*"((?:[^"\\]|\\.)+)"`),
		"multipart": regexp.MustCompile(`(?s); name="([^"]+)"\r\n\r\n(.*?)\r\n--`),
		"form":      regexp.MustCompile(`(?:^|&)([^=&\s]{1,80})=([^&]+)`),
	}
})

// OutOfBody hides the secret fields of a form or of JSON.
func OutOfBody(body string) string {
	kind := "form"
	switch start := strings.TrimSpace(body); {
	case strings.HasPrefix(start, "{") || strings.HasPrefix(start, "["):
		kind = "json"
	case strings.HasPrefix(start, "--"):
		kind = "multipart"
	case strings.ContainsAny(start, " \n<"):
		return body
	}
	var out strings.Builder
	done := 0
	for _, at := range fields()[kind].FindAllStringSubmatchIndex(body, -1) {
		if Named(body[at[2]:at[3]]) {
			out.WriteString(body[done:at[4]] + Hidden)
			done = at[5]
		}
	}
	return out.String() + body[done:]
}
