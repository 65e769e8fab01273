package golden

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// TestAgreesWithChrome compares the snapshot with the controls in Chrome's own accessibility tree.
func TestAgreesWithChrome(t *testing.T) {
	w := withBrowser(t)
	wire := w.wire()
	controls := strings.Fields("button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem doc-noteref doc-backlink")
	// Chrome has names of its own for a few roles that ARIA lacks.
	own := map[string]string{"DisclosureTriangle": "button", "Date": "textbox", "ColorWell": "textbox"}
	all, agreed := 0, 0
	for _, page := range []string{
		"signin.html", "widgets.html", "rows?n=50", "shoelace.html", "swagger.html",
		"docs/index.html", "docs/library/json.html", "docs/library/stdtypes.html", "docs/tutorial/introduction.html",
	} {
		w.ok("open", w.site.URL+"/"+page, "--wait-until", "networkidle")
		if page == "swagger.html" {
			w.ok("click", "text=Find pets")
			w.ok("click", "text=Try it out")
		}
		listed := map[string]int{}
		for _, ref := range gjson.Parse(w.json("data.refs", "snapshot", "-i", "--max-output", "0")).Map() {
			listed[ref.Get("role").Str+" "+ref.Get("name").Str]++
		}
		nodes := map[string]gjson.Result{}
		tree := wire.call(wire.attach(w.target()), "Accessibility.getFullAXTree", nil).Get("nodes").Array()
		for _, node := range tree {
			nodes[node.Get("nodeId").Str] = node
		}
		count, missing := 0, []string{}
		var visit func(node gjson.Result)
		visit = func(node gjson.Result) {
			role := node.Get("role.value").Str
			if own[role] != "" {
				role = own[role]
			}
			if slices.Contains(controls, role) && !node.Get("ignored").Bool() {
				count++
				line := role + " " + strings.Join(strings.Fields(strings.ReplaceAll(node.Get("name.value").Str, "\u200b", " ")), " ")
				if listed[line]--; listed[line] < 0 {
					missing = append(missing, line)
				}
			}
			// A date is one field, and a native select's options are on its own line.
			if role == "MenuListPopup" || node.Get("role.value").Str == "Date" {
				return
			}
			for _, child := range node.Get("childIds").Array() {
				visit(nodes[child.Str])
			}
		}
		visit(tree[0])
		all, agreed = all+count, agreed+count-len(missing)
		if count < 4 || len(missing)*100 > count {
			t.Errorf("%s: of %d controls, these are missing: %q", page, count, missing)
		}
	}
	t.Logf("%d of %d controls have Chrome's role and name", agreed, all)
}
