package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"chrome-use/cli/internal/command"
)

const overview = `chrome-use drives the Chrome that a person is already logged in to.
Agents start with: chrome-use skills get core

Usage: chrome-use COMMAND [ARGUMENTS] [FLAGS]    Flags stand anywhere; -- ends them.
`

// showHelp prints the overview, or the commands that begin with the words given.
func showHelp(all []*command.Command, inv command.Invocation, out io.Writer) int {
	var page strings.Builder
	if inv.Words == "" {
		writeOverview(&page, all)
	} else {
		for _, c := range all {
			if c == inv.Command || strings.HasPrefix(c.Name, inv.Words+" ") {
				writeCommand(&page, c)
			}
		}
		page.WriteString("Every command takes --json, --session NAME and --timeout MS; see chrome-use --help.\n")
	}
	columns := tabwriter.NewWriter(out, 1, 8, 2, ' ', 0)
	_, _ = io.WriteString(columns, page.String())
	_ = columns.Flush()
	return 0
}

func writeOverview(page *strings.Builder, all []*command.Command) {
	page.WriteString(overview)
	family := ""
	for _, c := range all {
		if c.Family != family {
			family = c.Family
			fmt.Fprintf(page, "\n%s:\n", family)
		}
		// The others that are hidden are run only by programs.
		if !c.Hidden || !c.Unlogged {
			fmt.Fprintf(page, "  %s\t%s\n", c.Name, c.Summary)
		}
	}
	page.WriteString("\nFlags for every command:\n")
	for _, p := range command.GlobalParams() {
		fmt.Fprintf(page, "  %s\t%s\n", p.Usage(), p.Help)
	}
	page.WriteString("\nFor a command's arguments and examples: chrome-use COMMAND --help\n")
}

func writeCommand(page *strings.Builder, c *command.Command) {
	fmt.Fprintf(page, "chrome-use %s\n  %s\n", c.Usage(), c.Summary)
	if c.Details != "" {
		fmt.Fprintf(page, "  %s\n", c.Details)
	}
	if c.Aliases != nil {
		fmt.Fprintf(page, "  Also: %s\n", strings.Join(c.Aliases, ", "))
	}
	for _, p := range c.Params() {
		if p.Help != "" {
			fmt.Fprintf(page, "    %s\t%s\n", p.Usage(), p.HelpWithDefault())
		}
	}
	fmt.Fprintf(page, "  Examples:\n    chrome-use %s\n\n", strings.Join(c.Examples, "\n    chrome-use "))
}
