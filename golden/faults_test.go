package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"chrome-use/golden/internal/rig"
)

const counter = `<button onclick="document.title = ++window.n">Add</button><script>n = 0</script>`

func (w *world) ref(name string) string {
	w.Helper()
	found := regexp.MustCompile(`(@e\d+) \S+ "` + name + `"`).FindStringSubmatch(w.ok("snapshot", "-i"))
	if found == nil {
		w.Fatalf("no ref for %q", name)
	}
	return found[1]
}

func TestTabFaults(t *testing.T) {
	base := withBrowser(t)
	person := base.person()
	bystander := base.as("bystander")
	bystander.ok("open", base.site.Other+base.site.Add(counter))
	clicks := 0
	unhindered := func(w *world) {
		clicks++
		bystander.ok("click", "button")
		w.same(bystander.ok("get", "title"), fmt.Sprint(clicks))
	}
	run := func(name string, test func(w *world)) {
		t.Run(name, func(t *testing.T) {
			w := base.as(name)
			w.TB = t
			defer w.Run("close")
			w.page(counter)
			test(w)
		})
	}
	run("closed-in-mid-click", func(w *world) {
		w.page(`<button onclick="for (const path of ['/record', '/hang']) { const r = new XMLHttpRequest(); r.open('POST', path, false); r.send('pressed') }">Pay</button>`)
		target := w.target()
		_, wait := w.Start("click", "button", "--json", "--timeout", "60000")
		w.until("the handler runs", func() bool { return slices.Contains(w.site.Recorded(), "pressed") })
		person.close(target)
		w.same(wait().Get("code").Str, "action_outcome_unknown")
	})
	run("closed", func(w *world) {
		person.close(w.target())
		w.holds(w.fails("tab_gone", "click", "button"), "chrome-use tab new")
		unhindered(w)
		w.ok("tab", "new", w.site.URL+"/signin.html")
		w.same(w.ok("get", "title"), "Sign in")
	})
	run("crashed", func(w *world) {
		for _, recover := range [][]string{{"reload"}, {"open", w.site.URL + w.site.Add(counter)}} {
			person.client.Send(person.attach(w.target()), "Page.crash", nil)
			w.holds(w.fails("page_crashed", "wait", "#never"), "chrome-use reload")
			w.fails("page_crashed", "snapshot")
			w.same(w.json("data.state", "tab", "inspect"), "crashed")
			unhindered(w)
			w.ok(recover...)
			w.ok("click", "button")
			w.same(w.ok("get", "title"), "1")
		}
	})
	run("busy", func(w *world) {
		w.ok("eval", "setTimeout(() => { for (;;); })")
		w.holds(w.fails("page_unresponsive", "snapshot", "--timeout", "1500"), "chrome-use reload")
		w.same(w.json("data.state", "tab", "inspect"), "unresponsive")
		unhindered(w)
		w.ok("reload")
		w.same(w.json("data.state", "tab", "inspect"), "ready")
	})
	run("frozen", func(w *world) {
		url := w.site.URL + w.site.Add(counter+`<script>document.onfreeze = () => navigator.sendBeacon("/record", "frozen")</script>`)
		target := person.open(url)
		person.call(person.attach(target), "Page.setWebLifecycleState", params{"state": "frozen"})
		w.until("it freezes", func() bool { return slices.Contains(w.site.Recorded(), "frozen") })
		unhindered(w)
		w.ok("tab", "adopt", url)
		w.ok("click", "button")
		w.same(w.ok("get", "title"), "1")
	})
	run("orphaned", func(w *world) {
		url := w.site.URL + w.site.Add(counter)
		target := person.open(url)
		session := person.attach(target)
		person.call(session, "Page.enable", nil)
		person.client.Send(session, "Runtime.evaluate", params{"expression": `confirm("Sure?")`})
		w.until("the dialog opens", func() bool {
			return person.call("", "Proxy.subscribe", params{"since": 0, "sessions": []string{session}, "methods": []string{"Page.javascriptDialogOpening"}}).Get("events.#").Int() == 1
		})
		w.holds(w.fails("dialog_orphaned", "tab", "adopt", url, "--timeout", "3000"), "chrome-use reload")
		unhindered(w)
		w.ok("reload")
		w.ok("click", "button")
		w.same(w.ok("get", "title"), "1")
	})
	run("loading", func(w *world) {
		w.holds(w.fails("navigation_timeout", "open", w.site.URL+"/hang", "--timeout", "1000"), "nothing was committed")
		w.same(w.ok("get", "title"), "page")
		slow := w.site.URL + w.site.Add("<img src=/hang>")
		w.holds(w.fails("navigation_timeout", "open", slow, "--wait-until", "load", "--timeout", "2000"), "reached domcontentloaded", "--wait-until domcontentloaded")
		unhindered(w)
		w.ok("open", slow, "--wait-until", "domcontentloaded")
	})
	run("restricted", func(w *world) {
		w.fails("page_restricted", "open", "chrome://settings")
		person.open("chrome://version/")
		w.fails("page_restricted", "tab", "adopt", "chrome://version")
		w.same(w.ok("get", "title"), "page")
	})
	run("killed", func(w *world) {
		w.page(`<button onclick="document.title = ++window.n; fetch('/record?killed'); fetch('/hang')">Add</button><input type=file><script>n = 0</script>`)
		before := len(w.site.Recorded())
		cmd, wait := w.Start("click", "button")
		w.until("the click lands", func() bool { return len(w.site.Recorded()) > before })
		w.must(cmd.Process.Kill())
		wait()
		w.same(w.ok("get", "title"), "1")
		w.ok("click", "button")
		w.same(w.ok("get", "title"), "2")
	})
	run("damaged", func(w *world) {
		add := w.ref("Add")
		for _, damage := range []string{`{"version":1,"tabs":{"x`, "", `{"version":1,"active":{},"tabs":{"x":null}}`} {
			w.write("home/sessions/damaged.json", damage)
			w.holds(w.json("notices", "get", "title"), "damaged")
		}
		w.fails("page_changed", "click", add)
		w.ok("click", w.ref("Add"))
		w.write("home/sessions/damaged.json", "{")
		w.holds(w.fails("check_failed", "doctor"), "doctor --fix")
		w.holds(w.ok("doctor", "--fix"), "fixed")
		w.same(w.ok("get", "title"), "1")
		w.write("home/sessions/newer.json", `{"version":99}`)
		w.as("newer").fails("state_too_new", "open")
		w.must(os.Remove(filepath.Join(w.Dir, "home/sessions/newer.json")))
	})
}

