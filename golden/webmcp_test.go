package golden

import "testing"

const pageWithTools = `<p id=cart>empty</p><script>document.modelContext?.registerTool({
	name: "add", description: "Add to the cart", inputSchema: {type: "object", required: ["count"], properties: {count: {type: "integer"}}},
	execute: ({count}) => {
		if (count === 0) throw new Error("nothing to add");
		if (count < 0) return new Promise(() => {});
		cart.textContent = count + 1;
		return {content: [{type: "text", text: "added"}]};
	},
})</script>`

func TestWebMCP(t *testing.T) {
	w := withBrowser(t, "--enable-features=WebMCP")
	w.page(pageWithTools)
	for range 2 {
		w.same(w.json("data.tools.#.name", "webmcp", "list"), `["add"]`)
	}
	w.fails("unknown_action", "webmcp", "invoke", "remove")
	w.fails("invalid_input", "webmcp", "invoke", "add", "--param", "count=many")
	w.fails("policy_denied", "--read-only", "webmcp", "invoke", "add", "--param", "count=1")
	w.holds(w.fails("tool_failed", "webmcp", "invoke", "add", "--param", "count=0"), "nothing to add")
	w.fails("action_outcome_unknown", "webmcp", "invoke", "add", "--param", "count=-1", "--timeout", "1000")
	w.same(w.ok("get", "text", "#cart"), "empty")
	w.holds(w.ok("webmcp", "invoke", "add", "--param", "count=2"), `"text":"added"`)
	w.same(w.ok("get", "text", "#cart"), "3")
	w.page("")
	w.same(w.ok("webmcp", "list"), "the page declares no tools")

	w = withBrowser(t, "--disable-features=WebMCP")
	w.page(pageWithTools)
	w.fails("webmcp_unavailable", "webmcp", "list")
}
