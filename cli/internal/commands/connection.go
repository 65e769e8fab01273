package commands

import (
	"context"
	"fmt"

	"chrome-use/cdp"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/connect"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/release"
)

func connectionCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "status", Category: policy.Local, Unlogged: true, Summary: "show the state of the connection; it answers at once and never causes a prompt",
			Examples: []string{"status", "status --json"},
		}, status),
		command.New(command.Spec{
			Name: "connect", Category: policy.Local, Summary: "connect now, and ask the person again if they pressed Deny",
			Details:  "With a port or a URL, it is the same as --cdp, and holds for the session.",
			Examples: []string{"connect", "connect 9222"},
		}, connectNow),
		command.New(command.Spec{
			Name: "proxy stop", Category: policy.Local, Alone: true, Hidden: true, Summary: "end the approved connection for every session; the next command asks the person again",
			Examples: []string{"proxy stop --force"},
		}, stopProxy),
		command.New(command.Spec{Name: "version", Category: policy.Local, Summary: "print the version", Examples: []string{"version"}},
			func(context.Context, *command.Env, none) (fact, error) { return fact{"version", release.Version}, nil }),
	}
}

type statusOutput struct {
	Proxy   cdp.Status `json:"proxy"`
	Browser string     `json:"browser"`
	Socket  string     `json:"socket"`
	Session string     `json:"session"`
	Tab     string     `json:"tab,omitempty"`
}

func (s statusOutput) Text() string {
	advice := map[string]string{
		connect.StateStopped: "the next command starts it",
		cdp.StateIdle:        "the next command connects",
		cdp.StateAwaiting:    "Chrome is asking the person to press Allow",
		cdp.StateDenied:      "to ask the person again: chrome-use connect",
	}[s.Proxy.State]
	text := "proxy: " + s.Proxy.State
	if s.Proxy.PID != 0 {
		text += fmt.Sprintf(", pid %d", s.Proxy.PID)
	}
	if advice != "" {
		text += "; " + advice
	}
	text += "\nbrowser: " + s.Browser + "\nsession: " + s.Session
	if s.Tab != "" {
		text += ", on " + s.Tab
	}
	return text
}

func status(ctx context.Context, env *command.Env, _ none) (statusOutput, error) {
	browser, err := env.Browser(ctx)
	if err != nil {
		return statusOutput{}, err
	}
	out := statusOutput{Browser: browser.String(), Socket: browser.Socket(), Session: env.Session}
	if s, _ := env.Home.ReadSession(env.Session); s.Tabs[s.Active[browser.Key]] != nil {
		out.Tab = s.Tabs[s.Active[browser.Key]].ID
	}
	out.Proxy, err = browser.Status(ctx)
	return out, err
}

type connectInput struct {
	CDP string `arg:"endpoint,optional" value:"PORT|URL" log:"never"`
}

func connectNow(ctx context.Context, env *command.Env, in connectInput) (statusOutput, error) {
	if in.CDP != "" {
		env.Endpoint = state.Endpoint{CDP: in.CDP}
	}
	if _, err := env.Connect(ctx, true); err != nil {
		return statusOutput{}, err
	}
	return status(ctx, env, none{})
}

type stopInput struct {
	Force bool `flag:"force" help:"do it, knowing the cost"`
}

func stopProxy(ctx context.Context, env *command.Env, in stopInput) (said, error) {
	const cost = "every session loses its overrides and captures, and the person has to approve the next connection"
	if !in.Force {
		return said{}, fault.New(fault.Usage, "if the proxy stops, %s. It was left running.", cost).Try("if the person wants that: chrome-use proxy stop --force")
	}
	browser, err := env.Browser(ctx)
	if err != nil {
		return said{}, err
	}
	stopped, err := browser.Stop(ctx)
	if !stopped {
		return said{"no proxy is running"}, err
	}
	return said{"stopped the proxy; " + cost}, err
}
