// Package cli is the chrome-use command line: one process for each command, with
// all of the product's logic and none of its long-lived state.
package cli

import (
	"context"
	"io"
	"os"
	"slices"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/commands"
	"chrome-use/cli/internal/dispatch"
)

// Env is the process around a command.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// Main runs one command line, without the program's name, and returns the exit status.
func Main(args []string, env Env) int {
	all := commands.All()
	switch {
	case len(args) > 0 && args[0] == "help":
		args = append(slices.Clone(args[1:]), "--help")
	case len(args) > 0 && (args[0] == "--version" || args[0] == "-V"):
		args = append([]string{"version"}, args[1:]...)
	}
	dir, _ := os.Getwd()
	d := dispatch.Dispatcher{Commands: all, Dir: dir, Stdin: env.Stdin, Stdout: env.Stdout, Stderr: env.Stderr, Getenv: env.Getenv}
	inv, err := command.Parse(all, args)
	switch {
	case err != nil:
		return d.Refuse(inv, err)
	case inv.Globals.Help:
		return showHelp(all, inv, env.Stdout)
	case inv.Command == nil:
		return max(showHelp(all, inv, env.Stderr), 2)
	default:
		return d.Main(context.Background(), inv)
	}
}
