package browser

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/printable"
)

const (
	// mostObjects is how many of the newest logged objects are read from the page. Older ones print as Chrome previewed them.
	mostObjects = 200
	stackLines  = 4
)

// Message is one line of the console, with its repeats.
type Message struct {
	// Level is debug, log, info, warning, error or exception.
	Level string `json:"level"`
	Text  string `json:"text"`
	// Source is the part of the browser that wrote it; empty is the page.
	Source string   `json:"source,omitempty"`
	At     string   `json:"at,omitempty"`
	Stack  []string `json:"stack,omitempty"`
	Count  int      `json:"count"`
	// Request is the one that failed, and Body the start of its response.
	Request *traffic.Exchange `json:"request,omitempty"`
	Body    string            `json:"body,omitempty"`

	time float64
}

// Console returns the page's messages, its exceptions and the browser's complaints, oldest first.
func (t *Tab) Console(ctx context.Context, all, clear bool) ([]Message, Past, error) {
	past, err := t.past(ctx, []string{"Runtime.consoleAPICalled", "Runtime.exception*", "Log.entryAdded"}, t.ConsoleFrom, all)
	if err != nil {
		return nil, past, err
	}
	if clear {
		t.ConsoleFrom = past.seq
	}
	// A page that is stuck or behind a dialog still gives its messages, with less detail.
	ctx, cancel := context.WithTimeout(ctx, map[bool]time.Duration{true: frameLimit, false: 100 * time.Millisecond}[t.obstacle() == nil])
	defer cancel()
	events := eventsOf(cdp.Backlog{Events: past.events})
	objects := t.readObjects(ctx, events)
	var messages []Message
	var exchanges []*traffic.Exchange
	for i, e := range events {
		var m Message
		switch e.method {
		case "Runtime.consoleAPICalled":
			m = logged(e, objects)
		case "Runtime.exceptionThrown":
			handled := slices.ContainsFunc(events[i:], func(later event) bool {
				return later.method == "Runtime.exceptionRevoked" && later.session == e.session && later.Get("exceptionId").Raw == e.Get("exceptionDetails.exceptionId").Raw
			})
			if !handled {
				m = thrown(e, objects)
			}
		case "Log.entryAdded":
			if m = complaint(e.Get("entry")); m.Source == "network" && m.Level == "error" {
				if exchanges == nil {
					exchanges, _, _ = t.exchanges(context.WithoutCancel(ctx), 0, true)
				}
				t.explainFailure(ctx, &m, exchanges, e.Get("entry.networkRequestId").Str)
			}
		}
		if m.Level != "" {
			messages = append(messages, m)
		}
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.time, b.time) })
	return fold(messages), past, nil
}

func fold(messages []Message) (folded []Message) {
	places := map[string]int{}
	for _, m := range messages {
		key := fmt.Sprint(m.Level, m.Text, m.At, m.Body)
		if _, known := places[key]; !known {
			places[key], folded = len(folded), append(folded, m)
		}
		folded[places[key]].Count++
	}
	return folded
}

// readObjects prints the logged objects of which Chrome's preview leaves something out.
func (t *Tab) readObjects(ctx context.Context, events []event) map[string]string {
	source := pageFunction("brief.js", "brief")
	calls := map[string]pending{}
	for _, e := range slices.Backward(events) {
		for _, arg := range append(e.Get("args").Array(), e.Get("exceptionDetails.exception")) {
			preview := arg.Get("preview")
			whole := preview.Exists() && !preview.Get("overflow").Bool() && !preview.Get(`properties.#(type=="object")`).Exists() && !preview.Get("entries").Exists()
			if id := arg.Get("objectId").Str; arg.Get("type").Str == "object" && id != "" && !whole && len(calls) < mostObjects &&
				slices.Contains([]string{"", "array", "map", "set"}, arg.Get("subtype").Str) {
				calls[id] = t.sendTo(e.session, "Runtime.callFunctionOn", params{"objectId": id, "functionDeclaration": source, "silent": true})
			}
		}
	}
	objects := map[string]string{}
	for id, call := range calls {
		raw, _ := call.Wait(ctx)
		objects[id] = gjson.GetBytes(raw, "result.value").Str
	}
	return objects
}

