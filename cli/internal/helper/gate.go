package helper

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/emulate"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
)

// gate keeps a session's overrides in force in a tab: it answers each request, and sets up each new frame.
type gate struct {
	*running
	// family holds the tab and the popups that came of it.
	family map[string]bool
	// asked holds the URLs that they have asked to open a window on. Chrome names no opener for one with noopener.
	asked map[string]bool
}

func newGate(r *running) (*gate, error) {
	var err error
	r.methods = []string{"Fetch.requestPaused", "Page.windowOpen"}
	if r.Overrides.Domains != nil {
		// A popup asks for its page before any session can reach it. Only the browser can hold that request.
		r.follow(r.root)
		_, err = r.call(r.root, "Fetch.enable", params{"patterns": []params{{"resourceType": "Document"}}})
	}
	return &gate{r, map[string]bool{r.Target: true}, map[string]bool{}}, err
}

func (g *gate) enter(kind string) (calls []cdp.Request) {
	if g.Overrides.Intercepts() {
		calls = append(calls, cdp.Request{Method: "Fetch.enable"})
	}
	if kind != "tab" || g.Overrides.Domains != nil {
		calls = append(calls, cdp.Request{Method: "Page.enable"})
	}
	if kind == "worker" && g.Overrides.Domains != nil {
		calls = append(calls, cdp.Request{Method: "Runtime.evaluate", Params: params{"expression": emulate.Sockets(g.Overrides.Domains)}})
	}
	if kind != "tab" {
		calls = append(calls, cdp.Request{Method: "Network.enable", Params: params{"maxTotalBufferSize": 1}})
		calls = append(calls, emulate.Frame(g.Overrides)...)
	}
	return calls
}

func (g *gate) finish() error { return nil }

func (g *gate) handle(e cdp.Event, p gjson.Result) error {
	if e.Method == "Page.windowOpen" {
		url, _, _ := strings.Cut(p.Get("url").Str, "#")
		g.asked[url] = true
	}
	if e.Method != "Fetch.requestPaused" {
		return nil
	}
	method, answer := "Fetch.continueRequest", params{}
	url := p.Get("request.url").Str
	switch {
	case e.SessionID == g.root && !g.isPopup(p.Get("frameId").Str, url):
	case !policy.Domains(g.Overrides.Domains).Allows(url):
		// A navigation that is aborted leaves the tab on its page.
		method, answer = "Fetch.failRequest", params{"errorReason": map[bool]string{true: "Aborted", false: "BlockedByClient"}[p.Get("resourceType").Str == "Document"]}
	case e.SessionID != g.root:
		method, answer = g.answer(p.Get("request"))
	}
	answer["requestId"] = p.Get("requestId").Str
	g.Send(e.SessionID, method, answer)
	return nil
}

// isPopup reports whether a frame is a popup of the family, and covers it the first time.
func (g *gate) isPopup(frame, url string) bool {
	if g.family[frame] {
		return frame != g.Target
	}
	if g.asked[url] {
		delete(g.asked, url)
		// Chrome makes such a popup a target only once it has been asked to list them.
		_, _ = g.call(g.root, "Target.getTargets", nil)
	} else if info, _ := g.call(g.root, "Target.getTargetInfo", params{"targetId": frame}); !g.family[info.Get("targetInfo.openerId").Str] {
		return false
	}
	g.family[frame] = true
	if session, err := g.attach(frame); err == nil {
		g.cover(session, "page")
	}
	return true
}

func (g *gate) answer(request gjson.Result) (method string, p params) {
	url := request.Get("url").Str
	for _, route := range slices.Backward(g.Overrides.Routes) {
		switch {
		case !traffic.MatchURL(route.Glob, url):
		case route.Abort:
			return "Fetch.failRequest", params{"errorReason": "Failed"}
		default:
			return "Fetch.fulfillRequest", mock(route, request)
		}
	}
	extra := g.Overrides.Headers[traffic.Origin(url)]
	if len(extra) == 0 {
		return "Fetch.continueRequest", params{}
	}
	// Chrome drops these at a redirect, and asks again for the next URL.
	var headers []traffic.Header
	for name, value := range request.Get("headers").ForEach {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(extra)), func(own string) bool { return strings.EqualFold(own, name.Str) }) {
			headers = append(headers, traffic.Header{Name: name.Str, Value: value.Str})
		}
	}
	for name, value := range extra {
		headers = append(headers, traffic.Header{Name: name, Value: value})
	}
	return "Fetch.continueRequest", params{"headers": headers}
}

// mock is a response that a page of any origin may read.
func mock(route state.Route, request gjson.Result) params {
	status, body := cmp.Or(route.Status, 200), route.Body
	headers := []traffic.Header{{Name: "Content-Type", Value: route.ContentType}, {Name: "Access-Control-Allow-Credentials", Value: "true"}}
	for name, value := range request.Get("headers").ForEach {
		allow := map[string]string{"origin": "Origin", "access-control-request-method": "Methods", "access-control-request-headers": "Headers"}[strings.ToLower(name.Str)]
		if allow != "" {
			headers = append(headers, traffic.Header{Name: "Access-Control-Allow-" + allow, Value: value.Str})
		}
		if allow == "Methods" {
			status, body = 204, ""
		}
	}
	return params{"responseCode": status, "responsePhrase": cmp.Or(http.StatusText(status), "Mocked"), "responseHeaders": headers, "body": []byte(body)}
}
