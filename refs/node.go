package refs

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Flag is one fact about a line.
type Flag byte

// The flags that js/items.js sets.
const (
	Control    Flag = 'c'
	Group      Flag = 'g'
	Frame      Flag = 'f'
	Row        Flag = 'r'
	Live       Flag = 'a'
	Kept       Flag = 'k' // shown by snapshot -i although it is no control
	Focused    Flag = 'o'
	InViewport Flag = 'v'
	InModal    Flag = 'm'
	Unseen     Flag = 'x' // its role, name or row is not what the caller was last shown
)

// Node is one line of a snapshot. Name, Context and URL are quoted and escaped,
// so page text cannot forge a line.
type Node struct {
	Depth int
	// Ref is 0 for a line that has none.
	Ref   int
	Flags string
	// Role is empty for text.
	Role, Name, State string
	// Context labels the row or item of a repeated control.
	Context string
	URL     string
	// Unit is shared by the lines of one row or item.
	Unit int
}

// Parse reads lines as the page sends them, or as Encode wrote them.
func Parse(lines string) []Node {
	nodes := make([]Node, 0, strings.Count(lines, "\n")+1)
	for line := range strings.SplitSeq(lines, "\n") {
		var f [9]string
		for i := range f {
			f[i], line, _ = strings.Cut(line, "\t")
		}
		if f[4] == "" {
			continue
		}
		n := Node{Flags: f[2], Role: f[3], Name: f[4], State: f[5], Context: f[6], URL: f[7]}
		n.Depth, _ = strconv.Atoi(f[0])
		n.Ref, _ = strconv.Atoi(f[1])
		n.Unit, _ = strconv.Atoi(f[8])
		nodes = append(nodes, n)
	}
	return nodes
}

// Encode writes what Diff needs of the nodes.
func Encode(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		for _, field := range [...]string{strconv.Itoa(n.Depth), strconv.Itoa(n.Ref), n.Flags, n.Role, n.Name, n.State} {
			out.WriteString(field)
			out.WriteByte('\t')
		}
		out.WriteString(n.Context)
		out.WriteByte('\n')
	}
	return out.String()
}

// Is reports whether the node has a flag.
func (n Node) Is(flag Flag) bool { return strings.IndexByte(n.Flags, byte(flag)) >= 0 }

// Text is the node's name, unquoted.
func (n Node) Text() string { return unquote(n.Name) }

// Within is the label of the node's row, unquoted.
func (n Node) Within() string { return unquote(n.Context) }

func unquote(quoted string) (text string) {
	_ = json.Unmarshal([]byte(quoted), &text) // The page's JSON.stringify wrote it.
	return text
}

// Brief names the element in a sentence: its line without its state.
func (n Node) Brief() string {
	hint := ""
	if rest, ok := strings.CutPrefix(n.State, "hint="); ok {
		quoted, _ := strconv.QuotedPrefix(rest)
		hint = "hint=" + quoted
	}
	n.State, n.Flags = hint, string(Control)
	return n.String()
}

// String is the node's line, without indentation.
func (n Node) String() string {
	if n.Role == "" {
		return n.Name
	}
	line := make([]byte, 0, 32+len(n.Name)+len(n.State))
	if n.Ref != 0 {
		line = append(strconv.AppendInt(append(line, "@e"...), int64(n.Ref), 10), ' ')
	}
	line = append(append(append(line, '['), n.Role...), ']')
	add := func(prefix, part string) {
		if part != "" {
			line = append(append(line, prefix...), part...)
		}
	}
	if n.Name != `""` || n.Is(Control) {
		add(" ", n.Name)
	}
	add(" ", n.State)
	if n.Is(Focused) {
		add(" ", "focused")
	}
	add(" url=", n.URL)
	add(" in ", n.Context)
	return string(line)
}
