package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/traffic"
)

func consoleCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "console", Category: policy.Read, Summary: "list the console of the page and its frames, with the browser's own messages",
			Details: "Repeats are folded. A nested object is printed as it is now.", Examples: []string{"console", "console --level warning", "console --clear"},
		}, console),
		command.New(command.Spec{
			Name: "errors", Category: policy.Read, Summary: "list the exceptions, logged errors, CORS and CSP refusals, and failed requests with the start of their bodies",
			Examples: []string{"errors", "errors --all"},
		}, func(ctx context.Context, env *command.Env, in pastInput) (messageList, error) {
			return console(ctx, env, consoleInput{pastInput: in, Level: "error"})
		}),
	}
}

type pastInput struct {
	All   bool `flag:"all" help:"those of the tab's earlier pages too"`
	Clear bool `flag:"clear" help:"put all so far out of sight, and print none"`
}

type consoleInput struct {
	Level string `flag:"level" enum:"debug|log|info|warn|warning|error" help:"only this level and those above it"`
	pastInput
}

// lostLine is said of a list that the proxy's buffer no longer holds whole.
const lostLine = "(older entries were lost: the event buffer was full)\n"

type messageList struct {
	Messages []browser.Message `json:"messages"`
	browser.Past

	origin, empty string
}

func (l messageList) Text() string {
	// A message stays on its line, so that it cannot forge another.
	replacements := []string{"\n", `\n`}
	if l.origin != "" {
		replacements = append(replacements, l.origin+"/", "/")
	}
	short := strings.NewReplacer(replacements...).Replace
	return map[bool]string{true: lostLine}[l.Lost] + joinLines(l.Messages, func(m browser.Message) string {
		line := "[" + m.Level + "] " + short(m.Text)
		if m.Request != nil {
			line = "[request] " + m.Request.Text(l.origin)
		} else if m.At != "" && m.Stack == nil {
			line += " (" + short(m.At) + ")"
		}
		if m.Count > 1 {
			line += fmt.Sprintf(" ×%d", m.Count)
		}
		for _, frame := range m.Stack {
			line += "\n  at " + short(frame)
		}
		if m.Body != "" {
			line += "\n  body: " + m.Body
		}
		return line
	}, l.empty)
}

func console(ctx context.Context, env *command.Env, in consoleInput) (out messageList, err error) {
	tab, err := env.AnyTab(ctx)
	if err != nil {
		return out, err
	}
	messages, past, err := tab.Console(ctx, in.All, in.Clear)
	if in.Clear {
		return messageList{Messages: []browser.Message{}, empty: "cleared"}, err
	}
	rank := map[string]int{"log": 1, "info": 1, "warn": 2, "warning": 2, "error": 3, "exception": 3}
	messages = slices.DeleteFunc(messages, func(m browser.Message) bool { return rank[m.Level] < rank[in.Level] })
	empty := map[bool]string{true: "no errors", false: "no messages"}[in.Level == "error"]
	return messageList{append([]browser.Message{}, messages...), past, traffic.Origin(tab.URL), empty}, err
}
