package cli

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"chrome-use/cli/internal/command"
)

const overview = `chrome-use drives the Chrome that a person is already logged in to.
Agents start with: chrome-use skills get core

Usage: chrome-use COMMAND [ARGUMENTS] [FLAGS]    Flags stand anywhere; -- ends them.
{{range .Families}}
{{.Name}}:{{range .Commands}}
  {{.Name}}{{"\t"}}{{.Summary}}{{end}}
{{end}}{{if .Globals}}
Flags for every command:{{range .Globals}}
  {{.Usage}}{{"\t"}}{{.Help}}{{end}}

For a command's arguments and examples: chrome-use COMMAND --help
{{end}}`

const commandHelp = `{{range .Families}}{{range .Commands}}chrome-use {{.Usage}}
  {{.Summary}}{{with .Details}}
  {{.}}{{end}}{{with .Aliases}}
  Also: {{join . ", "}}{{end}}{{range .Params}}{{if .Help}}
    {{.Usage}}{{"\t"}}{{.Help}}{{with .Default}} (default {{.}}){{end}}{{end}}{{end}}
  Examples:{{range .Examples}}
    chrome-use {{.}}{{end}}

{{end}}{{end}}Every command takes --json, --session NAME and --timeout MS; see chrome-use --help.
`

type family struct {
	Name     string
	Commands []*command.Command
}

// showHelp prints the overview, or the commands that begin with the words given.
func showHelp(all []*command.Command, inv command.Invocation, out io.Writer) int {
	var page struct {
		Families []family
		Globals  []command.Param
	}
	for _, c := range all {
		if c.Name == "helper" || inv.Words != "" && c != inv.Command && !strings.HasPrefix(c.Name, inv.Words+" ") {
			continue
		}
		if last := len(page.Families) - 1; last < 0 || page.Families[last].Name != c.Family {
			page.Families = append(page.Families, family{Name: c.Family})
		}
		last := &page.Families[len(page.Families)-1]
		last.Commands = append(last.Commands, c)
	}
	template := commandHelp
	if inv.Words == "" {
		template, page.Globals = overview, command.GlobalParams()
	}
	cli.HelpPrinter(out, template, page)
	return 0
}
