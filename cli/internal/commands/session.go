package commands

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
)

func sessionCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{Name: "session", Category: policy.Local, Unlogged: true, Summary: "print the session's name", Examples: []string{"session"}},
			func(_ context.Context, env *command.Env, _ none) (fact, error) {
				return fact{"session", env.Session}, nil
			}),
		command.New(command.Spec{Name: "session list", Category: policy.Local, Summary: "list the sessions, with their tabs and when each last ran", Examples: []string{"session list"}}, listSessions),
		command.New(command.Spec{
			Name: "session id", Category: policy.Local, Unlogged: true, Summary: "print a name for --session that is the same throughout a worktree or a folder",
			Examples: []string{"session id --scope worktree --prefix shop"},
		}, sessionID),
		command.New(command.Spec{
			Name: "session prune", Category: policy.Local, Summary: "forget the sessions that have no open tab",
			Details: "It causes no prompt. Ref numbers stay used up.", Examples: []string{"session prune"},
		}, func(ctx context.Context, env *command.Env, _ none) (pruned, error) {
			names, err := browser.Prune(ctx, env.Options, true)
			return pruned{append([]string{}, names...)}, err
		}),
		command.New(command.Spec{
			Name: "close", Aliases: []string{"session close", "quit", "exit"}, Category: policy.Local,
			Summary:  "close the tabs that the session made, and give back those that it took",
			Details:  "The person's Chrome and the approved connection stay. A browser from --launch quits once no session has a tab in it.",
			Examples: []string{"close"},
		}, closeSession),
	}
}

type ended struct{ browser.Ended }

func (e ended) Text() string {
	text := fmt.Sprintf("closed %d tab(s)", e.Closed)
	if e.Released > 0 {
		text += fmt.Sprintf(", gave back %d", e.Released)
	}
	if e.Quit {
		text += ", and the launched browser"
	}
	return text
}

func closeSession(ctx context.Context, env *command.Env, _ none) (ended, error) {
	result, err := env.End(ctx)
	return ended{result}, err
}

type sessionInfo struct {
	Name     string    `json:"name"`
	Current  bool      `json:"current"`
	Tabs     []string  `json:"tabs"`
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

type sessionList struct {
	Sessions []sessionInfo `json:"sessions"`
}

func (l sessionList) Text() string {
	return joinLines(l.Sessions, func(s sessionInfo) string {
		line := map[bool]string{true: "* "}[s.Current] + s.Name + ": " + strings.ReplaceAll(joinLines(s.Tabs, strings.Clone, "no tabs"), "\n", ", ")
		if !s.LastUsed.IsZero() {
			line += fmt.Sprintf("; last used %s ago", time.Since(s.LastUsed).Round(time.Second))
		}
		return line
	}, "no sessions")
}

func listSessions(_ context.Context, env *command.Env, _ none) (sessionList, error) {
	entries, err := history.Of(env.Home).Entries("")
	used := map[string]time.Time{}
	for _, e := range entries {
		used[e.Session] = e.Time
	}
	list := sessionList{[]sessionInfo{}}
	for _, name := range env.Home.SessionNames() {
		info := sessionInfo{name, name == env.Session, []string{}, used[name]}
		s, _ := env.Home.ReadSession(name)
		for _, tab := range s.Tabs {
			info.Tabs = append(info.Tabs, tab.ID)
		}
		slices.SortFunc(info.Tabs, func(a, b string) int { return state.TabNumber(a) - state.TabNumber(b) })
		list.Sessions = append(list.Sessions, info)
	}
	return list, err
}

type idInput struct {
	Scope  string `flag:"scope" enum:"worktree|cwd" default:"worktree" help:"the git worktree, or the folder itself"`
	Prefix string `flag:"prefix" value:"P" help:"what the name begins with"`
}

func sessionID(_ context.Context, env *command.Env, in idInput) (fact, error) {
	dir, err := filepath.EvalSymlinks(env.Dir)
	if err != nil {
		return fact{}, err
	}
	for up := dir; in.Scope == "worktree" && up != filepath.Dir(up); up = filepath.Dir(up) {
		if _, err := os.Stat(filepath.Join(up, ".git")); err == nil {
			dir = up
			break
		}
	}
	name := strings.TrimPrefix(fmt.Sprintf("%s-%.6x", in.Prefix, sha256.Sum256([]byte(dir))), "-")
	return fact{"session", name}, state.CheckName("session", name)
}

type pruned struct {
	Names []string `json:"pruned"`
}

func (p pruned) Text() string {
	return strings.TrimSuffix(fmt.Sprintf("forgot %d session(s): %s", len(p.Names), strings.Join(p.Names, ", ")), ": ")
}
