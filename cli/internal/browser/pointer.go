package browser

import (
	"context"
	"errors"
	"fmt"
	"math"

	"chrome-use/internal/fault"
)

// Point is a place in a viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Click says how to click.
type Click struct {
	// Button is left, right or middle; empty is left.
	Button    string
	Double    bool
	Modifiers []string
}

var buttonBits = map[string]int{"left": 1, "right": 2, "middle": 4}

// spot is where to send mouse events: a CDP session, and a point in its own coordinates.
type spot struct {
	Point
	session string
	// top is the same place in the page's viewport.
	top Point
}

// aimed is a spot on an element.
type aimed struct {
	spot
	// LeavesField is set if a press there takes the focus from a field.
	LeavesField bool
}

// aim scrolls to the element and finds a point that hits it, through every frame
// around it. With a guard, stray input is stopped until that event arrives.
func (e *Element) aim(ctx context.Context, press bool, guard string, clicks int) (aimed, error) {
	var s aimed
	args := params{"press": press, "guard": guard, "clicks": clicks, "patient": !e.isLate()}
	if err := e.call(ctx, "aim", args, &s); err != nil {
		return s, err
	}
	s.session, s.top = e.frame.Session, s.Point
	return s, e.frame.eachOwner(ctx, func(owner *Element) error {
		owner.Node = e.Node
		err := owner.call(ctx, "aimThrough", params{"x": s.top.X, "y": s.top.Y, "guard": guard}, &s.top)
		if owner.frame.Session == s.session {
			s.Point = s.top
		}
		return err
	})
}

