package commands

import (
	"context"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/mcpserver"
	"chrome-use/cli/internal/policy"
)

// coreTools is what a client is offered unless it asks for all. Their list must stay under 8 KB.
const coreTools = "open,snapshot,read,get text,screenshot,click,fill,type,select,check,uncheck,press,scroll,wait,eval,tab,errors,batch,close"

type mcpInput struct {
	Tools string `flag:"tools" enum:"core|all" default:"core" help:"the everyday tools, among them batch, which runs any command; or one tool for each command"`
}

func mcpCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "mcp", Category: policy.Local, Open: true, Alone: true, Unlogged: true, Summary: "serve the commands as MCP tools over standard input and output",
			Details: "The flags and limits that it is started with hold for every call.", Examples: []string{"mcp", "mcp --tools all --session assistant --read-only"},
		}, func(ctx context.Context, env *command.Env, in mcpInput) (command.Streamed, error) {
			return command.Streamed{}, mcpserver.Serve(ctx, env, slices.DeleteFunc(slices.Clone(env.Commands), func(c *command.Command) bool {
				return c.Alone || c.Hidden || in.Tools == "core" && !slices.Contains(strings.Split(coreTools, ","), c.Name)
			}))
		}),
	}
}
