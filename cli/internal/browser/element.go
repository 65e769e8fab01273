package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

// Element is one element of a page, as it was when found.
type Element struct {
	Node    refs.Node
	Visible bool

	frame    *frame
	id       int
	document string
	// asShown is set for one that the caller named by its ref.
	asShown  bool
	selector string
	// row and css help to find one that was named by its ref again.
	row, css string
	// deadline ends the wait for it to become usable.
	deadline time.Time
}

// element makes an Element of a line that this frame has just returned.
func (f *frame) element(line string) *Element {
	return &Element{Node: f.nodes(line)[0], frame: f, id: refs.Parse(line)[0].Ref, document: f.document, Visible: true}
}

func (e *Element) String() string { return e.Node.Brief() }

func (e *Element) tab() *Tab { return e.frame.tab }

func (e *Element) operation(op string, args any) operation {
	return operation{Op: op, Args: args, ID: e.id, Of: e.document, AsShown: e.asShown}
}

// call runs an operation of refs/js/main.js on the element.
func (e *Element) call(ctx context.Context, op string, args, out any) error {
	return e.explain(e.frame.run(ctx, e.operation(op, args), out))
}

// afterAction is the element for reading back, when the action may rightly have renamed it.
func (e *Element) afterAction() *Element {
	after := *e
	after.asShown = false
	return &after
}

// related runs an operation that answers with another element, or with none.
func (e *Element) related(ctx context.Context, op string, args any) (*Element, error) {
	var line string
	if err := e.call(ctx, op, args, &line); err != nil || line == "" {
		return nil, err
	}
	other := e.frame.element(line)
	if other.id == e.id {
		other.asShown, other.Node.Context = e.asShown, e.Node.Context
	}
	other.deadline = e.deadline
	return other, nil
}

// object is the element's id for the DevTools protocol.
func (e *Element) object(ctx context.Context) (string, error) {
	result, err := e.frame.invoke(ctx, e.operation("element", nil), false)
	if err == nil && result.Get("subtype").Str != "node" {
		err = e.explain(&refusal{Code: "element_gone"})
	}
	return result.Get("objectId").Str, err
}

// Ask answers one of the questions in refs/js/inspect.js.
func (e *Element) Ask(ctx context.Context, what string, out any, names ...string) error {
	return e.call(ctx, "ask", params{"what": what, "names": names}, out)
}

// removed marks a page_changed error whose element is no longer in the page.
type removed struct {
	Gone bool `json:"gone"`
}

func isGone(err error) bool {
	var failure *fault.Error
	return errors.As(err, &failure) && failure.Data == removed{true}
}

// explain turns the page's refusal into an error that names the element.
func (e *Element) explain(err error) error {
	var r *refusal
	if !errors.As(err, &r) {
		return err
	}
	because := ""
	if r.Detail != "" {
		because = ": " + r.Detail
	}
	var other refs.Node
	if r.Line != "" {
		other = e.frame.element(r.Line).Node
	}
	const look = "chrome-use snapshot -i"
	switch code := fault.Code(r.Code); code {
	case "other_document", "element_gone":
		what := map[fault.Code]string{"other_document": "is from a page that is no longer open", "element_gone": "is no longer in the page"}[code]
		failure := fault.New(fault.PageChanged, "page changed — re-run snapshot. @e%d %s. Nothing was done.", e.Node.Ref, what)
		failure.Data = removed{true}
		return failure.Try(look)
	case fault.PageChanged:
		was := ""
		if r.Detail != "" && r.Detail != other.Within() {
			was = " (it was in " + printable.Quote(r.Detail) + ")"
		}
		return fault.New(code, "page changed — re-run snapshot. The element is now %s%s. Nothing was done.", other, was).Try(look)
	case fault.ElementCovered:
		return fault.New(code, "%s is covered by %s. Nothing was done.", e, e.tab().show(other).Brief()).Try("dismiss it first: %s -s @e%d", look, other.Ref)
	case fault.ElementHidden:
		return fault.New(code, "%s is not visible%s. Nothing was done.", e, because).Try("open or hover what holds it; see what is visible: %s", look)
	case fault.ElementDisabled:
		return fault.New(code, "%s is disabled%s. Nothing was done.", e, because).Try("see what the page still needs: %s", look)
	case fault.ElementReadonly:
		return fault.New(code, "%s is read-only. Nothing was changed.", e.Node).Try("if it opens a picker, use that: chrome-use click @e%d", e.Node.Ref)
	case fault.ElementMoving:
		return fault.New(code, "%s keeps moving. Nothing was clicked.", e).Try("run it again once the page is still")
	case fault.ValueRejected:
		return fault.New(code, "%s cannot take that%s. Nothing was changed.", e.Node, because).Try("give it a value of that form")
	case fault.OptionNotFound, fault.OptionAmbiguous, fault.OptionDisabled:
		return fault.New(code, "in %s, %s. Nothing was chosen.", e, r.Detail).Try("name one option by its label or value")
	case "not_editable":
		return e.wrongKind("takes no text")
	case "native_option":
		return fault.New(fault.WrongElement, "%s is an option of a native select, which takes no click", e).Try("chrome-use select SELECTOR %s", e.Node.Name)
	case "not_scrollable":
		return fault.New(fault.WrongElement, "nothing in or around %s scrolls that way", e).Try("panes that scroll show scroll= in: %s", look)
	case "not_focusable":
		if r.Line != "" {
			return fault.New(fault.FocusLost, "%s did not take the focus; it is on %s. Nothing was typed.", e, other.Brief()).Try(look)
		}
		return fault.New(fault.FocusLost, "%s did not take the focus. Nothing was typed.", e).Try("click it instead: chrome-use click @e%d", e.Node.Ref)
	default:
		return fault.New(fault.WrongElement, "%s %s", e, r.Detail).Try(look)
	}
}

