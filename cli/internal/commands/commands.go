// Package commands holds every command, a file to a family. A command here says
// what it means, and the browser package says how.
package commands

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/internal/fault"
)

// All lists the commands in the order that help shows them.
func All() (all []*command.Command) {
	for _, family := range []struct {
		name     string
		commands []*command.Command
	}{
		{"Navigate", navigateCommands()},
		{"Look", snapshotCommands()},
		{"Look", getCommands()},
		{"Look", readCommands()},
		{"Look", screenshotCommands()},
		{"Act", pointerCommands()},
		{"Act", fieldCommands()},
		{"Act", keyboardCommands()},
		{"Act", fileCommands()},
		{"Act", findCommands()},
		{"Act", dialogCommands()},
		{"Wait and script", waitCommands()},
		{"Wait and script", evalCommands()},
		{"Keep and replay", batchCommands()},
		{"Keep and replay", flowCommands()},
		{"Keep and replay", siteCommands()},
		{"Keep and replay", webMCPCommands()},
		{"Keep and replay", taskCommands()},
		{"Tabs and sessions", tabCommands()},
		{"Tabs and sessions", sessionCommands()},
		{"Debug", consoleCommands()},
		{"Debug", networkCommands()},
		{"Debug", recordingCommands()},
		{"Debug", inspectCommands()},
		{"Emulate", settingCommands()},
		{"Logins and storage", cookieCommands()},
		{"Logins and storage", storageCommands()},
		{"Logins and storage", stateCommands()},
		{"Logins and storage", authCommands()},
		{"For the person", personCommands()},
		{"For the person", confirmCommands()},
		{"For the person", historyCommands()},
		{"Connection", connectionCommands()},
		{"Connection", doctorCommands()},
		{"Connection", skillCommands()},
		{"Connection", mcpCommands()},
		{"Connection", completionCommands()},
	} {
		for _, c := range family.commands {
			c.Family = family.name
			all = append(all, c)
		}
	}
	return all
}

type none struct{}

// said is the output of a command that has only a sentence to give.
type said struct {
	Message string `json:"message"`
}

func (s said) Text() string { return s.Message }

// target is the element that an action is for.
type target struct {
	Selector  string `arg:"selector" help:"a ref such as @e3, CSS, or text=Sign in"`
	IfPresent bool   `flag:"if-present" help:"succeed and do nothing if no such element is there"`
}

// act finds the element, acts on it and reports what came of that.
func (t target) act(ctx context.Context, tab *browser.Tab, action func(*browser.Element) error) (browser.Report, error) {
	el, err := t.find(ctx, tab)
	if el == nil {
		return t.skipped(), err
	}
	return tab.Observe(ctx, func() error { return action(el) })
}

func (t target) skipped() browser.Report {
	return browser.Report{Did: "skipped: nothing matches " + t.Selector, Skipped: true}
}

func (t target) find(ctx context.Context, tab *browser.Tab) (*browser.Element, error) {
	if t.IfPresent {
		return tab.Present(ctx, t.Selector)
	}
	return tab.Find(ctx, t.Selector)
}

// outputPath resolves a path to write, and fails now if writing it would fail later.
func outputPath(env *command.Env, path string) (string, error) {
	full := env.Path(path)
	if info, err := os.Stat(full); err == nil && info.IsDir() || path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return "", fault.New(fault.FileError, "%q is not a file's path", path).Try("add a file name to it")
	}
	probe, err := os.CreateTemp(filepath.Dir(full), ".chrome-use-")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.FileError, "the folder %s does not exist", filepath.Dir(full)).Try("make it first, or choose another path")
	case err != nil && fault.From(err).Code == fault.FileError:
		return "", fault.New(fault.FileError, "cannot write %s: %v", full, errors.Unwrap(err)).Try("choose another path")
	case err != nil:
		return "", err
	}
	return full, errors.Join(probe.Close(), os.Remove(probe.Name()))
}
