package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/printable"
)

func readCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "read", Category: policy.Read,
			Summary:  "the page's main content as Markdown, as it is rendered",
			Details:  "With a URL, it opens that first. For a long page, ask for the outline and then filter.",
			Examples: []string{"read", "read docs.python.org/3/library/json.html --outline", "read --filter 'Basic Usage'"},
		}, read),
	}
}

type readInput struct {
	URL     string `arg:"url,optional"`
	Outline bool   `flag:"outline" help:"only the headings"`
	Filter  string `flag:"filter" value:"TEXT" help:"only the sections whose heading holds this text, else the paragraphs that do"`
	URLs    bool   `flag:"urls,u" help:"keep where links and images lead"`
}

type readOutput struct {
	browser.Page
	Content string `json:"content"`
}

func (o readOutput) Text() string { return o.Content }

func read(ctx context.Context, env *command.Env, in readInput) (out readOutput, err error) {
	if in.URL != "" {
		if _, err := env.Run(ctx, []string{"open", "--", in.URL}); err != nil {
			return out, err
		}
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return out, err
	}
	if out.Page, err = tab.Page(ctx); err != nil {
		return out, err
	}
	if out.Status >= 400 {
		env.Notice("the page has HTTP status %d", out.Status)
	}
	html, err := tab.Article(ctx, in.URLs)
	if err != nil {
		return out, err
	}
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(true)),
	)).ConvertString(html)
	var text strings.Builder
	for _, s := range filterSections(sectionsOf(markdown), in.Filter) {
		if text.WriteString(s.heading); !in.Outline {
			text.WriteString(s.body)
		}
	}
	switch out.Content = strings.TrimSpace(text.String()); {
	case out.Content != "":
	case in.Filter != "":
		out.Content = "(no section holds " + printable.Quote(in.Filter) + ")"
	case in.Outline:
		out.Content = "(the page has no headings)"
	default:
		out.Content = "(the page has no text of its own; for its frames and controls: chrome-use snapshot)"
	}
	return out, err
}

type section struct {
	level         int
	heading, body string
}

func sectionsOf(markdown string) []section {
	sections := []section{{}}
	inCode, start, at := false, 0, 0
	for line := range strings.Lines(markdown + "\n") {
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
		}
		if level := len(line) - len(strings.TrimLeft(line, "#")); !inCode && level > 0 && line[level] == ' ' {
			sections[len(sections)-1].body = markdown[start:at]
			sections, start = append(sections, section{level: level, heading: line}), min(at+len(line), len(markdown))
		}
		at += len(line)
	}
	sections[len(sections)-1].body = markdown[start:]
	return sections
}

func filterSections(sections []section, filter string) (kept []section) {
	if filter == "" {
		return sections
	}
	plain := strings.NewReplacer(`\`, "", "`", "", "*", "")
	holds := func(text string) bool {
		return strings.Contains(strings.ToLower(plain.Replace(text)), strings.ToLower(plain.Replace(filter)))
	}
	under := 0
	for _, s := range sections {
		if s.level <= under {
			under = 0
		}
		if under == 0 && holds(s.heading) {
			under = s.level
		}
		if under > 0 {
			kept = append(kept, s)
		}
	}
	if len(kept) > 0 {
		return kept
	}
	for _, s := range sections {
		if holds(s.body) {
			s.body = excerpt(s.body, holds)
			kept = append(kept, s)
		}
	}
	return kept
}

// shortSection is the length up to which a section that holds the filter is printed whole.
const shortSection = 1500

// excerpt keeps the paragraphs and code blocks that hold the filter, and marks each gap.
func excerpt(body string, holds func(string) bool) string {
	if len(body) <= shortSection {
		return body
	}
	var kept []string
	block := ""
	for part := range strings.SplitSeq(body, "\n\n") {
		if block += part + "\n\n"; strings.Count(block, "```")%2 == 1 {
			continue
		}
		if !holds(block) {
			block = "…\n\n"
		}
		kept, block = append(kept, block), ""
	}
	return "\n" + strings.Join(slices.Compact(kept), "") + block
}
