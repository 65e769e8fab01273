package commands

import (
	"context"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func fieldCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "fill", Category: policy.Fill,
			Summary:  "replace the content of a field or an editor, and confirm that it was kept",
			Details:  "A value that the page only reformats succeeds and is shown. Dates take the form 2027-03-04.",
			Examples: []string{"fill @e1 ana@example.com", "fill '#search' ''", "fill @e2 --stdin"},
		}, enter((*browser.Element).Fill)),
		command.New(command.Spec{
			Name: "type", Category: policy.Fill,
			Summary:  "add text to a field with real key presses, and confirm that it was kept",
			Details:  "The text goes at the end, unless your keys have moved the caret or some text is selected.",
			Examples: []string{"type @e1 'new york'"},
		}, func(ctx context.Context, env *command.Env, in typeInput) (browser.Report, error) {
			return enter(func(el *browser.Element, ctx context.Context, text browser.Text) error {
				text.Whole = in.Insert
				return el.Type(ctx, text)
			})(ctx, env, in.enterInput)
		}),
		command.OnTab(command.Spec{
			Name: "select", Category: policy.Fill,
			Summary:  "choose options of a select, combobox or listbox, by label or value",
			Examples: []string{"select @e4 Portugal", "select '#tags' red green"},
		}, choose),
		command.OnTab(command.Spec{Name: "check", Category: policy.Fill, Summary: "tick a box, radio or switch, and confirm that it stayed ticked", Examples: []string{"check @e5"}}, setChecked(true)),
		command.OnTab(command.Spec{Name: "uncheck", Category: policy.Fill, Summary: "untick a box or switch", Examples: []string{"uncheck @e5"}}, setChecked(false)),
		command.OnTab(command.Spec{Name: "focus", Category: policy.Scroll, Summary: "give an element the keyboard", Examples: []string{"focus @e1"}}, focus),
	}
}

type textInput struct {
	Text  *string `arg:"text,optional" log:"typed"`
	Stdin bool    `flag:"stdin" help:"read the text from standard input, and keep it out of every report, snapshot and log"`
}

func (in textInput) Check() error {
	if in.Stdin == (in.Text != nil) {
		return fault.New(fault.Usage, "give either TEXT or --stdin").Try("to empty a field, give '' as the text")
	}
	return nil
}

func (in textInput) read(env *command.Env) (browser.Text, error) {
	if !in.Stdin {
		return browser.Text{Value: *in.Text}, nil
	}
	text, err := env.ReadStdin()
	// The newline that ends a file, or that echo adds, is not part of a password.
	return browser.Text{Value: strings.TrimRight(text, "\r\n"), Secret: true}, err
}

type enterInput struct {
	target
	textInput
}

type typeInput struct {
	enterInput
	Insert bool `flag:"insert" help:"add it in one piece, with no key events"`
}

func enter(how func(*browser.Element, context.Context, browser.Text) error) func(context.Context, *command.Env, enterInput) (browser.Report, error) {
	return func(ctx context.Context, env *command.Env, in enterInput) (browser.Report, error) {
		text, err := in.read(env)
		if err != nil {
			return browser.Report{}, err
		}
		tab, err := env.Tab(ctx)
		if err != nil {
			return browser.Report{}, err
		}
		return in.act(ctx, tab, func(el *browser.Element) error { return how(el, ctx, text) })
	}
}

type selectInput struct {
	target
	Options []string `arg:"option"`
}

func choose(ctx context.Context, tab *browser.Tab, in selectInput) (browser.Report, error) {
	return in.act(ctx, tab, func(el *browser.Element) error { return el.Select(ctx, in.Options) })
}

func setChecked(want bool) func(context.Context, *browser.Tab, target) (browser.Report, error) {
	return func(ctx context.Context, tab *browser.Tab, in target) (browser.Report, error) {
		return in.act(ctx, tab, func(box *browser.Element) error { return box.SetChecked(ctx, want) })
	}
}

func focus(ctx context.Context, tab *browser.Tab, in target) (browser.Report, error) {
	return in.act(ctx, tab, func(el *browser.Element) error { return el.Focus(ctx) })
}
