// Package traffic puts Chrome's network events together as requests with their
// responses, and writes them as lines and as HAR.
package traffic

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/secret"
	"chrome-use/internal/printable"
)

// Methods are the events that a Log reads.
var Methods = []string{"Network.requestWillBeSent*", "Network.responseReceived", "Network.responseReceivedExtraInfo", "Network.loadingF*"}

// Exchange is one request and its response. Each hop of a redirect is one.
type Exchange struct {
	// ID is the number of the event that began it.
	ID      int64  `json:"id"`
	Method  string `json:"method"`
	URL     string `json:"url"`
	Type    string `json:"type"`
	Status  int    `json:"status,omitempty"`
	Failure string `json:"failure,omitempty"`
	Done    bool   `json:"done"`
	Bytes   int64  `json:"bytes"`
	Millis  int64  `json:"ms"`
	// RequestID is Chrome's, which the hops of a redirect share.
	RequestID string `json:"-"`

	began, response gjson.Result
	ended           float64
	// A frame's document is asked for in one CDP session and arrives in another.
	askedIn, answeredIn string
	chain               *chain
	hop                 int
}

// chain is the hops of one request. The headers that went over the wire come in events of their own, in any order.
type chain struct {
	hops           []*Exchange
	sent, received []gjson.Result
}

// Log gathers events. Its zero value is empty.
type Log struct {
	All    []*Exchange
	chains map[string]*chain
}

