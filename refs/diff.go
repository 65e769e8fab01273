package refs

import (
	"slices"
	"sort"
	"strconv"
)

// Change is one line that differs between two snapshots.
type Change struct {
	// Mark is '+' for a new line, '-' for one that has gone, and '~' for one that changed or moved.
	Mark byte
	Node Node
}

func (c Change) String() string { return string(c.Mark) + " " + c.Node.String() }

func (n Node) content() string { return n.Role + "\t" + n.Name + "\t" + n.State + "\t" + n.Context }

func (n Node) key() string {
	if n.Ref != 0 {
		return strconv.Itoa(n.Ref)
	}
	return n.content()
}

func hasModal(nodes []Node) bool {
	return slices.ContainsFunc(nodes, func(n Node) bool { return n.Depth == 0 && n.Is(InModal) })
}

// Diff lists what has gone from before, then what is new or changed in after. It
// also returns what to compare with next time: behind a modal dialog, the page
// is remembered as it was.
func Diff(before, after []Node) (changes []Change, next []Node) {
	next = after
	if hasModal(after) {
		var behind, inside []Node
		for _, n := range before {
			if n.Is(InModal) {
				inside = append(inside, n)
			} else {
				behind = append(behind, n)
			}
		}
		before, next = inside, slices.Concat(behind, after)
	}

	places := map[string][]int{}
	for i, n := range before {
		places[n.key()] = append(places[n.key()], i)
	}
	// Equal lines pair off from both ends first, so that one of many equal texts
	// coming or going does not make the others seem to move.
	was := make([]int, len(after))
	head, tail := 0, 0
	for head < min(len(before), len(after)) && before[head].key() == after[head].key() {
		head++
	}
	for tail < min(len(before), len(after))-head && before[len(before)-1-tail].key() == after[len(after)-1-tail].key() {
		tail++
	}
	paired := make([]bool, len(before))
	for i, n := range after {
		was[i] = -1
		switch queue := places[n.key()]; {
		case i < head:
			was[i] = i
		case i >= len(after)-tail:
			was[i] = i + len(before) - len(after)
		default:
			for len(queue) > 0 && queue[0] < head {
				queue = queue[1:]
			}
			if len(queue) > 0 && queue[0] < len(before)-tail {
				was[i], queue = queue[0], queue[1:]
			}
			places[n.key()] = queue
		}
		if was[i] >= 0 {
			paired[was[i]] = true
		}
	}

	inOrder := longestRising(was)
	added := map[string]bool{}
	var current []Change
	for i, n := range after {
		switch {
		case was[i] < 0:
			added[n.content()] = true
			current = append(current, Change{'+', n})
		case before[was[i]].content() != n.content() || !inOrder[i] && (n.Ref != 0 || len(places[n.key()]) == 0):
			current = append(current, Change{'~', n})
		}
	}
	goneDepth := -1
	for i, n := range before {
		// A group that has gone speaks for its content.
		if goneDepth >= 0 && n.Depth > goneDepth {
			continue
		}
		if goneDepth = -1; !paired[i] && !added[n.content()] {
			if n.Is(Group) || n.Is(Row) {
				goneDepth = n.Depth
			}
			n.Flags = string(Control)
			changes = append(changes, Change{'-', n})
		}
	}
	return append(changes, current...), next
}

// longestRising marks the longest subsequence that is in rising order: the lines that did not move.
func longestRising(values []int) []bool {
	var ends []int
	previous := make([]int, len(values))
	for i, value := range values {
		if value < 0 {
			continue
		}
		at := sort.Search(len(ends), func(j int) bool { return values[ends[j]] >= value })
		if previous[i] = -1; at > 0 {
			previous[i] = ends[at-1]
		}
		if at == len(ends) {
			ends = append(ends, i)
		}
		ends[at] = i
	}
	marked := make([]bool, len(values))
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
			marked[i] = true
		}
	}
	return marked
}
