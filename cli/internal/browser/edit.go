package browser

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/internal/script"
)

// mostRetyped is the longest text that fill tries again key by key.
const mostRetyped = 64

// Text is something to put in a field.
type Text struct {
	Value string
	// Secret keeps it out of every later snapshot and report.
	Secret bool
	// Whole inserts it in one piece, with no key events.
	Whole bool
}

// reading is the state of a field. See readField in refs/js/fields.js.
type reading struct {
	Value, Checked, Line string
	Secret, Radio        bool
	MaxLength            int
}

func (e *Element) read(ctx context.Context) (r reading, err error) {
	after := e.afterAction()
	if err = after.call(ctx, "readField", nil, &r); err == nil {
		context := e.Node.Context
		e.Node = e.frame.element(r.Line).Node
		e.Node.Context = context
	}
	return r, err
}

// IsSecret reports whether the element is, or labels, a field for a password or a card number.
func (e *Element) IsSecret(ctx context.Context) bool {
	field, err := e.field(ctx, "text", "")
	if err != nil {
		return true
	}
	now, err := field.read(ctx)
	return err != nil || now.Secret
}

// field returns the control of a kind that the element is, labels or wraps.
func (e *Element) field(ctx context.Context, kind, otherwise string) (*Element, error) {
	field, err := e.related(ctx, "field", params{"kind": kind})
	if err == nil && field == nil {
		err = e.wrongKind(otherwise)
	}
	return field, err
}

// Fill replaces the field's content, and fails unless the field kept it.
func (e *Element) Fill(ctx context.Context, text Text) error {
	text.Whole = true
	return e.edit(ctx, text, true)
}

// Type adds text to the field with real keys, and fails unless the field kept it.
func (e *Element) Type(ctx context.Context, text Text) error { return e.edit(ctx, text, false) }

// editing is one change to a field. See beginEdit in refs/js/fields.js.
type editing struct {
	Mode, Want, Before string
	HadFocus           bool

	field   *Element
	text    Text
	replace bool
}

