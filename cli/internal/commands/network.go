package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func networkCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "network requests", Category: policy.Read, Summary: "list the requests of the page and its frames: id, status, method, URL, type, time and size",
			Examples: []string{"network requests", "network requests --status 4xx,5xx,failed", "network requests --filter /api/ --method POST --type xhr,fetch"},
		}, listRequests),
		command.New(command.Spec{
			Name: "network request", Category: policy.Read, Summary: "show one request, with its headers, timing and both bodies", Examples: []string{"network request 41"},
		}, showRequest),
		command.New(command.Spec{
			Name: "network route", Category: policy.Network, Summary: "fail or answer the requests that match a glob, in the session's tabs",
			Details:  "The newest route that matches wins. A body that is JSON is sent as JSON.",
			Examples: []string{"network route '**/*.png' --abort", `network route '**/api/user' --body '{"name":"Ana"}'`, "network route /api/save --status 500"},
		}, route),
		command.New(command.Spec{
			Name: "network unroute", Category: policy.Network, Summary: "remove a route, or all of them", Examples: []string{"network unroute", "network unroute /api/save"},
		}, unroute),
	}
}

type secretsInput struct {
	Secrets bool `flag:"secrets" help:"show cookies, authorization, and values that are named like passwords and tokens"`
}

type requestsInput struct {
	Filter string `flag:"filter" value:"GLOB" help:"a part of the URL, or a glob"`
	Status string `flag:"status" help:"such as 404, 5xx, 400-499, failed or pending, with commas between"`
	Method string `flag:"method" help:"such as POST"`
	Type   string `flag:"type" help:"such as xhr,fetch or document, script, stylesheet, image"`
	pastInput
}

type requestList struct {
	Requests []*traffic.Exchange `json:"requests"`
	browser.Past

	origin, empty string
}

func (l requestList) Text() string {
	return map[bool]string{true: lostLine}[l.Lost] + joinLines(l.Requests, func(x *traffic.Exchange) string { return x.Text(l.origin) }, l.empty)
}

