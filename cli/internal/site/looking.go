package site

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// place describes a box, and remembers that its center stands for a selector.
func (r *run) place(selector string, box browser.Box) values {
	center := browser.Point{X: math.Round(box.X + box.Width/2), Y: math.Round(box.Y + box.Height/2)}
	r.centers[center] = selector
	return values{"clickable_center": center, "bounding_box": values{
		"x": box.X, "y": box.Y, "width": box.Width, "height": box.Height, "left": box.X, "top": box.Y, "right": box.X + box.Width, "bottom": box.Y + box.Height,
	}}
}

// sightings lists a selector's visible matches.
func (r *run) sightings(ctx context.Context, tab *browser.Tab, selector string, most int) (list []values, count int, err error) {
	matches, count, err := tab.Sightings(ctx, selector, most, 300)
	list = []values{}
	for _, m := range matches {
		own := selector
		if count > 1 {
			own = fmt.Sprintf("%s >> nth=%d", selector, m.Place)
		}
		match := r.place(own, m.Box)
		match["text"], match["tag_name"], match["in_viewport"] = m.Text, m.Tag, m.InViewport
		list = append(list, match)
	}
	return list, count, err
}

type locatorArgs struct {
	Locator locator `json:"locator" is:"required"`
}

// withElement finds a locator's one element. It waits for it, unless the step provides for its absence.
func withElement(ctx context.Context, r *run, l locator, read func(context.Context, *browser.Tab, *browser.Element, string, error) (any, error)) (any, error) {
	selector, err := l.selector()
	if err != nil {
		return nil, err
	}
	return look(ctx, r, func(ctx context.Context, tab *browser.Tab) (any, error) {
		find := tab.Find
		if r.absenceIsExpected {
			find = tab.Present
		}
		el, err := find(ctx, selector)
		if err == nil && el != nil && !el.Visible && !r.absenceIsExpected {
			brief, cancel := context.WithTimeout(ctx, r.ElementWait)
			defer cancel()
			if tab.WaitFor(brief, selector, "visible") == nil {
				el, err = find(ctx, selector)
			}
		}
		if err == nil && (el == nil || !el.Visible) || browser.AllHidden(err) {
			err = fault.New(fault.ElementNotFound, "nothing visible matches %s", printable.Quote(selector)).Try("see what is there: chrome-use snapshot -i")
		}
		return read(ctx, tab, el, selector, err)
	})
}

func elementInfo(ctx context.Context, r *run, args locatorArgs) (any, error) {
	return withElement(ctx, r, args.Locator, func(ctx context.Context, tab *browser.Tab, el *browser.Element, selector string, err error) (any, error) {
		if fault.Is(err, fault.ElementAmbiguous) {
			candidates, count, err := r.sightings(ctx, tab, selector, 50)
			return values{"ambiguous": true, "candidate_count": count, "candidates": candidates}, err
		} else if err != nil {
			return nil, err
		}
		box, err := el.Box(ctx)
		if err != nil {
			return nil, err
		}
		view, err := tab.Viewport(ctx)
		var shown string
		info := r.place(selector, box)
		err = cmp.Or(err, el.Ask(ctx, "text", &shown))
		info["text"], info["role"], info["name"], info["ambiguous"], info["candidate_count"] = printable.Shorten(shown, 2000), el.Node.Role, el.Node.Text(), false, 1
		info["in_viewport"] = box.X < view.Width && box.Y < view.Height && box.X+box.Width > 0 && box.Y+box.Height > 0
		return info, err
	})
}

func textContent(ctx context.Context, r *run, args locatorArgs) (any, error) {
	return withElement(ctx, r, args.Locator, func(ctx context.Context, _ *browser.Tab, el *browser.Element, _ string, err error) (any, error) {
		var shown string
		if err == nil {
			err = el.Ask(ctx, "text", &shown)
		}
		return values{"text": shown}, err
	})
}

type waitArgs struct {
	Locator locator `json:"locator" is:"required"`
	State   string  `json:"state" enum:"visible|hidden|attached|detached"`
	Timeout int     `json:"timeout_ms" range:"1 120000"`
}

func waitFor(ctx context.Context, r *run, args waitArgs) (any, error) {
	selector, err := args.Locator.selector()
	if err != nil {
		return nil, err
	}
	state := cmp.Or(args.State, "visible")
	inv, err := command.Find(r.Commands, "wait").Bind(values{"what": selector, "state": state})
	if inv.Globals.Timeout = new(cmp.Or(args.Timeout, 8000)); err == nil {
		_, err = r.Invoke(ctx, inv)
	}
	return values{"matched": true, "state": state}, err
}

type observeArgs struct {
	Selector *string `json:"selector"`
	Contains *text   `json:"text_contains"`
	Most     int     `json:"max_matches" range:"1 500"`
}

func observeVisible(ctx context.Context, r *run, args observeArgs) (any, error) {
	selector, err := locator{Selector: args.Selector, TextContains: args.Contains}.selector()
	if err != nil {
		return nil, err
	}
	return look(ctx, r, func(ctx context.Context, tab *browser.Tab) (any, error) {
		matches, count, err := r.sightings(ctx, tab, selector, cmp.Or(args.Most, 50))
		return values{"matches": matches, "match_count": count}, err
	})
}

type textArgs struct {
	Selector *string `json:"selector"`
	Most     int     `json:"max_chars" range:"1 1000000"`
}

func snapshotText(ctx context.Context, r *run, args textArgs) (any, error) {
	out, err := textContent(ctx, r, locatorArgs{locator{Selector: cmp.Or(args.Selector, new("body"))}})
	if err != nil {
		return nil, err
	}
	all, most := []rune(out.(values)["text"].(string)), cmp.Or(args.Most, 12_000)
	return values{"text": string(all[:min(len(all), most)]), "truncated": len(all) > most}, nil
}

type sectionArgs struct {
	Selector string `json:"heading_selector"`
	Contains *text  `json:"text_contains"`
}

func listSections(ctx context.Context, r *run, args sectionArgs) (any, error) {
	out, err := observeVisible(ctx, r, observeArgs{new(cmp.Or(args.Selector, "h1, h2, h3, [role=heading]")), args.Contains, 200})
	if err != nil {
		return nil, err
	}
	return values{"sections": out.(values)["matches"], "section_count": out.(values)["match_count"]}, nil
}

func pageInfo(ctx context.Context, r *run, _ struct{}) (any, error) {
	return look(ctx, r, func(ctx context.Context, tab *browser.Tab) (any, error) {
		page, err := tab.Page(ctx)
		if err != nil {
			return nil, err
		}
		view, err := tab.Viewport(ctx)
		return values{"url": page.URL, "title": page.Title, "scroll_x": view.X, "scroll_y": view.Y, "viewport": values{"width": view.Width, "height": view.Height}}, err
	})
}
