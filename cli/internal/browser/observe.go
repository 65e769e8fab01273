package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"chrome-use/internal/fault"
)

// The longest waits for what an action started. Each ends as soon as that has.
const (
	requestCap    = 2 * time.Second
	navigationCap = 5 * time.Second
	// handOver is how long the browser may take to act on a page's wish to navigate or open a tab.
	handOver = 500 * time.Millisecond
)

// observation is one action in progress.
type observation struct {
	Report
	mark int
	// frame is where the action happened, and subject what it was done to.
	frame   *frame
	subject *Element
	// confirm checks the result once the page has settled.
	confirm func(context.Context) error
	// delivered is set once the page has had the input.
	delivered bool
	// unwatched is set when the page could not be told to watch for changes.
	unwatched bool
	// rendered asks for a frame even if the page seems not to have changed.
	rendered bool
	// mutated is set if the document changed, and announced if that was in a dialog, an alert or a field's validity.
	mutated, announced bool
	// selfEvident is set when Did already says what changed.
	selfEvident bool
	// These are set when the action itself deals with the download or the chooser.
	downloading, uploading bool
	// helper is a tab that was opened only to start the download.
	helper string
	front  []string
}

// did says what the action did.
func (t *Tab) did(text string) {
	t.observing.Did, t.observing.delivered = text, true
}

// about names the element that the action is for.
func (e *Element) about() {
	t := e.tab()
	t.observing.subject, t.observing.frame = e, e.frame
	if e.frame.Session != t.Session {
		t.follow(e.frame.Session)
	}
}

// Observe runs an action, waits for what it started, confirms it and reports.
func (t *Tab) Observe(ctx context.Context, act func() error) (Report, error) {
	o := &observation{mark: t.mark(), frame: t.main()}
	t.observing = o
	defer func() { t.observing, t.interrupt = nil, nil }()
	allowChooser := t.interceptChooser(t.Session)
	defer allowChooser()

	err := act()
	if err == nil {
		// The action is done, so from here on running out of time only shortens the report.
		brief, cancel := withMargin(ctx)
		defer cancel()
		if err = t.settle(brief); errors.Is(err, errCapped) {
			o.Unsettled, err = true, nil
		}
	}
	allowChooser()
	if err == nil && o.confirm != nil {
		err = o.confirm(ctx)
	}
	switch {
	case !o.delivered && err != nil:
		return Report{}, err
	case fault.Is(err, fault.TabGone) && t.Opener == "":
		// A popup's work ends with its closing. Any other tab may have been closed under the action.
		return Report{}, fault.New(fault.OutcomeUnknown, "%s, and then tab %s closed, so what that started may not have finished", o.Did, t.ID).
			Try("look before you repeat it: chrome-use tab new URL")
	case fault.Is(err, fault.TabGone):
		o.Closed = true
		t.driver.returnToOpener(t)
		return o.Report, nil
	case fault.Is(err, fault.PageUnresponsive, fault.PageCrashed, fault.NavigationTimeout):
		failure := fault.From(err)
		failure.Message = o.Did + ", and then " + failure.Message
		return Report{}, failure
	case err != nil && !fault.Is(err, fault.DialogOpen):
		return Report{}, err
	}
	if blocked := t.blockedSince(o.mark); blocked != nil {
		blocked.Message = o.Did + ", but " + blocked.Message
		return Report{}, blocked
	}
	t.collect(ctx)
	return o.Report, nil
}

// withMargin ends early enough to leave time for a report.
func withMargin(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	return context.WithDeadlineCause(ctx, deadline.Add(-min(time.Until(deadline)/4, time.Second)), errCapped)
}

// navigating returns a frame of the action's that has begun to load another document since mark.
func (t *Tab) navigating(mark int) string {
	for _, id := range []string{t.Target, t.observing.frame.id} {
		if p := progressOf(t.since(mark), id); p.started || p.requested {
			return id
		}
	}
	return ""
}

// unlessNavigating runs ask, but gives up when a navigation begins, since Chrome then holds its calls back.
func (t *Tab) unlessNavigating(mark int, ask func() error) error {
	t.interrupt = func() error {
		if progressOf(t.since(mark), t.Target).started || progressOf(t.since(mark), t.observing.frame.id).started {
			return errNavigated
		}
		return nil
	}
	defer func() { t.interrupt = nil }()
	return ask()
}

// settle waits, in turn, for the rendering, the navigation and the requests that the action started.
func (t *Tab) settle(ctx context.Context) error {
	o := t.observing
	mark, again := o.mark, o.unwatched
	deadline := time.Now().Add(requestCap)
	awaited := map[string]bool{}
	for {
		err := t.unlessNavigating(mark, func() error { return t.awaitRendering(ctx, again) })
		if err != nil && !errors.Is(err, errNavigated) && !errors.Is(err, errFrameGone) {
			return err
		}
		if id := t.navigating(mark); id != "" {
			if err := t.awaitNavigation(ctx, mark, id); err != nil {
				return err
			}
			mark, again, o.subject = t.mark(), true, nil
			if time.Now().After(deadline.Add(navigationCap)) {
				return errCapped
			}
			continue
		}
		// A page that asks for the same thing again is polling, not finishing the action.
		all := requestsIn(t.since(o.mark))
		var open []int
		for i, r := range all {
			if place, _, _ := strings.Cut(r.Method+r.URL, "?"); r.awaited() && !awaited[place] {
				open = append(open, i)
			}
		}
		for _, r := range all {
			place, _, _ := strings.Cut(r.Method+r.URL, "?")
			awaited[place] = true
		}
		if len(open) == 0 {
			return nil
		}
		ended, err := t.within(ctx, time.Until(deadline), func() bool {
			all = requestsIn(t.since(o.mark))
			return !slices.ContainsFunc(open, func(i int) bool { return all[i].awaited() }) || t.navigating(mark) != ""
		})
		if !ended {
			for _, i := range open {
				if all[i].awaited() {
					o.Pending = append(o.Pending, all[i])
				}
			}
			return err
		}
		again = true
	}
}

func (t *Tab) awaitRendering(ctx context.Context, again bool) error {
	o := t.observing
	frames := []*frame{o.frame}
	if o.frame.id != t.Target {
		frames = append(frames, t.main())
	}
	for i, f := range frames {
		args := params{"again": again || i > 0, "frame": o.rendered}
		if i == 0 && o.subject != nil && o.confirm != nil {
			args["field"] = o.subject.id
		}
		var seen struct{ Mutated, Announced bool }
		if err := f.call(ctx, "settle", args, &seen); err != nil && (i > 0 || !errors.Is(err, errFrameGone) || len(frames) == 1) {
			return err
		}
		o.mutated, o.announced = o.mutated || seen.Mutated, o.announced || seen.Announced
	}
	return nil
}

func (t *Tab) awaitNavigation(ctx context.Context, mark int, frameID string) error {
	started, err := t.within(ctx, handOver, func() bool {
		p := progressOf(t.since(mark), frameID)
		return p.started || !p.requested
	})
	if !started || !progressOf(t.since(mark), frameID).started {
		return err
	}
	capped, cancel := context.WithTimeoutCause(ctx, navigationCap, errCapped)
	defer cancel()
	return t.awaitLoad(capped, mark, frameID, Loading{}, time.Second)
}
