package commands

import (
	"context"
	"fmt"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func tabCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "tab", Category: policy.Read,
			Summary:  "list every tab with its owner, or switch to one of the session's",
			Details:  "A star marks the session's active tab. Ids never shift. Listing attaches to no tab, and switching raises none.",
			Examples: []string{"tab", "tab t2", "tab docs"},
		}, func(ctx context.Context, env *command.Env, in tabName) (command.Output, error) {
			if in.Tab == "" {
				return listTabs(ctx, env, none{})
			}
			return env.Switch(ctx, in.Tab)
		}),
		command.New(command.Spec{Name: "tab list", Aliases: []string{"tabs"}, Category: policy.Read, Summary: "list every tab with its owner", Examples: []string{"tab list"}}, listTabs),
		command.New(command.Spec{
			Name: "tab new", Category: policy.Navigate, Summary: "open a tab in the background, and switch to it", Examples: []string{"tab new example.com --label docs"},
		}, newTab(false)),
		command.New(command.Spec{
			Name: "window new", Category: policy.Navigate, Summary: "open a tab in a window of its own, and switch to it", Examples: []string{"window new example.com"},
		}, newTab(true)),
		command.New(command.Spec{Name: "tab close", Category: policy.Navigate, Summary: "close one of the session's tabs", Examples: []string{"tab close", "tab close t2"}}, closeTab),
		command.New(command.Spec{
			Name: "tab adopt", Category: policy.Navigate, Summary: "take one of the person's tabs, when they ask you to work in it",
			Examples: []string{"tab adopt --front", "tab adopt github.com/pulls", "tab adopt t4"},
		}, adoptTab),
		command.New(command.Spec{
			Name: "tab release", Category: policy.Read, Summary: "give a tab to the person, with every override undone", Examples: []string{"tab release"},
		}, func(ctx context.Context, env *command.Env, in tabName) (browser.TabInfo, error) {
			return env.Release(ctx, in.Tab)
		}),
		command.New(command.Spec{
			Name: "tab show", Category: policy.Read, Summary: "raise one of the session's tabs for the person to see", Examples: []string{"tab show", "tab show t2"},
		}, func(ctx context.Context, env *command.Env, in tabName) (browser.TabInfo, error) {
			return env.Raise(ctx, in.Tab)
		}),
		command.New(command.Spec{
			Name: "tab inspect", Category: policy.Read, Summary: "what the browser knows of a tab, even one that does not answer", Examples: []string{"tab inspect", "tab inspect t2"},
		}, func(ctx context.Context, env *command.Env, in tabName) (tabFacts, error) {
			facts, err := env.Inspect(ctx, in.Tab)
			return tabFacts{facts}, err
		}),
		command.New(command.Spec{Name: "profiles", Category: policy.Read, Summary: "list the Chrome profiles that have a window open, for --profile", Examples: []string{"profiles"}}, listProfiles),
	}
}

type tabName struct {
	Tab string `arg:"tab,optional" help:"an id such as t2, a label, or nth=-1 for the session's newest"`
}

type tabList struct {
	Tabs []browser.TabInfo `json:"tabs"`
}

func (l tabList) Text() string { return joinLines(l.Tabs, browser.TabInfo.Text, "no tabs are open") }

// joinLines prints a list, or says that it is empty.
func joinLines[T any](list []T, line func(T) string, empty string) string {
	if len(list) == 0 {
		return empty
	}
	lines := make([]string, len(list))
	for i, item := range list {
		lines[i] = line(item)
	}
	return strings.Join(lines, "\n")
}

func listTabs(ctx context.Context, env *command.Env, _ none) (tabList, error) {
	tabs, err := env.Tabs(ctx)
	return tabList{append([]browser.TabInfo{}, tabs...)}, err
}

type newTabInput struct {
	openInput
	Label string `flag:"label" value:"NAME" help:"a name to use in place of its id"`
}

