package commands

import (
	"context"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
)

func dialogCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "dialog status", Aliases: []string{"dialog"}, Category: policy.Read, Summary: "show the open confirm or prompt, if there is one", Examples: []string{"dialog status"},
		}, dialogStatus),
		command.New(command.Spec{
			Name: "dialog accept", Category: policy.Click, Summary: "press OK in the dialog, with a text for a prompt", Examples: []string{"dialog accept", "dialog accept 'New name'"},
		}, func(ctx context.Context, env *command.Env, in acceptInput) (browser.Report, error) {
			return answer(ctx, env, true, in.Text)
		}),
		command.New(command.Spec{
			Name: "dialog dismiss", Category: policy.Scroll, Summary: "press Cancel in the dialog", Examples: []string{"dialog dismiss"},
		}, func(ctx context.Context, env *command.Env, _ none) (browser.Report, error) {
			return answer(ctx, env, false, nil)
		}),
	}
}

type acceptInput struct {
	Text *string `arg:"text,optional" log:"never"`
}

type dialogState struct {
	Open bool `json:"hasDialog"`
	*browser.Dialog
}

func (s dialogState) Text() string {
	if !s.Open {
		return "no dialog is open"
	}
	return s.String()
}

func dialogStatus(ctx context.Context, env *command.Env, _ none) (dialogState, error) {
	tab, err := env.AnyTab(ctx)
	if err != nil {
		return dialogState{}, err
	}
	dialog, err := tab.Dialog(ctx)
	return dialogState{dialog != nil, dialog}, err
}

func answer(ctx context.Context, env *command.Env, accept bool, text *string) (browser.Report, error) {
	tab, err := env.AnyTab(ctx)
	if err != nil {
		return browser.Report{}, err
	}
	return tab.Answer(ctx, accept, text)
}
