package commands

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/replay"
	"chrome-use/cli/internal/secret"
	"chrome-use/internal/fault"
)

func batchCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "batch", Category: policy.Local, Open: true, Runs: true,
			Summary:  "run several commands in turn, each quoted as in a shell",
			Details:  "With no LINE they come from --file or standard input. Every line is checked before any runs, and the first failure stops the rest.",
			Examples: []string{"batch 'fill label=Name Ana' 'click text=Save'", "batch --file order.txt --param city=Oslo"},
		}, batch),
	}
}

type batchInput struct {
	Lines    []string `arg:"line,optional" log:"never"`
	File     string   `flag:"file" value:"FILE" help:"a script, with a command on each line"`
	Params   []string `flag:"param" value:"NAME=VALUE" log:"never" help:"the value of {{NAME}}; CHROME_USE_PARAM_NAME gives one too"`
	Continue bool     `flag:"continue" help:"go on after a failure"`
	Bail     bool     `flag:"bail"`
}

type lineResult struct {
	Line    int            `json:"line"`
	Command string         `json:"command"`
	Success bool           `json:"success"`
	Data    command.Output `json:"data,omitempty"`
	Error   string         `json:"error,omitempty"`
	Code    fault.Code     `json:"code,omitempty"`
	Hint    string         `json:"hint,omitempty"`
	NotRun  bool           `json:"notRun,omitempty"`
}

type batchResults struct {
	Results []lineResult `json:"results"`
}

func (b batchResults) Text() string {
	var lines []string
	failed := slices.IndexFunc(b.Results, func(r lineResult) bool { return !r.Success })
	for i, r := range b.Results {
		switch {
		case r.Success:
			lines = append(lines, fmt.Sprintf("[%d] %s", r.Line, r.Data.Text()))
		case i == failed:
			// The command's own error tells the rest.
			lines = append(lines, fmt.Sprintf("[%d] failed: %s", r.Line, r.Code))
		case !r.NotRun:
			lines = append(lines, fmt.Sprintf("[%d] failed: %s", r.Line, r.Error))
		}
	}
	return strings.Join(lines, "\n")
}

// dropDeadRefs takes the controls out of each new page's listing that a later line has left behind.
func (b batchResults) dropDeadRefs() {
	left := false
	for i, r := range slices.Backward(b.Results) {
		report, isReport := r.Data.(browser.Report)
		if left && isReport {
			b.Results[i].Data = report.WithoutRefs()
		}
		// A switch of tabs leaves the page open.
		left = !strings.HasPrefix(r.Command, "tab") && (left || r.Success && (r.Command == "open" || report.NewDocument))
	}
}

func (in batchInput) script(env *command.Env) (replay.Script, error) {
	switch {
	case in.Lines != nil && in.File != "" || in.Continue && in.Bail:
		return replay.Script{}, fault.New(fault.Usage, "give either lines or --file, and either --continue or --bail")
	case in.Lines != nil:
		return replay.FromArguments(in.Lines)
	}
	file, err := env.ReadFile(cmp.Or(in.File, "-"))
	if err != nil {
		return replay.Script{}, err
	}
	return replay.FromFile(file)
}

// values gathers the script's parameters, and tells the environment which are secret.
func (in batchInput) values(env *command.Env, script replay.Script) (replay.Params, error) {
	values, names, err := replay.Pairs(in.Params)
	if err != nil {
		return nil, err
	}
	for _, name := range append(names, script.Params...) {
		_, given := values[name]
		if !given {
			values[name] = env.Getenv(replay.Variable(name))
		}
		switch {
		case !given && values[name] == "":
			return nil, fault.New(fault.Usage, "the script needs a value for %s. No line was run.", name).Try("add --param %s=VALUE, or set %s", name, replay.Variable(name))
		case given && !script.Uses(name):
			return nil, fault.New(fault.Usage, "no line has {{%.40s}}. No line was run.", name).Try("check the name in --param")
		case !given || secret.Named(name) || slices.Contains(script.Secrets, name):
			env.Secrets = append(env.Secrets, values[name])
		}
	}
	return values, nil
}

