package browser

import (
	"context"
	"slices"
	"strings"

	"chrome-use/internal/fault"
)

// Profile is a Chrome profile that has a window open. The protocol gives it no name, so its tabs must tell.
type Profile struct {
	ID string `json:"id"`
	// Pinned marks the one that this session's new tabs open in.
	Pinned bool      `json:"pinned"`
	Tabs   []TabInfo `json:"tabs"`
}

// Profiles lists them, in the order of their first tabs.
func (d *Driver) Profiles(ctx context.Context) (profiles []Profile, err error) {
	list, err := d.Tabs(ctx)
	for _, tab := range list {
		at := slices.IndexFunc(profiles, func(p Profile) bool { return p.ID == tab.Profile })
		if at < 0 {
			at, profiles = len(profiles), append(profiles, Profile{ID: tab.Profile, Pinned: tab.Profile == d.state.Profile})
		}
		profiles[at].Tabs = append(profiles[at].Tabs, tab)
	}
	return profiles, err
}

// pinProfile settles which profile --profile means: the start of its id, or one of its tabs.
func (d *Driver) pinProfile(ctx context.Context) error {
	profiles, err := d.Profiles(ctx)
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(profiles, func(p Profile) bool {
		return !strings.HasPrefix(p.ID, strings.ToUpper(d.Profile)) && !slices.ContainsFunc(p.Tabs, func(i TabInfo) bool { return i.hasName(d.Profile) })
	})
	if len(found) != 1 {
		return fault.New(fault.ProfileNotFound, "%d open profiles match %q", len(found), d.Profile).Try("name one by its id or by one of its tabs: chrome-use profiles")
	}
	d.state.Profile, d.Profile = found[0].ID, ""
	return nil
}
