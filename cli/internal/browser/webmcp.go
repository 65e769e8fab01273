package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// PageTool is a tool that the page declares through WebMCP. All of it is the page's own word.
type PageTool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema map[string]any `json:"inputSchema,omitempty"`
	Annotations map[string]any `json:"annotations,omitempty"`
	Frame       string         `json:"frameId"`
}

// PageTools lists them.
func (t *Tab) PageTools(ctx context.Context) ([]PageTool, error) {
	var supported bool
	if err := t.main().call(ctx, "hasModelContext", nil, &supported); err != nil {
		return nil, err
	} else if !supported {
		return nil, fault.New(fault.WebMCPUnavailable, "WebMCP is off in this browser, or the page is not on https or localhost").
			Try("the person can switch on chrome://flags/#enable-webmcp-testing and restart Chrome; --launch has it on")
	}
	// Chrome announces every tool while it enables the domain, before it replies.
	announced := make(chan []PageTool, 1024)
	link := t.driver.link
	defer link.OnEvent(func(e cdp.Event) {
		var added struct{ Tools []PageTool }
		if e.Method == "WebMCP.toolsAdded" && e.SessionID == t.Session && json.Unmarshal(e.Params, &added) == nil && len(announced) < cap(announced) {
			announced <- added.Tools
		}
	})()
	link.Send("", cdp.MethodSubscribe, cdp.Subscribe{Sessions: []string{t.Session}, Methods: []string{"WebMCP.toolsAdded"}, Live: true})
	if err := waitAll(ctx, t.send("WebMCP.disable", nil), t.send("WebMCP.enable", nil)); err != nil {
		return nil, err
	}
	tools := []PageTool{}
	for len(announced) > 0 {
		tools = slices.Concat(tools, <-announced)
	}
	return tools, nil
}

// InvokeTool runs one inside Observe, and returns its output.
func (t *Tab) InvokeTool(ctx context.Context, tool PageTool, input map[string]any) (json.RawMessage, error) {
	if err := t.main().call(ctx, "watch", nil, nil); err != nil {
		return nil, err
	}
	var id string
	t.driver.acted = true
	reply, err := t.driver.awaitEvent(ctx, t.Session, "WebMCP.toolResponded", func() error {
		started, err := t.Call(ctx, "WebMCP.invokeTool", params{"frameId": tool.Frame, "toolName": tool.Name, "input": input})
		id = started.Get("invocationId").Str
		return err
	}, func(e gjson.Result) bool { return e.Get("invocationId").Str == id })
	switch {
	case err != nil && id != "" && ctx.Err() != nil:
		t.send("WebMCP.cancelInvocation", params{"invocationId": id})
		return nil, fault.New(fault.OutcomeUnknown, "%s did not answer in time, and was told to stop", tool.Name).Try("see what it did: chrome-use snapshot")
	case err != nil:
		return nil, err
	case reply.Get("status").Str != "Completed" || reply.Get("output.isError").Bool():
		why := reply.Get("exception.description").Str + reply.Get("errorText").Str + reply.Get("output").Raw
		return nil, fault.New(fault.ToolFailed, "%s failed: %s", tool.Name, printable.Quote(printable.Shorten(why, 1000))).Try("see its input with: chrome-use webmcp list")
	}
	t.observing.selfEvident = true
	t.did("invoked " + printable.Quote(tool.Name))
	return json.RawMessage(cmp.Or(reply.Get("output").Raw, "null")), nil
}
