package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"chrome-use/cli/internal/login"
	"chrome-use/internal/fault"
)

// Host is the site that the tab is on.
func (t *Tab) Host() (string, error) {
	if host := login.HostOf(t.URL); host != "" {
		return host, nil
	}
	return "", fault.New(fault.PageRestricted, "%s is on %s, which is not a site", t.ID, t.URL).Try("open the site first: chrome-use open URL")
}

// AllCookies returns every cookie of the tab's profile.
func (t *Tab) AllCookies(ctx context.Context) ([]login.Cookie, error) {
	var reply struct{ Cookies []login.Cookie }
	// Storage.getCookies would answer for the default profile, whichever tab asked.
	err := t.send("Network.getAllCookies", nil).Decode(ctx, &reply)
	slices.SortFunc(reply.Cookies, func(a, b login.Cookie) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Path, b.Path))
	})
	return reply.Cookies, err
}

// Cookies returns those of the tab's site, for all its paths.
func (t *Tab) Cookies(ctx context.Context) ([]login.Cookie, error) {
	host, err := t.Host()
	if err != nil {
		return nil, err
	}
	all, err := t.AllCookies(ctx)
	return slices.DeleteFunc(all, func(c login.Cookie) bool { return !c.For(host) }), err
}

// SetCookies stores cookies, and fails unless Chrome kept each. No error holds a value.
func (t *Tab) SetCookies(ctx context.Context, cookies []login.Cookie) error {
	for _, c := range cookies {
		if !t.driver.mayHave(c) {
			return t.driver.domains().Check("https://" + c.Host())
		}
	}
	t.driver.acted = true
	_, err := t.Call(ctx, "Network.setCookies", params{"cookies": append([]login.Cookie{}, cookies...)})
	if isChromeRefusal(err) {
		return fault.New(fault.ValueRejected, "Chrome refused a cookie, and none was set").Try("check each one's domain and path")
	} else if err != nil {
		return err
	}
	now, err := t.AllCookies(ctx)
	kept := map[[4]string]bool{}
	for _, c := range now {
		kept[[4]string{c.Name, c.Host(), c.Path, c.Value}] = true
	}
	// Of two with one name, the later wins.
	seen := map[[3]string]bool{}
	for _, c := range slices.Backward(cookies) {
		place := [3]string{c.Name, c.Host(), c.Path}
		if err == nil && !seen[place] && !c.Expired() && !kept[[4]string{c.Name, c.Host(), c.Path, strings.TrimSpace(c.Value)}] {
			err = fault.New(fault.ValueRejected, "Chrome did not keep the cookie %.60q of %s; any others were set", c.Name, c.Host()).
				Try("a secure cookie of that name may be in the way, or the person blocks that site's cookies")
		}
		seen[place] = true
	}
	return err
}

// mayHave reports whether a cookie is sent to one of the allowed domains.
func (d *Driver) mayHave(c login.Cookie) bool {
	domains := d.domains()
	return domains.AllowsHost(c.Host()) || slices.ContainsFunc(domains, func(entry string) bool { return c.For(strings.TrimPrefix(entry, "*.")) })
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
