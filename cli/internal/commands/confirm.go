package commands

import (
	"context"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
)

func confirmCommands() []*command.Command {
	type holdInput struct {
		ID string `arg:"id" log:"never"`
	}
	resolve := func(confirmed bool) func(context.Context, *command.Env, holdInput) (command.Output, error) {
		return func(ctx context.Context, env *command.Env, in holdInput) (command.Output, error) {
			return env.Resolve(ctx, in.ID, confirmed)
		}
	}
	return []*command.Command{
		command.New(command.Spec{
			Name: "confirm", Category: policy.Local, Open: true, Summary: "run an action that --confirm-actions held, once the person has agreed",
			Details: "A hold ends after 10 minutes, and is void if the page has changed.", Examples: []string{"confirm c7k2m4xq5wza"},
		}, resolve(true)),
		command.New(command.Spec{Name: "deny", Category: policy.Local, Summary: "drop an action that was held", Examples: []string{"deny c7k2m4xq5wza"}}, resolve(false)),
	}
}
