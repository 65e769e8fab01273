// Command chrome-use lets a coding agent drive the Chrome that a person is logged in to.
package main

import (
	"os"

	"chrome-use/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
