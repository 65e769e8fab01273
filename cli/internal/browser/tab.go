package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Tab is one of the session's tabs, attached.
type Tab struct {
	*state.Tab
	Target string
	// URL is where the tab was when the command began.
	URL string

	driver        *Driver
	context       string
	stopListening func()
	// interrupt, if set, can end any wait for the page.
	interrupt func() error
	observing *observation
	// unseen holds printed elements that the page has yet to mark as shown.
	unseen []int

	mu      sync.Mutex
	journal []event
	changed chan struct{}
	dialog  *Dialog
	crashed bool
	// handedOff leaves alerts to the person.
	handedOff bool
	lost      error
	// holding lists the CDP sessions whose new frames wait to be welcomed.
	holding []string
}

// event is one of Chrome's events, from this tab or its frames.
type event struct {
	method, session string
	gjson.Result
}

// conditions are the events whose last occurrence says what state a tab is in.
var conditions = []string{
	"Page.javascriptDialogOpening", "Page.javascriptDialogClosed", "Inspector.targetCrashed", "Inspector.targetReloadedAfterCrash",
	// A discarded tab says that it has crashed, and never that it has come back.
	"Page.domContentEventFired",
}

// activity is the events that a command follows as they come.
var activity = slices.Concat(conditions, []string{
	"Page.frame*", "Page.navigatedWithinDocument", "Page.loadEventFired", "Page.windowOpen",
	"Page.downloadWillBegin", "Page.fileChooserOpened", "Input.dragIntercepted", "Runtime.bindingCalled", "Runtime.exceptionThrown",
	"Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed", "Inspector.detached",
	"Target.attachedToTarget", "Fetch.requestPaused",
})

// follow adds a CDP session's events to the journal from now on.
func (t *Tab) follow(session string) {
	t.driver.link.Send("", cdp.MethodSubscribe, cdp.Subscribe{Sessions: []string{session}, Methods: activity, Live: true})
}

// listen learns what state the tab is in, and keeps that up to date.
func (t *Tab) listen(ctx context.Context) error {
	session := t.Session
	t.stopListening()
	t.stopListening = t.driver.link.OnEvent(func(e cdp.Event) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if e.SessionID == session || e.Method == cdp.EventStateChanged {
			t.note(e)
		} else if !t.hasChild(e.SessionID) && !strings.HasPrefix(e.Method, "Browser.") {
			return
		}
		t.journal = append(t.journal, event{e.Method, e.SessionID, gjson.ParseBytes(e.Params)})
		if e.Method == "Target.attachedToTarget" {
			t.welcome(gjson.ParseBytes(e.Params))
		}
		close(t.changed)
		t.changed = make(chan struct{})
	})
	t.follow(session)
	past, err := t.driver.backlog(ctx, cdp.Subscribe{Sessions: []string{session}, Methods: conditions, Last: true})
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, e := range past.Events {
		closed := slices.ContainsFunc(past.Events[i:], func(later cdp.Event) bool { return later.Method == "Page.javascriptDialogClosed" })
		seenLive := slices.ContainsFunc(t.journal, func(live event) bool { return live.method == e.Method })
		if !seenLive && (e.Method != "Page.javascriptDialogOpening" || !closed) && e.Method != "Page.javascriptDialogClosed" {
			t.note(e)
		}
	}
	return err
}

// hasChild needs t.mu.
func (t *Tab) hasChild(session string) bool {
	for _, child := range t.Children {
		if child == session {
			return true
		}
	}
	return false
}

// note needs t.mu.
func (t *Tab) note(e cdp.Event) {
	switch e.Method {
	case "Page.javascriptDialogOpening":
		p := gjson.ParseBytes(e.Params)
		dialog := &Dialog{Type: p.Get("type").Str, Message: p.Get("message").Str, Default: p.Get("defaultPrompt").Str}
		if dialog.Type == "alert" && t.Made && !t.handedOff {
			t.driver.link.Send(e.SessionID, "Page.handleJavaScriptDialog", params{"accept": true})
			t.driver.Notice("alert %s was accepted", printable.Quote(printable.Shorten(dialog.Message, 500)))
		} else {
			t.dialog = dialog
		}
	case "Page.javascriptDialogClosed":
		t.dialog = nil
	case "Inspector.detached":
		if gjson.GetBytes(e.Params, "reason").Str == "target_closed" {
			t.lost = t.gone()
		}
	case cdp.EventStateChanged:
		t.lost = &cdp.Error{Code: cdp.CodeOutcomeUnknown}
	case "Inspector.targetCrashed", "Inspector.targetReloadedAfterCrash", "Page.domContentEventFired":
		t.crashed = e.Method == "Inspector.targetCrashed"
	}
}

