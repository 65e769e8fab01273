package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/site"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func siteCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "site list", Aliases: []string{"site"}, Category: policy.Local, Summary: "list the actions and states that maps declare for the tab's site",
			Details:  "Maps are in the actions.json format. They come from --map, or from ./actions.json, .chrome-use/, the checkout at CHROME_USE_STORAGE and the saved flows.",
			Examples: []string{"site list", "site list --all"},
		}, listSite),
		command.New(command.Spec{Name: "site show", Category: policy.Local, Summary: "show an action's parameters and steps", Examples: []string{"site show orders.ship"}}, showAction),
		command.New(command.Spec{
			Name: "site run", Category: policy.Local, Open: true, Runs: true, Summary: "run a site action, and check its postcondition",
			Examples: []string{"site run orders.ship --param customer=Ana", "site run search --map actions.json --param query=json"},
		}, func(ctx context.Context, env *command.Env, in siteRunInput) (site.Result, error) {
			return in.run(ctx, env, site.Sources(env, in.Map, ""))
		}),
		command.New(command.Spec{Name: "site validate", Category: policy.Local, Summary: "list every mistake in a map, with its line and path", Examples: []string{"site validate actions.json"}}, validateMap),
		command.New(command.Spec{
			Name: "site state", Category: policy.Read, Summary: "read the page as the JSON of a state projection",
			Examples: []string{"site state orders", "site state orders --summary", "site state orders --diff"},
		}, siteState),
	}
}

type mapInput struct {
	Map string `flag:"map" value:"FILE" help:"use only this map, or this storage checkout"`
}

type actionName struct {
	Name string `arg:"name"`
}

// tabURL is where the session's tab is now, or "" if it has none.
func tabURL(ctx context.Context, env *command.Env) (string, error) {
	if lastURL(env) == "" {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, env.Timeout)
	defer cancel()
	tab, err := env.FindTab(ctx, "")
	if fault.Is(err, fault.NoTab, fault.TabGone) {
		return "", nil
	}
	return tab.URL, err
}

type listedAction struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Input       map[string]any `json:"inputSchema,omitempty"`
	Map         string         `json:"map"`
	Invalid     bool           `json:"invalid,omitempty"`

	signature string
}

func (a listedAction) Text() string {
	line := strings.TrimSpace(a.signature + "  " + printable.Shorten(strings.Join(strings.Fields(a.Description), " "), 200))
	if a.Invalid {
		line += " (cannot run; see: chrome-use site validate " + a.Map + ")"
	}
	return line
}

type actionList struct {
	Actions []listedAction `json:"actions"`
	States  []listedAction `json:"states,omitempty"`

	empty string
}

func (l actionList) Text() string {
	return joinLines(slices.Concat(l.Actions, l.States), listedAction.Text, l.empty)
}

func listed(a site.Action) listedAction {
	return listedAction{a.Name, a.Description, a.Input, a.Map.Path, a.Check() != nil, a.Signature()}
}

func listActions(maps []*site.Map, empty string) actionList {
	list := actionList{Actions: []listedAction{}, empty: empty}
	for _, m := range maps {
		for _, a := range m.Actions() {
			list.Actions = append(list.Actions, listed(a))
		}
		for _, p := range m.Projections {
			list.States = append(list.States, listedAction{Name: p.Name, Description: p.Description, Map: m.Path, signature: "state " + p.Name})
		}
	}
	return list
}

type listSiteInput struct {
	mapInput
	All bool `flag:"all" help:"those of every site"`
}

func listSite(ctx context.Context, env *command.Env, in listSiteInput) (list actionList, err error) {
	address, sources := "", site.Sources(env, in.Map, "")
	// One file that is named is listed whatever its site.
	if !in.All && (len(sources) != 1 || sources[0].Path != env.Path(in.Map)) {
		if address, err = tabURL(ctx, env); err != nil {
			return list, err
		}
	}
	maps, err := site.Load(env, sources)
	maps = slices.DeleteFunc(maps, func(m *site.Map) bool { return address != "" && !m.IsFor(address) })
	for _, m := range maps {
		if len(m.Tools) == 0 {
			err = cmp.Or(err, m.Check())
		}
	}
	return listActions(maps, "no map has actions for this site; to keep a task as one: chrome-use flow save NAME"), err
}

// chooseMap finds the first map that has a name, preferring one for the tab's site, and says whether it is for that site.
func chooseMap(ctx context.Context, env *command.Env, sources []site.Source, name string, has func(*site.Map) bool) (m *site.Map, here bool, err error) {
	all, err := site.Load(env, sources)
	if err != nil {
		return nil, false, err
	}
	maps := slices.DeleteFunc(slices.Clone(all), func(m *site.Map) bool { return !has(m) })
	if len(maps) == 0 {
		if len(all) == 1 && all[0].Check() != nil {
			return nil, false, all[0].Check()
		}
		return nil, false, fault.New(fault.UnknownAction, "no map has %.60q", name).Try("chrome-use site list --all")
	}
	address, err := tabURL(ctx, env)
	at := slices.IndexFunc(maps, func(m *site.Map) bool { return m.IsFor(address) })
	return maps[max(at, 0)], at >= 0, err
}

