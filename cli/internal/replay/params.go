// Package replay turns what a session did into something that can run again, and
// puts values back in its place holders. A value stays text wherever it goes.
package replay

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// Params are the values of place holders such as {{name}}.
type Params map[string]string

var holder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{([A-Za-z_][A-Za-z0-9_]*)\}\}`) })

func holderOf(name string) string { return "{{" + name + "}}" }

func isName(name string) bool { return holder().FindString(holderOf(name)) == holderOf(name) }

// Pairs reads each NAME=VALUE of --param, and lists the names in order. No error repeats a value.
func Pairs(pairs []string) (p Params, names []string, err error) {
	p = Params{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if _, twice := p[name]; !ok || name == "" {
			return nil, nil, fault.New(fault.Usage, "--param takes NAME=VALUE").Try("for example: --param city=Oslo")
		} else if twice {
			return nil, nil, fault.New(fault.Usage, "--param %.40s is given twice", name)
		}
		p[name], names = value, append(names, name)
	}
	return p, names, nil
}

// Variable is the environment variable that can give a parameter, which keeps a secret off the command line.
func Variable(name string) string { return "CHROME_USE_PARAM_" + strings.ToUpper(name) }

// put replaces the place holders that have a value. escape is told the text before each.
func (p Params) put(text string, escape func(value, before string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range holder().FindAllStringSubmatchIndex(text, -1) {
		if value, ok := p[text[at[2]:at[3]]]; ok {
			out.WriteString(text[done:at[0]] + escape(value, text[:at[0]]))
			done = at[1]
		}
	}
	return out.String() + text[done:]
}

func plain(value, _ string) string { return value }

// escapeAll writes each character but letters and digits in a form that ends no string.
func escapeAll(form func(rune) string) func(string, string) string {
	return func(value, _ string) string {
		var out strings.Builder
		for _, r := range value {
			if isWordy(r) {
				out.WriteRune(r)
			} else {
				out.WriteString(form(r))
			}
		}
		return out.String()
	}
}

var (
	forCSS    = escapeAll(func(r rune) string { return fmt.Sprintf(`\%06x`, r) })
	forScript = escapeAll(func(r rune) (text string) {
		for _, unit := range utf16.Encode([]rune{r}) {
			text += fmt.Sprintf(`\u%04x`, unit)
		}
		return text
	})
)

// forURL leaves a value that begins the URL as it is, since it is then the site's address.
func forURL(value, before string) string {
	if before == "" {
		return value
	}
	return traffic.EscapePart(value)
}

// IsSelector reports whether a param of a command names elements.
func IsSelector(p command.Param) bool {
	return p.Name == "selector" || p.Name == "to" || p.Name == "what"
}

// Fill puts the values into an invocation.
func (p Params) Fill(inv command.Invocation) (err error) {
	inv.Rewrite(func(param command.Param, text string) string {
		switch {
		case p.put(text, plain) == text:
			return text
		case holder().FindString(text) == text:
			return p.put(text, plain)
		case IsSelector(param):
			filled, selectorErr := p.inSelector(text)
			if selectorErr != nil {
				err = selectorErr
			}
			return filled
		case param.Name == "url" && inv.Command.Name != "wait":
			return p.put(text, forURL)
		case param.Name == "script" || param.Name == "fn" || param.Name == "json":
			return p.put(text, forScript)
		default:
			return p.put(text, plain)
		}
	})
	return err
}

func (p Params) inSelector(text string) (string, error) {
	selector, err := browser.ParseSelector(text)
	if err != nil {
		return text, err
	}
	for i := range selector.Steps {
		step, escape := &selector.Steps[i], plain
		switch step.Kind {
		case "css":
			escape = forCSS
		case "xpath":
			escape = func(value, _ string) string {
				if strings.ContainsAny(value, `'"`) || strings.Contains(value, ">>") {
					err = fault.New(fault.InvalidSelector, "XPath cannot hold a value that has a quote or >>").Try("use text= or role= there")
				}
				return value
			}
		}
		for _, field := range []*string{&step.Value, step.Name, step.Row} {
			if field != nil {
				*field = p.put(*field, escape)
			}
		}
	}
	return selector.String(), err
}
