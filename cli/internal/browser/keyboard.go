package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"chrome-use/internal/fault"
)

func (t *Tab) key(k key, down bool, modifiers int) pending {
	t.driver.acted = true
	return t.send("Input.dispatchKeyEvent", k.event(down, modifiers, t.Mac))
}

// chord presses keys in order and releases them in reverse.
func (t *Tab) chord(keys ...key) (input []pending) {
	modifiers := t.heldModifiers()
	for _, k := range keys {
		modifiers |= k.bit
		input = append(input, t.key(k, true, modifiers))
	}
	for _, k := range slices.Backward(keys) {
		modifiers &^= k.bit
		input = append(input, t.key(k, false, modifiers))
	}
	return input
}

// shortcut presses a chord that this program names.
func (t *Tab) shortcut(chord string) []pending {
	keys, _ := parseChord(chord, t.Mac)
	return t.chord(keys...)
}

// strike types text a key at a time, each after the page has dealt with the last.
func (t *Tab) strike(ctx context.Context, text string) error {
	mark := t.mark()
	for _, r := range text {
		var input []pending
		switch r {
		case '\n':
			input = t.shortcut("Enter")
		case '\t':
			input = []pending{t.insert("\t")}
		default:
			input = t.chord(characterKey(r))
		}
		if err := waitAll(ctx, input...); err != nil {
			return err
		}
		// After a navigation no guard is left to keep the rest from another page's field.
		if p := progressOf(t.since(mark), t.Target); p.started {
			return errNavigated
		}
	}
	return nil
}

func (t *Tab) insert(text string) pending {
	t.driver.acted = true
	return t.send("Input.insertText", params{"text": text})
}

// focusedElement returns what has the keyboard, in whichever frame, or nil.
func (t *Tab) focusedElement(ctx context.Context, watch bool) (el *Element, editable bool, err error) {
	for f := t.main(); ; {
		var target struct {
			Line            string
			Editable, Frame bool
		}
		if err := f.call(ctx, "keyboardTarget", params{"watch": watch}, &target); err != nil || target.Line == "" {
			return el, false, err
		}
		if el = f.element(target.Line); !target.Frame {
			return el, target.Editable, nil
		}
		var inner frameElement
		if err := el.call(ctx, "frameOf", nil, &inner); err != nil {
			return nil, false, err
		}
		if f, err = f.child(ctx, inner); err != nil {
			return nil, false, err
		}
	}
}

// toFocus sends keys to whatever has the focus, and says what that was and what has it afterward.
func (t *Tab) toFocus(ctx context.Context, did string, send func() error) error {
	el, _, err := t.focusedElement(ctx, true)
	if err == nil {
		err = t.noteFront(ctx)
	}
	if err != nil {
		return err
	}
	o := t.observing
	if t.did(did + " on the page"); el != nil {
		el.about()
		t.did(did + " in " + t.show(el.Node).Brief())
	}
	o.rendered = true
	o.confirm = func(ctx context.Context) error {
		if t.navigating(o.mark) != "" {
			return nil
		}
		now, _, _ := t.focusedElement(ctx, false)
		if now != nil && (el == nil || now.Node.Ref != el.Node.Ref) {
			o.Notes = append(o.Notes, "focus: "+t.show(now.Node).Brief())
		}
		o.mutated = o.mutated || now != nil && el != nil && now.Node.State != el.Node.State
		return nil
	}
	return send()
}

// Press presses a key or a chord.
func (t *Tab) Press(ctx context.Context, chord string) error {
	keys, err := parseChord(chord, t.Mac)
	if err != nil {
		return err
	}
	t.noteKey(ctx, keys...)
	return t.toFocus(ctx, "pressed "+chord, func() error { return waitAll(ctx, t.chord(keys...)...) })
}

// Hold presses or releases one key. A modifier applies to later input until it is released.
func (t *Tab) Hold(ctx context.Context, name string, down bool) error {
	k, err := parseKey(name, t.Mac)
	if err != nil {
		return err
	}
	t.observing.selfEvident = true
	t.noteKey(ctx, k)
	return t.toFocus(ctx, map[bool]string{true: "holding ", false: "released "}[down]+name, func() error {
		if t.Held = slices.DeleteFunc(t.Held, func(held string) bool { return held == k.name }); down {
			t.Held = append(t.Held, k.name)
		}
		return waitAll(ctx, t.key(k, down, t.heldModifiers()))
	})
}

// TypeAtFocus types into whatever has the focus, and reads it back if that is a field.
func (t *Tab) TypeAtFocus(ctx context.Context, text Text) error {
	el, editable, err := t.focusedElement(ctx, false)
	switch {
	case err != nil:
		return err
	case editable:
		return el.edit(ctx, text, false)
	case text.Whole:
		return fault.New(fault.WrongElement, "no text field has the focus. Nothing was typed.").Try("chrome-use fill SELECTOR TEXT")
	}
	did := fmt.Sprintf("no text field has the focus; pressed %d keys", utf8.RuneCountInString(text.Value))
	return t.toFocus(ctx, did, func() error { return t.strike(ctx, strings.ReplaceAll(text.Value, "\r\n", "\n")) })
}

// Focus gives the element the keyboard.
func (e *Element) Focus(ctx context.Context) error {
	t := e.tab()
	if err := e.whenReady(ctx, func() error { return e.call(ctx, "focus", nil, nil) }); err != nil {
		return err
	}
	e.about()
	t.observing.selfEvident = true
	t.did("focused " + t.show(e.Node).Brief())
	return e.awaitFrameFocus(ctx)
}

// awaitFrameFocus waits until the browser knows that the element's frame has the
// focus. Before that, it would send keys to the last frame that had it.
func (e *Element) awaitFrameFocus(ctx context.Context) error {
	return e.frame.eachOwner(ctx, func(owner *Element) error {
		for range 50 {
			var has bool
			if err := owner.call(ctx, "hasFocus", nil, &has); err != nil || has {
				return err
			}
			if err := Pause(ctx, pollEvery); err != nil {
				return err
			}
		}
		return e.explain(&refusal{Code: "not_focusable"})
	})
}
