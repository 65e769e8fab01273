package commands

import (
	"context"
	"fmt"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
)

func sessionCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "close", Aliases: []string{"session close", "quit", "exit"}, Category: command.Local,
			Summary:  "close the tabs that the session made, and give back those that it took",
			Details:  "The person's Chrome and the approved connection stay. A browser from --launch quits once no session has a tab in it.",
			Examples: []string{"close"},
		}, closeSession),
	}
}

type ended struct{ browser.Ended }

func (e ended) Text() string {
	text := fmt.Sprintf("closed %d tab(s)", e.Closed)
	if e.Released > 0 {
		text += fmt.Sprintf(", gave back %d", e.Released)
	}
	if e.Quit {
		text += ", and the launched browser"
	}
	return text
}

func closeSession(ctx context.Context, env *command.Env, _ none) (ended, error) {
	result, err := env.End(ctx)
	return ended{result}, err
}
