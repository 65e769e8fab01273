package commands

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

func snapshotCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "snapshot", Category: policy.Read,
			Summary:  "list the page's controls, with refs to act on, and its text",
			Details:  "Frames and shadow roots are included. An element keeps its ref until it leaves the page.",
			Examples: []string{"snapshot -i", "snapshot -s main", "snapshot --find 'Ana Lopez'", "snapshot --diff"},
		}, snapshot),
		command.OnTab(command.Spec{
			Name: "frame", Category: policy.Read,
			Summary:  "make selectors, snapshot and eval start from a frame, or from the page again",
			Details:  "Refs and selectors reach into frames without this. It ends when the page navigates.",
			Examples: []string{"frame '#payment'", "frame main"},
		}, useFrame),
	}
}

type snapshotInput struct {
	Interactive bool   `flag:"interactive,i" help:"only the controls, alerts and the groups around them"`
	Selector    string `flag:"selector,s" help:"only what is inside this element"`
	Depth       int    `flag:"depth,d" help:"only this many levels"`
	URLs        bool   `flag:"urls,u" help:"show where links lead"`
	Compact     bool   `flag:"compact,c" help:"leave out the landmarks and groups"`
	Find        string `flag:"find" value:"TEXT" help:"only the lines and rows that hold this text, or have a role such as [textbox]"`
	Diff        bool   `flag:"diff,delta" help:"only what has changed since you last looked"`
}

type snapshotOutput struct {
	browser.Page
	Snapshot string             `json:"snapshot"`
	Refs     map[string]refInfo `json:"refs"`
	// File holds the whole snapshot when it was cut.
	File      string `json:"file,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

type refInfo struct {
	Role string `json:"role"`
	Name string `json:"name"`
	Row  string `json:"row,omitempty"`
}

func (o snapshotOutput) Text() string { return o.Snapshot }

func snapshot(ctx context.Context, env *command.Env, in snapshotInput) (out snapshotOutput, err error) {
	if in.Diff && (in.Selector != "" || in.Find != "") {
		return out, fault.New(fault.Usage, "--diff compares the whole page").Try("leave out -s and --find")
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return out, err
	}
	var root *browser.Element
	if in.Selector != "" {
		if root, err = tab.Look(ctx, in.Selector); err != nil {
			return out, err
		}
	}
	s, changes, err := tab.Snapshot(ctx, browser.Walk{URLs: in.URLs, Units: in.Find != "", Whole: env.Budget == 0}, root)
	if err != nil {
		return out, err
	}
	out = snapshotOutput{Page: s.Page, Refs: map[string]refInfo{}}
	head := "page " + s.Text() + "\n"
	if tab.Frame != "" && root == nil {
		head = "frame " + s.Text() + " (leave it with: chrome-use frame main)\n"
	}
	if s.Modal {
		head += browser.ModalLine + "\n"
	}
	if in.Diff && changes != nil {
		limit := math.MaxInt
		if env.Budget > 0 {
			limit = env.Budget / 100
		}
		out.Snapshot = head + cmp.Or(strings.Join(tab.ChangeLines(changes, limit), "\n"), "nothing changed")
		return out, nil
	} else if in.Diff {
		head += "(there is no earlier snapshot of this page, so this is all of it)\n"
	}

	nodes := refs.View{Interactive: in.Interactive, Compact: in.Compact, Depth: in.Depth, Find: in.Find}.Apply(s.Nodes)
	body, budget := refs.Render(nodes), env.Budget
	if env.Globals.JSON {
		budget /= 3 // The refs repeat the names, and quotes are escaped.
	}
	switch {
	case len(nodes) == 0:
		body = whyEmpty(in, root)
	case budget > 0 && len(head)+len(body) > budget:
		if out.File, err = env.Spill(head+body, ".txt"); err != nil {
			return out, err
		}
		tail := "… %d of %d lines were cut, outside the viewport first. Narrow with --find TEXT or -s SELECTOR, or read it all in " + strings.ReplaceAll(out.File, "%", "%%")
		all := len(nodes)
		nodes = refs.Fit(nodes, budget-len(head)-len(tail)-16)
		body, out.Truncated = refs.Render(nodes)+fmt.Sprintf(tail, all-len(nodes), all), true
	}
	out.Snapshot = head + strings.TrimSuffix(body, "\n")
	for _, n := range tab.Show(nodes) {
		if n.Ref != 0 && env.Globals.JSON {
			out.Refs[fmt.Sprint("e", n.Ref)] = refInfo{n.Role, n.Text(), n.Within()}
		}
	}
	return out, nil
}

func whyEmpty(in snapshotInput, root *browser.Element) string {
	switch {
	case in.Find != "":
		return "(no line holds " + printable.Quote(in.Find) + "; a role is written in brackets: '[textbox]')"
	case root != nil && !root.Visible:
		return "(" + root.String() + " is hidden)"
	case in.Interactive:
		return "(no controls; for the text: chrome-use snapshot)"
	default:
		return "(nothing is shown)"
	}
}

type frameInput struct {
	Selector string `arg:"selector" value:"SELECTOR|main" help:"an iframe, or main for the page"`
}

func useFrame(ctx context.Context, tab *browser.Tab, in frameInput) (browser.Page, error) {
	if in.Selector == "main" {
		tab.Frame = ""
		return tab.Page(ctx)
	}
	el, err := tab.Look(ctx, in.Selector)
	if err != nil {
		return browser.Page{}, err
	}
	return el.UseFrame(ctx)
}
