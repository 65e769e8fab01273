package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/commands"
)

var update = flag.Bool("update", false, "rewrite the generated reference")

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func reference() string {
	var page strings.Builder
	params := func(list []command.Param) {
		for _, p := range list {
			if p.Help != "" {
				fmt.Fprintf(&page, "- `%s`: %s\n", p.Usage(), p.HelpWithDefault())
			}
		}
	}
	page.WriteString("# Every command and flag\n\nGenerated from the declarations by `just golden-update`.\n\n## Flags for every command\n\n")
	params(command.GlobalParams())
	family := ""
	for _, c := range commands.All() {
		if c.Hidden {
			continue
		} else if c.Family != family {
			family = c.Family
			fmt.Fprintf(&page, "\n## %s\n", family)
		}
		fmt.Fprintf(&page, "\n### `%s`\n\n%s%s. %s", c.Usage(), strings.ToUpper(c.Summary[:1]), c.Summary[1:], strings.TrimLeft(c.Details+" ", " "))
		if c.Aliases != nil {
			fmt.Fprintf(&page, "Also `%s`. ", strings.Join(c.Aliases, "`, `"))
		}
		fmt.Fprintf(&page, "Category: %s.\n\n", c.Category)
		params(c.Params())
		fmt.Fprintf(&page, "\n```sh\nchrome-use %s\n```\n", strings.Join(c.Examples, "\nchrome-use "))
	}
	return strings.ReplaceAll(page.String(), "\n\n\n", "\n\n")
}

func TestReference(t *testing.T) {
	const path = "skill/references/commands.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), reference()); diff != "" {
		t.Errorf("stale; run just golden-update:\n%s", diff)
	}
}

func TestExamplesParse(t *testing.T) {
	all := commands.All()
	parse := func(place, line string) *command.Command {
		words, err := command.Split(line)
		var inv command.Invocation
		if err == nil {
			inv, err = command.Parse(all, words)
		}
		if err != nil {
			t.Errorf("%s: %s: %v", place, line, err)
		}
		return inv.Command
	}
	for _, c := range all {
		if len(c.Examples) == 0 || c.Category == "" {
			t.Errorf("%s lacks an example or a category", c.Name)
		}
		for _, example := range c.Examples {
			if parse(c.Name, example) != c {
				t.Errorf("%q is not an example of %s", example, c.Name)
			}
		}
	}
	docs, _ := filepath.Glob("../docs/*.md")
	guides, _ := filepath.Glob("skill/references/*.md")
	for _, path := range append(append(docs, guides...), "skill/SKILL.md", "../README.md") {
		code := strings.Join(regexp.MustCompile("(?s)```(sh|console)\n.*?```").FindAllString(read(t, path), -1), "\n")
		for _, line := range regexp.MustCompile(`(?m)^(?:\$ )?chrome-use (.*)`).FindAllStringSubmatch(code, -1) {
			parse(path, line[1])
		}
	}
}

func TestSkill(t *testing.T) {
	skill := read(t, "skill/SKILL.md")
	if len(skill) >= 6000 || !strings.HasPrefix(skill, "---\nname: chrome-use\ndescription: ") {
		t.Errorf("the skill has %d bytes, and begins %.40q", len(skill), skill)
	}
	if strings.Contains(skill+reference(), "proxy stop") {
		t.Error("the skill teaches how to throw away the approval")
	}
}

func TestEveryCodeIsExplained(t *testing.T) {
	docs := read(t, "../docs/errors.md")
	for _, code := range regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(read(t, "../internal/fault/codes.go"), -1) {
		if !strings.Contains(docs, "`"+code[1]+"`") {
			t.Errorf("docs/errors.md lacks %s", code[1])
		}
	}
}
