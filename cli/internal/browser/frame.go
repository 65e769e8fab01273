package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/refs"
)

// frameLimit is how long a frame may hold up the rest of its page.
const frameLimit = 1500 * time.Millisecond

// objectGroup holds the remote objects that are needed only for one step.
const objectGroup = "chrome-use"

var (
	errNavigated   = errors.New("the page navigated")
	errFrameGone   = fault.New(fault.FrameGone, "the frame has left the page").Try("chrome-use frame main, then chrome-use snapshot -i")
	errFrameSilent = errors.New("the frame does not answer")
	errReinstall   = errors.New("the code is not installed in this document")
)

// frame is the page itself or a frame in it, as a place to run the in-page code.
type frame struct {
	*state.Frame
	tab *Tab
	id  string
	// document is the id of the document that answered last.
	document string
}

// frameAt returns a known frame, or nil.
func (t *Tab) frameAt(id string) *frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Frames == nil {
		t.Frames = map[string]*state.Frame{}
	}
	if t.Children == nil {
		t.Children = map[string]string{}
	}
	// A page's main frame has the id of its target.
	if id == t.Target && t.Frames[id] == nil {
		t.Frames[id] = &state.Frame{Session: t.Session}
	}
	if t.Frames[id] == nil {
		return nil
	}
	return &frame{Frame: t.Frames[id], tab: t, id: id}
}

func (t *Tab) main() *frame { return t.frameAt(t.Target) }

// scope is the frame that `frame` chose, else the page.
func (t *Tab) scope(ctx context.Context) (*frame, error) {
	if t.Frame == "" {
		return t.main(), nil
	}
	return t.findFrame(ctx, t.Frame)
}

// findFrame searches the page for a frame that this attachment has not met.
func (t *Tab) findFrame(ctx context.Context, id string) (*frame, error) {
	if f := t.frameAt(id); f != nil {
		return f, nil
	}
	if _, err := t.allFrames(ctx); err != nil {
		return nil, err
	}
	if f := t.frameAt(id); f != nil {
		return f, nil
	}
	return nil, errFrameGone
}

// allFrames lists the page and each visible frame in it that answers.
func (t *Tab) allFrames(ctx context.Context) (frames []*frame, err error) {
	results, err := t.main().query(ctx, search{Steps: []refs.Step{}, CountOnly: true}, nil)
	for _, result := range results {
		frames = append(frames, result.frame)
	}
	return frames, err
}

func (f *frame) parent() *frame { return f.tab.frameAt(f.Parent) }

func (f *frame) send(method string, p any) pending { return f.tab.sendTo(f.Session, method, p) }

// locate finds the CDP session that reaches a frame. A navigation can move it to or from a process of its own.
func (f *frame) locate(ctx context.Context) error {
	t := f.tab
	t.mu.Lock()
	session := t.Children[f.id]
	t.mu.Unlock()
	if session != "" {
		if _, err := t.sendTo(session, "Target.getTargetInfo", nil).Wait(ctx); err == nil {
			f.Session = session
			return nil
		}
	}
	// Chrome makes a frame a target only once it has been asked to list them.
	t.sendTo("", "Target.getTargets", params{"filter": []params{{"type": "iframe"}}})
	reply, err := t.driver.Call(ctx, "Target.attachToTarget", params{"targetId": f.id, "flatten": true})
	parent := f.parent()
	t.mu.Lock()
	delete(t.Children, f.id)
	if err == nil {
		f.Session = reply.Get("sessionId").Str
		t.Children[f.id] = f.Session
	}
	t.mu.Unlock()
	switch {
	case err == nil:
		t.enable(f.Session)
		return nil
	case !isChromeRefusal(err):
		return err
	case parent == nil:
		return errFrameGone
	default:
		f.Session = parent.Session
		return nil
	}
}

var installer = sync.OnceValue(refs.Installer)