// wrongKind refuses an action that the element is not made for, and names the one that it is.
func (e *Element) wrongKind(what string) error {
	hint := "chrome-use snapshot -i"
	verb := map[string]string{"checkbox": "check", "radio": "check", "switch": "check", "combobox": "select", "listbox": "select", "button": "click", "link": "click", "textbox": "fill"}
	if v := verb[e.Node.Role]; v != "" {
		hint = fmt.Sprintf("use: chrome-use %s @e%d", v, e.Node.Ref)
	}
	return fault.New(fault.WrongElement, "%s %s. Nothing was done.", e, what).Try("%s", hint)
}

// whenReady repeats try while it fails for a reason that passes and has done nothing.
// A selector is resolved afresh each time, since the page may replace its element.
func (e *Element) whenReady(ctx context.Context, try func() error) error {
	var earlier error
	for {
		err := e.tab().driver.orEarlier(try(), earlier)
		bySelector := e.selector != "" && !e.asShown
		passing := fault.Is(err, fault.ElementHidden, fault.ElementDisabled, fault.ElementCovered, fault.ElementMoving, fault.ElementReadonly) ||
			bySelector && isGone(err)
		if !passing || e.isLate() || Pause(ctx, pollEvery) != nil {
			return err
		}
		if earlier = err; bySelector {
			again, err := e.tab().find(ctx, e.selector, time.Until(e.deadline), false)
			if err != nil {
				return e.tab().driver.orEarlier(err, earlier)
			}
			again.deadline = e.deadline
			*e = *again
		}
	}
}

// orEarlier gives the reason of the last attempt, when time ran out before the next one did anything.
func (d *Driver) orEarlier(err, earlier error) error {
	if earlier != nil && !d.acted && errors.Is(err, context.DeadlineExceeded) {
		return earlier
	}
	return err
}

func (e *Element) isLate() bool { return time.Now().After(e.deadline) }

// show notes that a line is about to be printed, so that its ref is good as printed.
func (t *Tab) show(n refs.Node) refs.Node {
	if n.Is(refs.Unseen) {
		t.unseen = append(t.unseen, n.Ref)
	}
	return n
}

// MarkShown tells the pages which changed elements the caller has now been shown.
// If that fails, those refs are refused, which is safe.
func (d *Driver) MarkShown(ctx context.Context) {
	for _, t := range d.tabs {
		ids := map[*refs.Document][]int{}
		for _, ref := range t.unseen {
			if doc, id := d.state.Refs.Find(ref); doc != nil {
				ids[doc] = append(ids[doc], id)
			}
		}
		for doc, list := range ids {
			if f := t.frameAt(doc.Frame); f != nil {
				_ = f.call(ctx, "markShown", params{"ids": list, "of": doc.ID}, nil)
			}
		}
		t.unseen = nil
	}
}
