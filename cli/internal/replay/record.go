package replay

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/secret"
	"chrome-use/internal/fault"
	"chrome-use/refs"
)

// Recording is a task's actions, with durable locators for its refs and place holders for its values.
type Recording struct {
	Steps []command.Invocation
	// Params are the values that the caller named, and Secrets those that the history never had.
	Params, Secrets []string
	// Omitted names the commands that changed something and cannot be replayed.
	Omitted []string
}

// Names lists the params and then the secrets. It is never nil.
func (r Recording) Names() []string { return append(append([]string{}, r.Params...), r.Secrets...) }

// Record makes a recording of the latest task in a session's history, or of its last few actions.
// Each pair is NAME=VALUE.
func Record(commands []*command.Command, entries []history.Entry, last int, pairs []string) (r Recording, err error) {
	values, names, err := Pairs(pairs)
	if err != nil {
		return r, err
	}
	for i, name := range names {
		if !isName(name) || values[name] == "" {
			return r, fault.New(fault.Usage, "--param takes a name of letters, digits and _, and the value that you used").Try("for example: --param city=Oslo")
		} else if at := slices.IndexFunc(names[:i], func(other string) bool { return values[other] == values[name] }); at >= 0 {
			return r, fault.New(fault.Usage, "%s and %s have the same value, so their places cannot be told apart", names[at], name).Try("do the task with a different value for each")
		}
	}
	if r = latest(commands, entries, last); len(r.Steps) == 0 {
		return r, fault.New(fault.NothingRecorded, "this session has done no action that can be replayed").Try("do the task once, then save it; see chrome-use history")
	}
	f := finder{values: values, used: map[string]bool{}, typed: map[string]bool{}}
	// Typed text comes first, since what was typed decides what a locator's numbers mean.
	for _, locators := range []bool{false, true} {
		for _, inv := range r.Steps {
			inv.Rewrite(func(p command.Param, text string) string {
				if IsSelector(p) != locators {
					return text
				}
				return f.generalise(p, text)
			})
		}
	}
	r.Params = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.used[name] })
	spare := r.nameSecrets(slices.DeleteFunc(names, func(name string) bool { return f.used[name] }))
	if len(spare) > 0 {
		return r, fault.New(fault.Usage, "none of the task's %d action(s) has the value of %s. Nothing was saved.", len(r.Steps), spare[0]).
			Try("give it as you typed it, or reach back past the last close or flow save with --last N; see chrome-use history")
	}
	return r, nil
}

// latest takes the actions since the last close or flow save that has any of the caller's own after it.
func latest(commands []*command.Command, entries []history.Entry, last int) (r Recording) {
	own := false
	for _, entry := range slices.Backward(entries) {
		c := command.Find(commands, entry.Command)
		if entry.Code != "" || c == nil {
			continue
		}
		ends := c.Name == "flow save" || c.Name == "close"
		if last == 0 && ends && !own {
			r = Recording{}
		}
		if last == 0 && ends && own || last > 0 && len(r.Steps) == last {
			break
		} else if ends || c.Category == policy.Local || c.Category == policy.Read && !slices.Contains([]string{"wait", "frame", "tab", "handoff"}, c.Name) {
			continue
		}
		inv, err := command.Parse(commands, entry.Argv)
		switch {
		case err == nil && c.Name == "tab" && inv.Named()["tab"] == nil:
		case err == nil && !slices.ContainsFunc(inv.Needs(), Unrecorded) && c.Name != "tab adopt" && makeDurable(inv, entry.Locators):
			r.Steps, own = append(r.Steps, inv), own || !entry.Replayed
		case !slices.Contains(r.Omitted, c.Name):
			r.Omitted = append(r.Omitted, c.Name)
		}
	}
	slices.Reverse(r.Steps)
	return r
}

// Resolve rewrites each address that the recording opens, and returns the first.
func (r Recording) Resolve(complete func(string) string) (first string) {
	for _, inv := range r.Steps {
		inv.Rewrite(func(p command.Param, text string) string {
			if p.Name == "url" && inv.Command.Name != "wait" && !strings.HasPrefix(text, "{{") {
				text = complete(text)
				first = cmp.Or(first, text)
			}
			return text
		})
	}
	return first
}

// Unrecorded reports whether a category is one whose values the history does not keep, and that a map may not use.
func Unrecorded(c policy.Category) bool {
	return c == policy.Eval || c == policy.Storage || c == policy.Network
}

func makeDurable(inv command.Invocation, locators map[string]string) (whole bool) {
	whole = true
	inv.Rewrite(func(p command.Param, text string) string {
		if !IsSelector(p) && p.Name != "tab" {
			return text
		}
		selector, err := refs.ParseSelector(text)
		if locators[text] != "" || err != nil || selector.Ref == 0 {
			return cmp.Or(locators[text], text)
		}
		root := locators[fmt.Sprintf("@e%d", selector.Ref)]
		whole, selector.Ref = whole && root != "", 0
		return root + " >> " + selector.String()
	})
	return whole
}