func printed(arg gjson.Result, objects map[string]string) string {
	if text := objects[arg.Get("objectId").Str]; text != "" && (text != "{}" || !arg.Get("preview.properties.0").Exists()) {
		return text
	}
	subtype := arg.Get("subtype").Str
	if !arg.Get("preview").Exists() || subtype != "" && subtype != "array" {
		return cmp.Or(arg.Get("description").Str, arg.Get("value").String(), map[bool]string{true: "null", false: ""}[subtype == "null"],
			map[string]string{"undefined": "undefined"}[arg.Get("type").Str])
	}
	var parts []string
	for _, member := range arg.Get("preview.properties").Array() {
		part := cmp.Or(member.Get("value").Str, "ƒ")
		if member.Get("type").Str == "string" {
			part = printable.Quote(member.Get("value").Str)
		}
		parts = append(parts, map[bool]string{false: member.Get("name").Str + ": "}[subtype == "array"]+part)
	}
	if arg.Get("preview.overflow").Bool() {
		parts = append(parts, "…")
	}
	return fmt.Sprintf(map[bool]string{true: "[%s]", false: "{%s}"}[subtype == "array"], strings.Join(parts, ", "))
}

func logged(e event, objects map[string]string) Message {
	kind := e.Get("type").Str
	if kind == "endGroup" || kind == "clear" {
		return Message{}
	}
	args := e.Get("args").Array()
	var parts []string
	if len(args) > 1 && args[0].Get("type").Str == "string" && strings.Contains(args[0].Get("value").Str, "%") {
		format := args[0].Get("value").Str
		args = args[1:]
		parts = append(parts, regexp.MustCompile(`%[sdifoOc]`).ReplaceAllStringFunc(format, func(verb string) string {
			if len(args) == 0 {
				return verb
			}
			arg := args[0]
			args = args[1:]
			return map[bool]string{true: printed(arg, objects)}[verb != "%c"]
		}))
	}
	for _, arg := range args {
		parts = append(parts, printed(arg, objects))
	}
	level := cmp.Or(map[string]string{"debug": kind, "info": kind, "warning": kind, "error": kind, "assert": "error"}[kind], "log")
	m := Message{Level: level, Text: strings.Join(parts, " "), time: e.Get("timestamp").Num}
	m.place(e.Result, level == "error" || kind == "trace")
	return m
}

func thrown(e event, objects map[string]string) Message {
	details := e.Get("exceptionDetails")
	m := Message{Level: "exception", Text: details.Get("text").Str, time: e.Get("timestamp").Num}
	if exception := details.Get("exception"); exception.Exists() {
		m.Text = map[bool]string{true: "(in promise) "}[strings.Contains(m.Text, "(in promise)")] + printed(exception, objects)
	}
	m.place(details, true)
	return m
}

func complaint(entry gjson.Result) Message {
	level := entry.Get("level").Str
	if level == "verbose" || strings.HasSuffix(entry.Get("url").Str, "/favicon.ico") {
		return Message{}
	}
	m := Message{Level: level, Text: entry.Get("text").Str, Source: entry.Get("source").Str, time: entry.Get("timestamp").Num}
	m.place(entry, false)
	return m
}

// place says where a message came from. An Error's own stack wins over that of the call that logged it.
func (m *Message) place(event gjson.Result, withStack bool) {
	where := func(frame gjson.Result) string {
		url := printable.Shorten(secret.OutOfURL(frame.Get("url").Str), 200)
		if url == "" || !frame.Get("lineNumber").Exists() {
			return url
		}
		return fmt.Sprintf("%s:%d", url, frame.Get("lineNumber").Int()+1)
	}
	frames := event.Get("stackTrace.callFrames").Array()
	m.At = where(append(frames, event)[0])
	if text, stack, has := strings.Cut(m.Text, "\n    at "); has {
		m.Text, m.Stack = text, strings.Split(stack, "\n    at ")
	} else if withStack && len(frames) > 1 {
		for _, frame := range frames {
			m.Stack = append(m.Stack, strings.TrimSpace(frame.Get("functionName").Str+" "+where(frame)))
		}
	}
	m.Text, m.Stack = printable.Shorten(m.Text, 1500), m.Stack[:min(len(m.Stack), stackLines)]
}

// explainFailure adds what the server said to a message about a request.
func (t *Tab) explainFailure(ctx context.Context, m *Message, exchanges []*traffic.Exchange, id string) {
	for _, x := range slices.Backward(exchanges) {
		if x.RequestID == id {
			detail := x.Detail()
			detail.AskBodies(t.driver.link.Client)(ctx)
			detail.Mask()
			if m.Request = &detail.Exchange; !detail.ResponseBody.Base64 {
				m.Body = printable.Shorten(strings.Join(strings.Fields(detail.ResponseBody.Text), " "), 300)
			}
			return
		}
	}
}
