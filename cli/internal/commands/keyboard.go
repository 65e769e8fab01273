package commands

import (
	"context"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
)

func keyboardCommands() []*command.Command {
	return []*command.Command{
		command.OnTab(command.Spec{
			Name: "press", Aliases: []string{"key"}, Category: policy.Fill,
			Summary:  "press a key or a chord where the focus is",
			Details:  "ControlOrMeta is Command on macOS and Control elsewhere.",
			Examples: []string{"press Enter", "press Shift+Tab", "press ControlOrMeta+a"},
		}, press),
		command.OnTab(command.Spec{Name: "keydown", Category: policy.Fill, Summary: "hold a key down, until keyup", Examples: []string{"keydown Shift"}}, hold(true)),
		command.OnTab(command.Spec{Name: "keyup", Category: policy.Fill, Summary: "release a key", Examples: []string{"keyup Shift"}}, hold(false)),
		command.New(command.Spec{
			Name: "keyboard type", Category: policy.Fill, Summary: "type with real key presses where the focus is", Examples: []string{"keyboard type hello"},
		}, typeAtFocus(false)),
		command.New(command.Spec{
			Name: "keyboard inserttext", Category: policy.Fill, Summary: "insert text where the focus is, with no key events", Examples: []string{"keyboard inserttext hello"},
		}, typeAtFocus(true)),
	}
}

type keyInput struct {
	Key string `arg:"key" log:"typed"`
}

func (in keyInput) Check() error { return browser.CheckChord(in.Key) }

func press(ctx context.Context, tab *browser.Tab, in keyInput) (browser.Report, error) {
	return tab.Observe(ctx, func() error { return tab.Press(ctx, in.Key) })
}

func hold(down bool) func(context.Context, *browser.Tab, keyInput) (browser.Report, error) {
	return func(ctx context.Context, tab *browser.Tab, in keyInput) (browser.Report, error) {
		return tab.Observe(ctx, func() error { return tab.Hold(ctx, in.Key, down) })
	}
}

func typeAtFocus(whole bool) func(context.Context, *command.Env, textInput) (browser.Report, error) {
	return func(ctx context.Context, env *command.Env, in textInput) (browser.Report, error) {
		text, err := in.read(env)
		if text.Whole = whole; err != nil {
			return browser.Report{}, err
		}
		tab, err := env.Tab(ctx)
		if err != nil {
			return browser.Report{}, err
		}
		return tab.Observe(ctx, func() error { return tab.TypeAtFocus(ctx, text) })
	}
}
