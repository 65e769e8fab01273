package browser

import (
	"context"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

// scratch runs use in a page that no window shows, in this tab's profile.
func (t *Tab) scratch(ctx context.Context, use func(*Tab) error) error {
	d := t.driver
	p := params{"url": "about:blank", "background": true, "hidden": true, "browserContextId": t.context}
	made, err := d.Call(ctx, "Target.createTarget", p)
	if refusalSays(err, "browser context") {
		delete(p, "browserContextId")
		made, err = d.Call(ctx, "Target.createTarget", p)
	}
	if err != nil {
		return err
	}
	target := params{"targetId": made.Get("targetId").Str}
	defer d.promise(cdp.Request{Method: "Target.closeTarget", Params: target})()
	defer d.link.Send("", "Target.closeTarget", target)
	page := &Tab{Tab: &state.Tab{ID: "a hidden page"}, Target: made.Get("targetId").Str, driver: d, changed: make(chan struct{}), stopListening: func() {}}
	defer func() { page.stopListening() }()
	if err = page.attach(ctx); err == nil {
		err = page.greet(ctx)
	}
	if err == nil && page.context != t.context {
		err = fault.New(fault.ProfileNotFound, "Chrome opens no hidden page in this tab's profile").Try("use a tab of its default profile")
	}
	if err == nil {
		err = waitAll(ctx, page.send("Page.enable", nil), page.send("Emulation.setFocusEmulationEnabled", params{"enabled": true}))
	}
	if err != nil {
		return err
	}
	return use(page)
}

// Clipboard returns its text, after writing one if that is given. It uses the editing
// commands in a page of its own, so no site gains a permission.
func (t *Tab) Clipboard(ctx context.Context, write *string) (text string, err error) {
	err = t.scratch(ctx, func(page *Tab) error {
		edit := func(command string, text *string) error {
			err := page.main().call(ctx, "clipboardField", params{"text": text}, nil)
			if err == nil {
				_, err = page.send("Input.dispatchKeyEvent", params{"type": "rawKeyDown", "commands": []string{command}}).wait(ctx)
			}
			return err
		}
		if write != nil {
			if err := edit("copy", write); err != nil {
				return err
			}
		}
		if err := edit("paste", nil); err != nil {
			return err
		}
		return page.main().call(ctx, "clipboardText", nil, &text)
	})
	return text, err
}
