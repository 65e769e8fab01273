package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func inspectCommands() []*command.Command {
	return []*command.Command{
		command.OnTab(command.Spec{Name: "measure", Category: policy.Read, Summary: "print an element's box and its key styles", Examples: []string{"measure @e3"}}, measure),
		command.OnTab(command.Spec{
			Name: "grid", Category: policy.Read, Summary: "switch a grid over the page on or off; screenshots show it", Examples: []string{"grid", "grid --size 4"},
		}, func(ctx context.Context, tab *browser.Tab, in gridInput) (said, error) {
			on, err := tab.Grid(ctx, in.Size)
			return said{map[bool]string{true: "grid on", false: "grid off"}[on]}, err
		}),
		command.OnTab(command.Spec{Name: "vitals", Category: policy.Read, Summary: "print the page's LCP, CLS, INP, FCP and TTFB so far", Examples: []string{"vitals"}},
			func(ctx context.Context, tab *browser.Tab, _ none) (vitals, error) {
				v, err := tab.Vitals(ctx)
				return vitals(v), err
			}),
		command.OnTab(command.Spec{
			Name: "pushstate", Category: policy.Navigate, Summary: "move a single-page app to another of its URLs, with no load", Examples: []string{"pushstate /settings"},
		}, func(ctx context.Context, tab *browser.Tab, in urlInput) (browser.Report, error) {
			return tab.Observe(ctx, func() error { return tab.PushState(ctx, in.URL) })
		}),
		command.New(command.Spec{
			Name: "cdp", Category: policy.Eval, Summary: "send a raw DevTools call over the approved connection, and print its result",
			Details:  "It goes to the active tab, or for Browser, Target and SystemInfo methods to the browser.",
			Examples: []string{"cdp Page.getLayoutMetrics", `cdp Emulation.setCPUThrottlingRate '{"rate":4}'`, "cdp Browser.getVersion"},
		}, rawCall),
	}
}

type gridInput struct {
	Size int `flag:"size" value:"PX" default:"8" min:"2" max:"1000" help:"the side of a square"`
}

type urlInput struct {
	URL string `arg:"url"`
}

type measured struct {
	Element string `json:"element"`
	Box     box    `json:"box"`
	styles
}

func (m measured) Text() string { return m.Element + "\n" + m.Box.Text() + "\n" + m.styles.Text() }

func measure(ctx context.Context, tab *browser.Tab, in subject) (out measured, err error) {
	el, err := tab.Look(ctx, in.Selector)
	if err != nil {
		return out, err
	}
	found, err := el.Box(ctx)
	if out.Element, out.Box = el.String(), box(found); err == nil {
		err = el.Ask(ctx, "styles", &out.Styles)
	}
	return out, err
}

type vitals browser.Vitals

func (v vitals) Text() string {
	line := func(name, format string, value *float64, good, poor float64) string {
		switch {
		case value == nil:
			return name + " none yet"
		case *value > poor:
			format += " poor"
		case *value > good:
			format += " needs work"
		}
		return fmt.Sprintf(name+" "+format, *value)
	}
	return strings.Join([]string{
		strings.TrimSpace(line("LCP", "%.0f ms", v.LCP, 2500, 4000) + " " + v.LCPElement), line("CLS", "%.3f", v.CLS, 0.1, 0.25),
		line("INP", "%.0f ms", v.INP, 200, 500), line("FCP", "%.0f ms", v.FCP, 1800, 3000), line("TTFB", "%.0f ms", v.TTFB, 800, 1800),
	}, "\n")
}

type rawInput struct {
	Method  string `arg:"method"`
	Params  string `arg:"json,optional" default:"{}" log:"never"`
	Stdin   bool   `flag:"stdin" help:"read the JSON from standard input"`
	Browser bool   `flag:"browser" help:"send it to the browser, not the tab"`
}

func rawCall(ctx context.Context, env *command.Env, in rawInput) (out evalOutput, err error) {
	if in.Stdin {
		if in.Params, err = env.ReadStdin(); err != nil {
			return out, err
		}
	}
	domain, name, _ := strings.Cut(in.Method, ".")
	if name == "" || domain == "Proxy" {
		return out, fault.New(fault.Usage, "%.60q is not a method of Chrome", in.Method).Try("for example: chrome-use cdp Page.getFrameTree")
	} else if err := json.Unmarshal([]byte(in.Params), &map[string]json.RawMessage{}); err != nil {
		return out, fault.New(fault.Usage, "the params are not a JSON object").Try("put them in single quotes, or use --stdin")
	}
	out.Result, err = env.Raw(ctx, in.Method, json.RawMessage(in.Params), in.Browser || domain == "Browser" || domain == "Target" || domain == "SystemInfo")
	return out, err
}
