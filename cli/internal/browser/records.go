package browser

import (
	"context"
	"fmt"

	"chrome-use/internal/fault"
)

// Sighting is one visible match of a selector.
type Sighting struct {
	// Place is its place among all matches, as nth= counts.
	Place      int
	Tag, Text  string
	Box        Box
	InViewport bool
}

// Sightings lists the first visible matches in the page itself, with so many characters of each, and counts all.
func (t *Tab) Sightings(ctx context.Context, text string, most, chars int) (matches []Sighting, count int, err error) {
	selector, err := ParseSelector(text)
	if err != nil {
		return nil, 0, err
	}
	var found struct {
		Count   int
		Matches []Sighting
	}
	err = t.main().call(ctx, "visibleMatches", params{"steps": selector.Steps, "most": most, "chars": chars}, &found)
	return found.Matches, found.Count, err
}

// Records is what a state projection's extractions gave, in their order.
type Records struct {
	Values []any
	Counts []int
	// Missing names the required fields that were absent.
	Missing []string
}

// Extract reads the page by a list of the fields that refs/js/records.js describes.
func (t *Tab) Extract(ctx context.Context, extract any) (r Records, err error) {
	err = t.main().call(ctx, "records", params{"extract": extract}, &r)
	return r, err
}

// Viewport is the part of the page that is in sight.
func (t *Tab) Viewport(ctx context.Context) (Box, error) {
	view, err := t.main().viewport(ctx)
	return view.Box, err
}

// FocusedField is the ref of the field that has the keyboard.
func (t *Tab) FocusedField(ctx context.Context) (string, error) {
	el, editable, err := t.focusedElement(ctx, false)
	if err != nil {
		return "", err
	} else if !editable {
		return "", fault.New(fault.FocusLost, "no field has the focus. Nothing was typed.").Try("click the field first, or name it as the target")
	}
	return fmt.Sprintf("@e%d", el.Node.Ref), nil
}
