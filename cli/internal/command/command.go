// Package command declares a command once. Its argument parsing, help, JSON
// output, reference page and history entry all come from that declaration.
package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"chrome-use/cli/internal/browser"
	"chrome-use/internal/fault"
)

// Category is what a command can do, for the limits that a person sets.
type Category string

// The categories. Local commands touch no page.
const (
	Local    Category = "local"
	Read     Category = "read"
	Navigate Category = "navigate"
	Scroll   Category = "scroll"
	Click    Category = "click"
	Fill     Category = "fill"
	Upload   Category = "upload"
	Download Category = "download"
	Eval     Category = "eval"
	Storage  Category = "storage"
	Network  Category = "network"
	Emulate  Category = "emulate"
)

// Spec is what a command says of itself.
type Spec struct {
	// Name has one or more words, such as "get text".
	Name     string
	Aliases  []string
	Summary  string
	Details  string
	Examples []string
	Category Category
	// Open is set for a command that runs until it is stopped, or sets its own deadline.
	Open bool
	// Hidden keeps it out of the skill's reference.
	Hidden bool
	// Unlogged keeps it out of the history.
	Unlogged bool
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
	Help        bool     `flag:"help,h" help:"show a command's arguments, flags and examples"`
}

// GlobalParams lists them.
func GlobalParams() []Param { return paramsOf(reflect.TypeFor[Globals]()) }

// Env is what a running command can use.
type Env struct {
	*browser.Driver
	Globals Globals
	// Timeout is the deadline that a command which is not Open already has.
	Timeout time.Duration
	// Budget is the most bytes to print, or 0.
	Budget int
	Dir    string
	Stdin  io.Reader
	// Stdout is for a command that streams; others return their output.
	Stdout, Stderr io.Writer
	Commands       []*Command
	// Spill writes output that is over the budget to a file, and returns its path.
	Spill func(text, ending string) (string, error)
	// Run runs another command line in this session, through the same checks.
	Run func(ctx context.Context, argv []string) (Output, error)
}

// Path resolves a path from the caller's folder.
func (e *Env) Path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Dir, path)
}

// TimeoutOr is the deadline of a command that takes longer than most, unless --timeout is given.
func (e *Env) TimeoutOr(usual time.Duration) time.Duration {
	if e.Globals.Timeout != nil {
		return e.Timeout
	}
	return max(usual, e.Timeout)
}

// Progress says what a long command is doing, if a person is watching on a terminal.
func (e *Env) Progress(format string, args ...any) {
	if file, ok := e.Stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		_, _ = fmt.Fprintf(file, "\x1b[K"+format+"\r", args...)
	}
}

// MostInput is the limit on standard input and on a file that is read whole.
const MostInput = 16 << 20

// ReadStdin returns standard input as text.
func (e *Env) ReadStdin() (string, error) { return ReadText("standard input", e.Stdin) }

// ReadFile returns a file that the caller named, as text.
func (e *Env) ReadFile(path string) (string, error) {
	file, err := os.Open(e.Path(path))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return ReadText(path, file)
}

// ReadText decodes UTF-8, or UTF-16 with a byte-order mark as Windows writes it.
func ReadText(name string, in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MostInput+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > MostInput:
		return "", fault.New(fault.Usage, "%s is over the limit of %d MiB", name, MostInput>>20)
	case !utf8.Valid(data):
		return "", fault.New(fault.Usage, "%s is not UTF-8 text", name).Try("save it as UTF-8")
	default:
		return string(data), nil
	}
}
