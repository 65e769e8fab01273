// Package browser drives Chrome for one command: it finds the session's tab,
// acts in it with trusted input, checks the result and reports what happened.
package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/connect"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// Options are the caller's choices for one command.
type Options struct {
	Home    state.Home
	Session string
	// Endpoint is the browser that a flag named, if one did.
	Endpoint state.Endpoint
	Profile  string
	Getenv   func(string) string
	// Waiting is told when the person has to answer Chrome's dialog.
	Waiting func()
	// ElementWait is how long an action waits for its element.
	ElementWait time.Duration
	// Patience is how long a page may take over a call that needs no time.
	Patience time.Duration
	Quiet    bool
	// Unread is set while reports are not printed whole, so that the caller's last look at the page stands.
	Unread bool
	// Domains narrows the hosts that the session may reach, until it closes.
	Domains policy.Domains
	// InitScripts are added to the session's.
	InitScripts []string
	// Restore keeps the session's cookies and storage from one run of a launched browser to the next.
	Restore bool
}

// Driver is one command's hold on a session and its browser. It takes each only when first needed.
type Driver struct {
	Options

	state   *state.Session
	unlock  func()
	browser *connect.Browser
	link    *connect.Link
	tabs    map[string]*Tab
	parting []*cdp.Request
	// acted is set once something has been sent that must not be sent twice.
	acted bool
	// quit is set once a launched browser has been closed.
	quit bool
	// restoring is set while --restore loads a login.
	restoring bool
	trail     Trail
	// reached is set once Chrome has been asked anything, and origin is where the active tab last was.
	reached bool
	origin  string
	// action is the command that the badge names.
	action badge

	mu      sync.Mutex
	notices []string
}

type params = map[string]any

// New makes a driver that holds nothing yet.
func New(options Options) *Driver { return &Driver{Options: options, tabs: map[string]*Tab{}} }

// Notice records something that the caller should know and did not ask for.
func (d *Driver) Notice(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.notices = append(d.notices, fmt.Sprintf(format, args...))
}

// Notices returns them once.
func (d *Driver) Notices() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	notices := d.notices
	d.notices = nil
	return notices
}

// State waits for the session's turn and returns its state, which Finish saves.
func (d *Driver) State(ctx context.Context) (*state.Session, error) {
	if d.state != nil {
		return d.state, nil
	}
	var err error
	if d.state, d.unlock, err = d.Home.LockSession(ctx, d.Session); err != nil {
		return nil, err
	}
	if d.state.Damaged != "" {
		d.Notice("the state of session %q was damaged and has been set aside as %s; its refs are void", d.Session, d.state.Damaged)
	}
	return d.state, nil
}

// Browser is the one that a flag names, else the session's, else the environment's, else the usual one.
func (d *Driver) Browser(ctx context.Context) (*connect.Browser, error) {
	if d.browser != nil {
		return d.browser, nil
	}
	endpoint := d.Endpoint
	if endpoint == (state.Endpoint{}) {
		endpoint.UserDataDir = d.Getenv("CHROME_USE_USER_DATA_DIR")
		if remembered := d.Home.SessionBrowser(d.Session); remembered != nil {
			endpoint = *remembered
		}
	}
	var err error
	d.browser, err = connect.Choose(ctx, d.Home, endpoint, d.Getenv)
	return d.browser, err
}

// Connect reaches Chrome and takes the session's turn, in that order, so that
// every command that waits for the approval can say so.
func (d *Driver) Connect(ctx context.Context, askAgain bool) (*connect.Link, error) {
	if d.link != nil {
		return d.link, nil
	}
	browser, err := d.Browser(ctx)
	if err != nil {
		return nil, err
	}
	link, err := browser.Connect(ctx, askAgain, d.Waiting)
	if err != nil {
		return nil, err
	}
	s, err := d.State(ctx)
	if err != nil {
		_ = link.Close()
		return nil, err
	}
	d.link, d.reached = link, true
	if d.Endpoint != (state.Endpoint{}) {
		s.Browser = new(d.Endpoint)
	}
	// A list that shares no host with the session's fails this command, and leaves the session usable.
	if both := d.domains(); len(both) > 0 {
		s.Overrides.Domains = both
	}
	for _, source := range d.InitScripts {
		if !slices.Contains(s.Overrides.InitScripts, source) {
			s.Overrides.InitScripts = append(s.Overrides.InitScripts, source)
		}
	}
	if s.Damaged != "" {
		err = d.recoverTabs(ctx)
	}
	return link, err
}

// IsConnected reports whether Chrome can be reached with no prompt.
func (d *Driver) IsConnected(ctx context.Context) bool {
	browser, err := d.Browser(ctx)
	if err != nil {
		return false
	}
	status, err := browser.Status(ctx)
	return err == nil && status.State == cdp.StateConnected
}

