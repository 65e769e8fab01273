package browser

import (
	"context"
	"slices"
	"strings"
	"time"

	"chrome-use/internal/fault"
)

func (d *Driver) frontStrips(ctx context.Context) (front []string, err error) {
	strips, err := d.targets(ctx, "tab")
	for _, strip := range strips {
		if strip.EmbedderData.TabActive {
			front = append(front, strip.TargetID)
		}
	}
	return front, err
}

// displaced returns those of the tabs that are no longer in front, and whether any has closed.
func (d *Driver) displaced(ctx context.Context, strips []string) (behind []string, closed bool) {
	for _, strip := range strips {
		reply, err := d.Call(ctx, "Target.getTargetInfo", params{"targetId": strip})
		if err != nil {
			closed = true
		} else if !reply.Get("targetInfo.embedderData.tabActive").Bool() {
			behind = append(behind, strip)
		}
	}
	return behind, closed
}

// noteFront learns which tabs are in front before input that could open a popup over
// them. It checks those that were last time, since listing all costs more with each tab.
func (t *Tab) noteFront(ctx context.Context) (err error) {
	d := t.driver
	if t.observing.front != nil {
		return nil
	}
	if behind, closed := d.displaced(ctx, d.state.Front); closed || len(behind) > 0 || len(d.state.Front) == 0 {
		d.state.Front, err = d.frontStrips(ctx)
	}
	t.observing.front = d.state.Front
	return err
}

// collectPopups gives the session the tabs that the action opened, and puts the person's tab back in front.
func (t *Tab) collectPopups(ctx context.Context, events []event) {
	d, o := t.driver, t.observing
	opened := 0
	for _, e := range events {
		if e.method == "Page.windowOpen" {
			opened++
		}
	}
	if opened == 0 {
		return
	}
	known := map[string]bool{}
	for target := range d.state.Tabs {
		known[target] = true
	}
	var popups []TabInfo
	for deadline := time.Now().Add(handOver); ; {
		list, err := d.Tabs(ctx)
		popups = slices.DeleteFunc(list, func(i TabInfo) bool { return i.Owner != d.Session || known[i.Target] })
		behind, _ := d.displaced(ctx, o.front)
		for _, strip := range behind {
			if len(popups) > 0 {
				_, _ = d.Call(ctx, "Target.activateTarget", params{"targetId": strip})
			}
		}
		loaded := len(popups) >= opened && !slices.ContainsFunc(popups, func(i TabInfo) bool { return i.URL == "" })
		if err != nil || loaded || time.Now().After(deadline) || Pause(ctx, pollEvery) != nil {
			break
		}
	}
	for _, popup := range popups {
		popup.Front = false
		d.state.Tabs[popup.Target].Opener = t.Target
		o.NewTabs = append(o.NewTabs, popup)
	}
}

// returnToOpener goes back to the tab that opened a popup, when the popup closes on the session's own action.
func (d *Driver) returnToOpener(popup *Tab) {
	if opener := d.state.Tabs[popup.Opener]; opener != nil {
		d.state.Forget(popup.Target)
		d.state.Active[opener.Browser] = popup.Opener
		popup.observing.Notes = append(popup.observing.Notes, "the session is back on "+opener.ID+", which opened it")
	}
}

// openLink opens in the background what a link would have opened in front of the person.
func (t *Tab) openLink(ctx context.Context, url string) error {
	if err := t.driver.domains().Check(url); err != nil {
		return err
	}
	tab, err := t.driver.NewTab(ctx, NewTab{aside: true, profile: t.context})
	if err != nil {
		return err
	}
	tab.Opener = t.Target
	capped, cancel := context.WithTimeout(ctx, navigationCap)
	defer cancel()
	mark := tab.mark()
	reply, err := tab.Call(capped, "Page.navigate", params{"url": url, "referrer": t.URL, "transitionType": "link"})
	if reply.Get("isDownload").Bool() {
		if e, ok := tab.last(mark, "Page.downloadWillBegin"); ok && !t.observing.downloading {
			t.observing.Downloads = append(t.observing.Downloads, e.Get("suggestedFilename").Str)
		}
		t.observing.helper = tab.Target
		return t.driver.closeTarget(ctx, tab.Target)
	}
	page := Page{URL: url}
	if err == nil && tab.awaitLoad(capped, mark, tab.Target, Loading{}, time.Second) == nil {
		tab.URL = url
		page, _ = tab.Page(capped)
	}
	t.observing.NewTabs = append(t.observing.NewTabs, tab.Info(page))
	return nil
}

// OpenInNewTab opens the element's link in a new background tab, which becomes the active one.
func (e *Element) OpenInNewTab(ctx context.Context) (Report, error) {
	var href string
	if err := e.Ask(ctx, "href", &href); err != nil {
		return Report{}, err
	}
	if href == "" || strings.HasPrefix(href, "javascript:") {
		return Report{}, fault.New(fault.WrongElement, "%s is not a link to a page. Nothing was opened.", e).Try("leave out --new-tab")
	}
	if err := e.tab().driver.domains().Check(href); err != nil {
		return Report{}, err
	}
	tab, err := e.tab().driver.NewTab(ctx, NewTab{profile: e.tab().context})
	if err != nil {
		return Report{}, err
	}
	page, err := tab.Navigate(ctx, href, e.tab().URL, Loading{})
	return Report{Did: "opened " + e.String() + " in " + tab.ID + ", now the active tab", Navigated: &page}, err
}
