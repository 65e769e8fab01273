package golden

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSharingWithThePerson(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	bank := person.open(w.site.URL + w.site.Add(`<script>document.title = "Bank"</script>`))
	mail := person.open(w.site.URL + w.site.Add(counter+`<script>document.title = "Mail"</script>`))
	untouched := func() {
		w.Helper()
		w.same(person.front(), "Mail")
		w.same(person.info(bank).Get("attached").Raw+person.info(mail).Get("attached").Raw, "falsefalse")
	}
	w.page(counter)
	w.ok("click", "button")
	w.holds(w.ok("tab"), `"Mail"`, "(person's, in front)", "(session default)")
	w.same(w.json("data.state", "tab", "inspect", bank), "unknown")
	w.fails("tab_not_yours", "tab", "close", bank)
	w.fails("tab_ambiguous", "tab", "adopt", w.site.URL)
	other := w.as("other")
	other.fails("tab_not_yours", "tab", "adopt", w.target())
	other.fails("no_tab", "snapshot")
	untouched()

	other.ok("tab", "adopt", "--front")
	other.ok("click", "button")
	other.ok("keydown", "Shift")
	w.same(person.eval(mail, "n + ' ' + document.adoptedStyleSheets.length"), "1 1")
	other.ok("tab", "release")
	w.same(person.eval(mail, "document.title = 'Mail'; document.adoptedStyleSheets.length"), "0")
	other.fails("no_tab", "snapshot")
	other.ok("tab", "adopt", "Bank")
	w.same(other.json("[data.closed,data.released]", "session", "close"), "[0,1]")
	untouched()

	w.ok("tab", "show")
	w.same(person.front(), "1")
	w.holds(w.ok("session", "list"), "* default: t", "other: no tabs")
	w.as("third").page("")
	person.close(w.as("third").target())
	w.same(w.json("data.pruned", "session", "prune"), `["other","third"]`)
	w.same(w.json("data.sessions.#.name", "session", "list"), `["default"]`)
	w.same(w.json("data.proxy.dials", "status"), "1")
}

func TestSessionsRunOneCommandAtATime(t *testing.T) {
	w := withBrowser(t)
	w.page(`<script>navigator.sendBeacon("/record")</script>`)
	_, wait := w.Start("eval", `navigator.sendBeacon("/record"); while (!(await (await fetch("/recorded")).text()).includes("go")); 7`)
	w.until("the script runs", func() bool { return len(w.site.Recorded()) == 2 })
	w.fails("session_busy", "get", "title", "--timeout", "200")
	w.same(w.json("data.proxy.state", "status"), "connected")
	w.as("other").ok("open", w.site.URL+"/record?go")
	w.same(wait().Stdout, "7\n")
}

func TestSessionNames(t *testing.T) {
	w := newWorld(t)
	w.same(w.ok("session"), "default")
	w.CLI = w.With("CODEX_THREAD_ID=0199-abc")
	w.same(w.ok("session")+w.as("a").ok("session")+w.as("a").ok("session", "--session", "b"), "0199-abcab")
	w.fails("usage", "--session", "../x", "open")

	w.write("tree/.git", "")
	w.write("tree/sub/x", "")
	in := func(dir string, args ...string) string {
		there := *w
		there.Dir = filepath.Join(w.Dir, dir)
		return there.ok(append([]string{"session", "id", "--prefix", "shop"}, args...)...)
	}
	w.same(in("tree/sub"), in("tree"))
	w.holds(in("tree"), "shop-")
	w.lacks(in("")+in("tree/sub", "--scope", "cwd"), in("tree"))
}

func TestProfiles(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	work := person.call("", "Target.createBrowserContext", nil).Get("browserContextId").Str
	person.call("", "Target.createTarget", params{"url": w.site.URL + "/record?header=Set-Cookie:who=work", "browserContextId": work})
	w.until("the profile has its cookie", func() bool {
		return person.call("", "Storage.getCookies", params{"browserContextId": work}).Get("cookies.#").Int() == 1
	})
	w.same(w.json("data.profiles.#", "profiles"), "2")
	w.page("")
	w.same(w.ok("eval", "document.cookie"), `""`)
	w.ok("--profile", work[:8], "open", w.site.URL+"/echo")
	w.ok("tab", "new", w.site.URL+"/echo")
	w.same(w.ok("eval", "document.cookie"), `"who=work"`)
	w.holds(w.ok("cookies"), "who=work")
	w.fails("profile_not_found", "--profile", "absent", "tab", "new")
}

func TestHandoff(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	w.page(`<h1>Code</h1>`)
	target := w.target()
	session := person.attach(target)
	button := func(name string) (node int64) {
		w.until("the banner shows", func() bool {
			tree := person.call(session, "Accessibility.getFullAXTree", nil)
			node = tree.Get(`nodes.#(role.value=="button")#|#(name.value=="` + name + `").backendDOMNodeId`).Int()
			return node != 0 && strings.Contains(tree.Raw, "Enter <the> code")
		})
		return node
	}
	press := func(name string) {
		box := person.call(session, "DOM.getContentQuads", params{"backendNodeId": button(name)}).Get("quads.0")
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			person.call(session, "Input.dispatchMouseEvent", params{"type": kind, "x": box.Get("0").Num + 5, "y": box.Get("1").Num + 5, "button": "left", "clickCount": 1})
		}
	}
	_, wait := w.Start("handoff", "Enter <the> code")
	button("Done")
	w.same(person.front(), "page")
	next := w.site.URL + w.site.Add(`<dialog id=d>Welcome</dialog><script>document.title = "In"; d.showModal()</script>`)
	person.call(session, "Page.navigate", params{"url": next})
	w.until("the page loads", func() bool { return person.front() == "In" })
	press("Done")
	w.holds(wait().Stdout, "the person is done", next)
	w.lacks(w.ok("snapshot"), "Done")

	_, wait = w.Start("--json", "handoff", "Enter <the> code")
	press("Cancel")
	w.same(wait().Get("code").Str, "handoff_declined")
	w.fails("timeout", "handoff", "Hello", "--timeout", "300")
}

func TestWatchAndBoundedHistory(t *testing.T) {
	w := newWorld(t)
	w.ok("note", "before")
	watch := w.Command("watch")
	out, _ := watch.StdoutPipe()
	ready, _ := watch.StderrPipe()
	w.must(watch.Start())
	defer func() { _ = watch.Process.Kill(); _ = watch.Wait() }()
	bufio.NewScanner(ready).Scan()
	lines := bufio.NewScanner(out)
	w.as("other").fails("chrome_not_found", "open", "example.com")
	lines.Scan()
	w.holds(lines.Text(), "other: open example.com → failed: chrome_not_found")

	for i := range 3 {
		w.write("home/history.jsonl", w.read("home/history.jsonl")+"\n"+strings.Repeat("x", 1<<20))
		w.ok("note", fmt.Sprint(i))
		lines.Scan()
		w.holds(lines.Text(), fmt.Sprint("note ", i))
	}
	info, err := os.Stat(filepath.Join(w.Dir, "home/history.jsonl"))
	w.must(err)
	w.same(fmt.Sprint(info.Size() < 1000, w.json("data.entries.#.argv.1", "history")), `true["1","2"]`)
}
