package browser

import (
	"cmp"
	"context"
	"slices"

	"chrome-use/cli/internal/login"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// LoginState returns the cookies and storage of the sites that the session has been at. With all, it is
// every cookie, and also the storage of the sites in the person's open tabs: Chrome lists no others.
func (t *Tab) LoginState(ctx context.Context, all bool) (s login.State, err error) {
	d := t.driver
	d.noteSite(t.URL)
	origins := slices.Clone(d.state.Sites)
	if all {
		pages, err := d.targets(ctx, "page")
		if err != nil {
			return s, err
		}
		for _, page := range pages {
			if page.BrowserContextID == t.context {
				origins = append(origins, traffic.Origin(page.URL))
			}
		}
	}
	slices.Sort(origins)
	origins = slices.DeleteFunc(slices.Compact(origins), func(origin string) bool { return origin == "" || !d.domains().Allows(origin) })
	if s.Cookies, err = t.cookiesOf(ctx, origins, all); err != nil {
		return s, err
	}
	err = t.atEach(ctx, origins, func(i int, f *frame) error {
		origin, err := t.storageOf(ctx, f, origins[i])
		if len(origin.LocalStorage)+len(origin.SessionStorage) > 0 {
			s.Origins = append(s.Origins, origin)
		}
		return err
	})
	return s, err
}

func (t *Tab) cookiesOf(ctx context.Context, origins []string, all bool) ([]login.Cookie, error) {
	cookies, err := t.AllCookies(ctx)
	return slices.DeleteFunc(cookies, func(c login.Cookie) bool {
		return !t.driver.mayHave(c) || !all && !slices.ContainsFunc(origins, func(origin string) bool { return c.For(login.HostOf(origin)) })
	}), err
}

func (t *Tab) storageOf(ctx context.Context, f *frame, origin string) (login.Origin, error) {
	read := func(area string) ([]login.Item, error) {
		pairs, err := f.storage(ctx, Storing{Area: area})
		items := []login.Item{}
		for _, pair := range pairs {
			items = append(items, login.Item{Name: pair[0], Value: pair[1]})
		}
		return items, err
	}
	local, localErr := read("local")
	session, err := read("session")
	return login.Origin{Origin: origin, LocalStorage: local, SessionStorage: session}, cmp.Or(localErr, err)
}

// atEach visits origins: the tab's own in its page, and each other in a hidden page that asks its server for nothing.
func (t *Tab) atEach(ctx context.Context, origins []string, visit func(i int, f *frame) error) error {
	own := ""
	if t.Ready && t.obstacle() == nil {
		_ = t.main().call(ctx, "origin", nil, &own)
	}
	var others []int
	for i, origin := range origins {
		if origin != own {
			others = append(others, i)
		} else if err := visit(i, t.main()); err != nil {
			return err
		}
	}
	if others == nil {
		return nil
	}
	return t.scratch(ctx, func(page *Tab) error {
		err := waitAll(ctx, page.send("Network.enable", nil), page.send("Network.setBypassServiceWorker", params{"bypass": true}), page.send("Fetch.enable", nil))
		for _, i := range others {
			if err == nil {
				err = page.standIn(ctx, origins[i])
			}
			if err == nil {
				err = visit(i, page.main())
			}
		}
		return err
	})
}

// standIn loads an empty page as an origin.
func (t *Tab) standIn(ctx context.Context, origin string) error {
	mark, answered := t.mark(), t.mark()
	t.send("Page.navigate", params{"url": origin + "/"})
	err := t.until(ctx, nil, func() bool {
		for _, e := range t.since(answered) {
			if answered++; e.method == "Fetch.requestPaused" {
				t.send("Fetch.fulfillRequest", params{
					"requestId": e.Get("requestId").Str, "responseCode": 200, "body": []byte("<link rel=icon href=data:,>"),
					"responseHeaders": []traffic.Header{{Name: "Content-Type", Value: "text/html"}},
				})
			}
		}
		return progressOf(t.since(mark), t.Target).has(ContentLoaded)
	})
	var reached string
	if err == nil {
		err = t.main().call(ctx, "origin", nil, &reached)
	}
	if err == nil && reached != origin {
		err = fault.New(fault.NavigationFailed, "Chrome would not open %s for its storage", origin).Try("open it, and run this again")
	}
	return err
}

// LoadState adds cookies and storage to what the tab's profile has. It counts the cookies that were still good.
func (t *Tab) LoadState(ctx context.Context, s login.State) (cookies int, err error) {
	d := t.driver
	var origins []string
	for _, origin := range s.Origins {
		if err := d.domains().Check(origin.Origin); err != nil {
			return 0, err
		}
		origins = append(origins, origin.Origin)
	}
	fresh := slices.DeleteFunc(slices.Clone(s.Cookies), login.Cookie.Expired)
	if err := t.SetCookies(ctx, fresh); err != nil {
		return 0, err
	} else if stale := len(s.Cookies) - len(fresh); stale > 0 {
		d.Notice("%d cookie(s) had expired, and were left out", stale)
	}
	for _, c := range fresh {
		d.noteHost(c.Host())
	}
	return len(fresh), t.atEach(ctx, origins, func(i int, f *frame) error {
		d.noteSite(origins[i])
		write := func(area string, items []login.Item) error {
			change := Storing{Area: area}
			for _, item := range items {
				change.Set = append(change.Set, [2]string{item.Name, item.Value})
			}
			_, err := f.storage(ctx, change)
			return err
		}
		if f.tab != t && len(s.Origins[i].SessionStorage) > 0 && !d.restoring {
			d.Notice("sessionStorage belongs to a tab; to load that of %s, open it and load again", origins[i])
		}
		return cmp.Or(write("local", s.Origins[i].LocalStorage), write("session", s.Origins[i].SessionStorage))
	})
}

// noteHost makes a host one of the session's sites, so that a cookie which was loaded is saved again.
func (d *Driver) noteHost(host string) {
	if !slices.ContainsFunc(d.state.Sites, func(origin string) bool { return login.HostOf(origin) == host }) {
		d.noteSite("https://" + host)
	}
}