// mark is a place in the journal.
func (t *Tab) mark() int { return len(t.since(0)) }

func (t *Tab) since(mark int) []event {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.journal[mark:]
}

// last returns the newest event of a method since mark.
func (t *Tab) last(mark int, method string) (event, bool) {
	for _, e := range slices.Backward(t.since(mark)) {
		if e.method == method {
			return e, true
		}
	}
	return event{}, false
}

// obstacle is what keeps the page from answering, if anything does.
func (t *Tab) obstacle() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.lost != nil:
		return t.lost
	case t.crashed:
		return fault.New(fault.PageCrashed, "the page in %s has crashed", t.ID).Try("chrome-use reload")
	case t.dialog != nil:
		return t.dialog.failure()
	default:
		return nil
	}
}

// takeCrash reports whether the page has crashed, and forgets it, for a caller that loads a new one.
func (t *Tab) takeCrash() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	crashed := t.crashed
	t.crashed = false
	return crashed
}

func (t *Tab) gone() *fault.Error {
	return fault.New(fault.TabGone, "tab %s was closed. No other tab was touched.", t.ID).Try("open a new one: chrome-use tab new URL. To pick another: chrome-use tab")
}

// until waits for done to hold, checking after each event, or for ready to close.
func (t *Tab) until(ctx context.Context, ready <-chan struct{}, done func() bool) error {
	for {
		t.mu.Lock()
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-ready:
			return nil
		default:
		}
		if done != nil && done() {
			return nil
		}
		if err := t.obstacle(); err != nil {
			return err
		}
		if t.interrupt != nil {
			if err := t.interrupt(); err != nil {
				return err
			}
		}
		select {
		case <-ready:
		case <-changed:
		case <-t.driver.link.Closed():
			return cdp.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// within is until with a limit of its own. It reports whether the wait ended before that.
func (t *Tab) within(ctx context.Context, limit time.Duration, done func() bool) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errCapped)
	defer cancel()
	err := t.until(ctx, nil, done)
	if errors.Is(err, errCapped) {
		return false, nil
	}
	return err == nil, err
}

var errCapped = errors.New("a wait reached its cap")

// pending is a call whose reply has not been read.
type pending struct {
	*cdp.Call
	tab     *Tab
	session string
}

func (t *Tab) send(method string, p any) pending { return t.sendTo(t.Session, method, p) }

func (t *Tab) sendTo(session, method string, p any) pending {
	return pending{t.driver.link.Send(session, method, p), t, session}
}

// Call sends a method to the tab and waits for its reply.
func (t *Tab) Call(ctx context.Context, method string, p any) (gjson.Result, error) {
	return t.send(method, p).waitLong(ctx)
}

// waitLong returns the reply, unless a dialog, a crash or the deadline comes first.
func (p pending) waitLong(ctx context.Context) (gjson.Result, error) {
	if err := p.tab.until(ctx, p.Done(), nil); err != nil {
		return gjson.Result{}, err
	}
	raw, err := p.Wait(ctx)
	if hasCode(err, cdp.CodeNoSession, cdp.CodeDetached) {
		if p.session != p.tab.Session {
			return gjson.Result{}, errFrameGone
		}
		return gjson.Result{}, p.tab.gone()
	}
	return gjson.ParseBytes(raw), err
}

// wait is waitLong for a call that a healthy page answers at once.
func (p pending) wait(ctx context.Context) (gjson.Result, error) {
	patient, cancel := context.WithTimeoutCause(ctx, p.tab.driver.Patience, errSilent)
	defer cancel()
	start := time.Now()
	reply, err := p.waitLong(patient)
	if errors.Is(err, errSilent) && p.tab.awaitedURL(ctx) != "" {
		reply, err = p.waitLong(ctx)
	}
	if errors.Is(err, errSilent) || errors.Is(err, context.DeadlineExceeded) && time.Since(start) > 400*time.Millisecond {
		return reply, p.tab.silence(ctx, time.Since(start))
	}
	return reply, err
}

var errSilent = errors.New("the page does not answer")

func waitAll(ctx context.Context, calls ...pending) error {
	for _, call := range calls {
		if _, err := call.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}
