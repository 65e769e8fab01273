package commands

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/replay"
	"chrome-use/cli/internal/site"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

func flowCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "flow save", Category: policy.Local, Summary: "keep the session's latest task as a site action",
			Details:  "It takes the actions that worked since the last close or flow save. Refs become locators, and each secret a parameter.",
			Examples: []string{"flow save ship --param 'customer=Ana Lopez' --param city=Oslo", "flow save search --last 3 --out actions.json"},
		}, saveFlow),
		command.New(command.Spec{
			Name: "flow run", Category: policy.Local, Open: true, Runs: true, Summary: "run a saved flow", Examples: []string{"flow run ship --param 'customer=Bo Chen' --param city=Quito"},
		}, func(ctx context.Context, env *command.Env, in runInput) (site.Result, error) {
			flows := slices.DeleteFunc(site.Flows(env), func(s site.Source) bool { return s.Path != flowPath(env, in.Name) })
			if len(flows) == 0 {
				return site.Result{}, noFlow(in.Name)
			}
			return in.run(ctx, env, flows)
		}),
		command.New(command.Spec{Name: "flow list", Aliases: []string{"flow"}, Category: policy.Local, Summary: "list the saved flows", Examples: []string{"flow list"}},
			func(_ context.Context, env *command.Env, _ none) (actionList, error) {
				all, err := site.Load(env, site.Flows(env))
				return listActions(all, "no flow is saved; do a task, then: chrome-use flow save NAME"), err
			}),
		command.New(command.Spec{Name: "flow delete", Category: policy.Local, Summary: "delete a saved flow", Examples: []string{"flow delete ship"}},
			func(_ context.Context, env *command.Env, in actionName) (said, error) {
				if state.CheckName("flow", in.Name) != nil || os.Remove(flowPath(env, in.Name)) != nil {
					return said{}, noFlow(in.Name)
				}
				return said{"deleted " + in.Name}, nil
			}),
	}
}

func noFlow(name string) error {
	return fault.New(fault.UnknownAction, "there is no flow %.60q", name).Try("chrome-use flow list")
}

func flowPath(env *command.Env, name string) string {
	return env.Home.Path(site.FlowFolder, name+".json")
}

type recordInput struct {
	Params []string `flag:"param" value:"NAME=VALUE" log:"never" help:"a value that you used, to become a parameter"`
	Last   int      `flag:"last" value:"N" min:"1" help:"take the last N actions"`
}

func (in recordInput) record(env *command.Env) (replay.Recording, error) {
	entries, err := history.Of(env.Home).Entries(env.Session)
	if err != nil {
		return replay.Recording{}, err
	}
	r, err := replay.Record(env.Commands, entries, in.Last, in.Params)
	if r.Omitted != nil {
		env.Notice("left out, since they cannot be replayed: %s", strings.Join(r.Omitted, ", "))
	}
	return r, err
}

type recorded struct {
	Path   string   `json:"path"`
	Steps  []string `json:"steps"`
	Params []string `json:"params"`
	Run    string   `json:"run"`
}

func (r recorded) Text() string {
	return "saved " + r.Path + "\n  " + strings.Join(r.Steps, "\n  ") + "\nto run it: " + r.Run
}

func describeRecording(r replay.Recording, path string, run ...string) recorded {
	for _, name := range r.Params {
		run = append(run, "--param", name+"=VALUE")
	}
	line := "chrome-use " + history.Line(run)
	for _, name := range slices.Backward(r.Secrets) {
		line = replay.Variable(name) + "=SECRET " + line
	}
	return recorded{path, r.Lines(), r.Names(), line}
}

func exportScript(env *command.Env, file string, in recordInput) (recorded, error) {
	path, err := outputPath(env, file)
	if err != nil {
		return recorded{}, err
	}
	r, err := in.record(env)
	if err != nil {
		return recorded{}, err
	}
	return describeRecording(r, path, "batch", "--file", file), state.WriteFile(path, []byte(r.Script()))
}

type saveFlowInput struct {
	actionName
	recordInput
	Description string `flag:"description" value:"TEXT" help:"what it does, for site list"`
	Out         string `flag:"out,o" value:"FILE" help:"write it to a new file of the project, for site run"`
}

func saveFlow(_ context.Context, env *command.Env, in saveFlowInput) (out recorded, err error) {
	path, run := flowPath(env, in.Name), []string{"flow", "run", in.Name}
	if err = cmp.Or(state.CheckName("flow", in.Name), env.Home.Prepare(site.FlowFolder)); err == nil && in.Out != "" {
		path, err = outputPath(env, in.Out)
		run = []string{"site", "run", in.Name, "--map", in.Out}
		if _, absent := os.Stat(path); absent == nil {
			err = fault.New(fault.FileError, "%s exists, and its actions would be lost", path).Try("choose another file, or delete it first")
		}
	}
	if err != nil {
		return out, err
	}
	r, err := in.record(env)
	if err != nil {
		return out, err
	} else if len(r.Steps) > site.MostSteps {
		return out, fault.New(fault.InvalidWorkflow, "the task has %d actions, and a flow at most %d", len(r.Steps), site.MostSteps).Try("take fewer with --last N, or: chrome-use history --batch FILE")
	}
	onDisk := false
	first := r.Resolve(func(typed string) string {
		address, _ := completeURL(env, typed)
		onDisk = onDisk || traffic.Origin(address) == ""
		return address
	})
	if onDisk {
		return out, fault.New(fault.InvalidWorkflow, "the task opens a page that is not on http or https, which a flow cannot").Try("leave that out with --last N, or: chrome-use history --batch FILE")
	}
	out = describeRecording(r, path, run...)
	file := r.Flow(in.Name, in.Description, traffic.Origin(cmp.Or(first, lastURL(env))))
	m, err := site.Parse(userfile.New("the flow", string(file)), env.Commands)
	if err == nil {
		err = m.Check()
	}
	if err != nil {
		return out, err
	}
	return out, state.WriteFile(path, file)
}

// lastURL is where the session's tab was after its last command.
func lastURL(env *command.Env) string {
	if session, err := env.Home.ReadSession(env.Session); err == nil {
		for _, target := range session.Active {
			if tab := session.Tabs[target]; tab != nil {
				return tab.LastURL
			}
		}
	}
	return ""
}
