package commands

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func waitCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "wait", Category: policy.Read, Open: true,
			Summary:  "wait for an element, a text, a URL, a script, a load state or a time",
			Details:  "A wait lasts across navigations. Actions already wait for what they start, so most need no wait after them.",
			Examples: []string{"wait --text Welcome", "wait '#spinner' --state hidden", "wait --url '**/dashboard'", "wait --fn 'window.ready'", "wait --load networkidle", "wait 500"},
		}, wait),
	}
}

type waitInput struct {
	What   string `arg:"what,optional" value:"SELECTOR|MS"`
	Text   string `flag:"text,t" help:"a text that the page shows, in just that case"`
	URL    string `flag:"url,u" value:"GLOB" help:"a glob with * and **, or a part of the URL"`
	Script string `flag:"fn,f" value:"SCRIPT" log:"never" help:"an expression that becomes truthy"`
	Load   string `flag:"load,l" enum:"domcontentloaded|load|networkidle" help:"a load state"`
	State  string `flag:"state" enum:"visible|hidden|attached|detached" help:"for a selector or --text; visible unless given"`
}

func (in waitInput) Needs() []policy.Category {
	return map[bool][]policy.Category{true: {policy.Eval}}[in.Script != ""]
}

func (in waitInput) Check() error {
	given := 0
	for _, condition := range []string{in.What, in.Text, in.URL, in.Script, in.Load} {
		given += min(len(condition), 1)
	}
	if _, notTime := strconv.ParseUint(in.What, 10, 32); given != 1 || in.State != "" && (notTime == nil || in.What+in.Text == "") {
		return fault.New(fault.Usage, "wait takes one of SELECTOR, MS, --text, --url, --fn and --load; --state goes with a selector or --text").Try("chrome-use wait --help")
	}
	return nil
}

func wait(ctx context.Context, env *command.Env, in waitInput) (said, error) {
	if ms, err := strconv.ParseUint(in.What, 10, 32); err == nil {
		return said{"waited " + in.What + " ms"}, browser.Pause(ctx, time.Duration(ms)*time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(ctx, env.Timeout)
	defer cancel()
	tab, err := env.Tab(ctx)
	if err != nil {
		return said{}, err
	}
	return in.await(ctx, tab)
}

func (in waitInput) await(ctx context.Context, tab *browser.Tab) (said, error) {
	state := cmp.Or(in.State, "visible")
	switch {
	case in.What != "":
		return said{state}, tab.WaitFor(ctx, in.What, state)
	case in.Text != "":
		return said{state}, tab.WaitForText(ctx, in.Text, state)
	case in.URL != "":
		url, err := tab.WaitForURL(ctx, in.URL)
		return said{url}, err
	case in.Script != "":
		return said{"true"}, tab.WaitForScript(ctx, in.Script)
	default:
		return said{in.Load}, tab.WaitForLoad(ctx, in.Load)
	}
}
