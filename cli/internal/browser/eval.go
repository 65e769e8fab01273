package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Value is the result of a script.
type Value struct {
	// JSON is null for undefined, and a string for a value that JSON lacks.
	JSON json.RawMessage
	// Bare is set for NaN, Infinity, -0 and BigInts.
	Bare string
}

func exceptionText(details gjson.Result) string {
	return cmp.Or(details.Get("exception.description").Str, details.Get("exception.value").String(), details.Get("text").Str)
}

// exceptionLine is an exception's message and where it was thrown.
func exceptionLine(details gjson.Result) string {
	message, _, _ := strings.Cut(exceptionText(details), "\n    at ")
	message = printable.Shorten(message, 300)
	place := details.Get("stackTrace.callFrames.0")
	if !place.Exists() {
		place = details
	}
	if url := place.Get("url").Str; url != "" {
		return fmt.Sprintf("%s at %s:%d", message, printable.Shorten(url, 200), place.Get("lineNumber").Int()+1)
	}
	return message
}

// pageContext is the id of the frame's own world, or 0 if that is its session's default.
func (f *frame) pageContext(ctx context.Context) (int64, error) {
	if f.Parent == "" {
		return 0, nil
	}
	if err := f.call(ctx, "pageFacts", nil, nil); err != nil {
		return 0, err
	}
	past, err := f.tab.driver.backlog(ctx, cdp.Subscribe{Sessions: []string{f.Session}, Methods: []string{"Runtime.executionContextCreated"}})
	var id int64
	for _, e := range eventsOf(past) {
		if e.Get("context.auxData.frameId").Str == f.id && e.Get("context.auxData.isDefault").Bool() {
			id = e.Get("context.id").Int()
		}
	}
	if err == nil && id == 0 {
		err = errFrameGone
	}
	return id, err
}

// evaluate runs source as the console would, and returns its remote object.
func (f *frame) evaluate(ctx context.Context, source string) (gjson.Result, error) {
	id, err := f.pageContext(ctx)
	if err != nil {
		return gjson.Result{}, err
	}
	deadline, _ := ctx.Deadline()
	p := params{"expression": source, "replMode": true, "awaitPromise": true, "objectGroup": objectGroup, "timeout": max(time.Until(deadline).Milliseconds()-50, 1)}
	if id != 0 {
		p["contextId"] = id
	}
	return f.scriptResult(ctx, f.send("Runtime.evaluate", p))
}

func (f *frame) scriptResult(ctx context.Context, call pending) (gjson.Result, error) {
	reply, err := call.waitLong(ctx)
	switch {
	case refusalSays(err, "navigated", "destroyed", "Cannot find context", "Promise was collected"):
		return reply, errNavigated
	case err == nil && reply.Get("exceptionDetails").Exists():
		return reply, fault.New(fault.ScriptError, "%s", exceptionText(reply.Get("exceptionDetails")))
	default:
		return reply.Get("result"), err
	}
}

// Eval runs a script in the page's own world, and stops it at the deadline. It also says where it ran.
func (t *Tab) Eval(ctx context.Context, source string) (value Value, url string, err error) {
	f, err := t.scope(ctx)
	if url = t.URL; err == nil && f.Parent != "" {
		var page Page
		page, err = f.page(ctx)
		url = page.URL
	}
	if err != nil {
		return value, url, err
	}
	// If the page is already stuck, the script would wait its turn and run after this command had failed.
	if err := f.call(ctx, "pageFacts", nil, nil); err != nil {
		return value, url, err
	}
	// As in the console, {a: 1} is an object if it can be read as one.
	if trimmed := strings.TrimSpace(source); strings.HasPrefix(trimmed, "{") && strings.HasSuffix(trimmed, "}") {
		object := "(" + source + "\n)"
		reply, err := f.send("Runtime.compileScript", params{"expression": "async () => " + object, "sourceURL": "", "persistScript": false}).wait(ctx)
		if err == nil && !reply.Get("exceptionDetails").Exists() {
			source = object
		}
	}
	t.driver.acted = true
	result, err := f.evaluate(ctx, source)
	if object := result.Get("objectId").Str; err == nil && object != "" {
		result, err = f.scriptResult(ctx, f.send("Runtime.callFunctionOn", params{
			"objectId": object, "functionDeclaration": pageFunction("plain.js", "plain"), "awaitPromise": true, "returnByValue": true,
		}))
		f.send("Runtime.releaseObjectGroup", params{"objectGroup": objectGroup})
	}
	if err != nil {
		return value, url, t.scriptFailure(ctx, err)
	}
	value.JSON = json.RawMessage(cmp.Or(result.Get("value").Raw, "null"))
	if value.Bare = result.Get("unserializableValue").Str; value.Bare != "" {
		value.JSON = json.RawMessage(printable.Quote(value.Bare))
	}
	return value, url, nil
}

func (t *Tab) scriptFailure(ctx context.Context, err error) error {
	switch {
	case refusalSays(err, "terminated", "Internal error") || errors.Is(err, context.DeadlineExceeded) && t.stopScript(ctx):
		return fault.New(fault.Timeout, "the script ran past the deadline and was stopped").Try("allow more with --timeout MS")
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the script's promise did not settle in time").Try("allow more with --timeout MS")
	case errors.Is(err, errNavigated):
		return fault.New(fault.OutcomeUnknown, "the page navigated before the script gave its result").Try("see where it is now: chrome-use snapshot -i")
	case fault.Is(err, fault.ScriptError) && strings.Contains(err.Error(), "Illegal return"):
		return fault.From(err).Try("leave out `return`: the last expression is the result")
	case fault.Is(err, fault.ScriptError):
		return fault.From(err).Try("fix the script; for one with quotes or several lines: chrome-use eval --stdin")
	default:
		return err
	}
}