// Add reads an event, and returns the exchange that it ended, if any.
func (l *Log) Add(e cdp.Event) (ended *Exchange) {
	p := gjson.ParseBytes(e.Params)
	id := p.Get("requestId").Str
	if l.chains == nil {
		l.chains = map[string]*chain{}
	}
	c := l.chains[id]
	if c == nil {
		c = &chain{}
		l.chains[id] = c
	}
	var x *Exchange
	if len(c.hops) > 0 {
		x = c.hops[len(c.hops)-1]
	}
	switch e.Method {
	case "Network.requestWillBeSentExtraInfo":
		c.sent = append(c.sent, p.Get("headers"))
	case "Network.responseReceivedExtraInfo":
		c.received = append(c.received, p)
	case "Network.requestWillBeSent":
		if x != nil && !p.Get("redirectResponse").Exists() || strings.HasPrefix(p.Get("request.url").Str, "data:") {
			return nil
		} else if x != nil {
			x.respond(p.Get("redirectResponse"))
			ended = x.end(p)
		}
		x = &Exchange{
			ID: e.Seq, Method: p.Get("request.method").Str, URL: p.Get("request.url").Str, Type: strings.ToLower(cmp.Or(p.Get("type").Str, "other")),
			RequestID: id, began: p, askedIn: e.SessionID, chain: c, hop: len(c.hops),
		}
		c.hops, l.All = append(c.hops, x), append(l.All, x)
	case "Network.responseReceived":
		if x != nil {
			x.answeredIn = e.SessionID
			x.respond(p.Get("response"))
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		if x != nil && !x.Done {
			x.answeredIn = e.SessionID
			reason := cmp.Or(p.Get("corsErrorStatus.corsError").Str, p.Get("blockedReason").Str)
			if x.Failure = p.Get("errorText").Str; reason != "" {
				x.Failure = strings.TrimSpace(x.Failure + " (" + map[bool]string{true: "CORS: "}[p.Get("corsErrorStatus").Exists()] + reason + ")")
			}
			ended = x.end(p)
		}
	}
	return ended
}

// Forget drops an exchange that has been dealt with.
func (l *Log) Forget(x *Exchange) {
	l.All = slices.DeleteFunc(l.All, func(other *Exchange) bool { return other == x })
	if x.hop == len(x.chain.hops)-1 {
		delete(l.chains, x.RequestID)
	}
}

func (x *Exchange) respond(response gjson.Result) {
	x.response, x.Status, x.Bytes = response, int(response.Get("status").Int()), response.Get("encodedDataLength").Int()
}

func (x *Exchange) end(p gjson.Result) *Exchange {
	x.Done, x.ended, x.Bytes = true, p.Get("timestamp").Num, max(x.Bytes, p.Get("encodedDataLength").Int())
	x.Millis = max(int64((x.ended-x.began.Get("timestamp").Num)*1000), 0)
	return x
}

// Text is the exchange on one line, with a URL of this origin shortened to its path.
func (x *Exchange) Text(origin string) string {
	address := x.URL
	if rest, ok := strings.CutPrefix(address, origin+"/"); ok && origin != "" {
		address = "/" + rest
	}
	outcome, rest := fmt.Sprint(x.Status), fmt.Sprintf("%dms %dB", x.Millis, x.Bytes)
	if x.Status == 0 {
		outcome = map[bool]string{true: "failed", false: "pending"}[x.Done]
	}
	if x.Failure != "" || !x.Done {
		rest = x.Failure
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s %s %s %s %s", x.ID, outcome, x.Method, printable.Shorten(address, 160), x.Type, rest))
}

// Header is one header, query value or cookie.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Body is the content of a request or a response.
type Body struct {
	Text   string `json:"text"`
	Base64 bool   `json:"base64,omitempty"`
	Size   int    `json:"size"`
	// Missing is set when there was one, and Chrome has not kept it.
	Missing bool `json:"missing,omitempty"`
}

// Detail is all that is known of an exchange.
type Detail struct {
	Exchange
	RequestHeaders  []Header `json:"requestHeaders"`
	ResponseHeaders []Header `json:"responseHeaders"`
	Timing          Timing   `json:"timing"`
	RequestBody     Body     `json:"requestBody"`
	ResponseBody    Body     `json:"responseBody"`
}

func headersOf(object gjson.Result) []Header {
	headers := []Header{}
	for name, values := range object.ForEach {
		for value := range strings.SplitSeq(values.Str, "\n") {
			headers = append(headers, Header{name.Str, value})
		}
	}
	return headers
}

// Detail is the exchange without its bodies.
func (x *Exchange) Detail() *Detail {
	sent, received := x.began.Get("request.headers"), x.response.Get("headers")
	// A hop that the cache answered has no such event, so they line up only when each hop has one.
	if c := x.chain; len(c.sent) == len(c.hops) || x.hop == 0 && len(c.sent) > 0 {
		sent = c.sent[x.hop]
	}
	if c := x.chain; x.hop < len(c.received) && (x.Status == 0 || int(c.received[x.hop].Get("statusCode").Int()) == x.Status) {
		received = c.received[x.hop].Get("headers")
	}
	return &Detail{Exchange: *x, RequestHeaders: headersOf(sent), ResponseHeaders: headersOf(received), Timing: x.timing()}
}

// AskBodies asks Chrome for both bodies, and returns the function that waits for them.
func (d *Detail) AskBodies(client *cdp.Client) (wait func(context.Context)) {
	id := map[string]string{"requestId": d.RequestID}
	var sent, received *cdp.Call
	if text := d.began.Get("request.postData"); text.Exists() && !strings.HasPrefix(text.Str, "--") {
		d.RequestBody = Body{Text: text.Str, Size: len(text.Str)}
	} else if d.began.Get("request.hasPostData").Bool() {
		sent = client.Send(d.askedIn, "Network.getRequestPostData", id)
	}
	if d.Status != 0 && d.hop == len(d.chain.hops)-1 && d.Status != 204 && d.Method != http.MethodHead && d.Type != "preflight" {
		received = client.Send(d.answeredIn, "Network.getResponseBody", id)
	}
	return func(ctx context.Context) {
		if sent != nil {
			d.RequestBody = bodyOf(ctx, sent, "postData")
		}
		if received != nil {
			d.ResponseBody = bodyOf(ctx, received, "body")
		}
	}
}

func bodyOf(ctx context.Context, call *cdp.Call, field string) Body {
	raw, err := call.Wait(ctx)
	text := gjson.GetBytes(raw, field).Str
	if gjson.GetBytes(raw, "base64Encoded").Bool() {
		data, _ := base64.StdEncoding.DecodeString(text)
		if !utf8.Valid(data) || slices.Contains(data, 0) {
			return Body{Text: text, Base64: true, Size: len(data)}
		}
		text = string(data)
	}
	return Body{Text: text, Size: len(text), Missing: err != nil}
}

// Mask hides cookies, authorization, and the values that are named like secrets.
func (d *Detail) Mask() {
	d.URL = secret.OutOfURL(d.URL)
	for _, headers := range [][]Header{d.RequestHeaders, d.ResponseHeaders} {
		for i, h := range headers {
			if headers[i].Value = secret.OutOfURL(h.Value); secret.Named(h.Name) {
				headers[i].Value = secret.Hidden
			}
		}
	}
	for _, body := range []*Body{&d.RequestBody, &d.ResponseBody} {
		if !body.Base64 {
			body.Text = secret.OutOfBody(body.Text)
		}
	}
}
