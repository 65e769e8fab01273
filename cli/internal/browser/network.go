package browser

import (
	"cmp"
	"context"
	"slices"

	"chrome-use/cdp"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// Past is what the proxy has kept of some events of a page and its frames.
type Past struct {
	// Lost is set when the buffer has dropped some of them.
	Lost bool `json:"lost,omitempty"`

	events []cdp.Event
	// late counts the frames whose events began only now.
	late int
	seq  int64
}

// past reads the buffer from an event on. Unless all is set, it starts at the current page.
func (t *Tab) past(ctx context.Context, methods []string, from int64, all bool) (p Past, err error) {
	if !t.Ready && t.obstacle() == nil {
		if err := t.prepare(ctx); err != nil {
			return p, err
		}
	}
	sessions, late, err := t.family(ctx)
	if err != nil {
		return p, err
	}
	backlog, err := t.driver.backlog(ctx, cdp.Subscribe{Sessions: sessions, Methods: append([]string{"Page.frameNavigated"}, methods...)})
	p = Past{events: backlog.Events, late: late, seq: backlog.Seq}
	if !all {
		p.events = p.events[len(p.events)-len(t.sinceLoad(eventsOf(backlog))):]
		if len(p.events) < len(backlog.Events) {
			from = max(from, p.events[0].Seq-1)
		}
	}
	p.events = slices.DeleteFunc(p.events, func(e cdp.Event) bool { return e.Seq <= from })
	p.Lost = slices.ContainsFunc(backlog.Gaps, func(gap cdp.Gap) bool { return gap.Through > from && gap.Method != "" })
	return p, err
}

func (t *Tab) exchanges(ctx context.Context, from int64, all bool) ([]*traffic.Exchange, Past, error) {
	past, err := t.past(ctx, traffic.Methods, from, all)
	var log traffic.Log
	for _, e := range past.events {
		log.Add(e)
	}
	return log.All, past, err
}

// Requests returns those of the page and its frames, oldest first.
func (t *Tab) Requests(ctx context.Context, all, clear bool) ([]*traffic.Exchange, Past, error) {
	exchanges, past, err := t.exchanges(ctx, t.NetworkFrom, all)
	if past.late > 0 {
		t.driver.Notice("%d frame(s) or worker(s) began between commands, so their requests until now are missing; to see them: chrome-use reload", past.late)
	}
	if clear && err == nil {
		t.NetworkFrom = past.seq
	}
	return exchanges, past, err
}

// Request returns one with its headers and bodies.
func (t *Tab) Request(ctx context.Context, id int64) (*traffic.Detail, error) {
	exchanges, _, err := t.exchanges(ctx, 0, true)
	at := slices.IndexFunc(exchanges, func(x *traffic.Exchange) bool { return x.ID == id })
	if at < 0 {
		return nil, cmp.Or[error](err, fault.New(fault.RequestNotFound, "%s has no request %d", t.ID, id).Try("list them: chrome-use network requests --all"))
	}
	ctx, cancel := context.WithTimeout(ctx, t.driver.Patience)
	defer cancel()
	detail := exchanges[at].Detail()
	detail.AskBodies(t.driver.link.Client)(ctx)
	return detail, nil
}
