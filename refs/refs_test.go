package refs

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func TestAnyTextStaysText(t *testing.T) {
	text := rapid.OneOf(rapid.StringMatching(`x[ >"\\\]\[=@a\n]*`), rapid.StringMatching(`x.*`))
	rapid.Check(t, func(t *rapid.T) {
		step := Step{Kind: "text", Value: text.Draw(t, "text"), Exact: rapid.Bool().Draw(t, "exact")}
		if rapid.Bool().Draw(t, "role") {
			step = Step{Kind: "role", Value: "button", Name: new(step.Value), Row: new(text.Draw(t, "row")), Exact: step.Exact}
		}
		got, err := ParseSelector(step.String())
		if diff := cmp.Diff(Selector{Steps: []Step{step}}, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestNoRefIsGivenTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var book Book
		given := map[int]string{}
		for range 30 {
			doc, id := fmt.Sprint(rapid.IntRange(1, 3).Draw(t, "document")), rapid.IntRange(1, 20).Draw(t, "id")
			nodes := []Node{{Ref: id}}
			book.Number(nodes, Document{ID: doc})
			found, foundID := book.Find(nodes[0].Ref)
			if was := given[nodes[0].Ref]; was != "" && was != fmt.Sprint(doc, " ", id) || found.ID != doc || foundID != id {
				t.Fatalf("@e%d was %s, and is now %s %d", nodes[0].Ref, was, doc, id)
			}
			given[nodes[0].Ref] = fmt.Sprint(doc, " ", id)
		}
	})
}

func TestDiffNamesOnlyWhatMoved(t *testing.T) {
	buttons := func(refs ...int) (nodes []Node) {
		for _, ref := range refs {
			nodes = append(nodes, Node{Ref: ref, Role: "button", Name: fmt.Sprintf(`"%d"`, ref)})
		}
		return nodes
	}
	changes, _ := Diff(buttons(1, 2, 3, 4, 5), buttons(2, 3, 6, 5, 1))
	if got := fmt.Sprint(changes); got != `[- @e4 [button] "4" + @e6 [button] "6" ~ @e1 [button] "1"]` {
		t.Error(got)
	}
}
