package state

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"strconv"

	"chrome-use/internal/fault"
)

// Registry gives one browser's tabs their ids and owners, for all sessions.
type Registry struct {
	Version int `json:"version"`
	Last    int `json:"last"`
	// Tabs is keyed by target id.
	Tabs map[string]Claim `json:"tabs"`
}

// Claim is a tab's id, and the session that has it, if one does.
type Claim struct {
	ID    string `json:"id"`
	Owner string `json:"owner,omitempty"`
	Made  bool   `json:"made,omitempty"`
}

// Of returns a tab's claim, giving the tab an id if it has none.
func (r *Registry) Of(target string) Claim {
	claim, known := r.Tabs[target]
	if !known {
		r.Last++
		claim.ID = "t" + strconv.Itoa(r.Last)
		r.Tabs[target] = claim
	}
	return claim
}

// EditRegistry changes a browser's registry under its lock. A damaged one is
// rebuilt from the sessions.
func (h Home) EditRegistry(ctx context.Context, browser string, edit func(*Registry) error) error {
	unlock, err := Lock(ctx, h.Path(browser+".tabs.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	path := h.Path(browser + ".tabs.json")
	r := &Registry{Version: Version}
	stored, err := ReadJSON(path, r)
	if fault.Is(err, fault.StateDamaged) || err == nil && r.Tabs == nil {
		r = h.rebuildRegistry(browser)
	} else if err != nil {
		return err
	}
	if err := edit(r); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil || bytes.Equal(data, stored) {
		return err
	}
	return WriteFile(path, data)
}

func (h Home) rebuildRegistry(browser string) *Registry {
	r := &Registry{Version: Version, Tabs: map[string]Claim{}}
	for _, name := range h.SessionNames() {
		s, _ := h.ReadSession(name)
		maps.DeleteFunc(s.Tabs, func(_ string, tab *Tab) bool { return tab.Browser != browser })
		for target, tab := range s.Tabs {
			r.Tabs[target] = Claim{ID: tab.ID, Owner: name, Made: tab.Made}
			r.Last = max(r.Last, TabNumber(tab.ID))
		}
	}
	return r
}

// TabNumber is the 3 of "t3", or 0 for what is not a tab id.
func TabNumber(id string) int {
	if len(id) < 2 || id[0] != 't' && id[0] != 'T' {
		return 0
	}
	n, _ := strconv.Atoi(id[1:])
	return max(n, 0)
}
