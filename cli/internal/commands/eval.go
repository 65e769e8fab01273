package commands

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func evalCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "eval", Category: policy.Eval,
			Summary:  "run JavaScript in the page, and print the last expression as JSON",
			Details:  "Top-level await works, and a promise is awaited. A script that runs past the deadline is stopped.",
			Examples: []string{"eval document.title", `eval 'await (await fetch("/api/me")).json()'`, "eval --stdin", "eval -b MSsx"},
		}, eval),
	}
}

type evalInput struct {
	Script []string `arg:"script,optional" value:"SCRIPT" log:"never"`
	Stdin  bool     `flag:"stdin" help:"read the script from standard input"`
	Base64 bool     `flag:"base64,b" help:"the script is in base64"`
}

func (in evalInput) Check() error {
	if in.Stdin == (len(in.Script) > 0) {
		return fault.New(fault.Usage, "give either SCRIPT or --stdin").Try("chrome-use eval --help")
	}
	return nil
}

type evalOutput struct {
	Result json.RawMessage `json:"result"`
	URL    string          `json:"url,omitempty"`

	bare string
}

func (o evalOutput) Text() string { return cmp.Or(o.bare, string(o.Result)) }

// IsJSON says that the text must stay valid JSON when it is cut.
func (evalOutput) IsJSON() {}

func eval(ctx context.Context, env *command.Env, in evalInput) (out evalOutput, err error) {
	source := strings.Join(in.Script, " ")
	if in.Stdin {
		source, err = env.ReadStdin()
	}
	if err == nil && in.Base64 {
		if source, err = userfile.Text("the script", base64.NewDecoder(base64.StdEncoding, strings.NewReader(source))); err != nil {
			err = fault.New(fault.Usage, "the script is not text in base64: %v", err).Try("leave out -b, or use --stdin")
		}
	}
	if err == nil && strings.TrimSpace(source) == "" {
		err = fault.New(fault.Usage, "the script is empty").Try("chrome-use eval --help")
	}
	if err != nil {
		return out, err
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return out, err
	}
	value, url, err := tab.Eval(ctx, source)
	if !env.Globals.JSON {
		_, _ = fmt.Fprintln(env.Stderr, "eval @", printable.Clean(printable.Shorten(url, 200)))
	}
	return evalOutput{json.RawMessage(printable.Unescaped(string(value.JSON))), url, value.Bare}, err
}
