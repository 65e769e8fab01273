package command

import (
	"github.com/kballard/go-shellquote"

	"chrome-use/internal/fault"
)

// Split reads a line's words by a POSIX shell's rules for quotes and backslashes. Nothing is expanded.
func Split(line string) ([]string, error) {
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err).Try(`close the quote; write an apostrophe inside double quotes: "it's"`)
	}
	return words, nil
}
