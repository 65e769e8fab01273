package browser

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// delegatorTypes is more kinds of event than a control listens for. A framework's root takes them all.
const delegatorTypes = 24

var pressEvents = []string{"click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"}

// askListeners asks for every listener in the document. It must ask from the page's own
// world: asked from an isolated one, Chrome crashes the page at a later garbage collection.
func (f *frame) askListeners(ctx context.Context) (call pending, err error) {
	if f.PageHandle == "" {
		if f.PageHandle, err = f.inPageWorld(ctx, f.Handle, ""); err != nil {
			return call, err
		}
	}
	return f.send("DOMDebugger.getEventListeners", params{"objectId": f.PageHandle, "depth": -1, "pierce": true}), nil
}

// inPageWorld is a node's object id in the page's own world.
func (f *frame) inPageWorld(ctx context.Context, object, group string) (string, error) {
	node, err := f.send("DOM.describeNode", params{"objectId": object}).wait(ctx)
	if err != nil {
		return "", err
	}
	reply, err := f.send("DOM.resolveNode", params{"backendNodeId": node.Get("node.backendNodeId").Int(), "objectGroup": group}).wait(ctx)
	return reply.Get("object.objectId").Str, err
}

// pressListeners lists the nodes that listen for presses, which no script can see.
func pressListeners(reply gjson.Result) []int {
	types := map[int]map[string]bool{}
	for _, listener := range reply.Get("listeners").Array() {
		node := int(listener.Get("backendNodeId").Int())
		if types[node] == nil {
			types[node] = map[string]bool{}
		}
		types[node][listener.Get("type").Str] = true
	}
	maps.DeleteFunc(types, func(node int, heard map[string]bool) bool {
		return node == 0 || len(heard) >= delegatorTypes || !slices.ContainsFunc(pressEvents, func(name string) bool { return heard[name] })
	})
	return slices.AppendSeq([]int{}, maps.Keys(types))
}

// introduceOwn leaves out the nodes of other frames, whose listeners Chrome lists
// too. Resolved here, such a node would get this frame's prototypes for good.
func (f *frame) introduceOwn(ctx context.Context, backendIDs []int, hasFrames bool) error {
	if !hasFrames {
		return f.introduce(ctx, backendIDs)
	}
	defer f.send("Runtime.releaseObjectGroup", params{"objectGroup": objectGroup + "-owners"})
	calls := make([]pending, len(backendIDs))
	for i, id := range backendIDs {
		calls[i] = f.send("DOM.resolveNode", params{"backendNodeId": id, "objectGroup": objectGroup + "-owners"})
	}
	// An object id is its context's id and a number.
	contextOf := func(object string) string { return strings.TrimRight(object, "0123456789") }
	own, foreign := []int{}, []int{}
	for i, call := range calls {
		switch reply, err := call.wait(ctx); {
		case err != nil && !isChromeRefusal(err):
			return err
		case contextOf(reply.Get("object.objectId").Str) == contextOf(f.PageHandle):
			own = append(own, backendIDs[i])
		default:
			foreign = append(foreign, backendIDs[i])
		}
	}
	if err := f.call(ctx, "introduce", params{"absent": foreign}, nil); err != nil {
		return err
	}
	return f.introduce(ctx, own)
}

// introduce hands nodes that only the protocol can name to the in-page code.
func (f *frame) introduce(ctx context.Context, backendIDs []int) error {
	defer f.send("Runtime.releaseObjectGroup", params{"objectGroup": objectGroup + "-nodes"})
	for ids := range slices.Chunk(backendIDs, 200) {
		calls := make([]pending, len(ids))
		for i, id := range ids {
			calls[i] = f.send("DOM.resolveNode", params{"backendNodeId": id, "executionContextId": f.Context, "objectGroup": objectGroup + "-nodes"})
		}
		found, absent := []int{}, []int{}
		var objects []string
		for i, call := range calls {
			reply, err := call.wait(ctx)
			if object := reply.Get("object.objectId").Str; object != "" {
				found, objects = append(found, ids[i]), append(objects, object)
			} else if err == nil || isChromeRefusal(err) {
				absent = append(absent, ids[i])
			} else {
				return err
			}
		}
		if err := f.run(ctx, operation{Op: "introduce", Args: params{"ids": found, "absent": absent}, objects: objects}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (f *frame) askMarkup() pending {
	return f.send("DOM.getOuterHTML", params{"objectId": f.Handle, "includeShadowDOM": true})
}

func closedRootsIn(markup gjson.Result) int {
	return strings.Count(markup.Raw, `shadowrootmode=\"closed\"`)
}

// showsNewRoots reports whether the markup may hold a closed root that is not known yet.
func (f *frame) showsNewRoots(ctx context.Context, call pending) (missing bool) {
	markup, err := call.wait(ctx)
	if count := closedRootsIn(markup); err == nil && count > 0 {
		err = f.call(ctx, "countClosedRoots", params{"count": count}, &missing)
	}
	return missing || err != nil
}

// revealClosedRoots finds closed shadow roots. Chrome's markup of the page counts
// them ten times faster than its node tree can name them, so the tree is read
// only when the count has changed.
func (f *frame) revealClosedRoots(ctx context.Context) error {
	var count int
	err := f.installed(ctx, func() error {
		markup, err := f.askMarkup().wait(ctx)
		count = closedRootsIn(markup)
		return err
	})
	var missing bool
	if err == nil && count > 0 {
		err = f.call(ctx, "countClosedRoots", params{"count": count}, &missing)
	}
	if err != nil || !missing {
		return err
	}
	reply, err := f.send("DOM.describeNode", params{"objectId": f.Handle, "depth": -1, "pierce": true}).waitLong(ctx)
	if isChromeRefusal(err) {
		return nil // The tree is too deep for the protocol, so the roots stay closed.
	} else if err != nil {
		return err
	}
	var tree struct{ Node domNode }
	if err := json.Unmarshal([]byte(reply.Raw), &tree); err != nil {
		return err
	}
	if err := f.introduce(ctx, tree.Node.closedRoots(nil)); err != nil {
		return err
	}
	return f.call(ctx, "countClosedRoots", params{"count": count, "searched": true}, nil)
}

type domNode struct {
	BackendNodeID         int
	ShadowRootType        string
	Children, ShadowRoots []domNode
}

func (n *domNode) closedRoots(found []int) []int {
	if n.ShadowRootType == "closed" {
		found = append(found, n.BackendNodeID)
	}
	for _, nodes := range [][]domNode{n.ShadowRoots, n.Children} {
		for i := range nodes {
			found = nodes[i].closedRoots(found)
		}
	}
	return found
}
