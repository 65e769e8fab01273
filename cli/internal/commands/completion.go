package commands

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
)

// Each script asks the program for its words, so it outlasts an upgrade. With none, the shell offers files.
var completionScripts = map[string]string{
	"bash": `_chrome_use() { COMPREPLY=($(chrome-use completion words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)); }
complete -o default -F _chrome_use chrome-use`,
	"zsh": `_chrome_use() {
  local -a found
  found=(${(f)"$(chrome-use completion words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _chrome_use chrome-use`,
	"fish": `function __chrome_use
  set -l current (commandline -ct)
  chrome-use completion words -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c chrome-use -a '(__chrome_use)'`,
}

type shellInput struct {
	Shell string `arg:"shell" enum:"bash|zsh|fish"`
}

type wordsInput struct {
	Words []string `arg:"word"`
}

func completionCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "completion", Category: policy.Local, Alone: true, Unlogged: true, Summary: "print a script that completes commands and flags in a shell",
			Details: `For bash or zsh, add eval "$(chrome-use completion bash)" to its start-up file.`, Examples: []string{"completion zsh"},
		}, func(_ context.Context, _ *command.Env, in shellInput) (fact, error) {
			return fact{"script", completionScripts[in.Shell]}, nil
		}),
		command.New(command.Spec{
			Name: "completion words", Category: policy.Local, Alone: true, Unlogged: true, Hidden: true, Summary: "list what can complete the last word", Examples: []string{"completion words -- get te"},
		}, func(_ context.Context, env *command.Env, in wordsInput) (fact, error) {
			last := in.Words[len(in.Words)-1]
			words := slices.DeleteFunc(candidates(env.Commands, in.Words[:len(in.Words)-1], last), func(word string) bool { return !strings.HasPrefix(word, last) })
			slices.Sort(words)
			return fact{"words", strings.Join(slices.Compact(words), "\n")}, nil
		}),
	}
}

func candidates(all []*command.Command, before []string, last string) (words []string) {
	inv, _ := command.Parse(all, before)
	params, previous := command.GlobalParams(), strings.Join(before[max(len(before)-1, 0):], "")
	if inv.Command != nil {
		params = append(inv.Command.Params(), params...)
	}
	for _, p := range params {
		switch {
		case p.Flag && previous == "--"+p.Name && p.Kind != reflect.Bool:
			return p.Enum
		case p.Flag && strings.HasPrefix(last, "-"):
			words = append(words, "--"+p.Name)
		case !p.Flag:
			words = append(words, p.Enum...)
		}
	}
	for _, c := range all {
		if rest, ok := strings.CutPrefix(c.Name, strings.TrimLeft(inv.Words+" ", " ")); ok && !c.Hidden {
			words = append(words, strings.Fields(rest)[0])
		}
	}
	return words
}
