package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func getCommands() []*command.Command {
	spec := func(name, summary string, examples ...string) command.Spec {
		return command.Spec{Name: name, Summary: summary, Examples: examples, Category: policy.Read}
	}
	return []*command.Command{
		command.OnTab(spec("get text", "the text that an element shows", "get text h1", "get text @e3"), ask[string]("text")),
		command.OnTab(spec("get html", "an element's inner HTML", "get html '#cart'"), ask[string]("html")),
		command.OnTab(spec("get value", "a field's value", "get value @e3"), ask[string]("value")),
		command.OnTab(spec("get attr", "an element's attribute", "get attr @e3 href"), getAttr),
		command.OnTab(spec("get url", "the page's URL", "get url"), func(ctx context.Context, tab *browser.Tab, _ none) (fact, error) {
			page, err := tab.Page(ctx)
			return fact{"url", page.URL}, err
		}),
		command.OnTab(spec("get title", "the page's title", "get title"), func(ctx context.Context, tab *browser.Tab, _ none) (fact, error) {
			page, err := tab.Page(ctx)
			return fact{"title", page.Title}, err
		}),
		command.OnTab(spec("get count", "how many elements match, hidden ones too", "get count 'tbody tr'"), func(ctx context.Context, tab *browser.Tab, in subject) (fact, error) {
			n, err := tab.Count(ctx, in.Selector)
			return fact{"count", n}, err
		}),
		command.OnTab(spec("get box", "an element's place and size in the viewport", "get box @e3"), getBox),
		command.OnTab(spec("get styles", "an element's computed styles: the main ones, or those named", "get styles @e3", "get styles h1 color font-size"), getStyles),
		command.OnTab(spec("is visible", "print whether an element can be seen; false if there is none", "is visible '#error'"), isVisible),
		command.OnTab(spec("is enabled", "print whether a control is enabled", "is enabled @e3"), ask[bool]("enabled")),
		command.OnTab(spec("is checked", "print whether a box is ticked", "is checked @e3"), ask[bool]("checked")),
	}
}

type subject struct {
	Selector string `arg:"selector" help:"a ref such as @e3, CSS, or text=Sign in"`
}

// fact is one value, printed bare and named in JSON.
type fact struct {
	name  string
	value any
}

func (f fact) Text() string { return fmt.Sprint(f.value) }

func (f fact) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]any{f.name: f.value}) }

func ask[T any](what string) func(context.Context, *browser.Tab, subject) (fact, error) {
	return func(ctx context.Context, tab *browser.Tab, in subject) (fact, error) {
		var value T
		el, err := tab.Look(ctx, in.Selector)
		if err == nil {
			err = el.Ask(ctx, what, &value)
		}
		return fact{what, value}, err
	}
}

type attrInput struct {
	subject
	Name string `arg:"name"`
}

func getAttr(ctx context.Context, tab *browser.Tab, in attrInput) (fact, error) {
	el, err := tab.Look(ctx, in.Selector)
	if err != nil {
		return fact{}, err
	}
	var value *string
	if err := el.Ask(ctx, "attr", &value, in.Name); err != nil {
		return fact{}, err
	}
	if value == nil {
		return fact{}, fault.New(fault.WrongElement, "%s has no attribute %q", el, in.Name).Try("for its live state: chrome-use snapshot -s @e%d", el.Node.Ref)
	}
	return fact{"value", *value}, nil
}

type box browser.Box

func (b box) Text() string {
	round := func(n float64) float64 { return math.Round(n*100) / 100 }
	return fmt.Sprintf("x=%g y=%g width=%g height=%g", round(b.X), round(b.Y), round(b.Width), round(b.Height))
}

func getBox(ctx context.Context, tab *browser.Tab, in subject) (box, error) {
	el, err := tab.Look(ctx, in.Selector)
	if err != nil {
		return box{}, err
	}
	found, err := el.Box(ctx)
	return box(found), err
}

type stylesInput struct {
	subject
	Names []string `arg:"property,optional"`
}

type styles struct {
	Styles map[string]string `json:"styles"`
}

func (s styles) Text() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s.Styles)) {
		lines = append(lines, name+": "+s.Styles[name])
	}
	return strings.Join(lines, "\n")
}

func getStyles(ctx context.Context, tab *browser.Tab, in stylesInput) (out styles, err error) {
	el, err := tab.Look(ctx, in.Selector)
	if err == nil {
		err = el.Ask(ctx, "styles", &out.Styles, in.Names...)
	}
	return out, err
}

func isVisible(ctx context.Context, tab *browser.Tab, in subject) (fact, error) {
	el, err := tab.Present(ctx, in.Selector)
	if browser.AllHidden(err) {
		err = nil
	}
	return fact{"visible", el != nil && el.Visible}, err
}