// finder puts place holders where the named values are.
type finder struct {
	values      Params
	used, typed map[string]bool
}

func (f finder) generalise(p command.Param, text string) string {
	switch {
	case IsSelector(p):
		return f.inSelector(text)
	case p.Name == "url":
		return f.inURL(text)
	case p.Enum != nil || p.Name == "tab" || text == secret.Hidden:
		return text
	}
	for name, value := range f.values {
		f.typed[name] = f.typed[name] || value == text
	}
	return f.inWords(text, false)
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// inWords replaces the longest value at each place where it stands as whole words. A number that
// was typed, such as a quantity, says nothing about which element is meant.
func (f finder) inWords(text string, inLocator bool) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		best := ""
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		for name, value := range f.values {
			rest, starts := strings.CutPrefix(text[at:], value)
			after, _ := utf8.DecodeRuneInString(rest)
			number := !strings.ContainsFunc(value, unicode.IsLetter)
			if starts && !isWordy(before) && !isWordy(after) && len(value) > len(f.values[best]) && (!inLocator || !number || !f.typed[name]) {
				best = name
			}
		}
		if best == "" {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(holderOf(best))
		f.used[best] = true
		at += len(f.values[best])
	}
	return out.String()
}

func (f finder) inSelector(text string) string {
	selector, err := refs.ParseSelector(text)
	if err != nil || !strings.ContainsFunc(text, unicode.IsLetter) {
		return text
	}
	before := selector.String()
	for i := range selector.Steps {
		step := &selector.Steps[i]
		if step.Kind != "role" {
			step.Value = f.inWords(step.Value, true)
		}
		named := false
		if step.Name != nil {
			name := f.inWords(*step.Name, true)
			named, *step.Name = name != *step.Name, name
		}
		if step.Row == nil {
			continue
		}
		// The row's other cells belong to the old value.
		cells := strings.Split(*step.Row, " | ")
		if named {
			step.Row = nil
		}
		for _, cell := range cells {
			if general := f.inWords(cell, true); general != cell {
				step.Row = &general
			}
		}
	}
	if selector.String() == before {
		return text
	}
	return selector.String()
}

// inURL replaces a value that is the URL's start, or the whole of a part of its path or query.
func (f finder) inURL(text string) string {
	start := strings.Index(text, "://") + 3
	start += strings.IndexAny(text[min(start, len(text)):]+"/", "/?#")
	start = min(start, len(text))
	head := text[:start]
	for name, value := range f.values {
		if value = strings.TrimSuffix(value, "/"); len(value) >= start && strings.HasPrefix(text+"/", value+"/") {
			head, start, f.used[name] = holderOf(name), len(value), true
		}
	}
	var out strings.Builder
	for rest := text[start:]; rest != ""; {
		end := 1 + strings.IndexAny(rest[1:]+"/", "/?#&=")
		part := rest[1:end]
		decoded, _ := url.QueryUnescape(part)
		for name, value := range f.values {
			if (value == part || value == decoded) && !strings.HasPrefix(rest[end:], "=") {
				part, f.used[name] = holderOf(name), true
			}
		}
		out.WriteString(rest[:1] + part)
		rest = rest[end:]
	}
	return head + out.String()
}

// nameSecrets gives a place holder to each value that the history left out. It uses the
// spare names first, and returns those that remain.
func (r *Recording) nameSecrets(spare []string) []string {
	name := func(hint string) string {
		words := strings.FieldsFunc(strings.ToLower(hint), func(r rune) bool { return r < 'a' || r > 'z' })
		base := cmp.Or(strings.Join(words[:min(len(words), 3)], "_"), "secret")
		if len(spare) > 0 {
			base, spare = spare[0], spare[1:]
		}
		name := base
		for n := 2; slices.Contains(r.Params, name) || slices.Contains(r.Secrets, name); n++ {
			name = fmt.Sprint(base, n)
		}
		r.Secrets = append(r.Secrets, name)
		return holderOf(name)
	}
	for i, inv := range r.Steps {
		values := inv.Named()
		if values["stdin"] != nil {
			delete(values, "stdin")
			values["text"] = secret.Hidden
			r.Steps[i], _ = inv.Command.Bind(values)
		}
		field := ""
		text, _ := values["selector"].(string)
		if selector, _ := refs.ParseSelector(text); len(selector.Steps) > 0 {
			step := selector.Steps[len(selector.Steps)-1]
			field = *cmp.Or(step.Name, &step.Value)
		}
		r.Steps[i].Rewrite(func(p command.Param, text string) string {
			for text == secret.Hidden || p.Name == "url" && strings.Contains(text, "="+secret.Hidden) {
				before, _, _ := strings.Cut(text, secret.Hidden)
				text = strings.Replace(text, secret.Hidden, name(cmp.Or(before[strings.LastIndexAny(before, "?&#")+1:], field)), 1)
			}
			return text
		})
	}
	return spare
}