func wrongSite(name string, m *site.Map) error {
	return fault.New(fault.WrongSite, "%s is for another site than the session's tab is at. Nothing was run.", name).Try("chrome-use open %s", cmp.Or(m.Surface.Origin, "URL"))
}

func findAction(ctx context.Context, env *command.Env, sources []site.Source, name string) (a site.Action, here bool, err error) {
	isIt := func(a site.Action) bool { return a.Name == name }
	m, here, err := chooseMap(ctx, env, sources, name, func(m *site.Map) bool { return slices.ContainsFunc(m.Actions(), isIt) })
	if err != nil {
		return a, false, err
	}
	a = m.Actions()[slices.IndexFunc(m.Actions(), isIt)]
	return a, here, a.Check()
}

type shownAction struct {
	listedAction
	Steps []string `json:"steps"`
}

func (a shownAction) Text() string {
	input, _ := printable.JSON(a.Input["properties"])
	return fmt.Sprintf("%s  %s\nfrom %s\nparameters: %s\n  %s", a.signature, a.Description, a.Map, input, strings.Join(a.Steps, "\n  "))
}

type showInput struct {
	actionName
	mapInput
}

func showAction(ctx context.Context, env *command.Env, in showInput) (shownAction, error) {
	a, _, err := findAction(ctx, env, site.Sources(env, in.Map, ""), in.Name)
	if err != nil {
		return shownAction{}, err
	}
	return shownAction{listed(a), a.Steps()}, nil
}

type runInput struct {
	actionName
	Params []string `flag:"param" value:"NAME=VALUE" log:"never" help:"a parameter, as JSON unless it is a string; CHROME_USE_PARAM_NAME gives one too"`
}

type siteRunInput struct {
	runInput
	mapInput
}

func (in runInput) run(ctx context.Context, env *command.Env, sources []site.Source) (site.Result, error) {
	a, here, err := findAction(ctx, env, sources, in.Name)
	if err != nil {
		return site.Result{}, err
	} else if !here && !a.StartsByNavigating() {
		return site.Result{}, wrongSite(a.Name, a.Map)
	}
	return a.Run(ctx, env, in.Params)
}

type validateInput struct {
	File string `arg:"file"`
}

type problemList struct {
	Problems []site.Problem `json:"problems"`
}

func (problemList) Text() string { return "" }

func validateMap(_ context.Context, env *command.Env, in validateInput) (said, error) {
	file, err := env.ReadFile(in.File)
	if err != nil {
		return said{}, err
	}
	m, err := site.Parse(file, env.Commands)
	if err != nil {
		return said{}, err
	} else if err := m.Check(); err != nil {
		failure := fault.From(err)
		failure.Data = problemList{m.Problems}
		return said{}, failure
	}
	return said{fmt.Sprintf("valid: %d action(s), %d state projection(s)", len(m.Tools), len(m.Projections))}, nil
}

type siteStateInput struct {
	showInput
	Which   string `arg:"summary_name,optional"`
	Summary bool   `flag:"summary" help:"print the projection's first summary, or the one named"`
	Diff    bool   `flag:"diff" help:"print a JSON Patch from the state that was last read in this tab"`
}

type projected struct {
	Name    string         `json:"name"`
	State   any            `json:"state,omitempty"`
	Summary any            `json:"summary,omitempty"`
	Patch   any            `json:"patch,omitempty"`
	Counts  map[string]int `json:"selectorCounts"`
}

func (p projected) Text() string {
	for _, value := range []any{p.Patch, p.Summary} {
		if value != nil {
			p.State = value
		}
	}
	text, _ := printable.JSON(p.State)
	return text
}

func (projected) IsJSON() {}

func siteState(ctx context.Context, env *command.Env, in siteStateInput) (out projected, err error) {
	if in.Summary = in.Summary || in.Which != ""; in.Summary && in.Diff {
		return out, fault.New(fault.Usage, "give either --summary or --diff")
	}
	m, here, err := chooseMap(ctx, env, site.Sources(env, in.Map, ""), in.Name, func(m *site.Map) bool {
		return slices.ContainsFunc(m.Projections, func(p site.Projection) bool { return p.Name == in.Name })
	})
	if err != nil {
		return out, err
	} else if !here {
		return out, wrongSite(in.Name, m)
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return out, err
	}
	s, err := m.Project(ctx, tab, in.Name)
	if out = (projected{Name: in.Name, Counts: s.Counts}); err != nil {
		return out, err
	} else if in.Summary {
		out.Summary, err = s.Summary(in.Which)
		return out, err
	}
	if !in.Diff {
		if out.State, err = s.Whole(); err != nil {
			return out, err
		}
	}
	patch, err := s.Remember(ctx, env, tab)
	if in.Diff {
		out.Patch = patch
	}
	return out, err
}
