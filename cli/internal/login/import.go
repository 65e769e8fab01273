package login

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"chrome-use/cli/internal/traffic"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

// ParseCookies reads a copied cURL command, a Cookie header, a JSON export or a Netscape file.
// like gives the attributes that the file does not; a cURL command's URL supplies a domain that like lacks.
func ParseCookies(file userfile.File, like Cookie, host string) (cookies []Cookie, err error) {
	text := strings.TrimSpace(file.Text)
	program := strings.ToLower(append(strings.Fields(strings.TrimPrefix(text, "$ ")), "")[0])
	if program == "curl" || program == "curl.exe" {
		cookies, err = fromCURL(file, like)
	} else if like.Domain = cmp.Or(like.Domain, host); strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		cookies, err = fromJSON(file, like)
	} else if first, _, _ := strings.Cut(text, "\t"); strings.HasPrefix(text, "#") || first != text && !strings.ContainsAny(first, "=") && !strings.HasSuffix(first, ":") {
		cookies, err = fromNetscape(file)
	} else {
		cookies, err = fromHeaders(file, like)
	}
	if err == nil && len(cookies) == 0 {
		err = fault.New(fault.InvalidFile, "%s holds no cookie. Nothing was changed.", file.Name).Try("in DevTools, on a request that is signed in: Copy as cURL")
	}
	return cookies, err
}

func checked(file userfile.File, offset int, c Cookie) error {
	if c.Domain == "" {
		return file.Fault(offset, "it does not say which site the cookie is for").Try("open that site first, or add --url")
	} else if flaw := c.Flaw(); flaw != "" {
		return file.Fault(offset, "%s", flaw)
	}
	return nil
}

// fromHeaders reads "a=1; b=2", alone, after "Cookie:", or among a request's other headers.
func fromHeaders(file userfile.File, like Cookie) (cookies []Cookie, err error) {
	header := regexp.MustCompile(`(?im)^[ \t]*cookie:\s*(.*)`)
	lines := header.FindAllStringSubmatchIndex(file.Text, -1)
	if len(lines) == 0 || len(lines) == 1 && !regexp.MustCompile(`(?m)^[\w-]+: `).MatchString(header.ReplaceAllString(file.Text, "")) {
		// With no other header, a value that was wrapped onto more lines is all cookies.
		lines = regexp.MustCompile(`(?im)^[ \t]*(?:cookie:)?(.*)`).FindAllStringSubmatchIndex(file.Text, -1)
	}
	for _, at := range lines {
		if cookies, err = appendPairs(cookies, file, at[2], file.Text[at[2]:at[3]], like); err != nil {
			return nil, err
		}
	}
	return cookies, nil
}

func appendPairs(cookies []Cookie, file userfile.File, offset int, header string, like Cookie) ([]Cookie, error) {
	for pair := range strings.SplitSeq(header, ";") {
		name, value, isPair := strings.Cut(pair, "=")
		c := like
		if c.Name, c.Value = strings.TrimSpace(name), strings.TrimSpace(value); c.Name == "" && !isPair {
			continue
		} else if !isPair || strings.ContainsAny(c.Name, " \t") {
			return nil, file.Fault(offset, "cookies are written NAME=VALUE; NAME=VALUE")
		}
		// A request does not show attributes, but these names are only sent with them.
		if lower := strings.ToLower(c.Name); strings.HasPrefix(lower, "__host-") {
			c.Secure, c.Path, c.Domain = true, "/", c.Host()
		} else if strings.HasPrefix(lower, "__secure-") {
			c.Secure = true
		}
		if err := checked(file, offset, c); err != nil {
			return nil, err
		}
		cookies = append(cookies, c)
	}
	return cookies, nil
}

func fromNetscape(file userfile.File) (cookies []Cookie, err error) {
	next := 0
	for line := range strings.Lines(file.Text) {
		offset := next
		next += len(line)
		line, httpOnly := strings.CutPrefix(strings.TrimLeft(strings.TrimRight(line, "\n "), " \t"), "#HttpOnly_")
		if line == "" || line[0] == '#' {
			continue
		}
		f := append(strings.Split(line, "\t"), "")
		if len(f) < 7 || strings.Join(f[7:], "") != "" {
			return nil, file.Fault(offset, "a line of a Netscape file has seven fields with tabs between them")
		}
		c := Cookie{Domain: strings.ToLower(strings.TrimPrefix(f[0], ".")), Path: f[2], Secure: strings.EqualFold(f[3], "true"), Name: f[5], Value: f[6], HTTPOnly: httpOnly}
		if strings.EqualFold(f[1], "true") {
			c.Domain = WithSubdomains(c.Domain)
		}
		if c.Expires, err = strconv.ParseFloat(cmp.Or(f[4], "0"), 64); err != nil || math.IsNaN(c.Expires) || math.IsInf(c.Expires, 0) {
			return nil, file.Fault(offset, "the fifth field is when the cookie ends, in Unix time")
		} else if err := checked(file, offset, c); err != nil {
			return nil, err
		}
		cookies = append(cookies, c)
	}
	return cookies, nil
}