func (e *Element) edit(ctx context.Context, text Text, replace bool) error {
	t := e.tab()
	text.Value = strings.ReplaceAll(text.Value, "\r\n", "\n")
	ed := &editing{text: text, replace: replace}
	err := e.whenReady(ctx, func() (err error) {
		if ed.field, err = e.field(ctx, "text", "takes no text"); err == nil {
			err = ed.begin(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	// In a field of one line, a last newline is a press of Enter, after the text is checked.
	submit := ed.Mode == "line" && strings.HasSuffix(text.Value, "\n")
	if submit {
		ed.text.Value, ed.Want = strings.TrimSuffix(text.Value, "\n"), strings.Replace(ed.Want, "\n", "", 1)
	}
	t.observing.selfEvident = true
	now, err := ed.enter(ctx)
	// Some masks take only one character at a time.
	if err == nil && !ed.holds(now) && replace && ed.Mode == "line" && len(text.Value) <= mostRetyped && !ed.overflows(now) && text.Value != "" {
		ed.text.Whole = false
		if err = ed.begin(ctx); err == nil {
			now, err = ed.enter(ctx)
		}
	}
	if err != nil {
		return err
	}
	t.driver.trail.Plain = now.Line != "" && !now.Secret
	verb := map[bool]string{true: "filled ", false: "typed into "}[replace]
	t.did(verb + t.show(ed.field.Node).String())
	if submit {
		if err := ed.check(now); err != nil {
			return err
		}
		t.did(t.observing.Did + ", then pressed Enter")
		return waitAll(ctx, t.shortcut("Enter")...)
	}
	t.observing.confirm = func(ctx context.Context) error {
		// A field that has since left the page is judged by what it held until then.
		if t.navigating(t.observing.mark) == "" && now.Line != "" {
			if later, err := ed.read(ctx); err == nil {
				now = later
			}
		}
		if t.did(verb + t.show(ed.field.Node).String()); !replace && ed.Mode == "lines" && ed.holds(now) && now.Value != ed.Want {
			t.observing.Notes = append(t.observing.Notes, "the page changed the text as it was typed; fill, or type --insert, sends no keys for it to act on")
		}
		return ed.check(now)
	}
	return nil
}

func (ed *editing) begin(ctx context.Context) error {
	args := params{"text": ed.text.Value, "replace": ed.replace, "secret": ed.text.Secret}
	if err := ed.field.call(ctx, "beginEdit", args, ed); err != nil {
		return err
	}
	ed.field.about()
	return ed.field.awaitFrameFocus(ctx)
}

// enter sends the text and reads the field at once.
func (ed *editing) enter(ctx context.Context) (now reading, err error) {
	t := ed.field.tab()
	mark := t.mark()
	var input []pending
	switch {
	case ed.Mode == "set":
		t.driver.acted = true
	case ed.Mode == "editor" && ed.replace:
		// Editors keep their own selection, which only their own shortcuts move.
		err = waitAll(ctx, append(t.shortcut("ControlOrMeta+a"), t.shortcut("Backspace")...)...)
	case ed.Mode == "editor" && !ed.HadFocus:
		err = waitAll(ctx, t.shortcut(map[bool]string{true: "Meta+ArrowDown", false: "Control+End"}[t.Mac])...)
	case ed.replace && ed.Before != "" && (ed.text.Value == "" || !ed.text.Whole):
		input = t.shortcut("Backspace")
	}
	switch {
	case err != nil || ed.Mode == "set" || ed.text.Value == "":
	case !ed.text.Whole:
		err = t.strike(ctx, ed.text.Value)
	case ed.Mode == "editor" && strings.Contains(ed.text.Value, "\n"):
		// An editor reflows or indents typed lines, and takes pasted ones as they are.
		var pasted bool
		if err = ed.field.afterAction().call(ctx, "paste", params{"text": ed.text.Value}, &pasted); err == nil && !pasted {
			input = append(input, t.insert(ed.text.Value))
		}
	default:
		input = append(input, t.insert(ed.text.Value))
	}
	// Older editors and filters copy a field's content only when a key comes up. A phone's keyboard sends this one.
	if err == nil && ed.replace && ed.text.Whole && ed.Mode != "set" && ed.text.Value != "" {
		input = append(input, t.key(key{name: "Unidentified", number: 229}, false, 0))
	}
	var v verdict
	if err == nil && ed.Mode != "set" {
		v, err = ed.field.frame.collectGuard(ctx, mark, input...)
	}
	if err == nil && v.Line != "" {
		_, _ = ed.field.read(ctx)
		return now, fault.New(fault.FocusLost, "the page moved the focus to %s, which was given none of the text. The field is now %s",
			ed.field.frame.element(v.Line), ed.field.Node).Try("fill it again: chrome-use fill @e%d TEXT", ed.field.Node.Ref)
	}
	if v.Boxes != "" {
		ed.Want = ed.text.Value
		return reading{Value: v.Boxes}, err
	}
	if err == nil {
		err = t.unlessNavigating(mark, func() (err error) { now, err = ed.read(ctx); return err })
	}
	// A page that leaves on the last character, as after a one-time code, has had all of it.
	if (errors.Is(err, errNavigated) || isGone(err)) && (v.State == "done" || ed.Mode == "set") {
		return reading{Value: ed.Want}, nil
	}
	return now, err
}

//go:embed js/*.js
var embedded embed.FS

// pageFunction is the source of a function in js/, to call in the page's own world.
func pageFunction(file, name string) string {
	modules, _ := fs.Sub(embedded, "js")
	return "function(){" + script.Bundle(modules, file, name+"(this)") + "}"
}

func (ed *editing) read(ctx context.Context) (reading, error) {
	now, err := ed.field.read(ctx)
	if err != nil || ed.Mode != "editor" || ed.holds(now) {
		return now, err
	}
	f := ed.field.frame
	object, err := ed.field.afterAction().object(ctx)
	if err == nil {
		object, err = f.inPageWorld(ctx, object, objectGroup)
	}
	if err != nil {
		return now, err
	}
	reply, err := f.send("Runtime.callFunctionOn", params{"objectId": object, "functionDeclaration": pageFunction("editor.js", "editorText"), "returnByValue": true}).wait(ctx)
	if whole := reply.Get("result.value"); whole.Str != "" {
		now.Value = whole.Str
	}
	return now, err
}

func (ed *editing) holds(now reading) bool {
	if now.Secret && !isCodeLike(ed.Want) {
		return strings.TrimSpace(now.Value) == strings.TrimSpace(ed.Want) || ed.Mode == "editor" && kept(ed.Want, now.Value)
	}
	if kept(ed.Want, now.Value) {
		return true
	}
	// Typed text may land mid-way, or be completed by the page.
	typed := squeeze(ed.text.Value)
	return !ed.replace && (typed == "" || strings.Count(squeeze(now.Value), typed) > strings.Count(squeeze(ed.Before), typed))
}

func (ed *editing) overflows(now reading) bool {
	return now.MaxLength >= 0 && utf8.RuneCountInString(ed.Want) > now.MaxLength
}

func (ed *editing) check(now reading) error {
	if ed.holds(now) {
		return nil
	}
	holds := printable.Quote(printable.Shorten(now.Value, 200))
	if now.Secret {
		holds = "something else (hidden)"
	}
	failure := fault.New(fault.ValueRejected, "%s did not keep the text. It now holds %s", ed.field, holds)
	switch {
	case ed.overflows(now) && now.MaxLength == 1:
		return failure.Try("it takes one character; for a code split over several boxes: chrome-use type @e%d TEXT", ed.field.Node.Ref)
	case ed.overflows(now):
		return failure.Try("it takes at most %d characters", now.MaxLength)
	default:
		return failure.Try("see whether the page says why: chrome-use snapshot --diff")
	}
}
