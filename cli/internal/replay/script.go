package replay

import (
	"encoding/json"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

const (
	// MostLines is the limit on the commands of one batch.
	MostLines = 10_000
	// mostQuoted is the limit on the lines of a file that one command can span.
	mostQuoted = 1000

	versionHeader = "# chrome-use batch "
	paramsHeader  = "# params:"
	secretsHeader = "# secrets:"
)

// Line is one command of a batch. Number is its place among the arguments, or its line in the file.
type Line struct {
	Number int
	Words  []string
}

// Script is a batch.
type Script struct {
	Lines []Line
	// Params must be given, and Secrets are those of them that are never printed.
	Params, Secrets []string
}

// AtLine says which line a mistake is in.
func AtLine(number int, err error) error {
	failure := fault.From(err)
	return fault.New(failure.Code, "line %d: %s. No line was run.", number, strings.TrimSuffix(strings.TrimSuffix(failure.Message, " Nothing was done."), ".")).Try("%s", failure.Hint)
}

func (s *Script) add(number int, words []string) error {
	if len(words) > 0 && words[0] == "chrome-use" {
		words = words[1:]
	}
	if len(s.Lines) == MostLines {
		return fault.New(fault.Usage, "a batch has at most %d commands", MostLines).Try("split it")
	}
	s.Lines = append(s.Lines, Line{number, words})
	return nil
}

// FromArguments reads one command from each.
func FromArguments(args []string) (s Script, err error) {
	for i, arg := range args {
		words, err := command.Split(arg)
		if err == nil {
			err = s.add(i+1, words)
		}
		if err != nil {
			return s, AtLine(i+1, err)
		}
	}
	return s, nil
}

// FromFile reads a command from each line, or a JSON list that has a list of words for each.
func FromFile(file userfile.File) (s Script, err error) {
	if strings.HasPrefix(strings.TrimSpace(file.Text), "[") {
		var lists [][]string
		err = file.Decode(&lists)
		for i := 0; err == nil && i < len(lists); i++ {
			err = s.add(i+1, lists[i])
		}
		return s, err
	}
	lines := strings.Split(file.Text, "\n")
	for at := 0; at < len(lines); at++ {
		number, text := at+1, strings.TrimSpace(lines[at])
		if text == "" || text[0] == '#' {
			if err := s.header(text); err != nil {
				return s, AtLine(number, err)
			}
			continue
		}
		// An open quote or a last backslash goes on in the next line.
		text = lines[at]
		words, err := command.Split(text)
		for err != nil && at+1 < min(len(lines), number+mostQuoted) {
			at++
			text += "\n" + lines[at]
			words, err = command.Split(text)
		}
		if err == nil {
			err = s.add(number, words)
		}
		if err != nil {
			return s, AtLine(number, err)
		}
	}
	return s, nil
}

func (s *Script) header(comment string) error {
	names := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	var version int
	if list, ok := strings.CutPrefix(comment, paramsHeader); ok {
		s.Params = append(s.Params, names(list)...)
	} else if list, ok := strings.CutPrefix(comment, secretsHeader); ok {
		s.Params, s.Secrets = append(s.Params, names(list)...), append(s.Secrets, names(list)...)
	} else if number, ok := strings.CutPrefix(comment, versionHeader); ok && json.Unmarshal([]byte(number), &version) == nil && version > 1 {
		return fault.New(fault.StateTooNew, "the script has format %d, and this chrome-use reads 1", version).Try("upgrade chrome-use")
	}
	return nil
}

// Uses reports whether a line has a place holder.
func (s Script) Uses(name string) bool {
	for _, line := range s.Lines {
		if strings.Contains(strings.Join(line.Words, " "), holderOf(name)) {
			return true
		}
	}
	return false
}

// Script writes the recording as FromFile reads it.
func (r Recording) Script() string {
	lines := []string{versionHeader + "1"}
	for _, list := range []struct {
		header string
		names  []string
	}{{paramsHeader, r.Params}, {secretsHeader, r.Secrets}} {
		if list.names != nil {
			lines = append(lines, list.header+" "+strings.Join(list.names, ", "))
		}
	}
	return strings.Join(append(lines, r.Lines()...), "\n") + "\n"
}

// Lines are the recording's commands.
func (r Recording) Lines() (lines []string) {
	for _, inv := range r.Steps {
		lines = append(lines, history.Line(inv.Argv(func(_ command.Param, value string) string { return value })))
	}
	return lines
}
