package refs

import (
	"slices"

	"chrome-use/internal/printable"
)

// A new page's first few texts hold its message, such as "1 item deleted".
const (
	mostTexts      = 6
	mostTextLength = 160
)

// Highlights picks so many lines of a page that has just loaded, in their order and with no indentation.
// What the page before it also had, and what is in its banners and menus, comes last.
func Highlights(nodes, before []Node, count int) []Node {
	key := func(n Node) string { return n.Role + n.Name }
	old := map[string]bool{}
	for _, n := range before {
		old[key(n)] = true
	}
	// Alerts and messages, new rows and controls, old fields and buttons, the rest.
	var tiers [4][]int
	texts, furniture := 0, -1
	for i, n := range nodes {
		if n.Depth <= furniture {
			furniture = -1
		}
		if furniture < 0 && slices.Contains([]string{"banner", "navigation", "contentinfo", "complementary"}, n.Role) {
			furniture = n.Depth
		}
		tier, fresh := 3, furniture < 0 && !old[key(n)]
		switch {
		case n.Is(Live) || n.Is(Focused):
			tier = 0
		case fresh && texts < mostTexts && (n.Role == "" && len(n.Name) > 4 || n.Role == "heading"):
			tier, texts = 0, texts+1
		case fresh && n.Is(Row):
			tier = 1
		case !n.Is(Control) && !n.Is(Frame):
			continue
		case fresh:
			tier = 1
		case n.Role != "link" && n.Context == "":
			tier = 2
		}
		tiers[tier] = append(tiers[tier], i)
	}
	// A page of new links must leave room for the form that it repeats.
	fields := min(len(tiers[2]), count/4)
	places := slices.Concat(tiers[0], tiers[2][:fields], tiers[1], tiers[2][fields:], tiers[3])
	places = places[:min(len(places), count)]
	slices.Sort(places)
	picked := make([]Node, len(places))
	for i, at := range places {
		if picked[i] = nodes[at]; picked[i].Role == "" {
			picked[i].Name = printable.Quote(printable.Shorten(picked[i].Text(), mostTextLength))
		}
		picked[i].Depth = 0
	}
	return picked
}
