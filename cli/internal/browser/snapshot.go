package browser

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

// Snapshot is every line of a page, or of a part of it.
type Snapshot struct {
	Page
	Nodes []refs.Node
	// Modal is set when the lines are those of a modal dialog alone.
	Modal bool

	document string
}

// Walk says what a snapshot needs beyond its lines.
type Walk struct {
	URLs bool `json:"urls"`
	// Units asks which row or item each line belongs to.
	Units bool `json:"units"`

	// Whole says that nothing will be cut, so it does not matter what is in the viewport.
	Whole bool `json:"whole"`
	// quick looks for closed shadow roots only behind custom elements that are new.
	quick bool
}

// walked is one frame's answer, with those of the frames in it.
type walked struct {
	Page
	Lines          string
	Frames         []frameElement
	Strangers      []int
	HasFrames      bool
	UncheckedHosts bool

	frame    *frame
	children []*walked
	errs     []error
}

func (f *frame) walk(ctx context.Context, w Walk, root *Element) (*walked, error) {
	args := struct {
		Walk
		Listeners    []int `json:"listeners"`
		HostsChecked bool  `json:"hostsChecked"`
	}{Walk: w, HostsChecked: !w.quick}
	var markup *pending
	err := f.installed(ctx, func() error {
		listeners, err := f.askListeners(ctx)
		if err != nil {
			return err
		}
		// The markup travels while the page is walked, and a closed root in it calls for another walk.
		if args.HostsChecked {
			markup = new(f.askMarkup())
		}
		reply, err := listeners.wait(ctx)
		args.Listeners = pressListeners(reply)
		return err
	})
	for err == nil {
		result := &walked{frame: f}
		op := operation{Op: "snapshot", Args: args}
		if root != nil {
			op = root.operation("snapshot", args)
		}
		op.slow = true
		switch err = f.run(ctx, op, result); {
		case err != nil:
		case len(result.Strangers) > 0:
			err = f.introduceOwn(ctx, result.Strangers, result.HasFrames)
		case result.UncheckedHosts:
			args.HostsChecked = true
			err = f.revealClosedRoots(ctx)
		case markup != nil && f.showsNewRoots(ctx, *markup):
			markup, err = nil, f.revealClosedRoots(ctx)
		default:
			result.children = make([]*walked, len(result.Frames))
			result.errs = f.eachChild(ctx, result.Frames, func(ctx context.Context, i int, child *frame) (err error) {
				result.children[i], err = child.walk(ctx, w, nil)
				return err
			})
			return result, nil
		}
	}
	if root != nil {
		err = root.explain(err)
	}
	return nil, err
}

// flatten numbers the lines, and puts each frame's lines under its element's.
func (w *walked) flatten() []refs.Node {
	own := w.frame.nodes(w.Lines)
	if len(w.Frames) == 0 {
		return own
	}
	var nodes []refs.Node
	next := 0
	for _, n := range own {
		if !n.Is(refs.Frame) || next == len(w.children) {
			nodes = append(nodes, n)
			continue
		}
		child, err := w.children[next], w.errs[next]
		next++
		if err != nil {
			n.State = strings.TrimSpace(n.State + " (does not answer)")
			nodes = append(nodes, n)
			continue
		}
		nodes = append(nodes, n)
		for _, inner := range child.flatten() {
			inner.Depth += n.Depth + 1
			if inner.Unit != 0 {
				inner.Unit += n.Ref << 20
			}
			inner.Flags = strings.Map(func(flag rune) rune {
				if refs.Flag(flag) == refs.InModal || refs.Flag(flag) == refs.InViewport && !n.Is(refs.InViewport) {
					return -1
				}
				return flag
			}, inner.Flags)
			if n.Is(refs.InModal) {
				inner.Flags += string(refs.InModal)
			}
			nodes = append(nodes, inner)
		}
	}
	return nodes
}

func (f *frame) snapshot(ctx context.Context, w Walk, root *Element) (Snapshot, error) {
	result, err := f.walk(ctx, w, root)
	for tries := 0; errors.Is(err, errNavigated) && root == nil && tries < 3; tries++ {
		result, err = f.walk(ctx, w, nil)
	}
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Page: result.Page, Nodes: result.flatten(), document: f.document}
	s.Modal = slices.ContainsFunc(s.Nodes, func(n refs.Node) bool { return n.Is(refs.InModal) })
	if strings.HasPrefix(s.URL, "chrome-error:") {
		s.URL = f.tab.URL
	}
	return s, nil
}

