package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wI2L/jsondiff"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/expression"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// State is a projection of the page at one moment.
type State struct {
	Value any
	// Counts says how many elements each extraction matched.
	Counts map[string]int

	projection Projection
	records    values
}

func (p Projection) failed(format string, args ...any) error {
	return fault.New(fault.ProjectionFailed, "the projection %s %s", p.Name, fmt.Sprintf(format, args...)).Try("compare the map with the page: chrome-use snapshot")
}

// Project reads the page by one of the map's projections.
func (m *Map) Project(ctx context.Context, tab *browser.Tab, name string) (State, error) {
	at := m.projection(name)
	p := m.Projections[at]
	s := State{Counts: map[string]int{}, projection: p, records: values{}}
	if err := m.Check(fmt.Sprintf("state_projections[%d]", at)); err != nil {
		return s, err
	}
	page, err := tab.Page(ctx)
	if err != nil {
		return s, err
	} else if !traffic.MatchURL(p.Scope.URLMatches, page.URL) {
		return s, fault.New(fault.WrongSite, "%s is for pages like %s, and the tab is at %s", p.Name, p.Scope.URLMatches, page.URL).Try("chrome-use open URL")
	}
	records, err := tab.Extract(ctx, p.Snapshot.Extract)
	if err != nil {
		return s, err
	} else if len(records.Missing) > 0 {
		return s, p.failed("requires %s, which the page lacks", records.Missing[0])
	}
	for i, part := range p.Snapshot.Extract {
		s.records[part.ID], s.Counts[part.ID] = records.Values[i], records.Counts[i]
	}
	if s.Value, err = expression.Eval(p.Snapshot.Projection.Expression.source(), values{"records": s.records, "url": page.URL, "title": page.Title}); err != nil {
		return s, p.failed("could not be evaluated: %v", err)
	}
	if p.Snapshot.Schema != nil {
		schema, _ := resolveSchema(p.Snapshot.Schema) // Check has resolved it once.
		if err := schema.Validate(s.Value); err != nil {
			return s, p.failed("does not fit its output_schema: %v", err)
		}
	}
	return s, nil
}

// Whole is the state, if it is within the format's limit.
func (s State) Whole() (any, error) {
	if err := within(mostState, s.Value, fault.ProjectionFailed); err != nil {
		return nil, fault.From(err).Try("use --summary, or narrow the map's projection")
	}
	return s.Value, nil
}

// Summary evaluates one of the projection's summaries, or with no name its first.
func (s State) Summary(name string) (any, error) {
	at := slices.IndexFunc(s.projection.Summaries, func(one summary) bool { return name == "" || one.Name == name })
	if at < 0 {
		return nil, fault.New(fault.UnknownAction, "%s has no summary%s", s.projection.Name, strings.TrimRight(" "+name, " ")).Try("leave out --summary")
	}
	chosen := s.projection.Summaries[at]
	value, err := expression.Eval(chosen.Expression.source(), values{"state": s.Value, "records": s.records})
	if err != nil {
		return nil, s.projection.failed("has a summary that could not be evaluated: %v", err)
	}
	return value, within(cmp.Or(chosen.MaxBytes, mostSummary), value, fault.ProjectionFailed)
}

// Remember keeps the state for the tab's next look, and returns a JSON Patch from the last one.
// The first patch adds the whole state.
func (s State) Remember(ctx context.Context, env *command.Env, tab *browser.Tab) (patch jsondiff.Patch, err error) {
	session, err := env.State(ctx)
	if err != nil {
		return nil, err
	}
	var file struct {
		Version int    `json:"version"`
		States  values `json:"states"`
	}
	path := session.TabPath(tab.Target, ".projected")
	if _, err := state.ReadJSON(path, &file); err != nil || file.States == nil {
		file.Version, file.States = state.Version, values{}
	}
	if patch, err = jsondiff.Compare(file.States[s.projection.Name], s.Value, jsondiff.LCS()); err != nil {
		return nil, err
	}
	file.States[s.projection.Name] = s.Value
	data, _ := json.Marshal(file)
	return append(jsondiff.Patch{}, patch...), state.WriteFile(path, data)
}

// verify gives the page as long to meet a postcondition as it has to show an element.
func (r *run) verify(ctx context.Context, m *Map, c postcondition) error {
	for deadline := time.Now().Add(r.ElementWait); ; {
		s, err := look(ctx, r, func(ctx context.Context, tab *browser.Tab) (State, error) { return m.Project(ctx, tab, c.Projection) })
		if err == nil {
			var holds bool
			if holds, err = expression.Holds(c.Verify.Expression.source(), values{"state": s.Value, "input": r.input, "steps": r.outcomes, "output": r.Output}); holds {
				return nil
			} else if err != nil {
				return unevaluable("verify", err)
			}
			err = errors.New(cmp.Or(c.Message, "the page is not in the state that the map expects"))
		} else if !fault.Is(err, fault.ProjectionFailed, fault.WrongSite, fault.PageNavigated) {
			return err
		}
		if time.Now().After(deadline) || browser.Pause(ctx, lookEvery) != nil {
			return fault.New(fault.PostconditionFailed, "%v", err).Try("see the state: chrome-use site state %s", c.Projection)
		}
	}
}
