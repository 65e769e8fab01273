package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/userfile"
)

// Dispatcher is what a command can ask of the one that runs it.
type Dispatcher interface {
	// Invoke runs another command in this session, through the same checks.
	Invoke(ctx context.Context, inv Invocation) (Output, error)
	// Separately runs one as a process of its own would, with the same global flags.
	Separately(ctx context.Context, inv Invocation, stdout, stderr io.Writer) (out Output, status int)
	// Permit fails unless the running command may do these things, and holds it if the person must confirm one.
	Permit(ctx context.Context, needs ...policy.Category) error
	// Resolve runs a command that was held, or drops it.
	Resolve(ctx context.Context, id string, confirmed bool) (Output, error)
	// Spill writes output that is over the budget to a file, and returns its path.
	Spill(text, ending string) (string, error)
}

// Env is what a running command can use.
type Env struct {
	*browser.Driver
	Dispatcher
	Globals Globals
	Limits  policy.Limits
	// Timeout is the deadline that a command which is not Open already has.
	Timeout time.Duration
	// Budget is the most bytes to print, or 0.
	Budget int
	Dir    string
	Stdin  io.Reader
	// Stdout is for a command that streams; others return their output.
	Stdout, Stderr io.Writer
	Commands       []*Command
	// Replaying is set while a flow or a site action runs.
	Replaying bool
	// Secrets are kept out of all that is printed or logged.
	Secrets secret.Values
}

// Run is Invoke for a command line.
func (e *Env) Run(ctx context.Context, argv []string) (Output, error) {
	inv, err := Parse(e.Commands, argv)
	if err != nil {
		return nil, err
	}
	return e.Invoke(ctx, inv)
}

// Do is Invoke for a command's name and its values, as Bind takes them.
func (e *Env) Do(ctx context.Context, name string, values map[string]any) (Output, error) {
	inv, err := Find(e.Commands, name).Bind(values)
	if err != nil {
		return nil, err
	}
	return e.Invoke(ctx, inv)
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

// ReadStdin returns standard input as text.
func (e *Env) ReadStdin() (string, error) { return userfile.Text("standard input", e.Stdin) }

// ReadFile returns a file that the caller named, or standard input for "-".
func (e *Env) ReadFile(path string) (userfile.File, error) {
	if path == "-" {
		text, err := e.ReadStdin()
		return userfile.New("standard input", text), err
	}
	return userfile.Read(e.Path(path))
}
