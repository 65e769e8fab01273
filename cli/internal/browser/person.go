package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// badge is the label in a driven tab. See refs/js/overlay.js.
type badge struct {
	Text  string `json:"text"`
	Stamp int64  `json:"stamp"`
}

// Announce names the action that the badge shows from now on. With none, the badge is taken away.
func (d *Driver) Announce(action string) { d.action = badge{action, time.Now().UnixMicro()} }

func (d *Driver) badge() *badge {
	off := d.state.NoBadge || slices.Contains([]string{"off", "0", "false"}, strings.ToLower(d.Getenv("CHROME_USE_BADGE")))
	if off || d.action.Text == "" {
		return &badge{}
	}
	text := "chrome-use: " + d.action.Text
	if d.state.Note != "" {
		text += " · " + printable.Shorten(d.state.Note, 200)
	}
	return &badge{text, d.action.Stamp}
}

// RefreshBadge shows a change to the badge now, if the session has a tab that is attached and answers.
func (d *Driver) RefreshBadge(ctx context.Context) {
	if !d.IsConnected(ctx) {
		return
	}
	ctx, cancel := afterward(ctx)
	defer cancel()
	if t, err := d.Tab(ctx); err == nil {
		_, _ = t.Page(ctx)
	}
}

// Highlight outlines the element for a few seconds.
func (e *Element) Highlight(ctx context.Context) error {
	return e.whenReady(ctx, func() error { return e.call(ctx, "highlight", nil, nil) })
}

// Raise puts one of the session's tabs in front of the person.
func (d *Driver) Raise(ctx context.Context, name string) (TabInfo, error) {
	info, err := d.OwnTab(ctx, name)
	if err == nil {
		_, err = d.Call(ctx, "Target.activateTarget", params{"targetId": info.Target})
		info.Front = true
	}
	return info, err
}

// HandOff raises the tab, shows a message in it and waits, across navigations, for the person's answer.
func (t *Tab) HandOff(ctx context.Context, message string) (Page, error) {
	if _, err := t.driver.Raise(ctx, t.ID); err != nil {
		return Page{}, err
	}
	t.driver.Announce("")
	t.mu.Lock()
	t.handedOff = true
	t.mu.Unlock()
	mark := t.mark()
	answer := func() string {
		signal, _ := t.last(mark, "Runtime.bindingCalled")
		return strings.TrimPrefix(signal.Get("payload").Str, "handoff ")
	}
	var err error
	for err == nil && answer() == "" {
		err = t.main().call(ctx, "handoff", params{"message": message}, nil)
		if err == nil || errors.Is(err, errNavigated) || fault.Is(err, fault.DialogOpen, fault.PageUnresponsive, fault.NavigationTimeout) {
			err = Pause(ctx, 5*pollEvery)
		}
	}
	after, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = t.main().call(after, "handoff", params{"message": ""}, nil)
	switch {
	case answer() == "Cancel":
		return Page{}, fault.New(fault.HandoffDeclined, "the person pressed Cancel").Try("ask them how to go on")
	case answer() == "" && errors.Is(err, context.DeadlineExceeded):
		return Page{}, fault.New(fault.Timeout, "the person has not pressed Done").Try("tell them that the tab is waiting, and run it again")
	case answer() == "":
		return Page{}, err
	default:
		return t.Page(after)
	}
}
