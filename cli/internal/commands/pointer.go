package commands

import (
	"context"
	"fmt"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func pointerCommands() []*command.Command {
	return []*command.Command{
		command.OnTab(command.Spec{
			Name: "click", Category: policy.Click,
			Summary:  "click an element, and report what changed",
			Details:  "It fails, and clicks nothing, if the selector has several matches or the element is hidden, disabled or covered.",
			Examples: []string{"click @e3", "click 'text=Sign in'", "click @e7 --new-tab", "click @e3 --button right", "click '#consent' --if-present"},
		}, click),
		command.OnTab(command.Spec{Name: "dblclick", Category: policy.Click, Summary: "double-click an element", Examples: []string{"dblclick @e3"}}, dblclick),
		command.OnTab(command.Spec{Name: "hover", Category: policy.Scroll, Summary: "rest the pointer on an element", Examples: []string{"hover @e3"}}, hover),
		command.OnTab(command.Spec{
			Name: "drag", Category: policy.Click, Summary: "drag one element onto another, by HTML5 or pointer events", Examples: []string{"drag @e3 @e9", "drag @e3 svg --at 200,120"},
		}, drag),
		command.OnTab(command.Spec{
			Name: "scroll", Category: policy.Scroll, Summary: "scroll the page or its main pane, and print the position",
			Examples: []string{"scroll down", "scroll up 800", "scroll right 200 -s @e4"},
		}, scroll),
		command.OnTab(command.Spec{
			Name: "scrollintoview", Aliases: []string{"scrollinto"}, Category: policy.Scroll, Summary: "bring an element into the viewport",
			Examples: []string{"scrollintoview @e40"},
		}, scrollIntoView),
		command.OnTab(command.Spec{
			Name: "mouse move", Category: policy.Scroll, Summary: "move the pointer to a point of the viewport, as on a canvas",
			Examples: []string{"mouse move 120 80", "mouse move 300 200 --steps 10"},
		}, mouseMove),
		command.OnTab(command.Spec{Name: "mouse down", Category: policy.Click, Summary: "press a mouse button where the pointer is", Examples: []string{"mouse down"}}, mouseButton(true)),
		command.OnTab(command.Spec{Name: "mouse up", Category: policy.Click, Summary: "release a mouse button", Examples: []string{"mouse up", "mouse up right"}}, mouseButton(false)),
		command.OnTab(command.Spec{Name: "mouse click", Category: policy.Click, Summary: "click where the pointer is, whatever is there", Examples: []string{"mouse click", "mouse click --count 2"}}, mouseClick),
		command.OnTab(command.Spec{Name: "mouse wheel", Category: policy.Scroll, Summary: "turn the wheel where the pointer is", Examples: []string{"mouse wheel -120"}}, mouseWheel),
	}
}

type pressInput struct {
	target
	Modifiers []string `flag:"modifiers,modifier" value:"KEYS" help:"keys to hold, such as Shift or Control+Alt"`
}

func (in pressInput) held() []string {
	return strings.FieldsFunc(strings.Join(in.Modifiers, ","), func(r rune) bool { return r == ',' || r == '+' })
}

type clickInput struct {
	pressInput
	Button string `flag:"button" enum:"left|right|middle" help:"the mouse button"`
	Right  bool   `flag:"right" help:"the same as --button right"`
	NewTab bool   `flag:"new-tab" help:"open the link in a new background tab, and switch to it"`
}

func click(ctx context.Context, tab *browser.Tab, in clickInput) (browser.Report, error) {
	if in.Right {
		in.Button = "right"
	}
	if in.NewTab {
		link, err := in.find(ctx, tab)
		if link == nil {
			return in.skipped(), err
		}
		return link.OpenInNewTab(ctx)
	}
	return in.act(ctx, tab, func(el *browser.Element) error {
		return el.Click(ctx, browser.Click{Button: in.Button, Modifiers: in.held()})
	})
}

func dblclick(ctx context.Context, tab *browser.Tab, in pressInput) (browser.Report, error) {
	return in.act(ctx, tab, func(el *browser.Element) error {
		return el.Click(ctx, browser.Click{Double: true, Modifiers: in.held()})
	})
}

func hover(ctx context.Context, tab *browser.Tab, in target) (browser.Report, error) {
	return in.act(ctx, tab, func(el *browser.Element) error { return el.Hover(ctx) })
}

func scrollIntoView(ctx context.Context, tab *browser.Tab, in target) (browser.Report, error) {
	return in.act(ctx, tab, func(el *browser.Element) error { return el.ScrollIntoView(ctx) })
}

type dragInput struct {
	target
	To string `arg:"to" help:"the element to drop it on"`
	At string `flag:"at" value:"X,Y" help:"a point of it, from its top left corner, as on a canvas; the middle unless given"`
}

func drag(ctx context.Context, tab *browser.Tab, in dragInput) (browser.Report, error) {
	var at *browser.Point
	if in.At != "" {
		at = &browser.Point{}
		if _, err := fmt.Sscanf(in.At+"\n", "%g,%g\n", &at.X, &at.Y); err != nil || !(min(at.X, at.Y) >= 0 && max(at.X, at.Y) < 1e9) {
			return browser.Report{}, fault.New(fault.Usage, "--at takes two numbers, none below 0").Try("for example: --at 200,120")
		}
	}
	return in.act(ctx, tab, func(el *browser.Element) error {
		place, err := tab.Find(ctx, in.To)
		if err != nil {
			return err
		}
		return el.DragTo(ctx, place, at)
	})
}

type scrollInput struct {
	Direction string `arg:"direction,optional" enum:"up|down|left|right" default:"down"`
	Pixels    int    `arg:"px,optional" default:"300" min:"1"`
	Selector  string `flag:"selector,s" help:"the pane to scroll, or an element in it"`
}

func scroll(ctx context.Context, tab *browser.Tab, in scrollInput) (report browser.Report, err error) {
	var pane *browser.Element
	if in.Selector != "" {
		if pane, err = tab.Find(ctx, in.Selector); err != nil {
			return report, err
		}
	}
	return tab.Observe(ctx, func() error { return tab.Scroll(ctx, pane, in.Direction, in.Pixels) })
}

type moveInput struct {
	X     float64 `arg:"x"`
	Y     float64 `arg:"y"`
	Steps int     `flag:"steps" value:"N" default:"1" min:"1" max:"240" help:"get there in this many moves"`
}

func mouseMove(ctx context.Context, tab *browser.Tab, in moveInput) (browser.Report, error) {
	return tab.Observe(ctx, func() error { return tab.MouseMove(ctx, browser.Point{X: in.X, Y: in.Y}, in.Steps) })
}

type buttonInput struct {
	Button string `arg:"button,optional" enum:"left|right|middle" default:"left"`
}

func mouseButton(down bool) func(context.Context, *browser.Tab, buttonInput) (browser.Report, error) {
	return func(ctx context.Context, tab *browser.Tab, in buttonInput) (browser.Report, error) {
		return tab.Observe(ctx, func() error { return tab.MouseButton(ctx, in.Button, down) })
	}
}

type mouseClickInput struct {
	buttonInput
	Count int `flag:"count" value:"N" default:"1" min:"1" max:"3" help:"2 for a double click"`
}

func mouseClick(ctx context.Context, tab *browser.Tab, in mouseClickInput) (browser.Report, error) {
	return tab.Observe(ctx, func() error { return tab.MouseClick(ctx, in.Button, in.Count) })
}

type wheelInput struct {
	DY float64 `arg:"dy" min:"none"`
	DX float64 `arg:"dx,optional" min:"none"`
}

func mouseWheel(ctx context.Context, tab *browser.Tab, in wheelInput) (browser.Report, error) {
	return tab.Observe(ctx, func() error { return tab.MouseWheel(ctx, in.DX, in.DY) })
}
