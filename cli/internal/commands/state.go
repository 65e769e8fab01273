package commands

import (
	"context"
	"fmt"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/login"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
)

func stateCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "state save", Category: policy.Storage, Summary: "write the cookies and storage of the session's sites to a file",
			Details:  "The file is in Playwright's storageState format, has mode 0600, and is as good as a password.",
			Examples: []string{"state save login.json"},
		}, saveState),
		command.New(command.Spec{
			Name: "state load", Category: policy.Storage, Summary: "add a file's cookies and storage to the browser",
			Details: "In the person's Chrome, this replaces their own login to those sites.", Examples: []string{"--launch state load login.json"},
		}, loadState),
	}
}

type stateInput struct {
	Path string `arg:"path"`
}

type saveStateInput struct {
	stateInput
	All bool `flag:"all" help:"every cookie of the profile, and the storage of every open tab's site"`
}

type stateFile struct {
	Path    string `json:"path"`
	Cookies int    `json:"cookies"`
	Origins int    `json:"origins"`

	verb string
}

func (f stateFile) Text() string {
	return fmt.Sprintf("%s %d cookie(s) and the storage of %d origin(s): %s", f.verb, f.Cookies, f.Origins, f.Path)
}

func saveState(ctx context.Context, env *command.Env, in saveStateInput) (out stateFile, err error) {
	path, err := outputPath(env, in.Path)
	if err != nil {
		return out, err
	}
	find := env.Tab
	if in.All {
		find = env.TabOrNew
	}
	tab, err := find(ctx)
	if err != nil {
		return out, err
	}
	s, err := tab.LoginState(ctx, in.All)
	if err != nil {
		return out, err
	}
	return stateFile{path, len(s.Cookies), len(s.Origins), "saved"}, state.WriteFile(path, s.Encode())
}

func loadState(ctx context.Context, env *command.Env, in stateInput) (out stateFile, err error) {
	file, err := env.ReadFile(in.Path)
	if err != nil {
		return out, err
	}
	s, err := login.ParseState(file)
	if err != nil {
		return out, err
	}
	tab, err := env.TabOrNew(ctx)
	if err != nil {
		return out, err
	}
	count, err := tab.LoadState(ctx, s)
	return stateFile{file.Name, count, len(s.Origins), "loaded"}, err
}
