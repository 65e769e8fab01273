package browser

import (
	"context"
	"encoding/json"

	"chrome-use/cdp"
	"chrome-use/internal/fault"
)

const dragSteps = 8

// DragTo drags the element onto another, by HTML5 drag and drop or by pointer
// events, whichever the page uses. It drops it at a point of the other, or with none in its middle.
func (e *Element) DragTo(ctx context.Context, target *Element, at *Point) error {
	t := e.tab()
	// The target goes first, so that a short drag needs no scrolling once it has begun.
	if err := target.whenReady(ctx, func() error { return target.call(ctx, "dropPoint", at, nil) }); err != nil {
		return err
	}
	var from aimed
	if err := e.whenReady(ctx, func() (err error) { from, err = e.aim(ctx, true, "pointerdown", 1); return err }); err != nil {
		return err
	}
	if err := e.call(ctx, "beginDrag", nil, nil); err != nil {
		return err
	}
	// A real drag would take hold of the person's own pointer.
	intercept := func(enabled bool) cdp.Request {
		return cdp.Request{Method: "Input.setInterceptDrags", SessionID: t.Session, Params: params{"enabled": enabled}}
	}
	defer t.driver.temporarily(intercept(true), intercept(false))()
	release := cdp.Request{Method: "Input.dispatchMouseEvent", SessionID: t.Session, Params: params{"type": "mouseReleased", "button": "left", "x": -1, "y": -1}}
	defer t.driver.promise(release)()

	mark := t.mark()
	e.about()
	start := spot{from.top, t.Session, from.top}
	moved := t.mouse(start, "mouseMoved", nil)
	t.Buttons = buttonBits["left"]
	v, err := e.frame.collectGuard(ctx, mark, moved, t.mouse(start, "mousePressed", params{"clickCount": 1}))
	if err == nil {
		err = e.judge(v)
	}
	d := drag{tab: t, mark: mark, at: from.top}
	if err == nil {
		err = d.carry(ctx, e, target.afterAction(), at)
	}
	if dropErr := d.drop(ctx, err == nil); err == nil {
		err = dropErr
	}
	if err != nil {
		return err
	}
	t.observing.rendered = true
	t.did("dragged " + t.show(e.Node).Brief() + " to " + t.show(target.Node).Brief())
	t.observing.confirm = func(ctx context.Context) error {
		var source, place struct{ Changed, Dropped bool }
		if e.frame.call(ctx, "endDrag", nil, &source) != nil || target.frame.call(ctx, "endDrag", nil, &place) != nil {
			return nil // The page has gone elsewhere, which the report says.
		}
		if source.Changed || place.Changed || place.Dropped || len(requestsIn(t.since(mark))) > 0 {
			return nil
		}
		return fault.New(fault.NoEffect, "%s was dragged to %s, but the page took no drop and nothing moved", e, target).
			Try("drag by its handle, or step by step with: chrome-use mouse move, down and up")
	}
	return nil
}

// drag is a drag in progress.
type drag struct {
	tab  *Tab
	mark int
	at   Point
	// data is set once the page has begun an HTML5 drag.
	data json.RawMessage
}

func (d *drag) carry(ctx context.Context, source, target *Element, at *Point) error {
	// Libraries start a drag only after the pointer has gone a few pixels.
	for _, nudge := range []float64{3, 4} {
		if err := d.move(ctx, Point{d.at.X + nudge, d.at.Y + nudge}); err != nil {
			return err
		}
	}
	if err := d.awaitStart(ctx, source.frame); err != nil {
		return err
	}
	var to Point
	if err := target.call(ctx, "dropPoint", at, &to); err != nil {
		return err
	}
	if target.frame.id != source.frame.id {
		if err := target.call(ctx, "beginDrag", nil, nil); err != nil {
			return err
		}
	}
	to, err := target.frame.toPage(ctx, to)
	// Lists sort as the pointer passes, which would move the target from under it, so the
	// pointer jumps to just short of it and comes to rest there.
	near := between(to, d.at, 1, 50)
	for step := 0; step <= dragSteps && err == nil; step++ {
		err = d.move(ctx, between(near, to, step, dragSteps))
	}
	return err
}

// awaitStart waits for Chrome to hand over a drag that the page has begun. On a busy machine that
// comes late, and the target would have had no dragover by the time of the drop.
func (d *drag) awaitStart(ctx context.Context, source *frame) error {
	var begun bool
	if err := source.call(ctx, "isDragging", nil, &begun); err != nil || !begun {
		return err
	}
	_, err := d.tab.within(ctx, requestCap, func() bool { _, ok := d.tab.last(d.mark, "Input.dragIntercepted"); return ok })
	return err
}

func (d *drag) move(ctx context.Context, to Point) error {
	t := d.tab
	d.at = to
	if d.data == nil {
		if err := waitAll(ctx, t.mouse(spot{to, t.Session, to}, "mouseMoved", nil)); err != nil {
			return err
		}
		if e, ok := t.last(d.mark, "Input.dragIntercepted"); ok {
			d.data = json.RawMessage(e.Get("data").Raw)
			return waitAll(ctx, d.send("dragEnter"))
		}
	} else if err := waitAll(ctx, d.send("dragOver")); err != nil {
		return err
	}
	return t.main().call(ctx, "nextFrame", nil, nil)
}

func (d *drag) send(kind string) pending {
	return d.tab.send("Input.dispatchDragEvent", params{"type": kind, "x": d.at.X, "y": d.at.Y, "data": d.data})
}

func (d *drag) drop(ctx context.Context, complete bool) error {
	t := d.tab
	t.Buttons = 0
	switch {
	case d.data == nil:
		return waitAll(ctx, t.mouse(spot{d.at, t.Session, d.at}, "mouseReleased", params{"button": "left", "clickCount": 1}))
	case complete:
		return waitAll(ctx, d.send("drop"))
	default:
		return waitAll(ctx, d.send("dragCancel"))
	}
}

// toPage carries a point of this frame out to the page's viewport.
func (f *frame) toPage(ctx context.Context, p Point) (Point, error) {
	err := f.eachOwner(ctx, func(owner *Element) error { return owner.call(ctx, "outOfFrame", p, &p) })
	return p, err
}
