package commands

import (
	"context"
	"encoding/json"
	"slices"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/site"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func webMCPCommands() []*command.Command {
	return []*command.Command{
		command.OnTab(command.Spec{
			Name: "webmcp list", Aliases: []string{"webmcp"}, Category: policy.Read, Summary: "list the tools that the page declares through WebMCP", Examples: []string{"webmcp list"},
		}, func(ctx context.Context, tab *browser.Tab, _ none) (pageTools, error) {
			tools, err := tab.PageTools(ctx)
			return pageTools{tools}, err
		}),
		command.New(command.Spec{
			Name: "webmcp invoke", Category: policy.Click, Summary: "run a tool of the page, and print its output", Examples: []string{"webmcp invoke add_to_cart --param item=tea --param count=2"},
		}, invokeTool),
	}
}

type pageTools struct {
	Tools []browser.PageTool `json:"tools"`
}

func (l pageTools) Text() string {
	return joinLines(l.Tools, func(t browser.PageTool) string {
		schema, _ := printable.JSON(t.InputSchema)
		return printable.Quote(t.Name) + " " + printable.Quote(t.Description) + " " + schema
	}, "the page declares no tools")
}

type toolOutput struct {
	browser.Report
	Output json.RawMessage `json:"output"`
}

func (o toolOutput) Text() string { return o.Report.Text() + "\n" + string(o.Output) }

func invokeTool(ctx context.Context, env *command.Env, in runInput) (out toolOutput, err error) {
	tab, err := env.Tab(ctx)
	if err != nil {
		return out, err
	}
	tools, err := tab.PageTools(ctx)
	if tools = slices.DeleteFunc(tools, func(t browser.PageTool) bool { return t.Name != in.Name }); err != nil {
		return out, err
	} else if len(tools) != 1 {
		return out, fault.New(fault.UnknownAction, "the page declares %d tools called %.60q", len(tools), in.Name).Try("chrome-use webmcp list")
	}
	input, err := site.Tool{Name: in.Name, Input: tools[0].InputSchema}.ReadInput(env, in.Params)
	if err != nil {
		return out, err
	}
	out.Report, err = tab.Observe(ctx, func() (err error) {
		out.Output, err = tab.InvokeTool(ctx, tools[0], input)
		return err
	})
	return out, err
}
