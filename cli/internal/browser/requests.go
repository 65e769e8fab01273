package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/printable"
)

// idleFor is the silence that counts as networkidle.
const idleFor = 500 * time.Millisecond

// Request is one request of a page, as far as it has come.
type Request struct {
	Method  string `json:"method"`
	URL     string `json:"url"`
	Type    string `json:"type"`
	Status  int    `json:"status,omitempty"`
	Failure string `json:"failure,omitempty"`

	done bool
}

func (r *Request) String() string {
	outcome := r.Failure
	if r.Status >= 400 || outcome == "" && r.Status != 0 {
		outcome = fmt.Sprint(r.Status)
	}
	return strings.TrimSpace(outcome + " " + r.Method + " " + printable.Shorten(secret.OutOfURL(r.URL), 200))
}

func (r *Request) failed() bool {
	return (r.Status >= 400 || r.Failure != "" && r.Failure != "net::ERR_ABORTED") && !strings.HasSuffix(r.URL, "/favicon.ico")
}

// awaited reports whether the page is likely to change when the request ends. Streams and beacons never say.
func (r *Request) awaited() bool {
	return !r.done && slices.Contains([]string{"XHR", "Fetch", "Script", "Stylesheet", "Document"}, r.Type)
}

// requestsIn lists the requests that began among the events.
func requestsIn(events []event) (all []*Request) {
	byID := map[string]*Request{}
	for _, e := range events {
		if !strings.HasPrefix(e.method, "Network.") {
			continue
		}
		id := e.Get("requestId").Str
		r := byID[id]
		switch {
		case e.method == "Network.requestWillBeSent":
			if r == nil {
				r = &Request{}
				byID[id], all = r, append(all, r)
			}
			r.Method, r.URL, r.Type = e.Get("request.method").Str, e.Get("request.url").Str, e.Get("type").Str
			// A worker's script ends in the worker's own session.
			r.done = r.Type == "Script" && e.Get("loaderId").Str == ""
		case r == nil:
		case e.method == "Network.responseReceived":
			r.Status = int(e.Get("response.status").Int())
			// The rest of a document may arrive in another process, and that of a stream never ends.
			r.done = r.done || r.Type == "Document" || e.Get("response.mimeType").Str == "text/event-stream"
		case e.method == "Network.loadingFailed":
			r.done, r.Failure = true, e.Get("errorText").Str
		case e.method == "Network.loadingFinished":
			r.done = true
		}
	}
	return all
}

func eventsOf(backlog cdp.Backlog) []event {
	events := make([]event, len(backlog.Events))
	for i, e := range backlog.Events {
		events[i] = event{e.Method, e.SessionID, gjson.ParseBytes(e.Params)}
	}
	return events
}

// sinceLoad drops the events from before the page's current document was asked for.
func (t *Tab) sinceLoad(events []event) []event {
	loader := ""
	for _, e := range events {
		if e.method == "Page.frameNavigated" && e.Get("frame.id").Str == t.Target {
			loader = e.Get("frame.loaderId").Str
		}
	}
	start := slices.IndexFunc(events, func(e event) bool {
		return loader != "" && (e.Get("requestId").Str == loader || e.Get("frame.loaderId").Str == loader)
	})
	return events[max(start, 0):]
}

// awaitIdle waits until no request has been open for idleFor.
func (t *Tab) awaitIdle(ctx context.Context) error {
	methods := []string{"Page.frameNavigated", "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingF*"}
	mark := t.mark()
	past, err := t.driver.backlog(ctx, cdp.Subscribe{Sessions: []string{t.Session}, Methods: methods})
	earlier := eventsOf(past)
	requests := func() []*Request { return requestsIn(t.sinceLoad(slices.Concat(earlier, t.since(mark)))) }
	for busy := true; busy && err == nil; {
		err = t.until(ctx, nil, func() bool {
			return !slices.ContainsFunc(requests(), func(r *Request) bool { return !r.done && r.Type != "Other" })
		})
		if count := len(requests()); err == nil {
			busy, err = t.within(ctx, idleFor, func() bool { return len(requests()) != count })
		}
	}
	return err
}

// dataCap is the longest wait for what an app fetches as it starts.
const dataCap = time.Second

// awaitData follows the fetches that are open when a page has loaded, and those that they lead to.
func (t *Tab) awaitData(ctx context.Context, mark int) {
	fetching := func() bool {
		return slices.ContainsFunc(requestsIn(t.since(mark)), func(r *Request) bool { return r.awaited() && (r.Type == "XHR" || r.Type == "Fetch") })
	}
	if !fetching() {
		return
	}
	ctx, cancel := withMargin(ctx)
	defer cancel()
	for deadline := time.Now().Add(dataCap); fetching(); {
		ended, _ := t.within(ctx, time.Until(deadline), func() bool { return !fetching() })
		if !ended || time.Now().After(deadline) || t.main().call(ctx, "nextFrame", nil, nil) != nil {
			return
		}
	}
}

// faultsIn counts what suggests that a page at a URL is broken.
func faultsIn(events []event, url string) (count int) {
	for _, e := range events {
		if e.method == "Runtime.exceptionThrown" {
			count++
		}
	}
	for _, r := range requestsIn(events) {
		if r.failed() && traffic.Origin(r.URL) == traffic.Origin(url) && slices.Contains([]string{"XHR", "Fetch", "Script", "Stylesheet"}, r.Type) {
			count++
		}
	}
	return count
}