// checkLine finds all that can be known to be wrong with a line before any runs.
func checkLine(env *command.Env, words []string, values replay.Params, stdinFree *bool) (command.Invocation, error) {
	inv, err := command.Parse(env.Commands, words)
	switch {
	case err != nil:
		return inv, err
	case inv.Command == nil:
		return inv, fault.New(fault.Usage, "it names no command")
	case inv.Command.Alone || inv.Command.Name == "batch":
		return inv, fault.New(fault.Usage, "%s cannot be a line of a batch", inv.Command.Name).Try("run it by itself")
	case !reflect.DeepEqual(inv.Globals, command.Globals{Timeout: inv.Globals.Timeout, Quiet: inv.Globals.Quiet}):
		return inv, fault.New(fault.Usage, "of the flags for every command, a line takes only --timeout and --quiet").Try("give the others to batch itself")
	}
	if err := cmp.Or(values.Fill(inv), inv.Check()); err != nil {
		return inv, err
	}
	named := inv.Named()
	if named["stdin"] != nil || named["password_stdin"] != nil || named["curl"] == "-" {
		if !*stdinFree {
			return inv, fault.New(fault.Usage, "standard input is already taken").Try("write {{NAME}} for the text, and give it with --param or CHROME_USE_PARAM_NAME")
		}
		*stdinFree = false
	}
	for _, p := range inv.Command.Params() {
		if text, _ := named[p.Key()].(string); replay.IsSelector(p) && text != "" {
			if _, err := browser.ParseSelector(text); err != nil {
				return inv, err
			}
		}
	}
	return inv, env.Limits.Check(inv.Command.Name, inv.Needs()...)
}

func batch(ctx context.Context, env *command.Env, in batchInput) (out batchResults, err error) {
	script, err := in.script(env)
	if err != nil {
		return out, err
	} else if len(script.Lines) == 0 {
		return out, fault.New(fault.Usage, "the batch has no command").Try("chrome-use batch --help")
	}
	values, err := in.values(env, script)
	if err != nil {
		return out, err
	}
	stdinFree := in.Lines != nil || cmp.Or(in.File, "-") != "-"
	checked := make([]command.Invocation, len(script.Lines))
	for i, line := range script.Lines {
		if checked[i], err = checkLine(env, line.Words, values, &stdinFree); err != nil {
			return out, replay.AtLine(line.Number, err)
		}
	}
	var first *fault.Error
	done, failed, stopped := 0, 0, false
	for i, inv := range checked {
		result := lineResult{Line: script.Lines[i].Number, Command: inv.Command.Name, NotRun: stopped}
		if stopped {
			out.Results = append(out.Results, result)
			continue
		}
		if result.Data, err = env.Invoke(ctx, inv); err == nil {
			result.Success = true
			done++
		} else {
			failure := fault.From(err)
			result.Data, _ = failure.Data.(command.Output)
			result.Error, result.Code, result.Hint = failure.Message, failure.Code, failure.Hint
			first = cmp.Or(first, &fault.Error{Code: failure.Code, Message: fmt.Sprintf("line %d: %s", result.Line, failure.Message), Hint: failure.Hint, Partial: failure.Partial})
			failed++
			// What follows a held action counts on it.
			stopped = !in.Continue || ctx.Err() != nil || failure.Code == fault.ConfirmationRequired
		}
		out.Results = append(out.Results, result)
	}
	out.dropDeadRefs()
	if first == nil {
		return out, nil
	}
	first.Message += fmt.Sprintf("\n%d done, %d failed, %d not run", done, failed, len(checked)-done-failed)
	first.Data, first.Partial = out, first.Partial || done > 0
	return out, first
}
