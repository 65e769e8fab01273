package browser

import (
	"context"
	"fmt"

	"chrome-use/internal/fault"
)

// position is how far a scroller is along one axis.
type position struct {
	At, Range int
	// Line is empty for the page itself.
	Line  string
	Point *Point
}

// Scroll turns the wheel over a pane, or with none over what really scrolls in the page.
func (t *Tab) Scroll(ctx context.Context, pane *Element, direction string, pixels int) error {
	across := direction == "left" || direction == "right"
	if direction == "up" || direction == "left" {
		pixels = -pixels
	}
	f, err := t.scope(ctx)
	var from, to position
	if pane != nil {
		f = pane.frame
		err = pane.call(ctx, "beginScroll", params{"across": across}, &from)
	} else if err == nil {
		err = f.call(ctx, "beginScroll", params{"across": across}, &from)
	}
	if err != nil {
		return err
	}
	what := "the page"
	if from.Line != "" {
		what = t.show(f.element(from.Line).Node).Brief()
	}
	t.observing.frame, t.observing.selfEvident = f, true
	goal := min(max(from.At+pixels, 0), from.Range)
	if goal == from.At {
		t.did(fmt.Sprintf("%s cannot scroll further %s: %s", what, direction, from.describe(across)))
		return nil
	}
	// Where the wheel would go to something else, the scroller is moved directly.
	wheel := from.Point != nil && f.Parent == ""
	if wheel {
		delta := params{"deltaX": 0, "deltaY": goal - from.At}
		if across {
			delta = params{"deltaX": goal - from.At, "deltaY": 0}
		}
		if err := waitAll(ctx, t.mouse(spot{*from.Point, t.Session, *from.Point}, "mouseWheel", delta)); err != nil {
			return err
		}
	}
	if err := f.call(ctx, "endScroll", params{"across": across, "from": from.At, "to": goal, "wheeled": wheel}, &to); err != nil {
		return err
	}
	if to.At == from.At {
		return fault.New(fault.NoEffect, "%s did not move: the page kept the wheel for itself, or snapped back. It is %s", what, to.describe(across)).
			Try("scroll further, or go to an element: chrome-use scrollintoview SELECTOR")
	}
	if to.Line != "" {
		t.observing.subject = f.element(to.Line)
	}
	t.observing.rendered = true
	t.did(fmt.Sprintf("scrolled %s %s: %s", what, direction, to.describe(across)))
	return nil
}

func (p position) describe(across bool) string {
	axis, start, end := "y", "top", "bottom"
	if across {
		axis, start, end = "x", "left edge", "right edge"
	}
	text := fmt.Sprintf("at %s=%d of %d", axis, p.At, p.Range)
	switch {
	case p.Range == 0:
		return text + ", since all of it fits"
	case p.At <= 0:
		return text + ", the " + start
	case p.At >= p.Range:
		return text + ", the " + end
	default:
		return text
	}
}

// ScrollIntoView brings the element into the viewport.
func (e *Element) ScrollIntoView(ctx context.Context) error {
	t := e.tab()
	err := e.whenReady(ctx, func() error { return e.call(ctx, "scrollIntoView", nil, nil) })
	if err == nil {
		t.observing.frame, t.observing.selfEvident, t.observing.rendered = e.frame, true, true
		t.did("scrolled to " + t.show(e.Node).Brief())
	}
	return err
}