type openedTab struct {
	browser.TabInfo
	Status int `json:"status,omitempty"`

	page browser.Page
}

func (o openedTab) Text() string { return strings.TrimSpace(o.ID+" "+o.Label) + " " + o.page.Text() }

func newTab(window bool) func(context.Context, *command.Env, newTabInput) (openedTab, error) {
	return func(ctx context.Context, env *command.Env, in newTabInput) (openedTab, error) {
		address, err := completeURL(env, in.URL)
		if err != nil {
			return openedTab{}, err
		}
		tab, err := env.NewTab(ctx, browser.NewTab{Label: in.Label, Window: window})
		if err != nil {
			return openedTab{}, err
		}
		page, err := tab.Navigate(ctx, address, "", in.loading())
		if err != nil {
			env.Notice("the new tab, %s, is open and is the active one", tab.ID)
		}
		return openedTab{tab.Info(page), page.Status, page}, err
	}
}

type closedTab struct {
	ID string `json:"id"`
	// Remaining lists the session's other tabs, when it has closed its active one.
	Remaining []string `json:"remaining,omitempty"`
}

func (c closedTab) Text() string {
	if len(c.Remaining) == 0 {
		return "closed " + c.ID
	}
	return fmt.Sprintf("closed %s; no tab is active now. Pick one of %s: chrome-use tab %s", c.ID, strings.Join(c.Remaining, ", "), c.Remaining[len(c.Remaining)-1])
}

func closeTab(ctx context.Context, env *command.Env, in tabName) (closedTab, error) {
	closed, err := env.CloseTab(ctx, in.Tab)
	out := closedTab{ID: closed.ID}
	if err != nil || !closed.Active {
		return out, err
	}
	tabs, _ := env.Tabs(ctx)
	for _, tab := range tabs {
		if tab.Owner == env.Session {
			out.Remaining = append(out.Remaining, tab.ID)
		}
	}
	return out, nil
}

type adoptInput struct {
	Tab   string `arg:"tab,optional" value:"URL-PART|ID"`
	Front bool   `flag:"front" help:"the tab that the person is looking at"`
}

func adoptTab(ctx context.Context, env *command.Env, in adoptInput) (browser.TabInfo, error) {
	if in.Front == (in.Tab != "") {
		return browser.TabInfo{}, fault.New(fault.Usage, "name a tab, or pass --front").Try("list them: chrome-use tab")
	}
	return env.Adopt(ctx, in.Tab)
}

type tabFacts struct{ browser.Facts }

func (f tabFacts) Text() string {
	text := f.TabInfo.Text() + "\nstate: " + f.State + map[string]string{
		"unknown":      ", since it is not this session's and nothing was attached",
		"crashed":      "; chrome-use reload brings it back",
		"unresponsive": "; chrome-use reload stops its script",
		"loading":      ", waiting for the server of " + f.Awaiting,
	}[f.State]
	if f.Dialog != nil {
		text += ", " + f.Dialog.String()
	}
	if len(f.Metrics) > 0 {
		text += fmt.Sprintf("\nprocess: %.0f nodes, %.0f frames, %.1f MB of script heap", f.Metrics["Nodes"], f.Metrics["Frames"], f.Metrics["JSHeapUsedSize"]/1e6)
	}
	return text
}

type profileList struct {
	Profiles []browser.Profile `json:"profiles"`
}

func (l profileList) Text() string {
	return joinLines(l.Profiles, func(p browser.Profile) string {
		pinned := map[bool]string{true: ", pinned"}[p.Pinned]
		return fmt.Sprintf("%.8s (%d tabs%s)\n  ", p.ID, len(p.Tabs), pinned) + strings.ReplaceAll(tabList{p.Tabs[:min(len(p.Tabs), 3)]}.Text(), "\n", "\n  ")
	}, "no profile has a window open")
}

func listProfiles(ctx context.Context, env *command.Env, _ none) (profileList, error) {
	profiles, err := env.Profiles(ctx)
	return profileList{profiles}, err
}
