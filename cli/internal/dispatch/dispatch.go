// Package dispatch is the one way that a command runs, whoever asked for it. It
// applies the settings and the limits, sets the deadline, saves the session and prints the result.
package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

// Dispatcher is the process that commands run in.
type Dispatcher struct {
	Commands       []*command.Command
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string

	env *command.Env
	// ran counts the commands that have ended, and running is the innermost one that has not.
	ran     int
	running command.Invocation
	// confirmed is set while a command runs that the person has confirmed.
	confirmed bool
}

// Main runs a command, prints its result and returns the exit status.
func (d *Dispatcher) Main(ctx context.Context, inv command.Invocation) int {
	_, status := d.main(ctx, inv)
	return status
}

func (d *Dispatcher) main(ctx context.Context, inv command.Invocation) (command.Output, int) {
	if err := d.setUp(inv.Globals); err != nil {
		return nil, d.Refuse(inv, err)
	}
	out, err := d.Invoke(ctx, inv)
	d.env.Close()
	return out, d.print(out, err)
}

type noInput struct{}

func (noInput) Read([]byte) (int, error) {
	return 0, fault.New(fault.Usage, "a tool has no standard input").Try("give the text as an argument")
}

// Separately implements command.Dispatcher.
func (d *Dispatcher) Separately(ctx context.Context, inv command.Invocation, stdout, stderr io.Writer) (command.Output, int) {
	other := Dispatcher{Commands: d.Commands, Dir: d.Dir, Stdin: noInput{}, Stdout: stdout, Stderr: stderr, Getenv: d.Getenv}
	timeout := cmp.Or(inv.Globals.Timeout, d.env.Globals.Timeout)
	inv.Globals = d.env.Globals
	inv.Globals.Timeout = timeout
	return other.main(ctx, inv)
}

// Refuse prints why a command line cannot run, and returns the exit status.
func (d *Dispatcher) Refuse(inv command.Invocation, err error) int {
	if inv.Command != nil && !inv.Command.Unlogged {
		// Its words are not kept, since a line that cannot be read may hold a secret anywhere.
		_ = history.Of(state.FindHome(d.Getenv)).Add(history.Entry{
			Time: time.Now(), Session: d.session(inv.Globals), Command: inv.Command.Name, Argv: strings.Fields(inv.Command.Name), Code: fault.From(err).Code,
		})
	}
	d.env = &command.Env{Driver: browser.New(browser.Options{}), Globals: inv.Globals}
	return d.print(nil, err)
}

func (d *Dispatcher) session(g command.Globals) string {
	return cmp.Or(g.Session, d.Getenv("CHROME_USE_SESSION"), d.Getenv("CODEX_THREAD_ID"), "default")
}

// Invoke implements command.Dispatcher.
func (d *Dispatcher) Invoke(ctx context.Context, inv command.Invocation) (command.Output, error) {
	env := d.env
	defer func(outer command.Invocation, timeout time.Duration, options browser.Options) {
		d.running, env.Timeout = outer, timeout
		env.ElementWait, env.Patience, env.Quiet = options.ElementWait, options.Patience, options.Quiet
	}(d.running, env.Timeout, env.Options)
	d.running, env.Quiet = inv, env.Quiet || inv.Globals.Quiet
	if ms := inv.Globals.Timeout; ms != nil {
		env.Timeout = time.Duration(*ms) * time.Millisecond
		env.ElementWait, env.Patience = max(env.Timeout*3/4, env.Timeout-time.Second), env.Timeout
	}
	if !inv.Command.Open {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, env.Timeout)
		defer cancel()
	}
	start, before := time.Now(), d.ran
	env.Announce(inv.Command.Name)
	out, err := d.runSafely(ctx, inv)
	env.MarkShown(ctx)
	if err == nil && inv.Command.Category != policy.Read {
		env.KeepLogin(ctx)
	}
	err = env.Finish(err)
	// A command that ran others is told by their entries.
	if trail := env.TakeTrail(); d.ran == before {
		record(env, inv, trail, start, err)
	}
	d.ran++
	return out, err
}

// runSafely keeps a bug from exiting with the status of a usage error.
func (d *Dispatcher) runSafely(ctx context.Context, inv command.Invocation) (out command.Output, err error) {
	defer func() {
		if bug := recover(); bug != nil {
			err = fmt.Errorf("%v\n%s", bug, debug.Stack())
		}
	}()
	if err := d.Permit(ctx, inv.Needs()...); err != nil {
		return nil, err
	}
	return inv.Run(ctx, d.env)
}