// Call sends a method to the browser itself.
func (d *Driver) Call(ctx context.Context, method string, p any) (gjson.Result, error) {
	link, err := d.Connect(ctx, false)
	if err != nil {
		return gjson.Result{}, err
	}
	raw, err := link.Send("", method, p).Wait(ctx)
	return gjson.ParseBytes(raw), err
}

// backlog returns the events that the proxy has kept.
func (d *Driver) backlog(ctx context.Context, filter cdp.Subscribe) (backlog cdp.Backlog, err error) {
	if filter.Since == nil {
		filter.Since = new(int64)
	}
	err = d.link.Send("", cdp.MethodSubscribe, filter).Decode(ctx, &backlog)
	return backlog, err
}

// promise has the proxy send a frame if this process dies before it calls release.
func (d *Driver) promise(frame cdp.Request) (release func()) {
	publish := func() {
		frames := make([]cdp.Request, len(d.parting))
		for i, frame := range d.parting {
			frames[len(frames)-1-i] = *frame
		}
		d.link.Send("", cdp.MethodOnDisconnect, cdp.OnDisconnect{Frames: frames})
	}
	d.parting = append(d.parting, &frame)
	publish()
	return func() {
		d.parting = slices.DeleteFunc(d.parting, func(other *cdp.Request) bool { return other == &frame })
		publish()
	}
}

// temporarily sends a change, and returns the function that undoes it. The proxy
// undoes it if this process dies first.
func (d *Driver) temporarily(change, undo cdp.Request) (end func() *cdp.Call) {
	release := d.promise(undo)
	d.link.Send(change.SessionID, change.Method, change.Params)
	return sync.OnceValue(func() *cdp.Call {
		defer release()
		return d.link.Send(undo.SessionID, undo.Method, undo.Params)
	})
}

// Finish ends one command: it saves the session and gives any error a code.
func (d *Driver) Finish(err error) error {
	for target, tab := range d.tabs {
		tab.stopListening()
		tab.LastURL = tab.URL
		d.noteSite(tab.URL)
		if d.state.Active[tab.Browser] == target {
			d.origin = traffic.Origin(tab.URL)
		}
		delete(d.tabs, target)
	}
	err = d.explain(err)
	if d.state != nil {
		if saveErr := d.state.Save(); err == nil && saveErr != nil {
			failure := fault.From(saveErr)
			if d.acted {
				failure.Message += ". The action itself was done."
			}
			err = failure
		}
	}
	// The next command of a batch connects afresh if this connection has ended.
	if d.acted = false; d.link != nil && (d.quit || fault.Is(err, fault.ConnectionLost, fault.OutcomeUnknown, fault.ChromeUnreachable)) {
		d.Close()
	}
	return err
}

// Reached reports whether output may hold a page's text, and the origin of the active tab.
func (d *Driver) Reached() (origin string, reached bool) { return d.origin, d.reached }

// noteSite remembers the last few hundred origins that the session has been at.
func (d *Driver) noteSite(url string) {
	if origin := traffic.Origin(url); origin != "" && !slices.Contains(d.state.Sites, origin) {
		d.state.Sites = append(d.state.Sites[max(len(d.state.Sites)-200, 0):], origin)
	}
}

func (d *Driver) explain(err error) error {
	if err == nil || d.browser == nil {
		return err
	}
	err = d.browser.Explain(err)
	var refusal *cdp.Error
	switch {
	case d.acted && fault.Is(err, fault.ConnectionLost, fault.ChromeUnreachable):
		return fault.New(fault.OutcomeUnknown, "the connection to Chrome dropped in mid-action, so it may or may not have happened. It was not sent again.").
			Try("look before you repeat it: chrome-use snapshot -i")
	case d.acted && errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the command ran out of time in mid-action, so it may or may not have happened").
			Try("look before you repeat it with a longer --timeout: chrome-use snapshot -i")
	case errors.Is(err, errNavigated):
		return fault.New(fault.PageNavigated, "the page navigated while the command ran").Try("see where it is now: chrome-use snapshot -i")
	case errors.As(err, &refusal):
		return fault.New(fault.CDPError, "Chrome refused: %v", refusal).Try("see the tab's state: chrome-use tab inspect")
	default:
		return err
	}
}

// Close lets go of the connection and the session.
func (d *Driver) Close() {
	if d.link != nil {
		_ = d.link.Close()
	}
	if d.unlock != nil {
		d.unlock()
	}
	d.link, d.state, d.unlock, d.browser, d.quit = nil, nil, nil, nil, false
}

// Pause waits for a time, or until ctx ends.
func Pause(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}

// afterward is a short context for finding out why ctx ran out, or for tidying up.
func afterward(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
}

func hasCode(err error, codes ...int) bool {
	var refusal *cdp.Error
	return errors.As(err, &refusal) && slices.Contains(codes, refusal.Code)
}
