package browser

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// NewTab says how to make a tab.
type NewTab struct {
	Label string
	// Window puts it in a window of its own.
	Window bool

	// aside leaves the session on the tab that it is on.
	aside   bool
	profile string
}

// NewTab makes a blank tab in the background and makes it the active one.
func (d *Driver) NewTab(ctx context.Context, n NewTab) (*Tab, error) {
	if _, err := d.Connect(ctx, false); err != nil {
		return nil, err
	}
	if err := d.checkLabel(ctx, n.Label); err != nil {
		return nil, err
	}
	if d.Profile != "" {
		if err := d.pinProfile(ctx); err != nil {
			return nil, err
		}
	}
	// The fragment tells this tab from every other blank one.
	blank := "about:blank#" + strings.ToLower(rand.Text()[:8])
	p := params{"url": blank, "background": true}
	if n.Window {
		p["newWindow"] = true
	}
	if profile := cmp.Or(n.profile, d.state.Profile); profile != "" {
		p["browserContextId"] = profile
	}
	var target string
	err := d.Home.EditRegistry(ctx, d.browser.Key, func(r *state.Registry) error {
		reply, err := d.Call(ctx, "Target.createTarget", p)
		if refusalSays(err, "browser context") && d.state.Profile != "" {
			return fault.New(fault.ProfileNotFound, "Chrome opens no tab in the profile that this session is pinned to: %v", err).Try("chrome-use profiles")
		} else if err != nil {
			return err
		}
		target = reply.Get("targetId").Str
		d.claim(r, target, true).Label = n.Label
		return nil
	})
	if err != nil {
		if target != "" {
			_ = d.closeTarget(ctx, target)
			d.state.Forget(target)
		}
		return nil, err
	}
	if !n.aside {
		d.state.Active[d.browser.Key] = target
	}
	t, err := d.tab(ctx, target)
	if err == nil {
		err = t.prepare(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.Mark, t.URL = blank, "about:blank"
	_, err = t.main().evaluate(ctx, `history.replaceState(null, "", "about:blank")`)
	return t, err
}

func (d *Driver) claim(r *state.Registry, target string, made bool) *state.Tab {
	claim := state.Claim{ID: r.Of(target).ID, Owner: d.Session, Made: made}
	r.Tabs[target] = claim
	return d.record(target, claim)
}

func (d *Driver) checkLabel(ctx context.Context, label string) error {
	if label == "" {
		return nil
	}
	if err := state.CheckName("tab", label); err != nil {
		return err
	}
	if state.TabNumber(label) > 0 || slices.Contains(strings.Fields("new list close adopt release show inspect"), label) {
		return fault.New(fault.Usage, "%q would read as a tab id or a command", label).Try("choose another label")
	}
	list, err := d.Tabs(ctx)
	if at := slices.IndexFunc(list, func(i TabInfo) bool { return i.Label == label }); at >= 0 {
		return fault.New(fault.Usage, "%s already has the label %q", list[at].ID, label).Try("switch to it: chrome-use tab %s", label)
	}
	return err
}

// Info describes the tab.
func (t *Tab) Info(page Page) TabInfo {
	d := t.driver
	return TabInfo{
		ID: t.ID, Target: t.Target, Label: t.Label, Title: page.Title, URL: page.URL, Owner: d.Session,
		Active: d.state.Active[t.Browser] == t.Target, Profile: t.context,
	}
}

// FindTab returns the tab with an id or a label, or the active one for "".
func (d *Driver) FindTab(ctx context.Context, name string) (TabInfo, error) {
	list, err := d.Tabs(ctx)
	if err != nil {
		return TabInfo{}, err
	}
	own := slices.DeleteFunc(slices.Clone(list), func(i TabInfo) bool { return i.Owner != d.Session })
	slices.SortFunc(own, func(a, b TabInfo) int { return state.TabNumber(a.ID) - state.TabNumber(b.ID) })
	for at, info := range own {
		// Counted from the newest, a place outlasts the tabs that a session had before a task.
		place := fmt.Sprintf("nth=%d", at-len(own))
		if name == place || name == fmt.Sprintf("nth=%d", at) {
			return info, nil
		} else if info.hasName(name) {
			d.noteDurable(name, place)
		}
	}
	if at := slices.IndexFunc(list, func(i TabInfo) bool { return i.hasName(name) || name == "" && i.Active }); at >= 0 {
		return list[at], nil
	}
	if name == "" {
		_, err := d.AnyTab(ctx)
		return TabInfo{}, cmp.Or[error](err, fault.New(fault.TabGone, "the session's tab was closed").Try("chrome-use tab"))
	}
	return TabInfo{}, fault.New(fault.TabNotFound, "no open tab is called %q", name).Try("list them: chrome-use tab")
}

func (i TabInfo) hasName(name string) bool {
	return name != "" && (strings.EqualFold(i.ID, name) || i.Label == name || i.Target == name)
}

// OwnTab is FindTab for a tab that must be this session's.
func (d *Driver) OwnTab(ctx context.Context, name string) (TabInfo, error) {
	info, err := d.FindTab(ctx, name)
	switch {
	case err != nil || info.Owner == d.Session:
		return info, err
	case info.Owner == "":
		return info, fault.New(fault.TabNotYours, "%s is the person's tab. Nothing was done.", info.ID).Try("if they asked you to work in it: chrome-use tab adopt %s", info.ID)
	default:
		return info, info.taken()
	}
}

func (i TabInfo) taken() error {
	return fault.New(fault.TabNotYours, "%s belongs to session %q. Nothing was done.", i.ID, i.Owner).Try("open your own: chrome-use tab new URL")
}

// Switch makes one of the session's tabs the active one. It raises nothing.
func (d *Driver) Switch(ctx context.Context, name string) (TabInfo, error) {
	info, err := d.OwnTab(ctx, name)
	if err == nil {
		d.state.Active[d.browser.Key], info.Active = info.Target, true
	}
	return info, err
}

// CloseTab closes one of the session's tabs. The session never moves to another by itself.
func (d *Driver) CloseTab(ctx context.Context, name string) (TabInfo, error) {
	info, err := d.OwnTab(ctx, name)
	if err == nil {
		err = d.closeTarget(ctx, info.Target)
	}
	return info, err
}

func (d *Driver) closeTarget(ctx context.Context, target string) error {
	_, err := d.Call(ctx, "Target.closeTarget", params{"targetId": target})
	for err == nil {
		if _, err = d.Call(ctx, "Target.getTargetInfo", params{"targetId": target}); err == nil {
			err = Pause(ctx, pollEvery/4)
		}
	}
	if !isChromeRefusal(err) {
		return err
	}
	d.state.Forget(target)
	return nil
}

// Adopt takes one of the person's tabs, by id or by a part of its URL or title. With no name it takes the one in front.
func (d *Driver) Adopt(ctx context.Context, name string) (TabInfo, error) {
	list, err := d.Tabs(ctx)
	if err != nil {
		return TabInfo{}, err
	}
	tests := []func(TabInfo) bool{
		func(i TabInfo) bool { return i.hasName(name) },
		func(i TabInfo) bool { return state.TabNumber(name) == 0 && strings.Contains(i.URL, name) },
		func(i TabInfo) bool { return state.TabNumber(name) == 0 && strings.Contains(i.Title, name) },
	}
	if name == "" {
		tests = []func(TabInfo) bool{func(i TabInfo) bool { return i.Front }}
	}
	var found []TabInfo
	for i := 0; i < len(tests) && len(found) == 0; i++ {
		found = slices.DeleteFunc(slices.Clone(list), func(info TabInfo) bool { return !tests[i](info) })
	}
	if len(found) == 0 {
		return TabInfo{}, fault.New(fault.TabNotFound, "no open tab matches %s", printable.Quote(cmp.Or(name, "--front"))).Try("list them: chrome-use tab")
	}
	if len(found) > 1 {
		lines := ""
		for _, info := range found[:min(len(found), 10)] {
			lines += "\n  " + info.Text()
		}
		return TabInfo{}, fault.New(fault.TabAmbiguous, "%d tabs match. None was taken.%s", len(found), lines).Try("name one by its id: chrome-use tab adopt %s", found[0].ID)
	}
	info := found[0]
	if name == "" && !info.unique {
		if info, err = d.exactFront(ctx, list); err != nil {
			return info, err
		}
	}
	return d.take(ctx, info)
}

// exactFront settles which of several tabs that look the same is in front.
func (d *Driver) exactFront(ctx context.Context, list []TabInfo) (TabInfo, error) {
	front, err := d.frontStrips(ctx)
	var page string
	if err == nil && len(front) == 1 {
		page, err = d.pageOf(ctx, front[0])
	}
	at := slices.IndexFunc(list, func(i TabInfo) bool { return i.Target == page })
	if at < 0 {
		return TabInfo{}, cmp.Or[error](err, fault.New(fault.TabAmbiguous, "cannot tell which tab is in front").Try("name one: chrome-use tab"))
	}
	list[at].Front = true
	return list[at], nil
}

func (d *Driver) take(ctx context.Context, info TabInfo) (TabInfo, error) {
	if isBrowserPage(info.URL) {
		return info, restricted(info.URL)
	} else if err := d.domains().Check(info.URL); err != nil {
		return info, err
	}
	err := d.Home.EditRegistry(ctx, d.browser.Key, func(r *state.Registry) error {
		if info.Owner = r.Of(info.Target).Owner; info.Owner == "" {
			d.claim(r, info.Target, false)
		} else if info.Owner != d.Session {
			return info.taken()
		}
		return nil
	})
	if err != nil {
		return info, err
	}
	d.state.Active[d.browser.Key] = info.Target
	info.Owner, info.Active = d.Session, true
	_, err = d.Tab(ctx)
	if fault.Is(err, fault.DialogOpen) {
		d.Notice("%v", err)
		err = nil
	}
	return info, err
}

// Release gives a tab to the person. Detaching undoes every override.
func (d *Driver) Release(ctx context.Context, name string) (TabInfo, error) {
	info, err := d.OwnTab(ctx, name)
	if err != nil {
		return info, err
	}
	info.Owner, info.Active, info.Label = "", false, ""
	return info, d.release(ctx, info.Target)
}

func (d *Driver) release(ctx context.Context, target string) error {
	if tab := d.state.Tabs[target]; tab.Epoch == d.link.Status.Epoch && tab.Session != "" {
		if t, err := d.tab(ctx, target); err == nil {
			t.tidy(ctx)
		}
		for _, session := range append(slices.Collect(maps.Values(tab.Children)), cmp.Or(tab.Gate, tab.Session), tab.Session) {
			if _, err := d.Call(ctx, "Target.detachFromTarget", params{"sessionId": session}); err != nil && !isChromeRefusal(err) {
				return err
			}
		}
	}
	for kind, recording := range d.state.Recordings {
		if recording.Target == target && d.isLive(ctx, recording.Session) {
			d.link.Send("", "Target.detachFromTarget", params{"sessionId": recording.Session})
			d.Notice("the %s recording of this tab has ended", kind)
		}
	}
	d.state.Forget(target)
	delete(d.tabs, target)
	return d.Home.EditRegistry(ctx, d.browser.Key, func(r *state.Registry) error {
		r.Tabs[target] = state.Claim{ID: r.Of(target).ID}
		return nil
	})
}

// tidy takes out of the page all that was put in it, if the page answers.
func (t *Tab) tidy(ctx context.Context) {
	ctx, cancel := afterward(ctx)
	defer cancel()
	for _, name := range t.Held {
		k, _ := parseKey(name, t.Mac)
		t.key(k, false, 0)
	}
	t.driver.Announce("")
	_ = t.apply(ctx, state.Overrides{})
	_ = t.main().call(ctx, "tidy", nil, nil)
}

// Ended counts what became of a session's tabs.
type Ended struct {
	Closed   int `json:"closed"`
	Released int `json:"released"`
	// Quit is set when a launched browser had no more use and was closed too.
	Quit bool `json:"quit,omitempty"`
}

// End closes the tabs that the session made and gives back those that it took.
func (d *Driver) End(ctx context.Context) (ended Ended, err error) {
	browser, err := d.Browser(ctx)
	if err != nil {
		return ended, err
	}
	s, err := d.State(ctx)
	if err != nil {
		return ended, err
	}
	status, err := browser.Status(ctx)
	has := slices.ContainsFunc(slices.Collect(maps.Values(s.Tabs)), func(t *state.Tab) bool { return t.Browser == browser.Key && t.Instance == browser.Instance() })
	if err != nil {
		return ended, err
	}
	if status.State != cdp.StateConnected && (!has || !browser.Listening(ctx)) {
		for target, tab := range s.Tabs {
			if tab.Browser == browser.Key {
				s.Forget(target)
			}
		}
		s.Reset()
		return ended, nil
	}
	d.keepWholeLogin(ctx)
	list, err := d.Tabs(ctx)
	others := false
	for _, info := range list {
		switch {
		case err != nil:
		case info.Owner != d.Session:
			others = others || info.Owner != ""
		case s.Tabs[info.Target].Made:
			ended.Closed++
			err = d.closeTarget(ctx, info.Target)
		default:
			ended.Released++
			err = d.release(ctx, info.Target)
		}
	}
	if err != nil {
		return ended, err
	}
	s.Forget(s.Active[browser.Key])
	s.Reset()
	if browser.Launch && !others {
		ended.Quit, err = browser.Stop(ctx)
		d.quit = true
	}
	return ended, err
}

// isBrowserPage holds for Chrome's own pages, where its settings and passwords are.
func isBrowserPage(url string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(url), ":")
	harmless := strings.HasPrefix(url, "chrome://newtab") || strings.HasPrefix(url, "chrome://new-tab-page")
	return !harmless && slices.Contains([]string{"chrome", "chrome-untrusted", "chrome-extension", "devtools", "edge", "brave"}, scheme)
}

func restricted(url string) error {
	return fault.New(fault.PageRestricted, "%s is one of the browser's own pages, which are the person's to operate", printable.Shorten(url, 100)).
		Try("ask them to do it, or go to a site: chrome-use open URL")
}
