package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"chrome-use/cdp"
	"chrome-use/cli/internal/helper"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/refs"
)

// signal is the binding through which the in-page guard reports.
const signal = "__chromeUseSignal"

// Tab returns the session's active tab, ready for use. It never falls back to another.
func (d *Driver) Tab(ctx context.Context) (*Tab, error) {
	t, err := d.AnyTab(ctx)
	if err == nil && isBrowserPage(t.URL) {
		err = restricted(t.URL)
	}
	if err == nil {
		err = d.domains().Check(t.URL)
	}
	if err == nil {
		err = t.prepare(ctx)
	}
	return t, err
}

// TabOrNew is Tab for a command that may come before the first open.
func (d *Driver) TabOrNew(ctx context.Context) (*Tab, error) {
	t, err := d.Tab(ctx)
	if fault.Is(err, fault.NoTab) {
		return d.NewTab(ctx, NewTab{})
	}
	return t, err
}

// AnyTab returns the active tab in whatever state its page is.
func (d *Driver) AnyTab(ctx context.Context) (*Tab, error) {
	if _, err := d.Connect(ctx, false); err != nil {
		return nil, err
	}
	target := d.state.Active[d.browser.Key]
	if d.state.Tabs[target] == nil {
		return nil, fault.New(fault.NoTab, "session %q has no tab", d.Session).
			Try("chrome-use open URL. To work in one of the person's tabs: chrome-use tab adopt --front")
	}
	return d.tab(ctx, target)
}

func (d *Driver) tab(ctx context.Context, target string) (*Tab, error) {
	if t := d.tabs[target]; t != nil {
		return t, nil
	}
	t := &Tab{Tab: d.state.Tabs[target], Target: target, driver: d, changed: make(chan struct{}), stopListening: func() {}}
	attached := t.Epoch == d.link.Status.Epoch && t.Session != ""
	var err error
	if attached {
		err = t.greet(ctx)
	}
	if !attached || hasCode(err, cdp.CodeNoSession, cdp.CodeDetached) {
		if err = t.attach(ctx); err == nil {
			err = t.greet(ctx)
		}
	}
	if err != nil {
		t.stopListening()
		if hasCode(err, cdp.CodeNoSession, cdp.CodeDetached) {
			err = t.gone()
		}
		return nil, err
	}
	d.tabs[t.Target] = t
	return t, nil
}

// greet asks only the browser and the proxy, so it works on a page that is stuck.
func (t *Tab) greet(ctx context.Context) error {
	info := t.send("Target.getTargetInfo", nil)
	if err := t.listen(ctx); err != nil {
		return err
	}
	var reply struct{ TargetInfo targetInfo }
	err := info.Decode(ctx, &reply)
	t.URL, t.context = reply.TargetInfo.URL, reply.TargetInfo.BrowserContextID
	return err
}

func (t *Tab) attach(ctx context.Context) error {
	d := t.driver
	t.Attachment, t.lost = state.Attachment{}, nil
	attach := func() (string, error) {
		reply, err := d.Call(ctx, "Target.attachToTarget", params{"targetId": t.Target, "flatten": true})
		return reply.Get("sessionId").Str, err
	}
	session, err := attach()
	if isChromeRefusal(err) {
		if err = t.findAgain(ctx, err); err == nil {
			session, err = attach()
		}
	}
	if err != nil {
		return err
	}
	t.Epoch, t.Session = d.link.Status.Epoch, session
	return d.state.Save()
}

// isChromeRefusal tells Chrome's own errors from the proxy's.
func isChromeRefusal(err error) bool {
	var refusal *cdp.Error
	return errors.As(err, &refusal) && refusal.Code > cdp.CodeRefused
}

