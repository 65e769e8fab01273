package browser

import (
	"context"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Dialog is an alert, confirm, prompt or beforeunload that blocks the page.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default,omitempty"`
}

func (d *Dialog) String() string {
	if d.Type == "beforeunload" {
		return `beforeunload "Leave this page? Changes may not be saved."`
	}
	return d.Type + " " + printable.Quote(printable.Shorten(d.Message, 1000))
}

func (d *Dialog) answers() string {
	if d.Type == "prompt" {
		return "chrome-use dialog accept TEXT, or chrome-use dialog dismiss"
	}
	return "chrome-use dialog accept, or chrome-use dialog dismiss"
}

func (d *Dialog) failure() error {
	return fault.New(fault.DialogOpen, "a dialog is open: %s", d).Try("answer it first: %s", d.answers())
}

// Dialog returns the open dialog, or nil.
func (t *Tab) Dialog(ctx context.Context) (*Dialog, error) {
	if err := t.prepare(ctx); err != nil && !fault.Is(err, fault.DialogOpen) {
		return nil, err
	}
	return t.openDialog(), nil
}

func (t *Tab) openDialog() *Dialog {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dialog
}

// Answer closes the open dialog. A prompt that is accepted with no text keeps its default.
func (t *Tab) Answer(ctx context.Context, accept bool, text *string) (Report, error) {
	dialog, err := t.Dialog(ctx)
	if err != nil {
		return Report{}, err
	}
	if dialog == nil {
		return Report{}, fault.New(fault.NoDialog, "no dialog is open in %s", t.ID).Try("for one that is part of the page: chrome-use snapshot -i")
	}
	if text != nil && dialog.Type != "prompt" {
		return Report{}, fault.New(fault.Usage, "a %s takes no text. It is still open.", dialog.Type).Try("%s", dialog.answers())
	}
	if text == nil {
		text = &dialog.Default
	}
	return t.Observe(ctx, func() error {
		mark := t.mark()
		t.driver.acted = true
		t.observing.unwatched = true
		t.did(map[bool]string{true: "accepted ", false: "dismissed "}[accept] + dialog.String())
		if _, err := t.send("Page.handleJavaScriptDialog", params{"accept": accept, "promptText": *text}).Wait(ctx); err != nil {
			return err
		}
		t.mu.Lock()
		if t.dialog == dialog {
			t.dialog = nil
		}
		t.mu.Unlock()
		if dialog.Type == "beforeunload" && accept {
			_, err = t.within(ctx, requestCap, func() bool { return progressOf(t.since(mark), t.Target).started })
		}
		return err
	})
}
