package browser

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"chrome-use/cli/internal/login"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

func (d *Driver) keptPath() string { return d.Home.Path("restore", d.Session+".json") }

func (d *Driver) kept() (login.State, error) {
	file, err := userfile.Read(d.keptPath())
	if errors.Is(err, fs.ErrNotExist) {
		return login.State{}, nil
	} else if err != nil {
		return login.State{}, err
	}
	return login.ParseState(file)
}

// restore loads the session's kept login, once into each run of a launched browser.
func (t *Tab) restore(ctx context.Context) error {
	d := t.driver
	if !d.browser.Launch || !d.Restore && d.state.Restored == "" || d.state.Restored == d.browser.Instance() {
		return nil
	}
	s, err := d.kept()
	if err != nil {
		return fault.From(err).Try("correct or delete that file, or leave out --restore")
	}
	s.Cookies = slices.DeleteFunc(s.Cookies, func(c login.Cookie) bool { return c.Expired() || !d.mayHave(c) })
	s.Origins = slices.DeleteFunc(s.Origins, func(o login.Origin) bool { return !d.domains().Allows(o.Origin) })
	d.restoring = true
	defer func() { d.restoring = false }()
	if _, err = t.LoadState(ctx, s); err == nil {
		d.state.Restored = d.browser.Instance()
	}
	return err
}

// keep replaces the kept login with what read gives, if it was loaded into this browser. Sites that are out of reach keep theirs.
func (d *Driver) keep(t *Tab, read func() (login.State, error), replaces func(origin string) bool) {
	if t == nil || d.state.Restored == "" || d.state.Restored != d.browser.Instance() {
		return
	}
	old, oldErr := d.kept()
	s, err := read()
	s.Cookies = append(s.Cookies, slices.DeleteFunc(old.Cookies, d.mayHave)...)
	s.Origins = append(s.Origins, slices.DeleteFunc(old.Origins, func(o login.Origin) bool { return replaces(o.Origin) })...)
	if err = cmp.Or(oldErr, err, d.Home.Prepare("restore")); err == nil {
		err = state.WriteFile(d.keptPath(), s.Encode())
	}
	if err != nil {
		d.Notice("the login was not kept for --restore: %v", err)
	}
}

// KeepLogin saves the cookies and the active page's storage for --restore, so that they outlive a browser that is killed.
func (d *Driver) KeepLogin(ctx context.Context) {
	if d.link == nil {
		return
	}
	t, here := d.tabs[d.state.Active[d.browser.Key]], ""
	if t == nil || t.obstacle() != nil {
		return
	}
	d.keep(t, func() (s login.State, err error) {
		d.noteSite(t.URL)
		brief, cancel := afterward(ctx)
		defer cancel()
		if t.main().call(brief, "origin", nil, &here) == nil && traffic.Origin(here) != "" {
			if origin, err := t.storageOf(brief, t.main(), here); err == nil {
				s.Origins = []login.Origin{origin}
			}
		}
		if s.Origins == nil {
			here = ""
		}
		s.Cookies, err = t.cookiesOf(ctx, d.state.Sites, false)
		return s, err
	}, func(origin string) bool { return origin == here })
}

// keepWholeLogin also saves the storage of the sites that the session has left.
func (d *Driver) keepWholeLogin(ctx context.Context) {
	if d.state.Restored == "" {
		return
	}
	if t, err := d.AnyTab(ctx); err == nil {
		d.keep(t, func() (login.State, error) { return t.LoginState(ctx, false) }, d.domains().Allows)
	}
}
