package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"chrome-use/cli/internal/emulate"
	"chrome-use/cli/internal/helper"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

// domains are the hosts that the session may reach. A later command can narrow them, and never widen them.
func (d *Driver) domains() policy.Domains { return d.Domains.Within(d.state.Overrides.Domains) }

// AllowedDomains is nil if the session may reach any host.
func (d *Driver) AllowedDomains(ctx context.Context) (policy.Domains, error) {
	if _, err := d.State(ctx); err != nil {
		return nil, err
	}
	return d.domains(), nil
}

// blockedSince is the failure of a navigation or popup that left the allowed domains, if there was one.
func (t *Tab) blockedSince(mark int) *fault.Error {
	for _, e := range t.since(mark) {
		url := ""
		if e.method == "Page.windowOpen" || e.method == "Page.frameStartedNavigating" && e.Get("frameId").Str == t.Target {
			url = e.Get("url").Str
		} else if e.method == "Network.requestWillBeSent" && e.Get("type").Str == "Document" && e.Get("frameId").Str == t.Target {
			url = e.Get("request.url").Str
		}
		if err := t.driver.domains().Check(url); err != nil {
			failure := fault.From(err)
			failure.Message += ", so it was not loaded"
			return failure
		}
	}
	return nil
}

// Override changes the session's overrides, and puts them in force in its tabs. It makes a tab if
// there is none. If Chrome refuses them, they stay as they were.
func (d *Driver) Override(ctx context.Context, change func(o *state.Overrides, url string) error) error {
	t, err := d.TabOrNew(ctx)
	if err != nil {
		return err
	}
	var next state.Overrides
	data, _ := json.Marshal(d.state.Overrides)
	_ = json.Unmarshal(data, &next)
	if err := change(&next, t.URL); err != nil {
		return err
	}
	if err := t.apply(ctx, next); isChromeRefusal(err) {
		_ = t.override(ctx)
		return fault.New(fault.ValueRejected, "Chrome refused it: %v. Nothing was changed.", err).Try("check the value")
	} else if err != nil {
		return err
	}
	d.state.Overrides = next
	for _, target := range slices.Collect(maps.Keys(d.state.Tabs)) {
		// A tab that is asleep or stuck catches up at its next command.
		if tab := d.state.Tabs[target]; target != t.Target && tab.Ready && tab.Epoch == t.Epoch {
			brief, cancel := context.WithTimeout(ctx, frameLimit)
			if other, err := d.tab(brief, target); err == nil {
				_ = other.override(brief)
			}
			cancel()
		}
	}
	return nil
}

// override puts the session's overrides in force, unless they are.
func (t *Tab) override(ctx context.Context) error {
	if err := t.restore(ctx); err != nil {
		return err
	}
	o := t.driver.state.Overrides
	if t.Gate != "" && !t.driver.isLive(ctx, t.Gate) {
		t.driver.Notice("the helper that answers for routes, headers and frames had ended, and was started again")
	} else if t.Applied == o.Revision() {
		return nil
	}
	return t.apply(ctx, o)
}

func (t *Tab) apply(ctx context.Context, o state.Overrides) error {
	if t.Applied == "" && o.Revision() == "" {
		return nil
	}
	// Whatever fails below, the next command starts over.
	t.Applied = "partly"
	// First, because a session that ends takes the page's network state with it.
	if err := t.endGate(ctx); err != nil {
		return err
	}
	if len(t.Scripts) > 0 && o.Geo == nil {
		t.send("Runtime.evaluate", params{"expression": emulate.Geo(nil)})
	}
	for _, id := range t.Scripts {
		t.send("Page.removeScriptToEvaluateOnNewDocument", params{"identifier": id})
	}
	t.Scripts = nil
	var calls []pending
	for _, request := range emulate.Page(o) {
		calls = append(calls, t.send(request.Method, request.Params))
	}
	var refused error
	for _, call := range calls {
		reply, err := call.wait(ctx)
		if id := reply.Get("identifier").Str; id != "" {
			t.Scripts = append(t.Scripts, id)
		}
		if isChromeRefusal(err) {
			refused = cmp.Or(refused, err)
		} else if err != nil {
			return err
		}
	}
	if refused == nil && emulate.ReachesFrames(o) {
		t.Gate, refused = helper.Start(ctx, helper.Job{Kind: helper.Gate, Socket: t.driver.browser.Socket(), Target: t.Target, Overrides: o})
	}
	if refused == nil {
		t.Applied = o.Revision()
		// A second helper must not be started if this process dies now.
		refused = t.driver.state.Save()
	}
	return refused
}

// endGate ends the tab's helper. The allowed domains hold without it, by the tab's own network rules.
func (t *Tab) endGate(ctx context.Context) error {
	if t.Gate != "" {
		if _, err := t.driver.Call(ctx, "Target.detachFromTarget", params{"sessionId": t.Gate}); err != nil && !isChromeRefusal(err) {
			return err
		}
	}
	t.Gate = ""
	return nil
}
