package commands

import (
	"context"
	"fmt"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/refs"
)

func findCommands() []*command.Command {
	spec := func(kind, by string, examples ...string) command.Spec {
		// The action's own category applies when it runs.
		return command.Spec{Name: "find " + kind, Category: policy.Read, Runs: true, Summary: "act on the element " + by, Examples: examples}
	}
	byText := func(kind, by string, example string) *command.Command {
		return command.New(spec(kind, by, example), func(ctx context.Context, env *command.Env, in findInput) (command.Output, error) {
			return in.run(ctx, env, refs.Step{Kind: kind, Value: in.Value, Exact: in.Exact}.String())
		})
	}
	byPlace := func(kind string, place int) *command.Command {
		return command.New(spec(kind, "that is the "+kind+" to match a selector", "find "+kind+" '.result a' click"),
			func(ctx context.Context, env *command.Env, in placeInput) (command.Output, error) {
				return in.run(ctx, env, fmt.Sprintf("%s >> nth=%d", in.Selector, place))
			})
	}
	return []*command.Command{
		command.New(spec("role", "with an ARIA role and name", "find role button click --name Save"), func(ctx context.Context, env *command.Env, in roleInput) (command.Output, error) {
			return in.run(ctx, env, refs.Step{Kind: "role", Value: in.Value, Name: in.Name, Exact: in.Exact}.String())
		}),
		byText("text", "that shows a text", "find text 'Sign in' click --exact"),
		byText("label", "with a label", "find label Email fill ana@example.com"),
		byText("placeholder", "with a placeholder", "find placeholder Search fill json"),
		byText("alt", "with an alt text", "find alt Logo click"),
		byText("title", "with a title attribute", "find title Close click"),
		byText("testid", "with a data-testid", "find testid total text"),
		byPlace("first", 0),
		byPlace("last", -1),
		command.New(spec("nth", "at a place, from 0, among a selector's matches", "find nth 2 '.result a' hover"), func(ctx context.Context, env *command.Env, in nthInput) (command.Output, error) {
			return in.run(ctx, env, fmt.Sprintf("%s >> nth=%d", in.Selector, in.Index))
		}),
	}
}

type thenInput struct {
	Action string   `arg:"action,optional" value:"ACTION" default:"click" enum:"click|dblclick|fill|type|select|check|uncheck|hover|focus|scrollintoview|text|value|snapshot" help:"click, dblclick, fill, type, select, check, uncheck, hover, focus, scrollintoview, text, value or snapshot"`
	Args   []string `arg:"text,optional" log:"typed"`
}

func (in thenInput) Check() error {
	if takesText := in.Action == "fill" || in.Action == "type" || in.Action == "select"; takesText != (len(in.Args) > 0) {
		return fault.New(fault.Usage, "fill, type and select take a text, and the other actions take none").Try("chrome-use find --help")
	}
	return nil
}

func (in thenInput) run(ctx context.Context, env *command.Env, selector string) (command.Output, error) {
	words := in.Action + " --"
	switch in.Action {
	case "text", "value":
		words = "get " + words
	case "snapshot":
		words = "snapshot -s"
	}
	return env.Run(ctx, append(append(strings.Fields(words), selector), in.Args...))
}

type findInput struct {
	Value string `arg:"value"`
	thenInput
	Exact bool `flag:"exact" help:"match the whole text, in just that case"`
}

type roleInput struct {
	findInput
	Name *string `flag:"name" help:"its accessible name, or a part of it"`
}

type placeInput struct {
	subject
	thenInput
}

type nthInput struct {
	Index int `arg:"index" min:"none"`
	placeInput
}