func TestProxyKilledAndChromeRestarted(t *testing.T) {
	w := withBrowser(t)
	w.page(counter)
	add := w.ref("Add")
	w.killProxy()
	w.ok("click", add)
	w.same(w.ok("get", "title"), "1")

	w.chromium.Kill()
	w.until("the proxy notices", func() bool { return w.json("data.proxy.state", "status") == "idle" })
	w.fails("chrome_not_found", "get", "title")
	w.startBrowser()
	w.holds(w.fails("chrome_restarted", "click", add), "chrome-use open")
	w.page(counter)
	w.fails("page_changed", "click", add)
	w.same(w.ok("get", "title"), "page")
}

func TestDiscardedTab(t *testing.T) {
	needsBrowser(t)
	w := newWorld(t)
	w.write("profile/Local State", `{"internal_only_uis_enabled":true}`)
	w.startBrowser()
	person := w.person()
	url := w.page(counter)
	id := w.json("data.tabs.#(active==true).id", "tab")
	discards := person.open("chrome://discards/")
	discard := func(url string) {
		person.eval(discards, `import("./discards.js").then(async (module) => {
			const chrome = module.getOrCreateDetailsProvider();
			const tab = (await chrome.getTabDiscardsInfo()).infos.find((tab) => tab.tabUrl === "`+url+`");
			await chrome.discardById(tab.id, 1);
		})`)
	}
	for _, listFirst := range []bool{false, true} {
		w.ok("click", "button")
		w.killProxy() // Chrome spares a tab that is attached.
		discard(url)
		if listFirst {
			w.same(w.json("data.tabs.#(active==true).id", "tab"), id)
		}
		r := rig.Result{Stdout: w.ok("--json", "eval", "[n, document.wasDiscarded]")}
		w.same(r.Get("data.result").Raw, "[0,true]")
		w.holds(r.Get("notices").Raw, "discarded "+id, "reloaded")
	}

	// The person's sleeping tab is not taken for a closed one of ours, and wakes only when it is adopted.
	ours := w.target()
	w.killProxy()
	person.close(ours)
	person.open(url)
	person.call("", "Target.activateTarget", params{"targetId": discards})
	discard(url)
	w.fails("tab_gone", "get", "title")
	w.holds(w.json("notices", "tab", "adopt", url), "discarded")
	w.same(w.ok("eval", "n"), "0")
}
