package command

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

// Invocation is a command line that has been understood.
type Invocation struct {
	// Command is nil when the line names none.
	Command *Command
	// Words are those that began to name one, as "get" does.
	Words   string
	Globals Globals

	input reflect.Value
}

// Run runs the command.
func (inv Invocation) Run(ctx context.Context, env *Env) (Output, error) {
	if err := inv.Check(); err != nil {
		return nil, err
	}
	return inv.Command.run(ctx, env, inv.input.Interface())
}

// Check fails if the values do not go together. An input says so with a method of the same name.
func (inv Invocation) Check() error {
	if in, ok := inv.input.Interface().(interface{ Check() error }); ok {
		return in.Check()
	}
	return nil
}

// needer is an input that can ask for more than its command's category.
type needer interface{ Needs() []policy.Category }

// Needs lists what it can do: its command's category, and any that its input adds.
func (inv Invocation) Needs() []policy.Category {
	needs := []policy.Category{inv.Command.Category}
	if in, ok := inv.input.Interface().(needer); ok {
		needs = append(needs, in.Needs()...)
	}
	// A page that the caller writes out can run any script.
	if url, _ := inv.Named()["url"].(string); strings.HasPrefix(strings.ToLower(strings.TrimSpace(url)), "data:") {
		needs = append(needs, policy.Eval)
	}
	return needs
}

// Argv is a command line that means the same, without the global flags. show decides what is printed of each value.
func (inv Invocation) Argv(show func(Param, string) string) []string {
	argv := strings.Fields(inv.Command.Name)
	var args []string
	for _, p := range inv.Command.Params() {
		for _, value := range p.values(inv.input) {
			switch value = show(p, value); {
			case !p.Flag:
				args = append(args, value)
			case p.Kind == reflect.Bool:
				argv = append(argv, dashed(p.Name))
			default:
				argv = append(argv, dashed(p.Name), value)
			}
		}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "--" || flagName(arg) != "" }) {
		argv = append(argv, "--")
	}
	return append(argv, args...)
}

// flagName is the name in "--name" or "-n=value". "-5", "-" and "- milk" are values, and give "".
func flagName(word string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
	isLetter := func(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
	odd := func(r rune) bool { return !isLetter(r) && r != '-' && (r < '0' || r > '9') }
	if !strings.HasPrefix(word, "-") || name == "" || !isLetter(rune(name[0])) || strings.ContainsFunc(name, odd) {
		return ""
	}
	return name
}

func findFlag(params []Param, name string) int {
	return slices.IndexFunc(params, func(p Param) bool { return p.Flag && (p.Name == name || slices.Contains(p.Aliases, name)) })
}

// route finds the words that name a command, wherever the flags stand, and returns the other words.
func route(commands []*Command, globals []Param, argv []string) (found *Command, words string, rest []string) {
	begins := func(prefix string) (exact *Command, some bool) {
		for _, c := range commands {
			for _, name := range append([]string{c.Name}, c.Aliases...) {
				if name == prefix {
					exact = c
				}
				some = some || strings.HasPrefix(name+" ", prefix+" ")
			}
		}
		return exact, some
	}
	afterFlag := false
	for i := 0; i < len(argv); i++ {
		word := argv[i]
		if name := flagName(word); name != "" {
			at := findFlag(globals, name)
			rest, afterFlag = append(rest, word), at < 0 && !strings.Contains(word, "=")
			takesValue := at >= 0 && globals[at].Kind != reflect.Bool
			if at < 0 && found != nil {
				own := found.Params()
				at = findFlag(own, name)
				takesValue = at >= 0 && own[at].Kind != reflect.Bool
			}
			if takesValue && !strings.Contains(word, "=") && i+1 < len(argv) {
				i++
				rest, afterFlag = append(rest, argv[i]), false
			}
			continue
		}
		longer := strings.TrimSpace(words + " " + word)
		switch exact, some := begins(longer); {
		case some && word != "" && !strings.Contains(word, " "):
			found, words = exact, longer
		case afterFlag && word != "--":
			rest = append(rest, word)
		default:
			return found, words, append(rest, argv[i:]...)
		}
		afterFlag = false
	}
	return found, words, rest
}

// Parse reads a command line. Even with an error, the invocation has the global flags that could be read.
func Parse(commands []*Command, argv []string) (Invocation, error) {
	globals := GlobalParams()
	var inv Invocation
	var rest []string
	inv.Command, inv.Words, rest = route(commands, globals, argv)
	b := binder{globals: globals, globalValues: reflect.ValueOf(&inv.Globals)}
	if inv.Command != nil {
		inv.input = reflect.New(inv.Command.input)
		b.own, b.input = inv.Command.Params(), inv.input
	}
	args, err := b.flags(rest)
	switch {
	case inv.Command == nil && (len(args) > 0 || inv.Words != "" && !inv.Globals.Help):
		return inv, unknownCommand(commands, inv.Words, args)
	case inv.Globals.Help:
		return inv, nil
	case err == nil && inv.Command != nil:
		err = b.arguments(args)
	}
	var failure *fault.Error
	if err == nil || errors.As(err, &failure) {
		return inv, err
	}
	if inv.Command == nil {
		return inv, fault.New(fault.Usage, "%v", err).Try("chrome-use --help")
	}
	return inv, inv.Command.Misuse("%v", err)
}

// Misuse is an error in how the command was called.
func (c *Command) Misuse(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, format, args...).Try("usage: chrome-use %s. More: chrome-use %s --help", c.Usage(), c.Name)
}

