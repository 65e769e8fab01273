package commands

import (
	"context"
	"fmt"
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