// Snapshot walks the page, or the part under root, and remembers the page for
// the next action's report. The changes are those since the caller last looked,
// and nil if it has not looked at this document.
func (t *Tab) Snapshot(ctx context.Context, w Walk, root *Element) (s Snapshot, changes []refs.Change, err error) {
	f, err := t.scope(ctx)
	if err != nil {
		return s, nil, err
	}
	if root == nil && t.Frame == "" {
		if s, err = f.snapshot(ctx, w, nil); err != nil {
			return s, nil, err
		}
		changes, err = t.remember(s)
		return s, changes, err
	}
	if root != nil {
		f = root.frame
	}
	if s, err = f.snapshot(ctx, w, root); err != nil {
		return s, nil, err
	}
	// A report compares whole pages, whatever part the caller reads.
	main := t.main()
	if err = main.call(ctx, "pageFacts", nil, nil); err == nil && t.recall().document != main.document {
		if whole, err := main.snapshot(ctx, Walk{quick: true}, nil); err == nil {
			_, err = t.remember(whole)
			return s, nil, err
		}
	}
	return s, nil, err
}

// seenFormat starts the file that holds the page as the caller last saw it.
const seenFormat = "1 "

type memory struct{ document, title, lines string }

// recall gives nothing for a file that is missing, damaged or of another format.
func (t *Tab) recall() memory {
	data, _ := os.ReadFile(t.driver.state.TabPath(t.Target, ".seen"))
	head, lines, _ := strings.Cut(string(data), "\n")
	if document, ok := strings.CutPrefix(head, seenFormat); ok {
		document, title, _ := strings.Cut(document, "\t")
		return memory{document, title, lines}
	}
	return memory{}
}

func (t *Tab) forgetSeen() { _ = os.Remove(t.driver.state.TabPath(t.Target, ".seen")) }

func (t *Tab) remember(s Snapshot) ([]refs.Change, error) {
	before, next := t.recall(), s.Nodes
	lines := refs.Encode(next)
	var changes []refs.Change
	if before.document == s.document {
		if changes = []refs.Change{}; lines == before.lines && printable.Quote(s.Title) == before.title {
			return changes, nil
		}
		found, next := refs.Diff(refs.Parse(before.lines), next)
		if changes = append(changes, found...); s.Modal {
			lines = refs.Encode(next)
		}
	}
	return changes, state.WriteFile(t.driver.state.TabPath(t.Target, ".seen"), []byte(seenFormat+s.document+"\t"+printable.Quote(s.Title)+"\n"+lines))
}

// Show notes that these lines are being printed, and returns them.
func (t *Tab) Show(nodes []refs.Node) []refs.Node {
	for _, n := range nodes {
		t.show(n)
	}
	return nodes
}

// Article is the main content of the page as plain HTML.
func (t *Tab) Article(ctx context.Context, urls bool) (html string, err error) {
	f, err := t.scope(ctx)
	if err == nil {
		err = f.revealClosedRoots(ctx)
	}
	if err == nil {
		err = f.run(ctx, operation{Op: "article", Args: params{"urls": urls}, slow: true}, &html)
	}
	return html, err
}

// Fingerprint differs if the session is on another tab or document, or if a snapshot would show anything else.
func (d *Driver) Fingerprint(ctx context.Context) (string, error) {
	t, err := d.AnyTab(ctx)
	if fault.Is(err, fault.NoTab, fault.TabGone, fault.ChromeRestarted) {
		return "no tab", nil
	} else if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, t.Target, t.URL, t.Frame, t.openDialog())
	// A page that cannot be read can still be left, or have its dialog answered.
	if _, err := d.Tab(ctx); err == nil {
		s, err := t.main().snapshot(ctx, Walk{Whole: true, URLs: true}, nil)
		if err != nil {
			return "", err
		}
		_, _ = fmt.Fprintln(sum, s.document)
		for _, n := range s.Nodes {
			if n.Role != "timer" {
				_, _ = fmt.Fprintln(sum, n)
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