func (f *frame) install(ctx context.Context) error {
	if f.Parent != "" {
		if err := f.locate(ctx); err != nil {
			return err
		}
	}
	world, err := f.send("Page.createIsolatedWorld", params{"frameId": f.id, "worldName": refs.World}).wait(ctx)
	if isChromeRefusal(err) && f.Parent != "" {
		return errFrameGone
	} else if err != nil {
		return err
	}
	f.Context = int(world.Get("executionContextId").Int())
	reply, err := f.send("Runtime.evaluate", params{"expression": installer(), "contextId": f.Context}).wait(ctx)
	if err == nil {
		err = bug(reply)
	}
	f.Handle, f.PageHandle = reply.Get("result.objectId").Str, ""
	return err
}

// bug is an exception in our own in-page code.
func bug(reply gjson.Result) error {
	if details := reply.Get("exceptionDetails"); details.Exists() {
		return fmt.Errorf("the in-page code failed: %s", exceptionText(details))
	}
	return nil
}

func refusalSays(err error, phrases ...string) bool {
	for _, phrase := range phrases {
		if isChromeRefusal(err) && strings.Contains(err.Error(), phrase) {
			return true
		}
	}
	return false
}

// installed runs use with a handle to the current document. It tries again only
// when Chrome says that nothing ran.
func (f *frame) installed(ctx context.Context, use func() error) (err error) {
	for range 4 {
		if err = nil; f.Handle == "" {
			err = f.install(ctx)
			if refusalSays(err, "navigated", "destroyed") {
				err = errReinstall
			}
		}
		if err == nil {
			err = use()
		} else {
			f.Handle = ""
		}
		stale := errors.Is(err, errReinstall) || errors.Is(err, errFrameGone) && f.Handle != "" ||
			refusalSays(err, "Cannot find context", "Could not find object", "Invalid remote object", "Cannot find default execution")
		if !stale {
			break
		}
		f.Handle, err = "", errNavigated
	}
	if refusalSays(err, "navigated", "destroyed", "Promise was collected") {
		return errNavigated
	}
	return err
}

// operation is the first argument of run in refs/js/main.js.
type operation struct {
	Op      string `json:"op"`
	Args    any    `json:"args"`
	ID      int    `json:"id,omitempty"`
	Of      string `json:"of,omitempty"`
	AsShown bool   `json:"asShown,omitempty"`
	// Badge rides along, to spare a call of its own.
	Badge *badge `json:"badge,omitempty"`

	objects []string
	// slow marks one that may take long on a large page.
	slow bool
}

// refusal is the in-page code's reason not to go on.
type refusal struct{ Code, Detail, Line string }

func (r *refusal) Error() string { return r.Code }

func (f *frame) invoke(ctx context.Context, op operation, byValue bool) (result gjson.Result, err error) {
	if f.Parent == "" {
		op.Badge = f.tab.driver.badge()
	}
	arguments := []params{{"value": op}}
	for _, id := range op.objects {
		arguments = append(arguments, params{"objectId": id})
	}
	err = f.installed(ctx, func() error {
		call := f.send("Runtime.callFunctionOn", params{
			"objectId": f.Handle, "functionDeclaration": refs.Caller(), "arguments": arguments,
			"awaitPromise": true, "returnByValue": byValue, "objectGroup": objectGroup, "silent": true,
		})
		wait := call.wait
		if op.slow {
			wait = call.waitLong
		}
		reply, err := wait(ctx)
		if result = reply.Get("result"); err != nil {
			return err
		} else if result.Get("type").Str == "undefined" {
			return errReinstall
		} else if result.Get("subtype").Str == "error" {
			return bug(reply)
		}
		return nil
	})
	return result, err
}

func (f *frame) run(ctx context.Context, op operation, out any) error {
	result, err := f.invoke(ctx, op, true)
	if err != nil {
		return err
	}
	reply := struct {
		Document string
		Value    any
		Refusal  *refusal
	}{Value: out}
	if err := json.Unmarshal([]byte(result.Get("value").Raw), &reply); err != nil {
		return err
	}
	f.document = reply.Document
	switch {
	case reply.Refusal == nil:
		return nil
	case reply.Refusal.Code == string(fault.PageTooDeep):
		return fault.New(fault.PageTooDeep, "the page nests its elements more than 1500 deep").Try("take a part of it: chrome-use snapshot -s SELECTOR")
	case reply.Refusal.Code == string(fault.InvalidSelector):
		_, cause, _ := strings.Cut(reply.Refusal.Detail, "': ")
		return fault.New(fault.InvalidSelector, "%s", cause).Try(selectorForms)
	default:
		return reply.Refusal
	}
}

