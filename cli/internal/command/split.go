package command

import (
	"regexp"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"chrome-use/internal/fault"
)

var comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ \t]#[ \t]`) })

// Split reads a line's words by a POSIX shell's rules for quotes and backslashes. Nothing is expanded.
// A comment begins at a # that stands alone, so that #id is a selector.
func Split(line string) ([]string, error) {
	for _, at := range comment().FindAllStringIndex(line, 100) {
		if words, err := shellquote.Split(line[:at[0]]); err == nil && !strings.Contains(line[at[1]:], "\n") {
			return words, nil
		}
	}
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err).Try(`close the quote; write an apostrophe inside double quotes: "it's"`)
	}
	return words, nil
}
