package browser

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

// poll asks until the answer is yes, across navigations. now describes the last no.
func (t *Tab) poll(ctx context.Context, what string, ask func(attempt int) (holds bool, now string, err error)) error {
	last := ""
	for attempt := 0; ; attempt++ {
		start := time.Now()
		holds, now, err := ask(attempt)
		switch {
		case holds && err == nil:
			return nil
		case err == nil:
			last = now
		case errors.Is(err, errNavigated) || errors.Is(err, context.DeadlineExceeded):
		case !fault.Is(err, fault.PageUnresponsive) || ctx.Err() != nil:
			return err
		}
		if err := Pause(ctx, min(max(pollEvery, time.Since(start)), time.Second)); errors.Is(err, context.DeadlineExceeded) {
			return fault.New(fault.Timeout, "timed out waiting for %s%s", what, last).Try("see the page with chrome-use snapshot, or allow more with --timeout MS")
		} else if err != nil {
			return err
		}
	}
}

// WaitFor waits until an element is visible, hidden, attached or detached.
func (t *Tab) WaitFor(ctx context.Context, text, state string) error {
	selector, err := ParseSelector(text)
	if err != nil {
		return err
	}
	return t.waitForState(ctx, printable.Quote(text), selector, state)
}

// WaitForText waits until the page shows a text, in just that case, or no longer does.
func (t *Tab) WaitForText(ctx context.Context, text, state string) error {
	selector := refs.Selector{Steps: []refs.Step{{Kind: "text", Value: text, MatchCase: true}}}
	return t.waitForState(ctx, "the text "+printable.Quote(text), selector, state)
}

func (t *Tab) waitForState(ctx context.Context, what string, selector refs.Selector, state string) error {
	return t.poll(ctx, what+" to be "+state, func(attempt int) (bool, string, error) {
		attached, visible, err := t.presence(ctx, selector, attempt%16 == 1 || attempt == 0 && (state == "hidden" || state == "detached"))
		now := "; nothing matches"
		if visible {
			now = "; it is visible"
		} else if attached {
			now = "; it is in the page, but hidden"
		}
		return map[string]bool{"visible": visible, "hidden": !visible, "attached": attached, "detached": !attached}[state], now, err
	})
}

func (t *Tab) presence(ctx context.Context, selector refs.Selector, thorough bool) (attached, visible bool, err error) {
	if len(selector.Steps) == 0 {
		el, err := t.byRef(ctx, selector.Ref)
		if fault.Is(err, fault.PageChanged) {
			// A button that has only been relabelled is still there.
			return !isGone(err), !isGone(err), nil
		}
		return err == nil, err == nil && el.Visible, err
	}
	all, err := t.search(ctx, selector, search{CountOnly: true, thorough: thorough, nearest: true})
	for _, m := range all {
		attached, visible = attached || m.Count > 0, visible || m.Count > 0 && m.Rank < hiddenRank
	}
	return attached, visible, err
}

// WaitForURL waits until the page's URL matches a glob.
func (t *Tab) WaitForURL(ctx context.Context, pattern string) (string, error) {
	var page Page
	err := t.poll(ctx, "a URL like "+pattern, func(int) (_ bool, _ string, err error) {
		page, err = t.Page(ctx)
		return traffic.MatchURL(pattern, page.URL), "; the page is at " + printable.Shorten(page.URL, 300), err
	})
	return page.URL, err
}

// WaitForLoad waits until the page has reached a load state.
func (t *Tab) WaitForLoad(ctx context.Context, state string) error {
	err := t.poll(ctx, state, func(int) (bool, string, error) {
		page, err := t.Page(ctx)
		return page.Reached == "" || page.Reached == state, "; the page has reached " + page.Reached, err
	})
	if err == nil && state == NetworkIdle {
		if err = t.awaitIdle(ctx); errors.Is(err, context.DeadlineExceeded) {
			return fault.New(fault.Timeout, "timed out waiting for networkidle; the page keeps making requests").Try("wait for what you need instead: chrome-use wait --text TEXT")
		}
	}
	return err
}

// WaitForScript waits until an expression, or what it returns if it is a function, is truthy.
func (t *Tab) WaitForScript(ctx context.Context, source string) error {
	return t.poll(ctx, "the script to be true", func(int) (bool, string, error) {
		f, err := t.scope(ctx)
		if err != nil {
			return false, "", err
		}
		result, err := f.evaluate(ctx, source)
		if result.Get("type").Str == "function" || result.Get("subtype").Str == "promise" {
			result, err = f.scriptResult(ctx, f.send("Runtime.callFunctionOn", params{
				"objectId": result.Get("objectId").Str, "awaitPromise": true, "objectGroup": objectGroup,
				"functionDeclaration": `async function(){return typeof this==="function"?this():this}`,
			}))
		}
		if fault.Is(err, fault.ScriptError) && !strings.HasPrefix(err.Error(), "SyntaxError") {
			message, _, _ := strings.Cut(err.Error(), "\n")
			return false, "; it threw " + printable.Quote(message), nil
		}
		if refusalSays(err, "terminated", "Internal error") || fault.Is(err, fault.ScriptError) {
			return false, "", t.scriptFailure(ctx, err)
		}
		return truthy(result), "; it gave " + printable.Shorten(result.Get("value").Raw+result.Get("unserializableValue").Str, 100), err
	})
}

func truthy(remote gjson.Result) bool {
	if special := remote.Get("unserializableValue").Str; special != "" {
		return special != "NaN" && special != "-0" && special != "0n"
	}
	value := remote.Get("value")
	return remote.Get("objectId").Exists() || value.Type == gjson.True || value.Num != 0 || value.Str != ""
}
