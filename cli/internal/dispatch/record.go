package dispatch

import (
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/secret"
	"chrome-use/internal/fault"
)

// record adds a command to the history. A log that cannot be written fails no command.
func record(env *command.Env, inv command.Invocation, trail browser.Trail, start time.Time, err error) {
	if inv.Command.Unlogged {
		return
	}
	entry := history.Entry{
		Time: start, Session: env.Session, Command: inv.Command.Name, Locators: trail.Locators, Replayed: env.Replaying, Millis: time.Since(start).Milliseconds(),
		Argv: inv.Argv(func(p command.Param, value string) string {
			if p.Log == "never" || p.Log == "typed" && !trail.Plain || len(value) > history.MostValue {
				return secret.Hidden
			}
			return env.Secrets.OutOf(secret.OutOfURL(value))
		}),
	}
	if err != nil {
		entry.Code = fault.From(err).Code
	}
	_ = history.Of(env.Home).Add(entry)
}
