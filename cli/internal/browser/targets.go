package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// targetInfo describes a page, or the tab that holds one. Chrome does not say which holds which.
type targetInfo struct {
	TargetID, Type, Subtype, Title, URL string
	OpenerID, BrowserContextID          string
	Attached                            bool
	EmbedderData                        struct {
		TabActive     bool
		TabStripIndex int
	}
}

func (i targetInfo) looksLike(other targetInfo) bool {
	return i.URL == other.URL && i.Title == other.Title && i.BrowserContextID == other.BrowserContextID
}

// targets lists targets of one type without attaching to any.
func (d *Driver) targets(ctx context.Context, kind string) ([]targetInfo, error) {
	reply, err := d.Call(ctx, "Target.getTargets", params{"filter": []params{{"type": kind}}})
	var list struct{ TargetInfos []targetInfo }
	if err == nil {
		err = json.Unmarshal([]byte(reply.Raw), &list)
	}
	return slices.DeleteFunc(list.TargetInfos, func(i targetInfo) bool { return i.Subtype != "" || strings.HasPrefix(i.URL, "devtools:") }), err
}

// pageOf asks a tab for its page, which attaches to that page for a moment.
func (d *Driver) pageOf(ctx context.Context, strip string) (string, error) {
	reply, err := d.Call(ctx, "Target.attachToTarget", params{"targetId": strip, "flatten": true})
	if err != nil {
		return "", err
	}
	session := reply.Get("sessionId").Str
	attach := cdp.Request{Method: "Target.setAutoAttach", SessionID: session, Params: params{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true}}
	defer d.temporarily(attach, cdp.Request{Method: "Target.detachFromTarget", Params: params{"sessionId": session}})()
	for range 25 {
		past, err := d.backlog(ctx, cdp.Subscribe{Sessions: []string{session}, Methods: []string{"Target.attachedToTarget"}})
		for _, e := range eventsOf(past) {
			if e.Get("targetInfo.type").Str == "page" && e.Get("targetInfo.subtype").Str == "" {
				return e.Get("targetInfo.targetId").Str, nil
			}
		}
		if err = cmp.Or(err, Pause(ctx, pollEvery)); err != nil {
			return "", err
		}
	}
	return "", fault.New(fault.TabNotFound, "that tab has no page").Try("chrome-use tab")
}

// TabInfo is one tab of the browser.
type TabInfo struct {
	ID     string `json:"id"`
	Target string `json:"targetId"`
	Label  string `json:"label,omitempty"`
	Title  string `json:"title"`
	URL    string `json:"url"`
	// Owner is the session that has the tab; empty is the person.
	Owner string `json:"owner"`
	// Active marks this session's current tab, and Front one that is in front in its window.
	Active  bool   `json:"active"`
	Front   bool   `json:"front"`
	Profile string `json:"profile"`

	// unique is set if no other tab looks the same, so that Front is no guess.
	unique   bool
	attached bool
}

// Text is the tab on one line.
func (i TabInfo) Text() string {
	marks := []string{"person's"}
	if i.Owner != "" {
		marks[0] = "session " + i.Owner
	}
	if i.Front {
		marks = append(marks, "in front")
	}
	line := strings.TrimSpace(i.ID+" "+i.Label) + " " + printable.Quote(printable.Shorten(i.Title, 80)) + " " + printable.Shorten(i.URL, 160)
	if i.Active {
		line = "* " + line
	}
	return line + " (" + strings.Join(marks, ", ") + ")"
}

