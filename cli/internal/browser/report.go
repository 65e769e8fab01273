package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"chrome-use/cli/internal/secret"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

// A report is capped at this many changed lines, and at this many events of each kind.
const (
	reportLines  = 30
	reportEvents = 5
)

// Report is what an action did and what came of it.
type Report struct {
	Did       string `json:"did"`
	Navigated *Page  `json:"navigated,omitempty"`
	// Navigating is a URL whose server has not answered yet.
	Navigating string     `json:"navigating,omitempty"`
	Dialog     *Dialog    `json:"dialog,omitempty"`
	NewTabs    []TabInfo  `json:"newTabs,omitempty"`
	Downloads  []string   `json:"downloads,omitempty"`
	Exceptions []string   `json:"exceptions,omitempty"`
	Failed     []*Request `json:"failedRequests,omitempty"`
	Pending    []*Request `json:"pendingRequests,omitempty"`
	// Notes holds accepted alerts and the like.
	Notes []string `json:"notes,omitempty"`
	// Changes holds snapshot lines: those that changed, or the start of a new page.
	Changes []string `json:"changes,omitempty"`
	// Unchanged is set when the page was compared and nothing differed.
	Unchanged bool `json:"unchanged,omitempty"`
	// Restyled is set if the document changed all the same.
	Restyled  bool `json:"markupChanged,omitempty"`
	Unsettled bool `json:"unsettled,omitempty"`
	Closed    bool `json:"tabClosed,omitempty"`
	Skipped   bool `json:"skipped,omitempty"`
	// NewDocument is set when the refs from before the action are void.
	NewDocument bool `json:"-"`
}

// Text is the report, a line to each fact.
func (r Report) Text() string {
	lines := []string{r.Did}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if r.Navigated != nil {
		add("navigated: %s", r.Navigated.Text())
	}
	if r.Navigating != "" {
		add("navigating: %s has not answered yet; to wait: chrome-use wait --load load", r.Navigating)
	}
	lines = append(lines, r.Notes...)
	if r.Dialog != nil {
		add("dialog: %s is open; answer it: %s", r.Dialog, r.Dialog.answers())
	}
	for _, tab := range r.NewTabs {
		add("new tab: %s %s; to switch: chrome-use tab %s", tab.ID, printable.Shorten(tab.URL, 200), tab.ID)
	}
	for _, name := range r.Downloads {
		add("download: %s went to the person's downloads; to choose the path: chrome-use download SELECTOR PATH", printable.Quote(name))
	}
	for _, text := range r.Exceptions {
		add("exception: %s", printable.Quote(text))
	}
	for _, request := range r.Failed {
		add("failed request: %s", request)
	}
	for _, request := range r.Pending {
		add("still waiting for: %s", request)
	}
	lines = append(lines, r.Changes...)
	if r.Closed {
		add("the tab closed")
	}
	if r.Unchanged {
		add("nothing changed%s", map[bool]string{true: " that a snapshot shows, but the page's markup did; look before you repeat it: chrome-use screenshot"}[r.Restyled])
	}
	return strings.Join(lines, "\n")
}

func firstFew[T any](all []T) []T { return all[:min(len(all), reportEvents)] }

// collect fills in the report. The action is done, so nothing here can fail it.
func (t *Tab) collect(ctx context.Context) {
	o := t.observing
	events := t.since(o.mark)
	p := progressOf(events, t.Target)
	if o.NewDocument = p.committed; p.committed {
		t.arrive(ctx, p.url)
	}
	o.Dialog = t.openDialog()
	t.collectPopups(ctx, events)
	o.Notes = append(o.Notes, t.driver.Notices()...)
	if t.driver.Quiet {
		o.Pending = nil
		return
	}
	for _, e := range events {
		switch e.method {
		case "Page.downloadWillBegin":
			if !o.downloading {
				o.Downloads = append(o.Downloads, e.Get("suggestedFilename").Str)
			}
		case "Page.fileChooserOpened":
			if !o.uploading {
				o.Notes = append(o.Notes, "it opens a file chooser, which was kept off the screen; use: chrome-use upload SELECTOR FILE")
			}
		case "Runtime.exceptionThrown":
			if text := exceptionLine(e.Get("exceptionDetails")); !slices.Contains(o.Exceptions, text) {
				o.Exceptions = append(o.Exceptions, text)
			}
		}
	}
	failed := slices.DeleteFunc(requestsIn(events), func(r *Request) bool { return !r.failed() || r.URL == p.url && r.Status != 0 })
	o.Failed, o.Exceptions, o.Pending = firstFew(failed), firstFew(o.Exceptions), firstFew(o.Pending)
	for _, r := range slices.Concat(o.Failed, o.Pending) {
		r.URL = secret.OutOfURL(r.URL)
	}
	if p.started && !p.committed && !p.stopped && o.Dialog == nil {
		o.Navigating = p.url
	}
	if o.Dialog != nil || o.Navigating != "" {
		return
	}
	if p.committed || p.sameDocument {
		if page, err := t.Page(ctx); err == nil && (p.committed || page.URL != t.URL) {
			page.Status = cmp.Or(p.status, page.Status)
			o.Navigated = &page
		}
	}
	if t.driver.Unread {
		return
	}
	changed := t.collectChanges(ctx)
	o.Unchanged = !changed && !o.selfEvident && o.Text() == o.Did
	if o.Restyled = o.Unchanged && o.mutated; o.Unchanged {
		for _, r := range firstFew(requestsIn(events)) {
			if r.Type == "XHR" || r.Type == "Fetch" {
				o.Notes = append(o.Notes, "request: "+r.String())
			}
		}
	}
}