// WithSubdomains is the domain of a cookie for a host and all below it. An address has none.
func WithSubdomains(host string) string {
	host = strings.ToLower(strings.TrimPrefix(host, "."))
	if net.ParseIP(strings.Trim(host, "[]")) != nil || !strings.Contains(host, ".") {
		return host
	}
	return "." + host
}

// exportedCookie is a cookie as Playwright, Puppeteer, Selenium and browser extensions write it.
type exportedCookie struct {
	Name           string  `json:"name"`
	Value          *string `json:"value"`
	Domain         string  `json:"domain"`
	Path           string  `json:"path"`
	Expires        float64 `json:"expires"`
	HTTPOnly       bool    `json:"httpOnly"`
	Secure         bool    `json:"secure"`
	SameSite       string  `json:"sameSite"`
	URL            string  `json:"url,omitempty"`
	HostOnly       *bool   `json:"hostOnly,omitempty"`
	ExpirationDate float64 `json:"expirationDate,omitempty"`
	Expiry         float64 `json:"expiry,omitempty"`
	PartitionKey   any     `json:"partitionKey,omitempty"`
	CrossSite      *bool   `json:"_crHasCrossSiteAncestor,omitempty"`
}

func fromJSON(file userfile.File, like Cookie) ([]Cookie, error) {
	var export struct{ Cookies []exportedCookie }
	into, path := any(&export), "cookies."
	if strings.HasPrefix(strings.TrimSpace(file.Text), "[") {
		into, path = &export.Cookies, ""
	}
	if err := file.Decode(into); err != nil {
		return nil, err
	}
	return fromExport(file, path, export.Cookies, like)
}

func fromExport(file userfile.File, path string, list []exportedCookie, like Cookie) (cookies []Cookie, err error) {
	for i, e := range list {
		c, flaw := e.cookie(like)
		if flaw == "" && c.Domain == "" {
			flaw = "the cookie has no domain"
		}
		if flaw = cmp.Or(flaw, c.Flaw()); flaw != "" {
			return nil, file.FaultAt(fmt.Sprint(path, i), "%s", flaw)
		}
		cookies = append(cookies, c)
	}
	return cookies, nil
}

func (e exportedCookie) cookie(like Cookie) (c Cookie, flaw string) {
	sameSite, known := map[string]string{"": like.SameSite, "unspecified": "", "strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}[strings.ToLower(e.SameSite)]
	if !known {
		return c, "sameSite is Strict, Lax or None"
	} else if e.Value == nil {
		return c, "the cookie has no value"
	}
	c = Cookie{
		Name: e.Name, Value: *e.Value, Domain: strings.ToLower(cmp.Or(e.Domain, HostOf(e.URL), like.Domain)), Path: cmp.Or(e.Path, like.Path), SameSite: sameSite,
		Expires: max(cmp.Or(e.Expires, e.ExpirationDate, e.Expiry, like.Expires), 0), HTTPOnly: e.HTTPOnly || like.HTTPOnly, Secure: e.Secure || like.Secure,
	}
	if e.HostOnly != nil {
		c.Domain = map[bool]string{true: c.Host(), false: WithSubdomains(c.Domain)}[*e.HostOnly]
	}
	// Firefox and WebKit export None for a cookie that says nothing, which Chrome would refuse.
	if c.SameSite == "None" && !c.Secure {
		c.SameSite = ""
	}
	switch key := e.PartitionKey.(type) {
	case string:
		c.PartitionKey = &Partition{key, e.CrossSite == nil || *e.CrossSite}
	case map[string]any:
		site, _ := key["topLevelSite"].(string)
		c.PartitionKey = &Partition{site, key["hasCrossSiteAncestor"] == true}
	}
	if c.PartitionKey != nil && c.PartitionKey.TopLevelSite == "" {
		c.PartitionKey = nil
	}
	return c, ""
}

// HostOf is a web address's host as a cookie names it, or "".
func HostOf(address string) string {
	u, err := url.Parse(traffic.Origin(address))
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(u.Host, ":"+u.Port())
}