// findAgain explains a target that cannot be attached, or follows a discarded tab to its new page.
func (t *Tab) findAgain(ctx context.Context, cause error) error {
	d := t.driver
	if _, err := d.Call(ctx, "Target.getTargetInfo", params{"targetId": t.Target}); err == nil {
		return fault.New(fault.PageRestricted, "Chrome does not let a debugger into %s: %v", t.ID, cause).Try("use another tab: chrome-use tab new URL")
	}
	if t.Instance != d.browser.Instance() {
		return fault.New(fault.ChromeRestarted, "Chrome has restarted, and tab %s went with it", t.ID).Try("chrome-use open URL")
	}
	list, err := d.Tabs(ctx)
	for _, info := range list {
		if d.state.Tabs[info.Target] == t.Tab {
			t.Target = info.Target
			return nil
		}
	}
	if at := slices.IndexFunc(list, func(i TabInfo) bool { return !t.Made && i.Owner == "" && i.URL == t.LastURL }); at >= 0 {
		return t.gone().Try("%s has the same URL. If it is that tab, which Chrome put to sleep: chrome-use tab adopt %[1]s", list[at].ID)
	}
	return cmp.Or[error](err, t.gone())
}

// enable starts the events that later commands read from the proxy's buffer.
func (t *Tab) enable(session string) []pending {
	return []pending{
		t.sendTo(session, "Page.enable", nil),
		t.sendTo(session, "Runtime.enable", nil),
		t.sendTo(session, "Log.enable", nil),
		t.sendTo(session, "Network.enable", params{"maxPostDataSize": 4096}),
		t.sendTo(session, "Runtime.addBinding", params{"name": signal, "executionContextName": refs.World}),
		t.sendTo(session, "Target.setAutoAttach", helper.AutoAttach(false)),
	}
}

// prepare makes the page ready for input, once for each attachment.
func (t *Tab) prepare(ctx context.Context) error {
	if t.Ready {
		if err := t.obstacle(); err != nil {
			return err
		}
		return t.override(ctx)
	}
	version := t.sendTo("", "Browser.getVersion", nil)
	err := waitAll(ctx, t.wake()...)
	// A tab that Chrome has discarded has no process, just as one that has crashed.
	if fault.Is(err, fault.PageCrashed) {
		err = t.revive(ctx)
	}
	if err != nil {
		return err
	}
	reply, err := version.wait(ctx)
	if err == nil {
		t.Mac = strings.Contains(reply.Get("userAgent").Str, "Macintosh")
		err = t.main().call(ctx, "nextFrame", nil, nil)
	}
	if t.Ready = err == nil; t.Ready {
		err = t.override(ctx)
	}
	return err
}

// revive reloads a tab that had no page when it was attached, so that nothing can be lost.
func (t *Tab) revive(ctx context.Context) error {
	t.takeCrash()
	mark := t.mark()
	t.send("Page.reload", nil)
	err := t.awaitLoad(ctx, mark, t.Target, Loading{}, loadGrace)
	if err == nil {
		err = waitAll(ctx, t.wake()...)
	}
	if err != nil {
		return err
	}
	t.sizeLikeWindow(ctx)
	if was, _ := t.main().evaluate(ctx, "document.wasDiscarded"); was.Get("value").Bool() {
		t.driver.Notice("Chrome had discarded %s to save memory, so it was reloaded", t.ID)
	} else {
		t.driver.Notice("%s had crashed, so it was reloaded", t.ID)
	}
	return nil
}

// sizeLikeWindow gives a size to a revived page, which Chrome lays out only once it is shown.
func (t *Tab) sizeLikeWindow(ctx context.Context) {
	if width, _ := t.main().evaluate(ctx, "innerWidth"); width.Get("value").Int() > 0 {
		return
	}
	window, _ := t.Call(ctx, "Browser.getWindowForTarget", nil)
	_, _ = t.Call(ctx, "Emulation.setVisibleSize", params{"width": window.Get("bounds.width").Int(), "height": window.Get("bounds.height").Int()})
}

// wake undoes what Chrome does to a tab that was never shown: it drops input and stops frames.
func (t *Tab) wake() []pending {
	t.send("Inspector.enable", nil)
	focus := t.send("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	calls := append(t.enable(t.Session), focus)
	// Never acknowledged, the screencast costs nothing and keeps the page painting.
	t.send("Page.startScreencast", params{"format": "jpeg", "quality": 1, "maxWidth": 16, "maxHeight": 16})
	return calls
}
