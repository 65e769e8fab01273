package refs

import "strings"

// View says which lines of a snapshot to print.
type View struct {
	// Interactive keeps the controls, the alerts and the groups around them.
	Interactive bool
	// Compact drops the groups that only give context.
	Compact bool
	// Depth, if above 0, keeps that many levels.
	Depth int
	// Find keeps the lines that hold this text, with the rest of their rows.
	Find string
}

// Apply returns the lines to print, with their depths closed up.
func (v View) Apply(nodes []Node) []Node {
	keep := make([]bool, len(nodes))
	if v.Find != "" {
		markMatches(nodes, keep, v.Find)
	} else {
		for i, n := range nodes {
			keep[i] = !v.Interactive || n.Is(Control) || n.Is(Live) || n.Is(Kept) || n.Is(Frame)
		}
	}
	markGroups(nodes, keep)

	var out, above []Node
	for i, n := range nodes {
		for len(above) > 0 && above[len(above)-1].Depth >= n.Depth {
			above = above[:len(above)-1]
		}
		if !keep[i] || v.Compact && n.Is(Group) && !n.Is(Kept) && !n.Is(Frame) {
			continue
		}
		level := len(above)
		if level > 0 && above[level-1].Is(Row) && strings.Contains(above[level-1].Name, strings.Trim(n.Context, `"…`)) {
			n.Context = ""
		}
		above = append(above, n)
		if n.Depth = level; v.Depth <= 0 || level < v.Depth {
			out = append(out, n)
		}
	}
	return out
}

// markGroups keeps each group that holds a kept line.
func markGroups(nodes []Node, keep []bool) {
	var above []int
	for i, n := range nodes {
		for len(above) > 0 && nodes[above[len(above)-1]].Depth >= n.Depth {
			above = above[:len(above)-1]
		}
		if keep[i] {
			for _, up := range above {
				keep[up] = keep[up] || nodes[up].Is(Group)
			}
		}
		above = append(above, i)
	}
}

// mostInItem tells an item of a list from a whole part of the page, which is too much to show beside a match.
const mostInItem = 8

func markMatches(nodes []Node, keep []bool, text string) {
	wanted := strings.ToLower(strings.Join(strings.Fields(text), " "))
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(wanted)
	units := map[int]bool{}
	row := -1
	for i, n := range nodes {
		if row >= 0 && n.Depth <= nodes[row].Depth {
			row = -1
		}
		if n.Is(Row) {
			row = i
		}
		line := strings.ToLower(n.Name + " " + n.State + " " + n.Context + " " + n.URL)
		if keep[i] || !strings.Contains(line, escaped) && wanted != "["+n.Role+"]" {
			continue
		}
		keep[i] = true
		if row < 0 {
			units[n.Unit] = n.Unit != 0
			continue
		}
		for j := row; j == row || j < len(nodes) && nodes[j].Depth > nodes[row].Depth; j++ {
			keep[j] = true
		}
	}
	sizes := map[int]int{}
	for _, n := range nodes {
		if units[n.Unit] && n.Is(Control) {
			sizes[n.Unit]++
		}
	}
	for i, n := range nodes {
		keep[i] = keep[i] || units[n.Unit] && n.Is(Control) && sizes[n.Unit] <= mostInItem
	}
}

// Render prints nodes, one to a line.
func Render(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		for range n.Depth {
			out.WriteString("  ")
		}
		out.WriteString(n.String())
		out.WriteByte('\n')
	}
	return out.String()
}

// Fit returns the lines that fit in budget bytes, in their order. Alerts come
// first, then the viewport, then what follows it, then what precedes it.
func Fit(nodes []Node, budget int) []Node {
	parents := make([]int, len(nodes))
	first := -1
	for i, n := range nodes {
		for parents[i] = i - 1; parents[i] >= 0 && nodes[parents[i]].Depth >= n.Depth; {
			parents[i] = parents[parents[i]]
		}
		if n.Is(InViewport) && !n.Is(Group) && (first < 0 || !nodes[i-1].Is(InViewport) && longerRun(nodes, i, first)) {
			first = i
		}
	}
	first = max(first, 0)
	keep := make([]bool, len(nodes))
	take := func(i int) bool {
		cost := 0
		for at := i; at >= 0 && !keep[at]; at = parents[at] {
			cost += 2*nodes[at].Depth + len(nodes[at].String()) + 1
		}
		if cost > budget {
			return false
		}
		for at := i; at >= 0 && !keep[at]; at = parents[at] {
			keep[at] = true
		}
		budget -= cost
		return true
	}
	for _, flag := range []Flag{Live, Focused, InViewport} {
		for i, n := range nodes {
			if n.Is(flag) {
				take(i)
			}
		}
	}
	for i := first; i < len(nodes) && take(i); {
		i++
	}
	for i := first - 1; i >= 0 && take(i); {
		i--
	}
	var out []Node
	for i, n := range nodes {
		if keep[i] {
			out = append(out, n)
		}
	}
	return out
}

// longerRun tells the content in the viewport from a fixed header's few lines.
func longerRun(nodes []Node, a, b int) bool {
	for ; a < len(nodes) && nodes[a].Is(InViewport); a, b = a+1, b+1 {
		if !nodes[b].Is(InViewport) {
			return true
		}
	}
	return false
}
