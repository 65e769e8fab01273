package browser

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"chrome-use/refs"
)

// Trail is what a command did that its history entry may keep.
type Trail struct {
	// Locators maps each ref, and each name of a tab, to a name for it that outlives the page.
	Locators map[string]string
	// Plain is set once the command's text is known to have gone where it is no secret.
	Plain bool
}

// TakeTrail returns the trail once.
func (d *Driver) TakeTrail() Trail {
	trail := d.trail
	d.trail = Trail{}
	return trail
}

// noteLocator records how to find a ref's element in another load of its page: by its
// role and name in its row, or for one with no name by an attribute.
func (d *Driver) noteLocator(ref string, el *Element) {
	step := refs.Step{Kind: "role", Value: el.Node.Role, Name: new(el.Node.Text()), Exact: true}
	// The pieces before the first word may be only a position.
	pieces := strings.Split(el.row, " | ")
	if row := strings.Join(pieces[max(slices.IndexFunc(pieces, hasLetter), 0):], " | "); row != "" {
		step.Row = &row
	}
	if el.css != "" && step.Row == nil && *step.Name == "" {
		step = refs.Step{Kind: "css", Value: el.css}
	}
	d.noteDurable(ref, step.String())
}

func (d *Driver) noteDurable(name, locator string) {
	if d.trail.Locators == nil {
		d.trail.Locators = map[string]string{}
	}
	d.trail.Locators[name] = locator
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// noteKey lets the history keep a key, unless it is a character of a secret.
func (t *Tab) noteKey(ctx context.Context, keys ...key) {
	last := keys[len(keys)-1]
	plain := len([]rune(last.name)) > 1 || slices.ContainsFunc(keys, func(k key) bool { return k.bit&^shiftBit != 0 })
	if !plain {
		el, _, err := t.focusedElement(ctx, false)
		if plain = err == nil && el == nil; el != nil {
			now, err := el.read(ctx)
			plain = err == nil && !now.Secret
		}
	}
	t.driver.trail.Plain = plain
}