// collectChanges compares the page with the caller's last snapshot. It reports whether anything differs.
func (t *Tab) collectChanges(ctx context.Context) bool {
	o := t.observing
	before := t.recall()
	if before.document == "" {
		if o.mutated && o.Navigated == nil {
			o.Changes = append([]string{"the page changed; see it: chrome-use snapshot -i"}, t.messages(ctx)...)
		}
		return o.mutated || o.unwatched
	}
	s, err := t.main().snapshot(ctx, Walk{quick: true}, nil)
	var changes []refs.Change
	if err == nil {
		changes, err = t.remember(s)
	}
	switch {
	case err != nil:
		o.Dialog = t.openDialog()
		o.Notes = append(o.Notes, "the page could not be compared; see it: chrome-use snapshot -i")
	case changes == nil && o.Navigated == nil:
		// The caller's snapshot is of an earlier page, so there is nothing to compare with.
		t.forgetSeen()
		return t.collectChanges(ctx)
	case changes == nil:
		o.Changes = t.startOf(s, refs.Parse(before.lines))
	default:
		changes = slices.DeleteFunc(changes, func(c refs.Change) bool { return o.selfEvident && o.subject != nil && c.Node.Ref == o.subject.Node.Ref })
		o.Changes = t.ChangeLines(changes, reportLines)
		if s.Modal && slices.ContainsFunc(changes, func(c refs.Change) bool { return c.Mark == '+' && c.Node.Depth == 0 && c.Node.Is(refs.Group) }) {
			o.Changes = slices.Insert(o.Changes, 0, ModalLine)
		}
		if o.Navigated == nil && printable.Quote(s.Title) != before.title {
			o.Changes = append(o.Changes, "~ page "+printable.Quote(printable.Shorten(s.Title, 200)))
		}
	}
	return len(o.Changes) > 0
}

// messages is the open modal dialog, or the alerts and invalid fields, for a caller with no snapshot to compare.
func (t *Tab) messages(ctx context.Context) (lines []string) {
	if !t.observing.announced {
		return nil
	}
	s, err := t.main().snapshot(ctx, Walk{quick: true}, nil)
	if err == nil && s.Modal {
		return append([]string{ModalLine}, t.startOf(s, nil)...)
	}
	for _, n := range s.Nodes {
		if isMessage(n) && len(lines) < reportEvents {
			lines = append(lines, shortened(t.show(n)).String())
		}
	}
	return lines
}

func isMessage(n refs.Node) bool { return n.Is(refs.Live) || strings.Contains(n.State, "invalid") }

// ModalLine says why the rest of the page is missing.
const ModalLine = "(a modal dialog is open, so only it is shown)"

func shortened(n refs.Node) refs.Node {
	if len(n.Name) > 300 {
		n.Name = printable.Quote(printable.Shorten(n.Text(), 280))
	}
	return n
}

// startOf is the first lines of a new page: all of a short one, else what matters most.
func (t *Tab) startOf(s Snapshot, before []refs.Node) (lines []string) {
	nodes := refs.View{}.Apply(s.Nodes)
	shown := nodes
	if len(nodes) > reportLines {
		shown = refs.Highlights(s.Nodes, before, reportLines)
	}
	for _, n := range t.Show(shown) {
		lines = append(lines, strings.Repeat("  ", n.Depth)+shortened(n).String())
	}
	if more := len(nodes) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("… %d more lines: chrome-use snapshot -i, or snapshot --find TEXT", more))
	}
	return lines
}

// WithoutRefs drops the lines of a page that has since been left.
func (r Report) WithoutRefs() Report {
	r.Changes = slices.DeleteFunc(slices.Clone(r.Changes), func(line string) bool {
		return r.Navigated != nil && strings.ContainsAny(string([]rune(strings.TrimSpace(line))[:1]), "@…")
	})
	return r
}

// ChangeLines prints at most limit changes, those that matter most if there are more.
func (t *Tab) ChangeLines(changes []refs.Change, limit int) (lines []string) {
	weight := func(c refs.Change) int {
		switch {
		case c.Mark == '-':
			return 5
		case isMessage(c.Node):
			return 0
		case c.Mark == '+' && (c.Node.Role == "textbox" || c.Node.Role == "combobox"):
			return 1
		case c.Node.Is(refs.InViewport):
			return 2
		case c.Node.Ref != 0:
			return 3
		default:
			return 4
		}
	}
	var room [6]int
	for _, c := range changes {
		room[weight(c)]++
	}
	left := limit
	for w := range room {
		room[w] = min(room[w], left)
		left -= room[w]
	}
	cut := map[bool]int{}
	for _, c := range changes {
		if room[weight(c)]--; room[weight(c)] < 0 {
			cut[c.Mark == '-']++
			continue
		}
		if c.Node = shortened(c.Node); c.Mark != '-' {
			t.show(c.Node)
		}
		lines = append(lines, c.String())
	}
	if cut[false] > 0 {
		lines = append(lines, fmt.Sprintf("… %d more new or changed lines, %d gone: chrome-use snapshot -i, or snapshot --find TEXT", cut[false], cut[true]))
	} else if cut[true] > 0 {
		lines = append(lines, fmt.Sprintf("… %d more lines gone", cut[true]))
	}
	return lines
}
