package traffic

import (
	"net/url"
	"regexp"
	"strings"
)

// MatchURL reads ** as anything and, beside it, * as anything but a slash. With
// no ** a star is anything, and with no star the pattern is a part of the URL.
func MatchURL(pattern, url string) bool {
	if !strings.Contains(pattern, "*") {
		return strings.Contains(url, pattern)
	}
	star := ".*"
	if strings.Contains(pattern, "**") {
		star = "[^/]*"
	}
	expression := strings.NewReplacer(`\*\*`, ".*", `\*`, star).Replace(regexp.QuoteMeta(pattern))
	matched, _ := regexp.MatchString("^"+expression+"$", url)
	return matched
}

// Origin is a URL's scheme, host and port as Chrome writes them, or "" for what is not http or https.
func Origin(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	// What follows the host may hold escapes that Chrome accepts and Go does not.
	u, err := url.Parse(scheme + "://" + rest[:strings.IndexAny(rest+"/", `/?#\`)])
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

// EscapePart escapes text for any part of a URL. A space is never a +, which a path does not read as one.
func EscapePart(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
