package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

const (
	selectorForms = "a selector is a ref (@e3), CSS (#id), or text=Sign in"
	pollEvery     = 20 * time.Millisecond
	// hiddenRank is where js/query.js starts ranking what cannot be seen.
	hiddenRank = 20
)

// search is the argument of query in refs/js/query.js.
type search struct {
	Steps     []refs.Step `json:"steps"`
	Pick      *int        `json:"pick,omitempty"`
	CountOnly bool        `json:"countOnly,omitempty"`

	// thorough also looks for closed shadow roots that are not known yet.
	thorough bool
	// nearest stops at the first document that has a visible match.
	nearest bool
}

// matches is one frame's answer to a search.
type matches struct {
	// Total counts every match, and Count those of the best Rank, which Lines lists.
	Total, Count, Rank int
	Lines              []string
	Frames             []frameElement

	frame *frame
}

// query searches this frame, under root if there is one, and the frames inside.
func (f *frame) query(ctx context.Context, s search, root *Element) ([]matches, error) {
	if s.thorough {
		if err := f.revealClosedRoots(ctx); err != nil {
			return nil, err
		}
	}
	own := matches{frame: f}
	var err error
	if root != nil {
		err = root.call(ctx, "query", s, &own)
	} else {
		err = f.call(ctx, "query", s, &own)
	}
	if err != nil || s.nearest && own.Count > 0 && own.Rank < hiddenRank {
		return []matches{own}, err
	}
	inner := make([][]matches, len(own.Frames))
	f.eachChild(ctx, own.Frames, func(ctx context.Context, i int, child *frame) (err error) {
		if inner[i], err = child.query(ctx, s, nil); err != nil {
			inner[i] = nil
		}
		return err
	})
	return append([]matches{own}, slices.Concat(inner...)...), nil
}

// ParseSelector is refs.ParseSelector with the error that a caller sees.
func ParseSelector(text string) (refs.Selector, error) {
	selector, err := refs.ParseSelector(text)
	if err != nil {
		return selector, fault.New(fault.InvalidSelector, "%s is not a selector: %v", printable.Quote(text), err).Try(selectorForms)
	}
	return selector, nil
}

// search runs a selector's steps in every frame that it reaches.
func (t *Tab) search(ctx context.Context, selector refs.Selector, s search) ([]matches, error) {
	s.Steps = selector.Steps
	f, err := t.scope(ctx)
	var root *Element
	if selector.Ref != 0 {
		if root, err = t.byRef(ctx, selector.Ref); err == nil {
			f = root.frame
			t.driver.noteLocator(fmt.Sprintf("@e%d", selector.Ref), root)
		}
	}
	if err != nil {
		return nil, err
	}
	if selector.Nth == nil {
		return f.query(ctx, s, root)
	}
	s.CountOnly, s.nearest = true, false
	all, err := f.query(ctx, s, root)
	if err != nil {
		return nil, err
	}
	place := *selector.Nth
	if place < 0 {
		place += totalOf(all)
	}
	for i, m := range all {
		if place >= 0 && place < m.Total {
			if i > 0 {
				root = nil
			}
			picked, err := m.frame.query(ctx, search{Steps: s.Steps, Pick: &place, nearest: true}, root)
			if err != nil {
				return nil, err
			}
			picked[0].Total = picked[0].Count
			return picked[:1], nil
		}
		place -= m.Total
	}
	return nil, nil
}

func totalOf(all []matches) (total int) {
	for _, m := range all {
		total += m.Total
	}
	return total
}

// Count says how many elements match now, hidden ones too.
func (t *Tab) Count(ctx context.Context, text string) (int, error) {
	selector, err := ParseSelector(text)
	if err != nil {
		return 0, err
	}
	if len(selector.Steps) == 0 {
		_, err := t.byRef(ctx, selector.Ref)
		return 1, err
	}
	all, err := t.search(ctx, selector, search{CountOnly: true, thorough: true})
	return totalOf(all), err
}

// Find returns the one element that a selector names, for an action. It waits
// briefly for it to appear.
func (t *Tab) Find(ctx context.Context, selector string) (*Element, error) {
	return t.find(ctx, selector, t.driver.ElementWait, false)
}

// Look is Find for reading: a match in the page wins over those in its frames.
func (t *Tab) Look(ctx context.Context, selector string) (*Element, error) {
	return t.find(ctx, selector, t.driver.ElementWait, true)
}

// Present is Find without the wait. It returns nil if nothing matches, or a ref's element has gone.
func (t *Tab) Present(ctx context.Context, selector string) (*Element, error) {
	el, err := t.find(ctx, selector, 0, false)
	if fault.Is(err, fault.ElementNotFound) || isGone(err) {
		return nil, nil
	}
	return el, err
}