// call runs an operation of refs/js/main.js, and stores its result in out.
func (f *frame) call(ctx context.Context, op string, args, out any) error {
	return f.run(ctx, operation{Op: op, Args: args}, out)
}

// nodes reads lines from this frame's document, and gives them the session's refs.
func (f *frame) nodes(lines string) []refs.Node {
	nodes := refs.Parse(lines)
	f.tab.driver.state.Refs.Number(nodes, refs.Document{ID: f.document, Tab: f.tab.Target, Frame: f.id})
	return nodes
}

// frameElement is an iframe as the in-page code reports it.
type frameElement struct {
	ID      int
	FrameID string
}

// child enters the frame of one of this document's elements.
func (f *frame) child(ctx context.Context, el frameElement) (*frame, error) {
	if el.FrameID == "" {
		owner := &Element{frame: f, id: el.ID, document: f.document}
		object, err := owner.object(ctx)
		if err != nil {
			return nil, err
		}
		node, err := f.send("DOM.describeNode", params{"objectId": object}).wait(ctx)
		if el.FrameID = node.Get("node.frameId").Str; err != nil {
			return nil, err
		} else if el.FrameID == "" {
			return nil, errFrameGone
		}
		if err := owner.call(ctx, "rememberFrame", params{"frameId": el.FrameID}, nil); err != nil {
			return nil, err
		}
	}
	t := f.tab
	t.mu.Lock()
	if t.Frames[el.FrameID] == nil {
		t.Frames[el.FrameID] = &state.Frame{}
	}
	t.Frames[el.FrameID].Parent, t.Frames[el.FrameID].Element = f.id, el.ID
	t.mu.Unlock()
	return t.frameAt(el.FrameID), nil
}

// eachChild visits frames in parallel, so that one that is stuck costs frameLimit
// and no more. It returns each one's error.
func (f *frame) eachChild(ctx context.Context, elements []frameElement, visit func(ctx context.Context, i int, child *frame) error) []error {
	errs := make([]error, len(elements))
	var wg sync.WaitGroup
	for i, el := range elements {
		// Each gets its own copy of the parent, whose handle it may renew.
		parent := &frame{Frame: new(*f.Frame), tab: f.tab, id: f.id, document: f.document}
		wg.Go(func() {
			limit := frameLimit
			if deadline, ok := ctx.Deadline(); ok {
				limit = min(limit, time.Until(deadline)/2)
			}
			probe, cancel := context.WithTimeoutCause(ctx, limit, errFrameSilent)
			defer cancel()
			child, err := parent.child(probe, el)
			if err == nil {
				err = child.call(probe, "pageFacts", nil, nil)
			}
			if err == nil {
				err = visit(ctx, i, child)
			}
			errs[i] = err
		})
	}
	wg.Wait()
	return errs
}

// forgetFrames drops the frames of a document that has gone. Chrome ends their sessions itself.
func (t *Tab) forgetFrames(ctx context.Context) {
	t.Frame = ""
	t.mu.Lock()
	maps.DeleteFunc(t.Frames, func(id string, _ *state.Frame) bool { return id != t.Target })
	children := maps.Clone(t.Children)
	t.mu.Unlock()
	for id, session := range children {
		if !t.driver.isLive(ctx, session) {
			t.mu.Lock()
			delete(t.Children, id)
			t.mu.Unlock()
		}
	}
}

// UseFrame makes selectors, snapshots and eval start from an element's frame.
func (e *Element) UseFrame(ctx context.Context) (Page, error) {
	var el frameElement
	if e.Node.Role != "iframe" && e.Node.Role != "frame" {
		return Page{}, fault.New(fault.WrongElement, "%s is not a frame", e).Try("frames show as [iframe] in: chrome-use snapshot -i")
	}
	if err := e.call(ctx, "frameOf", nil, &el); err != nil {
		return Page{}, err
	}
	child, err := e.frame.child(ctx, el)
	if err != nil {
		return Page{}, err
	}
	e.frame.tab.Frame = child.id
	return child.page(ctx)
}
