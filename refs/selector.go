package refs

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"chrome-use/internal/printable"
)

// Selector names elements: by a ref, by steps that each search inside the last
// one's matches, or by steps inside a ref.
type Selector struct {
	Ref   int
	Steps []Step
	// Nth takes one match by its place, from 0; -1 is the last.
	Nth *int
}

// Step is one search. js/query.js runs it.
type Step struct {
	// Kind is css, xpath, text, role, label, placeholder, alt, title or testid; or has-text or has-role,
	// which keep those of the last step's matches that show a text or have a role.
	Kind  string `json:"kind"`
	Value string `json:"value"`
	// Name and Row narrow a role.
	Name      *string `json:"name,omitempty"`
	Row       *string `json:"row,omitempty"`
	Exact     bool    `json:"exact,omitempty"`
	MatchCase bool    `json:"matchCase,omitempty"`
}

// ParseSelector reads the forms that docs/snapshots.md lists.
func ParseSelector(text string) (Selector, error) {
	var s Selector
	for i, part := range splitSteps(text) {
		kind, value, _ := strings.Cut(part, "=")
		number, isRef := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(part, "@"), "ref="), "e")
		ref, err := strconv.Atoi(number)
		switch {
		case part == "":
			return s, errors.New("it is empty")
		case s.Nth != nil:
			return s, errors.New("nth= must come last")
		case i == 0 && isRef && err == nil && ref > 0:
			s.Ref = ref
		case part[0] == '@':
			return s, errors.New("a ref looks like @e3, and comes first")
		case kind == "nth":
			n, err := strconv.Atoi(value)
			if err != nil || len(s.Steps) == 0 {
				return s, errors.New("nth= takes a number, and follows another selector")
			}
			s.Nth = &n
		default:
			step, err := parseStep(part, kind, value)
			if err != nil {
				return s, err
			}
			s.Steps = append(s.Steps, step)
		}
	}
	return s, nil
}

// splitSteps cuts at " >> " outside double quotes.
func splitSteps(text string) (parts []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		if _, rest, ok := cutQuoted(text[i:]); ok {
			i = len(text) - len(rest) - 1
		} else if strings.HasPrefix(text[i:], " >> ") {
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 3
			i += 2
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func cutQuoted(text string) (value, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		return "", text, false
	}
	in := json.NewDecoder(strings.NewReader(text))
	if in.Decode(&value) != nil {
		return "", text, false
	}
	return value, text[in.InputOffset():], true
}

func parseStep(part, kind, value string) (Step, error) {
	step := Step{Kind: kind, Value: value}
	switch kind {
	case "css", "xpath":
	case "role":
		return parseRole(value)
	case "text", "label", "placeholder", "alt", "title", "testid", "has-text", "has-role":
		if quoted, rest, ok := cutQuoted(value); ok && (rest == "" || rest == "i") {
			step.Value, step.Exact = quoted, rest == ""
		} else if len(value) > 2 && value[0] == '\'' && value[len(value)-1] == '\'' {
			step.Value, step.Exact = value[1:len(value)-1], true
		}
	default:
		step = Step{Kind: "css", Value: part}
		if strings.HasPrefix(strings.TrimPrefix(part, "("), "//") {
			step.Kind = "xpath"
		}
	}
	if strings.TrimSpace(step.Value) == "" {
		return step, fmt.Errorf("nothing follows %s=", kind)
	}
	return step, nil
}

func parseRole(text string) (Step, error) {
	role, rest, more := strings.Cut(text, "[")
	step := Step{Kind: "role", Value: role}
	for more {
		key, quoted, _ := strings.Cut(rest, "=")
		value, after, ok := cutQuoted(quoted)
		// A shell may have taken the quotes.
		if end := strings.Index(quoted+"[", "]["); !ok && end > 0 && quoted[0] != '"' {
			value, after, ok = strings.Trim(quoted[:end], "'"), quoted[end:], true
		}
		after, loose := strings.CutPrefix(after, "i")
		after, closed := strings.CutPrefix(after, "]")
		rest, more = strings.CutPrefix(after, "[")
		switch {
		case !ok || !closed || !more && rest != "" || key != "name" && key != "row":
			return step, errors.New(`write it as role=button[name="Delete"][row="Ana"]`)
		case key == "name":
			step.Name, step.Exact = &value, !loose
		default:
			step.Row = &value
		}
	}
	if role == "" {
		return step, errors.New("nothing follows role=")
	}
	return step, nil
}

// String is the step as ParseSelector reads it, whatever text it holds.
func (s Step) String() string {
	quote := func(text string, exact bool) string {
		if exact {
			return printable.Quote(text)
		}
		return printable.Quote(text) + "i"
	}
	switch s.Kind {
	case "css", "xpath":
		return s.Kind + "=" + s.Value
	case "role":
		text := "role=" + s.Value
		if s.Name != nil {
			text += "[name=" + quote(*s.Name, s.Exact) + "]"
		}
		if s.Row != nil {
			text += "[row=" + quote(*s.Row, true) + "]"
		}
		return text
	default:
		return s.Kind + "=" + quote(s.Value, s.Exact)
	}
}

// String is the selector as ParseSelector reads it.
func (s Selector) String() string {
	var parts []string
	if s.Ref != 0 {
		parts = append(parts, "@e"+strconv.Itoa(s.Ref))
	}
	for _, step := range s.Steps {
		parts = append(parts, step.String())
	}
	if s.Nth != nil {
		parts = append(parts, "nth="+strconv.Itoa(*s.Nth))
	}
	return strings.Join(parts, " >> ")
}
