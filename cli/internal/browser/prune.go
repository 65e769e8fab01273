package browser

import (
	"context"
	"time"

	"chrome-use/cli/internal/state"
)

// Prune lists the sessions that have no open tab, and with remove forgets them.
// It causes no prompt, and passes over a session that is running a command.
func Prune(ctx context.Context, options Options, remove bool) (stale []string, err error) {
	for _, name := range options.Home.SessionNames() {
		if _, err := options.Home.ReadSession(name); err != nil && !remove {
			continue // Locking it would set it aside.
		}
		options.Session, options.Endpoint = name, state.Endpoint{}
		stale = appendIfStale(ctx, stale, New(options), remove)
	}
	return stale, ctx.Err()
}

func appendIfStale(ctx context.Context, stale []string, d *Driver, remove bool) []string {
	defer d.Close()
	brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	s, err := d.State(brief)
	if err != nil || d.mayHaveTabs(ctx) {
		return stale
	}
	if remove {
		for target := range s.Tabs {
			s.Forget(target)
		}
		s.Remove()
	}
	return append(stale, d.Session)
}

func (d *Driver) mayHaveTabs(ctx context.Context) bool {
	browser, err := d.Browser(ctx)
	if err != nil {
		return true
	}
	connected := d.IsConnected(ctx)
	for target, tab := range d.state.Tabs {
		switch {
		case tab.Browser != browser.Key:
			return true
		case connected:
			if _, err := d.Call(ctx, "Target.getTargetInfo", params{"targetId": target}); !isChromeRefusal(err) {
				return true
			}
		case tab.Instance == browser.Instance() && browser.Listening(ctx):
			return true
		}
	}
	return false
}

// Repair sets a session's damaged file aside, and finds its tabs again if that needs no prompt.
func Repair(ctx context.Context, options Options) error {
	d := New(options)
	defer d.Close()
	_, err := d.State(ctx)
	if err == nil && d.IsConnected(ctx) {
		_, err = d.Connect(ctx, false)
	}
	return d.Finish(err)
}
