// Package command declares a command once. Its argument parsing, help, JSON
// output, reference page and history entry all come from that declaration.
package command

import (
	"context"
	"reflect"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/policy"
)

// Spec is what a command says of itself.
type Spec struct {
	// Name has one or more words, such as "get text".
	Name     string
	Aliases  []string
	Summary  string
	Details  string
	Examples []string
	Category policy.Category
	// Open is set for a command that runs until it is stopped, or sets its own deadline.
	Open bool
	// Hidden keeps it out of the skill's reference.
	Hidden bool
	// Unlogged keeps it out of the history.
	Unlogged bool
	// Alone is set for a command that cannot be a line of a batch or a tool.
	Alone bool
	// Runs is set for one that runs other commands, whose own categories then apply.
	Runs bool
}

// Output is a command's result. With --json it is encoded as it is.
type Output interface{ Text() string }

// Streamed is the output of a command that has written all of it already.
type Streamed struct{}

// Text is empty.
func (Streamed) Text() string { return "" }

// Command is a declared command.
type Command struct {
	Spec
	// Family is the heading that help lists it under.
	Family string

	input reflect.Type
	run   func(context.Context, *Env, any) (Output, error)
}

// New declares a command. The fields of In are its arguments and flags; see Param.
func New[In any, Out Output](spec Spec, run func(context.Context, *Env, In) (Out, error)) *Command {
	return &Command{Spec: spec, input: reflect.TypeFor[In](), run: func(ctx context.Context, env *Env, in any) (Output, error) {
		return run(ctx, env, *in.(*In))
	}}
}

// OnTab declares a command that needs only the session's active tab.
func OnTab[In any, Out Output](spec Spec, run func(context.Context, *browser.Tab, In) (Out, error)) *Command {
	return New(spec, func(ctx context.Context, env *Env, in In) (out Out, err error) {
		tab, err := env.Tab(ctx)
		if err != nil {
			return out, err
		}
		return run(ctx, tab, in)
	})
}

// Params lists the command's own arguments and flags.
func (c *Command) Params() []Param { return paramsOf(c.input) }

// ReadOnly reports whether it only looks, whatever its input.
func (c *Command) ReadOnly() bool {
	_, mayNeedMore := reflect.New(c.input).Interface().(needer)
	return c.Category == policy.Read && !c.Runs && !mayNeedMore
}

// Usage is the command's arguments on one line.
func (c *Command) Usage() string {
	words := []string{c.Name}
	for _, p := range c.Params() {
		if !p.Flag {
			words = append(words, p.Usage())
		}
	}
	return strings.Join(words, " ")
}

// Globals are the flags that every command takes.
type Globals struct {
	JSON        bool     `flag:"json" help:"print the result, or the error, as JSON"`
	Session     string   `flag:"session" value:"NAME" help:"use this session's tabs, refs and settings"`
	Timeout     *int     `flag:"timeout" value:"MS" help:"the command's deadline (25000), and how long an action waits for its element (3000)"`
	MaxOutput   *int     `flag:"max-output" value:"BYTES" help:"past this (16000; 0 is unlimited) the whole output goes to a file"`
	Quiet       bool     `flag:"quiet,q" help:"leave out the report of what an action changed"`
	UserDataDir string   `flag:"user-data-dir" value:"DIR" help:"the Chrome folder whose DevToolsActivePort to read"`
	CDP         string   `flag:"cdp" value:"PORT|URL" help:"use the browser at a debugging port or a ws, wss or http URL"`
	Launch      bool     `flag:"launch" help:"start a Chrome with a profile of its own"`
	Headed      bool     `flag:"headed" help:"with --launch, show its window"`
	Executable  string   `flag:"executable-path" value:"PATH" help:"with --launch, the browser to start"`
	Profile     string   `flag:"profile" value:"ID" help:"open this session's new tabs in one of Chrome's profiles"`
	InitScripts []string `flag:"init-script" value:"FILE" help:"run this script before each page of the session, until set reset"`
	Restore     bool     `flag:"restore" help:"with --launch, keep the session's cookies and storage for its next run"`
	policy.Settings
	Help bool `flag:"help,h" help:"show a command's arguments, flags and examples"`
}

// GlobalParams lists them.
func GlobalParams() []Param { return paramsOf(reflect.TypeFor[Globals]()) }