// Tabs lists every tab without attaching to any, and gives popups to their openers' sessions.
func (d *Driver) Tabs(ctx context.Context) (list []TabInfo, err error) {
	if _, err := d.Connect(ctx, false); err != nil {
		return nil, err
	}
	// The list is read under the lock, or a tab that another session has just made could be dropped as closed.
	err = d.Home.EditRegistry(ctx, d.browser.Key, func(r *state.Registry) error {
		pages, err := d.targets(ctx, "page")
		if err != nil {
			return err
		}
		strips, err := d.targets(ctx, "tab")
		if err != nil {
			return err
		}
		d.followDiscarded(ctx, r, pages)
		open := map[string]bool{}
		for _, page := range pages {
			open[page.TargetID] = true
		}
		maps.DeleteFunc(r.Tabs, func(target string, _ state.Claim) bool { return !open[target] })
		for _, page := range pages {
			_, known := r.Tabs[page.TargetID]
			claim, opener := r.Of(page.TargetID), r.Tabs[page.OpenerID]
			if !known && opener.Owner != "" {
				claim.Owner, claim.Made = opener.Owner, opener.Made
				r.Tabs[page.TargetID] = claim
			}
			info := TabInfo{
				ID: claim.ID, Target: page.TargetID, Title: page.Title, URL: page.URL, Owner: claim.Owner,
				Profile: page.BrowserContextID, attached: page.Attached,
			}
			if claim.Owner == d.Session {
				info.Label = d.record(page.TargetID, claim).Label
				info.Active = d.state.Active[d.browser.Key] == page.TargetID
			}
			list = append(list, info)
		}
		pairStrips(list, pages, strips)
		return nil
	})
	for target, tab := range d.state.Tabs {
		closed := !slices.ContainsFunc(list, func(i TabInfo) bool { return i.Target == target })
		if err == nil && closed && tab.Browser == d.browser.Key && d.state.Active[tab.Browser] != target {
			d.state.Forget(target)
		}
	}
	slices.SortFunc(list, func(a, b TabInfo) int { return cmp.Compare(state.TabNumber(a.ID), state.TabNumber(b.ID)) })
	return list, err
}

// followDiscarded keeps a tab of this session whose page Chrome has replaced to save memory.
func (d *Driver) followDiscarded(ctx context.Context, r *state.Registry, pages []targetInfo) {
	for target, tab := range maps.Clone(d.state.Tabs) {
		// Chrome discards no tab that is attached.
		if tab.Mark == "" || tab.Epoch == d.link.Status.Epoch || slices.ContainsFunc(pages, func(p targetInfo) bool { return p.TargetID == target }) {
			continue
		}
		for _, page := range pages {
			if page.URL == tab.LastURL && r.Tabs[page.TargetID].Owner == "" && d.beganAt(ctx, page.TargetID) == tab.Mark {
				d.move(r, target, page.TargetID)
				break
			}
		}
	}
}

// beganAt is the URL that a tab was made with. Asking does not wake its page.
func (d *Driver) beganAt(ctx context.Context, target string) string {
	reply, err := d.Call(ctx, "Target.attachToTarget", params{"targetId": target, "flatten": true})
	if err != nil {
		return ""
	}
	session := reply.Get("sessionId").Str
	defer d.link.Send("", "Target.detachFromTarget", params{"sessionId": session})
	history, _ := d.link.Send(session, "Page.getNavigationHistory", nil).Wait(ctx)
	return gjson.GetBytes(history, "entries.0.userTypedURL").Str
}

// move gives a tab of this session the id of its new page.
func (d *Driver) move(r *state.Registry, from, to string) {
	tab, active := d.state.Tabs[from], d.state.Active[d.browser.Key] == from
	d.state.Forget(from)
	delete(r.Tabs, from)
	tab.Attachment = state.Attachment{}
	d.state.Tabs[to], r.Tabs[to] = tab, state.Claim{ID: tab.ID, Owner: d.Session, Made: tab.Made}
	if active {
		d.state.Active[d.browser.Key] = to
	}
}

// pairStrips marks the tabs in front. Of pages that look the same, the person's is taken to be the one.
func pairStrips(list []TabInfo, pages, strips []targetInfo) {
	for _, strip := range strips {
		best, alike := -1, 0
		for i, page := range pages {
			if page.looksLike(strip) {
				if alike++; best < 0 || list[best].Front || list[best].Owner != "" && list[i].Owner == "" && !list[i].Front {
					best = i
				}
			}
		}
		if alike == 1 {
			list[best].unique = true
		}
		if best >= 0 && strip.EmbedderData.TabActive {
			list[best].Front = true
		}
	}
}

// record returns the session's entry for a tab that it owns.
func (d *Driver) record(target string, claim state.Claim) *state.Tab {
	if d.state.Tabs[target] == nil {
		d.state.Tabs[target] = &state.Tab{ID: claim.ID, Browser: d.browser.Key, Made: claim.Made, Instance: d.browser.Instance()}
	}
	return d.state.Tabs[target]
}

// recoverTabs finds a session's tabs again after its file was lost. It guesses at no active tab.
func (d *Driver) recoverTabs(ctx context.Context) error {
	d.state.Damaged = ""
	if _, err := d.Tabs(ctx); err != nil || len(d.state.Tabs) != 1 {
		return err
	}
	for target := range d.state.Tabs {
		d.state.Active[d.browser.Key] = target
	}
	return nil
}
