package commands

import (
	"context"
	"maps"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func storageCommands() (all []*command.Command) {
	for _, area := range []string{"local", "session"} {
		name, s := "storage "+area, storageArea(area)
		all = append(all,
			command.OnTab(command.Spec{
				Name: name, Aliases: []string{name + " get"}, Category: policy.Read, Summary: "list the page's " + area + "Storage, or print one value",
				Examples: []string{name, name + " get theme"},
			}, s.get),
			command.New(command.Spec{Name: name + " set", Category: policy.Storage, Summary: "set one value of it", Examples: []string{name + " set theme dark"}}, s.set),
			command.OnTab(command.Spec{Name: name + " clear", Category: policy.Storage, Summary: "empty it", Examples: []string{name + " clear"}}, s.clear),
		)
	}
	return append(all,
		command.New(command.Spec{
			Name: "clipboard read", Aliases: []string{"clipboard"}, Category: policy.Storage, Summary: "print the text on the clipboard", Examples: []string{"clipboard read"},
		}, func(ctx context.Context, env *command.Env, _ none) (fact, error) {
			text, err := useClipboard(ctx, env, nil)
			return fact{"text", text}, err
		}),
		command.New(command.Spec{
			Name: "clipboard write", Category: policy.Storage, Summary: "put a text on the clipboard, which the person shares", Examples: []string{"clipboard write hello"},
		}, writeClipboard),
	)
}

type storageArea string

type lookupInput struct {
	Key *string `arg:"key,optional"`
}

type storedItems struct {
	Items map[string]string `json:"items"`
}

func (s storedItems) Text() string {
	return joinLines(slices.Sorted(maps.Keys(s.Items)), func(key string) string {
		return printable.Quote(key) + ": " + printable.Quote(printable.Shorten(s.Items[key], 300))
	}, "it is empty")
}

func (a storageArea) get(ctx context.Context, tab *browser.Tab, in lookupInput) (command.Output, error) {
	pairs, err := tab.Storage(ctx, browser.Storing{Area: string(a)})
	all := storedItems{map[string]string{}}
	for _, pair := range pairs {
		all.Items[pair[0]] = pair[1]
	}
	if in.Key == nil || err != nil {
		return all, err
	}
	if value, has := all.Items[*in.Key]; has {
		return fact{"value", value}, nil
	}
	return nil, fault.New(fault.KeyNotFound, "%sStorage has no key %q", a, *in.Key).Try("list them: chrome-use storage %s", a)
}

type itemInput struct {
	Key string `arg:"key"`
	secretText
}

func (a storageArea) set(ctx context.Context, env *command.Env, in itemInput) (said, error) {
	value, err := in.read(env)
	if err != nil {
		return said{}, err
	}
	tab, err := env.Tab(ctx)
	if err == nil {
		_, err = tab.Storage(ctx, browser.Storing{Area: string(a), Set: [][2]string{{in.Key, value}}})
	}
	return said{"set " + printable.Quote(in.Key)}, err
}

func (a storageArea) clear(ctx context.Context, tab *browser.Tab, _ none) (said, error) {
	_, err := tab.Storage(ctx, browser.Storing{Area: string(a), Clear: true})
	return said{"emptied " + string(a) + "Storage"}, err
}

func useClipboard(ctx context.Context, env *command.Env, write *string) (string, error) {
	tab, err := env.TabOrNew(ctx)
	if err != nil {
		return "", err
	}
	return tab.Clipboard(ctx, write)
}

func writeClipboard(ctx context.Context, env *command.Env, in secretText) (said, error) {
	text, err := in.read(env)
	if err != nil {
		return said{}, err
	}
	now, err := useClipboard(ctx, env, &text)
	if unix := strings.NewReplacer("\r\n", "\n").Replace; err == nil && unix(now) != unix(text) {
		err = fault.New(fault.ValueRejected, "the clipboard did not take the text").Try("see what it holds: chrome-use clipboard read")
	}
	return said{"copied"}, err
}
