package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"chrome-use/internal/fault"
)

// Cookie is one cookie, in the protocol's own terms.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// URL stands in for Domain in a cookie to set for one host alone.
	URL    string `json:"url,omitempty"`
	Domain string `json:"domain,omitempty"`
	Path   string `json:"path,omitempty"`
	// Expires is in Unix seconds; 0 or -1 is the end of the browser's session.
	Expires      float64         `json:"expires,omitempty"`
	HTTPOnly     bool            `json:"httpOnly"`
	Secure       bool            `json:"secure"`
	SameSite     string          `json:"sameSite,omitempty"`
	PartitionKey json.RawMessage `json:"partitionKey,omitempty"`
}

// For reports whether the cookie is sent to a host.
func (c Cookie) For(host string) bool {
	return c.Domain == host || strings.HasPrefix(c.Domain, ".") && strings.HasSuffix("."+host, c.Domain)
}

// Host is the site that the tab is on.
func (t *Tab) Host() (string, error) {
	u, err := url.Parse(t.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", fault.New(fault.PageRestricted, "%s is on %s, which is not a site", t.ID, t.URL).Try("open the site first: chrome-use open URL")
	}
	if strings.Contains(u.Hostname(), ":") {
		return "[" + u.Hostname() + "]", nil
	}
	return u.Hostname(), nil
}

// AllCookies returns every cookie of the tab's profile.
func (t *Tab) AllCookies(ctx context.Context) ([]Cookie, error) {
	var reply struct{ Cookies []Cookie }
	// Storage.getCookies would answer for the default profile, whichever tab asked.
	err := t.send("Network.getAllCookies", nil).Decode(ctx, &reply)
	slices.SortFunc(reply.Cookies, func(a, b Cookie) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Path, b.Path))
	})
	return reply.Cookies, err
}

// Cookies returns those of the tab's site, for all its paths.
func (t *Tab) Cookies(ctx context.Context) ([]Cookie, error) {
	host, err := t.Host()
	if err != nil {
		return nil, err
	}
	all, err := t.AllCookies(ctx)
	return slices.DeleteFunc(all, func(c Cookie) bool { return !c.For(host) }), err
}

// SetCookie stores a cookie, and fails unless Chrome kept it. No error holds its value.
func (t *Tab) SetCookie(ctx context.Context, c Cookie) error {
	t.driver.acted = true
	reply, err := t.Call(ctx, "Network.setCookie", c)
	if isChromeRefusal(err) || err == nil && !reply.Get("success").Bool() {
		return fault.New(fault.ValueRejected, "Chrome refused the cookie %q", c.Name).
			Try("a value cannot hold ; or a newline, a name cannot hold =, and SameSite=None and __Secure- names need --secure")
	}
	return err
}

// ClearCookies deletes those of the tab's site and no others, and counts them.
func (t *Tab) ClearCookies(ctx context.Context) (int, error) {
	cookies, err := t.Cookies(ctx)
	var calls []pending
	for _, c := range cookies {
		p := params{"name": c.Name, "domain": c.Domain, "path": c.Path}
		if c.PartitionKey != nil {
			p["partitionKey"] = c.PartitionKey
		}
		calls = append(calls, t.send("Network.deleteCookies", p))
	}
	if err == nil {
		err = waitAll(ctx, calls...)
	}
	return len(cookies), err
}