// eachOwner visits the frame's element, then that of the frame around it, up to the page.
func (f *frame) eachOwner(ctx context.Context, visit func(*Element) error) error {
	for ; f.Parent != ""; f = f.parent() {
		parent := f.parent()
		if parent == nil {
			return errFrameGone
		}
		if err := parent.call(ctx, "pageFacts", nil, nil); err != nil {
			return err
		}
		if err := visit(&Element{frame: parent, id: f.Element, document: parent.document}); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tab) mouse(s spot, kind string, extra params) pending {
	event := params{"type": kind, "x": s.X, "y": s.Y, "buttons": t.Buttons, "modifiers": t.heldModifiers()}
	for _, name := range []string{"middle", "right", "left"} {
		if t.Buttons&buttonBits[name] != 0 {
			event["button"] = name
		}
	}
	for key, value := range extra {
		event[key] = value
	}
	t.driver.acted = true
	t.Pointer = [2]float64{s.top.X, s.top.Y}
	return t.sendTo(s.session, "Input.dispatchMouseEvent", event)
}

// verdict is what the in-page guard saw. See refs/js/guard.js.
type verdict struct {
	State, Line, Link, Boxes string
}

// collectGuard waits for the input's replies, which a script could overtake, and asks the guard.
func (f *frame) collectGuard(ctx context.Context, mark int, input ...pending) (v verdict, err error) {
	t := f.tab
	err = t.unlessNavigating(mark, func() error {
		if err := waitAll(ctx, input...); err != nil {
			return err
		}
		document := f.document
		if err := f.call(ctx, "collectGuard", nil, &v); err != nil || f.document == document {
			return err
		}
		return errNavigated
	})
	if err == nil {
		return v, nil
	}
	// The page cannot be asked, but the guard has signalled each step.
	if e, ok := t.last(mark, "Runtime.bindingCalled"); ok {
		v.State = e.Get("payload").Str
	}
	if v.State == "pressed" {
		v.State = "done"
	}
	if errors.Is(err, errNavigated) || errors.Is(err, errFrameGone) {
		if v.State == "" {
			_, _ = t.within(ctx, handOver, func() bool { _, ok := t.last(mark, "Runtime.bindingCalled"); return ok })
			e, _ := t.last(mark, "Runtime.bindingCalled")
			v.State = map[string]string{"pressed": "done", "done": "done"}[e.Get("payload").Str]
		}
		if v.State == "done" {
			err = nil
		}
	}
	return v, err
}

// press clicks the element once it is ready, and fails unless the element had the whole click.
func (e *Element) press(ctx context.Context, c Click) (v verdict, err error) {
	t := e.tab()
	button, clicks, last := "left", 1, "click"
	switch {
	case c.Button == "right":
		button, last = c.Button, "contextmenu"
	case c.Button == "middle":
		button, last = c.Button, "auxclick"
	case c.Double:
		clicks, last = 2, "dblclick"
	}
	modifiers, err := t.modifierBits(c.Modifiers)
	if err != nil {
		return v, err
	}
	if err := t.noteFront(ctx); err != nil {
		return v, err
	}
	err = e.whenReady(ctx, func() error {
		s, err := e.aim(ctx, true, last, clicks)
		if err != nil {
			return err
		}
		mark := t.mark()
		e.about()
		t.Buttons = 0
		input := []pending{t.mouse(s.spot, "mouseMoved", params{"modifiers": modifiers})}
		for n := 1; n <= clicks; n++ {
			input = append(input, t.mouse(s.spot, "mousePressed", params{"button": button, "buttons": buttonBits[button], "clickCount": n, "modifiers": modifiers}))
			if s.LeavesField && n == 1 {
				s.spot = e.follow(ctx, s.spot, mark, input)
			}
			input = append(input, t.mouse(s.spot, "mouseReleased", params{"button": button, "clickCount": n, "modifiers": modifiers}))
		}
		if v, err = e.frame.collectGuard(ctx, mark, input...); err != nil {
			return err
		}
		if e.frame.Parent != "" && t.navigating(mark) == "" {
			_ = e.frame.eachOwner(ctx, func(owner *Element) error { return owner.frame.call(ctx, "collectGuard", nil, nil) })
		}
		return e.judge(v)
	})
	return v, err
}

// follow finds the element again between a press and its release. A field that loses
// the focus often shows its error at once, which pushes the button down.
func (e *Element) follow(ctx context.Context, s spot, mark int, input []pending) spot {
	if e.frame.Parent != "" {
		return s
	}
	// Whatever goes wrong, the release is sent, and the guard judges it.
	_ = e.tab().unlessNavigating(mark, func() error {
		if err := waitAll(ctx, input...); err != nil {
			return err
		}
		return e.afterAction().call(ctx, "reaim", s.Point, &s.Point)
	})
	s.top = s.Point
	return s
}

func (e *Element) judge(v verdict) error {
	switch v.State {
	case "done":
		return nil
	case "missed":
		if hit := e.frame.element(v.Line); hit.Node.Role != "html" && hit.Node.Role != "body" {
			return fault.New(fault.ElementCovered, "as the pointer arrived, %s took the place of %s. Nothing was clicked.", hit, e).Try("chrome-use snapshot -i")
		}
		return e.explain(&refusal{Code: string(fault.ElementMoving)})
	case "":
		return fault.New(fault.NoEffect, "the click never reached %s", e).Try("see what is there: chrome-use screenshot")
	default:
		return fault.New(fault.InputInterrupted, "%s had the press, but the page moved or replaced it before the release, so it was not clicked. Nothing else was.", e).
			Try("see what the press did with chrome-use snapshot --diff, then click again")
	}
}

// Click clicks the element.
func (e *Element) Click(ctx context.Context, c Click) error {
	t := e.tab()
	v, err := e.press(ctx, c)
	if v.State == "done" {
		verb := "clicked "
		if c.Double {
			verb = "double-clicked "
		} else if c.Button == "right" || c.Button == "middle" {
			verb = c.Button + "-clicked "
		}
		t.did(verb + t.show(e.Node).Brief())
	}
	if err != nil || v.Link == "" {
		return err
	}
	return t.openLink(ctx, v.Link)
}

// Hover rests the pointer on the element.
func (e *Element) Hover(ctx context.Context) error {
	t := e.tab()
	return e.whenReady(ctx, func() error {
		s, err := e.aim(ctx, false, "", 0)
		if err == nil {
			err = e.frame.call(ctx, "watch", nil, nil)
		}
		if err != nil {
			return err
		}
		e.about()
		t.observing.rendered = true
		t.observing.unwatched = true // A :hover rule changes the page with no mutation.
		t.did("hovering over " + t.show(e.Node).Brief())
		return waitAll(ctx, t.mouse(s.spot, "mouseMoved", nil))
	})
}

func (t *Tab) pointerSpot() spot {
	at := Point{t.Pointer[0], t.Pointer[1]}
	return spot{at, t.Session, at}
}

// raw sends one mouse event to the page as it is, with no element to check.
func (t *Tab) raw(ctx context.Context, did string, send func() pending) error {
	if err := t.main().call(ctx, "watch", nil, nil); err != nil {
		return err
	}
	t.observing.rendered, t.observing.selfEvident = true, true
	t.did(did)
	return waitAll(ctx, send())
}

// MouseMove moves the pointer to a point of the viewport, in steps.
func (t *Tab) MouseMove(ctx context.Context, to Point, steps int) error {
	view, err := t.main().viewport(ctx)
	if err != nil {
		return err
	}
	if to.X < 0 || to.Y < 0 || to.X >= view.Width || to.Y >= view.Height {
		return fault.New(fault.NoEffect, "%g,%g is outside the viewport of %g×%g", to.X, to.Y, view.Width, view.Height).Try("find the place with: chrome-use get box SELECTOR")
	}
	from := t.pointerSpot()
	for step := 1; step <= steps && err == nil; step++ {
		at := between(from.top, to, step, steps)
		err = t.raw(ctx, fmt.Sprintf("moved the mouse to %g,%g", to.X, to.Y), func() pending { return t.mouse(spot{at, t.Session, at}, "mouseMoved", nil) })
	}
	return err
}

func between(from, to Point, step, steps int) Point {
	share := float64(step) / float64(steps)
	return Point{from.X + (to.X-from.X)*share, from.Y + (to.Y-from.Y)*share}
}

// MouseButton presses or releases a button where the pointer is.
func (t *Tab) MouseButton(ctx context.Context, button string, down bool) error {
	kind, verb := "mouseReleased", "released"
	if t.Buttons &^= buttonBits[button]; down {
		kind, verb = "mousePressed", "pressed"
		t.Buttons |= buttonBits[button]
	}
	s := t.pointerSpot()
	if err := t.noteFront(ctx); err != nil {
		return err
	}
	return t.raw(ctx, fmt.Sprintf("%s the %s button at %g,%g", verb, button, math.Round(s.X), math.Round(s.Y)), func() pending {
		return t.mouse(s, kind, params{"button": button, "clickCount": 1})
	})
}

// MouseClick clicks where the pointer is.
func (t *Tab) MouseClick(ctx context.Context, button string, count int) error {
	s := t.pointerSpot()
	err := t.noteFront(ctx)
	for n := 1; n <= count && err == nil; n++ {
		err = t.raw(ctx, fmt.Sprintf("clicked the %s button at %g,%g", button, math.Round(s.X), math.Round(s.Y)), func() pending {
			t.mouse(s, "mousePressed", params{"button": button, "buttons": buttonBits[button], "clickCount": n})
			return t.mouse(s, "mouseReleased", params{"button": button, "clickCount": n})
		})
	}
	return err
}

// MouseWheel turns the wheel where the pointer is.
func (t *Tab) MouseWheel(ctx context.Context, dx, dy float64) error {
	s := t.pointerSpot()
	return t.raw(ctx, fmt.Sprintf("turned the wheel by %g,%g at %g,%g", dx, dy, math.Round(s.X), math.Round(s.Y)), func() pending {
		return t.mouse(s, "mouseWheel", params{"deltaX": dx, "deltaY": dy})
	})
}