func choicesOf(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// statusTest reads one choice of --status.
func statusTest(choice string) (func(*traffic.Exchange) bool, error) {
	switch choice {
	case "failed":
		return func(x *traffic.Exchange) bool { return x.Failure != "" }, nil
	case "pending":
		return func(x *traffic.Exchange) bool { return !x.Done }, nil
	}
	from, to, _ := strings.Cut(choice, "-")
	low, lowErr := strconv.Atoi(strings.ReplaceAll(from, "x", "0"))
	high, highErr := strconv.Atoi(strings.ReplaceAll(cmp.Or(to, from), "x", "9"))
	if lowErr != nil || highErr != nil || low < 100 || low > high {
		return nil, fault.New(fault.Usage, "%q is not a status", choice).Try("for example: --status 404,5xx,failed")
	}
	return func(x *traffic.Exchange) bool { return x.Status >= low && x.Status <= high }, nil
}

func listRequests(ctx context.Context, env *command.Env, in requestsInput) (out requestList, err error) {
	var statuses []func(*traffic.Exchange) bool
	for _, choice := range choicesOf(in.Status) {
		test, err := statusTest(choice)
		if err != nil {
			return out, err
		}
		statuses = append(statuses, test)
	}
	tab, err := env.AnyTab(ctx)
	if err != nil {
		return out, err
	}
	all, past, err := tab.Requests(ctx, in.All, in.Clear)
	out = requestList{Requests: []*traffic.Exchange{}, empty: "cleared"}
	if in.Clear {
		return out, err
	}
	out.Past, out.origin, out.empty = past, traffic.Origin(tab.URL), fmt.Sprintf("no requests, of %d in all", len(all))
	among := func(list, value string) bool {
		return list == "" || slices.Contains(choicesOf(list), strings.ToLower(value))
	}
	for _, x := range all {
		hasStatus := statuses == nil || slices.ContainsFunc(statuses, func(test func(*traffic.Exchange) bool) bool { return test(x) })
		if hasStatus && traffic.MatchURL(in.Filter, x.URL) && among(in.Method, x.Method) && among(in.Type, x.Type) {
			x.URL = secret.OutOfURL(x.URL)
			out.Requests = append(out.Requests, x)
		}
	}
	return out, err
}

type requestInput struct {
	ID int `arg:"id" help:"from network requests"`
	secretsInput
}

type requestDetail struct{ *traffic.Detail }

func (d requestDetail) Text() string {
	t := d.Timing
	lines := []string{d.Exchange.Text(""), fmt.Sprintf("timing: queued %.0f, connect %.0f, send %.0f, wait %.0f, receive %.0f ms",
		max(t.Blocked, 0), max(t.DNS, 0)+max(t.Connect, 0), t.Send, t.Wait, t.Receive)}
	if len(d.URL) > 160 {
		lines = append(lines, "url: "+d.URL)
	}
	part := func(mark string, headers []traffic.Header, body traffic.Body) {
		for _, h := range headers {
			// The browser's hints are alike in every request. --json has them.
			if !strings.HasPrefix(strings.ToLower(h.Name), "sec-") {
				lines = append(lines, mark+" "+h.Name+": "+h.Value)
			}
		}
		switch {
		case body.Missing:
			lines = append(lines, mark+" (Chrome has not kept the body)")
		case body.Base64:
			lines = append(lines, fmt.Sprintf("%s (%d bytes that are not text; --json has them in base64)", mark, body.Size))
		case body.Size > 0:
			lines = append(lines, mark, mark+" "+strings.ReplaceAll(strings.TrimSpace(body.Text), "\n", "\n"+mark+" "))
		}
	}
	d.RequestBody.Text = printable.Shorten(d.RequestBody.Text, 6000)
	part(">", d.RequestHeaders, d.RequestBody)
	part("<", d.ResponseHeaders, d.ResponseBody)
	return strings.Join(lines, "\n")
}

func showRequest(ctx context.Context, env *command.Env, in requestInput) (out requestDetail, err error) {
	tab, err := env.AnyTab(ctx)
	if err == nil {
		out.Detail, err = tab.Request(ctx, int64(in.ID))
	}
	if err == nil && !in.Secrets {
		out.Mask()
	}
	return out, err
}

type routeInput struct {
	Glob        string  `arg:"glob" help:"with * and **, or a part of the URL"`
	Abort       bool    `flag:"abort" help:"fail them, as a network error would"`
	Body        *string `flag:"body" log:"never" help:"answer with this text"`
	Status      *int    `flag:"status" min:"200" max:"599" help:"answer with this status"`
	ContentType string  `flag:"content-type" value:"TYPE" help:"that of the answer"`
}

func route(ctx context.Context, env *command.Env, in routeInput) (said, error) {
	if in.Abort == (in.Body != nil || in.Status != nil) || in.Glob == "" {
		return said{}, fault.New(fault.Usage, "a route has a glob, and either --abort or an answer").Try("give --abort, or --body and --status")
	}
	r := state.Route{Glob: in.Glob, Abort: in.Abort, Status: *cmp.Or(in.Status, new(200)), Body: *cmp.Or(in.Body, new(""))}
	r.ContentType = cmp.Or(in.ContentType, map[bool]string{true: "application/json"}[json.Valid([]byte(r.Body))], http.DetectContentType([]byte(r.Body)))
	return said{"routed " + in.Glob}, env.Override(ctx, func(o *state.Overrides, _ string) error {
		o.Routes = append(slices.DeleteFunc(o.Routes, func(old state.Route) bool { return old.Glob == in.Glob }), r)
		return nil
	})
}

type unrouteInput struct {
	Glob string `arg:"glob,optional"`
}

func unroute(ctx context.Context, env *command.Env, in unrouteInput) (out said, err error) {
	err = env.Override(ctx, func(o *state.Overrides, _ string) error {
		kept := slices.DeleteFunc(slices.Clone(o.Routes), func(r state.Route) bool { return in.Glob == "" || r.Glob == in.Glob })
		if in.Glob != "" && len(kept) == len(o.Routes) {
			return fault.New(fault.KeyNotFound, "no route has the glob %q", in.Glob).Try("list them: chrome-use set")
		}
		out.Message, o.Routes = fmt.Sprintf("removed %d route(s)", len(o.Routes)-len(kept)), kept
		return nil
	})
	return out, err
}