func unknownCommand(commands []*Command, words string, args []string) error {
	var next []string
	for _, c := range commands {
		if rest, ok := strings.CutPrefix(c.Name, strings.TrimLeft(words+" ", " ")); ok {
			if word, _, _ := strings.Cut(rest, " "); !slices.Contains(next, word) {
				next = append(next, word)
			}
		}
	}
	failure := fault.New(fault.Usage, "%s needs one of: %s", words, strings.Join(next, ", "))
	if words == "" {
		failure = fault.New(fault.Usage, "%.40q is not a command", args[0])
	}
	if len(args) > 0 {
		if near := nearest(args[0], next); near != "" {
			return failure.Try("did you mean: chrome-use %s", strings.TrimSpace(words+" "+near))
		}
	}
	return failure.Try("chrome-use %s", strings.TrimSpace(words+" --help"))
}

func nearest(word string, choices []string) (best string) {
	least := len(word)/3 + 2
	if len(word) > 40 {
		return ""
	}
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), choice)
		if len(word) > 2 && (strings.HasPrefix(choice, word) || len(choice) > 2 && strings.HasPrefix(word, choice)) {
			distance = min(distance, 1)
		}
		if distance < least && distance < len(word) {
			best, least = choice, distance
		}
	}
	return best
}

// binder stores a command line's words in the input and the globals.
type binder struct {
	own, globals        []Param
	input, globalValues reflect.Value
}

func (b binder) lookUp(name string) (Param, reflect.Value, bool) {
	if at := findFlag(b.own, name); at >= 0 {
		return b.own[at], b.input, true
	}
	if at := findFlag(b.globals, name); at >= 0 {
		return b.globals[at], b.globalValues, true
	}
	return Param{}, reflect.Value{}, false
}

// flags returns the words that are not flags. It reads on after an error, so that --json still applies to it.
func (b binder) flags(words []string) (args []string, first error) {
	for _, p := range b.own {
		if p.Default != "" {
			_ = p.set(b.input, p.Default)
		}
	}
	for i := 0; i < len(words); i++ {
		if words[i] == "--" {
			return append(args, words[i+1:]...), first
		}
		name := flagName(words[i])
		if name == "" {
			args = append(args, words[i])
			continue
		}
		p, into, known := b.lookUp(name)
		_, value, hasValue := strings.Cut(words[i], "=")
		var err error
		switch {
		case !known:
			err = b.cluster(words[i], name)
		case hasValue:
			err = p.set(into, value)
		case p.Kind == reflect.Bool:
			err = p.set(into, "true")
		case i+1 == len(words):
			err = fmt.Errorf("%s needs a value", p.label())
		default:
			i++
			err = p.set(into, words[i])
		}
		if first == nil {
			first = err
		}
	}
	return args, first
}

// cluster reads "-ic" as "-i -c", and otherwise explains the unknown flag.
func (b binder) cluster(word, name string) error {
	all := word == "-"+name
	for _, letter := range name {
		p, _, known := b.lookUp(string(letter))
		all = all && known && p.Kind == reflect.Bool && p.Name != "help"
	}
	if all {
		for _, letter := range name {
			p, into, _ := b.lookUp(string(letter))
			_ = p.set(into, "true")
		}
		return nil
	}
	var names []string
	for _, p := range slices.Concat(b.own, b.globals) {
		if p.Flag {
			names = append(names, p.Name)
		}
	}
	word, _, _ = strings.Cut(word, "=")
	if near := nearest(name, names); near != "" {
		return fault.New(fault.Usage, "unknown flag %.40s", word).Try("did you mean %s?", dashed(near))
	}
	return fmt.Errorf("unknown flag %.40s; if it is a value, put -- before it", word)
}

func (b binder) arguments(args []string) error {
	for _, p := range b.own {
		if p.Flag {
			continue
		}
		if len(args) == 0 && !p.Optional {
			return fmt.Errorf("%s is missing", p.label())
		}
		for taken := 0; len(args) > 0 && (taken == 0 || p.List); taken++ {
			if err := p.set(b.input, args[0]); err != nil {
				return err
			}
			args = args[1:]
		}
	}
	if len(args) > 0 {
		// They are not echoed: one may be the rest of a password.
		return fmt.Errorf("%d argument(s) too many; quote text that has spaces", len(args))
	}
	return nil
}
