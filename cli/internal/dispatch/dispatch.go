// Package dispatch is the one way that a command runs, whoever asked for it. It
// applies the settings, sets the deadline, saves the session and prints the result.
package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

const (
	defaultTimeout     = 25_000
	defaultBudget      = 16_000
	defaultElementWait = 3 * time.Second
	defaultPatience    = 5 * time.Second
)

// Dispatcher is the process that commands run in.
type Dispatcher struct {
	Commands       []*command.Command
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string

	ran int
}

// Main runs a command, prints its result and returns the exit status.
func (d *Dispatcher) Main(ctx context.Context, inv command.Invocation) int {
	env, err := d.environment(inv.Globals)
	if err != nil {
		return d.Refuse(inv, err)
	}
	out, err := d.run(ctx, env, inv)
	env.Close()
	return d.print(env, out, err)
}

// Refuse prints why a command line cannot run, and returns the exit status.
func (d *Dispatcher) Refuse(inv command.Invocation, err error) int {
	if inv.Command != nil && !inv.Command.Unlogged {
		// Its words are not kept, since a line that cannot be read may hold a secret anywhere.
		_ = history.Of(state.FindHome(d.Getenv)).Add(history.Entry{
			Time: time.Now(), Session: d.session(inv.Globals), Command: inv.Command.Name, Argv: strings.Fields(inv.Command.Name), Code: fault.From(err).Code,
		})
	}
	return d.print(&command.Env{Driver: browser.New(browser.Options{}), Globals: inv.Globals}, nil, err)
}

func (d *Dispatcher) session(g command.Globals) string {
	return cmp.Or(g.Session, d.Getenv("CHROME_USE_SESSION"), d.Getenv("CODEX_THREAD_ID"), "default")
}

func (d *Dispatcher) run(ctx context.Context, env *command.Env, inv command.Invocation) (command.Output, error) {
	if !inv.Command.Open {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, env.Timeout)
		defer cancel()
	}
	start, before := time.Now(), d.ran
	env.Announce(inv.Command.Name)
	out, err := runSafely(ctx, env, inv)
	env.MarkShown(ctx)
	err = env.Finish(err)
	// A command that ran others is told by their entries.
	if trail := env.TakeTrail(); d.ran == before {
		record(env, inv, trail, start, err)
	}
	d.ran++
	return out, err
}

// runSafely keeps a bug from exiting with the status of a usage error.
func runSafely(ctx context.Context, env *command.Env, inv command.Invocation) (out command.Output, err error) {
	defer func() {
		if bug := recover(); bug != nil {
			err = fmt.Errorf("%v\n%s", bug, debug.Stack())
		}
	}()
	return inv.Run(ctx, env)
}

// setting is a number from a flag, else from the environment, else the default.
func (d *Dispatcher) setting(flag *int, variable string, otherwise int) (int, error) {
	text := strings.TrimSpace(d.Getenv(variable))
	if flag != nil {
		return *flag, nil
	} else if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fault.New(fault.Usage, "%s is %q, which is not a whole number", variable, text).Try("correct it, or unset it")
	}
	return int(n), nil
}

func (d *Dispatcher) environment(g command.Globals) (*command.Env, error) {
	env := &command.Env{Globals: g, Dir: d.Dir, Stdin: d.Stdin, Stdout: d.Stdout, Stderr: d.Stderr, Commands: d.Commands}
	ms, timeoutErr := d.setting(g.Timeout, "CHROME_USE_TIMEOUT", defaultTimeout)
	if timeoutErr == nil && ms == 0 {
		timeoutErr = fault.New(fault.Usage, "the timeout is at least 1 ms, since no call lacks a deadline")
	}
	budget, budgetErr := d.setting(g.MaxOutput, "CHROME_USE_MAX_OUTPUT", defaultBudget)
	endpoint, endpointErr := endpointOf(g, env)
	env.Timeout, env.Budget = time.Duration(ms)*time.Millisecond, budget
	options := browser.Options{
		Home: state.FindHome(d.Getenv), Endpoint: endpoint, Profile: g.Profile, Getenv: d.Getenv, Quiet: g.Quiet,
		Session:     d.session(g),
		ElementWait: min(defaultElementWait, env.Timeout*3/4), Patience: defaultPatience,
		Waiting: func() {
			_, _ = fmt.Fprintln(d.Stderr, "waiting for approval: the person must press Allow in Chrome's dialog")
		},
	}
	if g.Timeout != nil {
		options.ElementWait, options.Patience = max(env.Timeout*3/4, env.Timeout-time.Second), env.Timeout
	}
	var scriptErr error
	for _, path := range g.InitScripts {
		source, err := env.ReadFile(path)
		options.InitScripts, scriptErr = append(options.InitScripts, source), cmp.Or(scriptErr, err)
	}
	env.Driver = browser.New(options)
	env.Spill = func(text, ending string) (string, error) { return spill(options.Home, text, ending) }
	env.Run = func(ctx context.Context, argv []string) (command.Output, error) {
		inv, err := command.Parse(d.Commands, argv)
		if err != nil {
			return nil, err
		}
		return d.run(ctx, env, inv)
	}
	return env, cmp.Or(timeoutErr, budgetErr, endpointErr, scriptErr, state.CheckName("session", options.Session))
}

func endpointOf(g command.Globals, env *command.Env) (state.Endpoint, error) {
	endpoint := state.Endpoint{CDP: g.CDP, Launch: g.Launch, Headed: g.Headed, Executable: g.Executable}
	if g.UserDataDir != "" {
		endpoint.UserDataDir = env.Path(g.UserDataDir)
	}
	switch {
	case g.Launch && g.CDP+g.UserDataDir != "" || g.CDP != "" && g.UserDataDir != "":
		return endpoint, fault.New(fault.Usage, "--launch, --cdp and --user-data-dir each name a different browser").Try("pass one of them")
	case !g.Launch && (g.Headed || g.Executable != ""):
		return endpoint, fault.New(fault.Usage, "--headed and --executable-path go with --launch").Try("add --launch")
	default:
		return endpoint, nil
	}
}
