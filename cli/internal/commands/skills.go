package commands

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/skill"
	"chrome-use/internal/fault"
)

func skillCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "skills list", Aliases: []string{"skills"}, Category: policy.Local, Summary: "list the guides for agents", Examples: []string{"skills list"},
		}, func(context.Context, *command.Env, none) (guideList, error) { return guideList{skill.Guides()}, nil }),
		command.New(command.Spec{
			Name: "skills get", Category: policy.Local, Summary: "print a guide; core is the one to start with", Examples: []string{"skills get core", "skills get commands"},
		}, getGuide),
		command.New(command.Spec{
			Name: "skills install", Category: policy.Local, Summary: "put the skill where coding agents look for it, or print the line for AGENTS.md",
			Details:  "With no AGENT it installs for Claude Code, Codex and Cursor. Run it again after an upgrade.",
			Examples: []string{"skills install", "skills install claude --project", "skills install agents.md"},
		}, installSkill),
	}
}

type guideList struct {
	Guides []skill.Guide `json:"skills"`
}

func (l guideList) Text() string {
	return joinLines(l.Guides, func(g skill.Guide) string { return fmt.Sprintf("%-10s %s", g.Name, g.Title) }, "")
}

type guideInput struct {
	Name string `arg:"name,optional" default:"core"`
}

func getGuide(_ context.Context, env *command.Env, in guideInput) (fact, error) {
	for _, guide := range skill.Guides() {
		if guide.Name == in.Name {
			env.Budget = 0
			return fact{"content", strings.TrimSuffix(guide.Content, "\n")}, nil
		}
	}
	return fact{}, fault.New(fault.Usage, "there is no guide %q", in.Name).Try("chrome-use skills list")
}

type installInput struct {
	Agents  []string `arg:"agent,optional" enum:"claude|codex|cursor|agents.md"`
	Project bool     `flag:"project" help:"under this folder, and not the person's home"`
}

const agentsLine = "To work in the browser, use the chrome-use command. Run `chrome-use skills get core` first."

func installSkill(_ context.Context, env *command.Env, in installInput) (said, error) {
	root := cmp.Or(env.Getenv("HOME"), env.Getenv("USERPROFILE"))
	if in.Project {
		root = env.Dir
	} else if root == "" {
		return said{}, fault.New(fault.FileError, "HOME is not set").Try("set it, or add --project")
	}
	if in.Agents == nil {
		in.Agents = []string{"claude", "codex", "cursor"}
	}
	var lines []string
	for _, agent := range in.Agents {
		if agent == "agents.md" {
			lines = append(lines, agentsLine)
			continue
		}
		dir := filepath.Join(root, map[string]string{"claude": ".claude", "codex": ".agents", "cursor": ".cursor"}[agent], "skills", "chrome-use")
		for _, guide := range skill.Guides() {
			path := filepath.Join(dir, guide.Path)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(guide.Content), 0o644)); err != nil {
				return said{}, err
			}
		}
		lines = append(lines, "installed for "+agent+": "+dir)
	}
	return said{strings.Join(lines, "\n")}, nil
}