func (t *Tab) find(ctx context.Context, text string, wait time.Duration, nearest bool) (*Element, error) {
	selector, err := ParseSelector(text)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(wait)
	var earlier error
	for attempt := 0; ; attempt++ {
		start := time.Now()
		el, err := t.resolve(ctx, text, selector, search{nearest: nearest, thorough: attempt%16 == 1})
		if err == nil {
			el.selector, el.deadline = text, time.Now().Add(max(time.Until(deadline), t.driver.ElementWait/3))
			return el, nil
		}
		if !fault.Is(err, fault.ElementNotFound) && !errors.Is(err, errNavigated) || attempt > 0 && time.Now().After(deadline) {
			if wait > 0 && fault.Is(err, fault.ElementNotFound) {
				fault.From(err).Message += t.nearMatches(ctx, selector)
			}
			return nil, t.driver.orEarlier(err, earlier)
		}
		if earlier = err; attempt > 0 && Pause(ctx, min(max(pollEvery, time.Since(start)), time.Until(deadline))) != nil {
			return nil, err
		}
	}
}

// nearMatches lists what an exact selector would match by a part of its text.
func (t *Tab) nearMatches(ctx context.Context, selector refs.Selector) (list string) {
	loose := refs.Selector{Ref: selector.Ref, Steps: slices.Clone(selector.Steps)}
	last := &loose.Steps[len(loose.Steps)-1]
	if !last.Exact || last.Row != nil {
		return ""
	}
	last.Exact = false
	all, _ := t.search(ctx, loose, search{nearest: true})
	for _, m := range all {
		for _, line := range m.Lines[:min(len(m.Lines), 3)] {
			if m.Rank < hiddenRank {
				list += "\n  nearly: " + t.show(m.frame.element(line).Node).Brief()
			}
		}
	}
	return list
}

func (t *Tab) resolve(ctx context.Context, text string, selector refs.Selector, s search) (*Element, error) {
	if len(selector.Steps) == 0 {
		el, err := t.byRef(ctx, selector.Ref)
		if err == nil {
			t.driver.noteLocator(text, el)
		}
		return el, err
	}
	// Every frame has these, and nobody means a frame's.
	s.nearest = s.nearest || text == "body" || text == "html"
	all, err := t.search(ctx, selector, s)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(m matches) bool { return m.Count == 0 })
	if len(all) == 0 {
		hint := "see what is there: chrome-use snapshot -i"
		if t.Frame != "" {
			hint = "only the chosen frame was searched; leave it with: chrome-use frame main"
		}
		return nil, fault.New(fault.ElementNotFound, "nothing matches %s. Nothing was done.", printable.Quote(text)).Try("%s", hint)
	}
	best := slices.MinFunc(all, func(a, b matches) int { return cmp.Compare(a.Rank, b.Rank) }).Rank
	var candidates []*Element
	count := 0
	for _, m := range all {
		if m.Rank == best {
			count += m.Count
			for _, line := range m.Lines {
				candidates = append(candidates, m.frame.element(line))
			}
		}
	}
	if count == 1 {
		candidates[0].Visible = best < hiddenRank
		return candidates[0], nil
	}
	var list strings.Builder
	for _, el := range candidates[:min(len(candidates), 10)] {
		list.WriteString("\n  " + t.show(el.Node).String())
	}
	if count > 10 {
		fmt.Fprintf(&list, "\n  and %d more", count-10)
	}
	failure := fault.New(fault.ElementAmbiguous, "%s matches %d elements. Nothing was done.%s", printable.Quote(text), count, list.String())
	failure.Data = ambiguity{Visible: best < hiddenRank}
	return nil, failure.Try("use one of these refs, or find the row: chrome-use snapshot --find TEXT")
}

// ambiguity says whether the several matches can be seen.
type ambiguity struct {
	Visible bool `json:"visible"`
}

// byRef returns a ref's element if it is still what the caller was shown.
func (t *Tab) byRef(ctx context.Context, ref int) (*Element, error) {
	session := t.driver.state
	doc, id := session.Refs.Find(ref)
	el := &Element{Node: refs.Node{Ref: ref}, asShown: true}
	switch {
	case doc == nil && ref > session.Refs.Last:
		return nil, fault.New(fault.UnknownRef, "session %q has no ref @e%d. Nothing was done.", session.Name, ref).
			Try("run chrome-use snapshot -i, or pass the --session that gave the ref")
	case doc == nil || session.Tabs[doc.Tab] == nil:
		return nil, el.explain(&refusal{Code: "other_document"})
	case doc.Tab != t.Target:
		other := session.Tabs[doc.Tab].ID
		return nil, fault.New(fault.UnknownRef, "@e%d is in tab %s, and session %q is on %s. Nothing was done.", ref, other, session.Name, t.ID).
			Try("switch with chrome-use tab %s, or run chrome-use snapshot -i", other)
	}
	f, err := t.findFrame(ctx, doc.Frame)
	var now struct {
		Line, Row, CSS string
		Usable         bool
	}
	if err == nil {
		el.frame, el.id, el.document = f, id, doc.ID
		err = el.call(ctx, "describe", nil, &now)
	}
	if errors.Is(err, errFrameGone) {
		err = el.explain(&refusal{Code: "other_document"})
	}
	if err != nil {
		return nil, err
	}
	el.Node, el.Visible, el.row, el.css = f.element(now.Line).Node, now.Usable, now.Row, now.CSS
	return el, nil
}

// AllHidden reports whether err is about several matches of which none can be seen.
func AllHidden(err error) bool {
	return fault.Is(err, fault.ElementAmbiguous) && fault.From(err).Data == ambiguity{Visible: false}
}
