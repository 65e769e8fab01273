package golden

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"chrome-use/golden/internal/rig"
)

const whoAmI = `document.cookie.split("; ").sort().join() + "|" + localStorage.token`

// playwright runs a script with a context that has loaded a state file, if one is named.
func (w *world) playwright(state, script string) string {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROME"), "chromium"))
	w.must(err)
	return w.node(`(async ([, executablePath, dir, state, site]) => {
		process.chdir(dir);
		const browser = await require("playwright-core").chromium.launch({executablePath});
		const context = await browser.newContext({storageState: state || undefined});
		const page = await context.newPage();
		await page.goto(site + "/echo");
		`+script+`;
		await browser.close();
	})(process.argv)`, program, w.Dir, state, w.site.URL)
}

func TestStateFiles(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	bank := strings.Replace(w.site.URL, "site.", "bank.", 1)
	person.eval(person.open(bank+"/echo"), `document.cookie = "bank=theirs"; localStorage.bank = "theirs"`)
	w.ok("open", w.site.URL+"/echo?header=Set-Cookie:sid=1%3BHttpOnly")
	w.ok("eval", `document.cookie = "a=1;max-age=9999"; localStorage.token = "é\"<"`)
	w.ok("open", w.site.Other+"/echo")
	w.ok("eval", `localStorage.token = "other"; sessionStorage.step = 2`)
	w.write("ours.json", "")
	w.must(os.Chmod(filepath.Join(w.Dir, "ours.json"), 0o644))
	w.holds(w.ok("state", "save", "ours.json"), "2 cookie(s)", "2 origin(s)")
	w.lacks(w.read("ours.json"), "theirs")
	info, err := os.Stat(filepath.Join(w.Dir, "ours.json"))
	w.must(err)
	w.same(info.Mode().String(), "-rw-------")
	w.ok("state", "save", "all.json", "--all")
	w.same(fmt.Sprint(strings.Count(w.read("all.json"), "theirs")), "2")

	w.same(w.playwright("ours.json", `console.log(await page.evaluate(() => `+whoAmI+`), /Cookie:.*sid=1/.test(await page.content()));
		await page.evaluate(() => { document.cookie = "b=2"; localStorage.token = "pw"; });
		await context.storageState({path: "playwright.json"})`), `a=1|é"< true`)

	// A damaged file changes nothing.
	w.write("bad.json", strings.Replace(w.read("playwright.json"), `"origin": "http:`, `"origin": "`, 1))
	w.holds(w.fails("invalid_file", "state", "load", "bad.json"), "bad.json line ")
	w.lacks(person.call("", "Storage.getCookies", nil).Raw, `"name":"b"`)
	w.write("windows.json", "\ufeff"+strings.ReplaceAll(w.read("playwright.json"), "\n", "\r\n"))
	tabs := w.json("data.tabs.#", "tab")
	w.ok("state", "load", "windows.json")
	w.same(w.json("data.tabs.#", "tab"), tabs)
	w.ok("open", w.site.URL+"/echo")
	w.same(w.ok("eval", whoAmI), `"a=1,b=2|pw"`)
}

func TestRestore(t *testing.T) {
	needsBrowser(t)
	w := newWorld(t)
	t.Cleanup(func() { w.Run("close") })
	again := func(flags ...string) string {
		w.ok("close")
		w.must(os.Rename(filepath.Join(w.Dir, "home", "profile"), filepath.Join(w.Dir, rand.Text())))
		w.ok(append(flags, "--launch", "open", w.site.URL+"/echo")...)
		return w.ok("eval", whoAmI)
	}
	w.fails("usage", "--restore", "open", w.site.URL)
	w.ok("--launch", "--restore", "open", w.site.URL+"/echo")
	w.ok("eval", `document.cookie = "sid=1"; localStorage.token = "t"`)
	w.holds(w.read("home/restore/default.json"), `"sid"`, `"token"`)
	w.ok("open", w.site.Other+"/echo")
	w.same(again(), `"|undefined"`)
	w.same(again("--restore"), `"sid=1|t"`)
	w.ok("eval", `document.cookie = "sid=;max-age=0"; localStorage.clear()`)
	w.same(again("--restore"), `"|undefined"`)
}

// TestSecretsLeaveNoTrace gives one secret by every route, and looks for it in all that is printed or stored.
func TestSecretsLeaveNoTrace(t *testing.T) {
	w := withBrowser(t)
	const planted = "Zq7plantedXw"
	var printed strings.Builder
	run := func(status int, stdin string, args ...string) rig.Result {
		t.Helper()
		cmd := w.Command(args...)
		cmd.Stdin = strings.NewReader(stdin)
		out, _ := cmd.CombinedOutput()
		if printed.Write(out); cmd.ProcessState.ExitCode() != status {
			t.Fatalf("%q: %s", args, out)
		}
		return rig.Result{Stdout: string(out)}
	}
	w.write("form.html", `<form onsubmit="fetch('/record', {method: 'POST', body: new URLSearchParams(new FormData(this))}); this.remove(); return false">
		<input name=user aria-label=User><input name=password type=password aria-label=Password><button>Sign in</button></form>`)
	form := w.site.URL + "/form.html"
	run(0, planted+"\r\n", "auth", "save", "shop", "--url", form, "--username", "ana", "--password-stdin")
	run(2, "", "auth", "save", "shop", "--url", form, "--username", "ana", "--password", planted)
	run(0, "", "open", form)
	run(0, "", "network", "har", "start")
	run(0, "", "auth", "login", "shop")
	w.same(strings.Join(w.site.Recorded(), ""), "user=ana&password="+planted)
	run(0, "", "network", "request", w.json("data.requests.0.id", "network", "requests", "--method", "post"))
	run(0, "", "reload")
	run(0, "", "snapshot")
	run(0, planted, "fill", "label=User", "--stdin")
	run(0, "", "fill", "label=Password", planted)
	run(0, "", "type", "label=Password", planted)
	run(0, "", "keyboard", "type", planted)
	run(0, "", "find", "label", "Password", "fill", planted)
	run(1, "", "--timeout", "1000", "fill", "#missing", planted)
	run(2, "", "fill", "label=Password", "two", planted)
	run(0, "", "batch", "fill label=Password "+planted)
	run(2, "", "batch", "fill label=Password '"+planted)
	run(0, "", "batch", "--param", "password="+planted, "fill label=Password {{password}}")
	run(0, "", "confirm", run(1, planted, "--json", "--confirm-actions", "fill", "fill", "label=Password", "--stdin").Get("data.id").Str)
	run(1, "", "--confirm-actions", "fill", "fill", "label=Password", planted)
	run(0, "", "cookies", "set", "sid", planted)
	run(1, "", "cookies", "set", "sid", planted+";")
	run(2, "", "cookies", "set", "sid="+planted)
	run(0, "curl "+form+" -b 'sid="+planted+"'", "cookies", "set", "--curl", "-")
	run(1, "curl "+form+" -b 'sid="+planted, "cookies", "set", "--curl", "-")
	run(0, "", "storage", "local", "set", "token", planted)
	run(0, "", "state", "save", "login.json")
	run(0, "", "state", "load", "login.json")
	run(1, strings.Replace(w.read("login.json"), `"`+planted+`"`, planted, 1), "state", "load", "-")
	run(0, "", "set", "headers", `{"Authorization":"Bearer `+planted+`"}`)
	run(0, "", "eval", `fetch("/x?token=`+planted+`").then(() => 0)`)
	run(0, "", "network", "request", w.json("data.requests.0.id", "network", "requests", "--filter", "token"))
	for _, look := range []string{
		"snapshot", "snapshot --diff", "get text body", "read", "auth list", "auth show shop", "network requests", "errors", "set", "history -n 99", "report", "status", "tab",
		"history --batch replay.txt", "flow save replay", "network har stop run.har",
	} {
		run(0, "", strings.Fields(look)...)
		if !strings.Contains(look, "har") {
			run(0, "", strings.Fields(look+" --json")...)
		}
	}
	run(0, "", "set", "reset")
	w.lacks(printed.String(), planted)
	w.must(filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == "profile" {
			return filepath.SkipDir
		} else if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(planted)) && entry.Name() != "login.json" {
			t.Errorf("the secret is in %s", path)
		}
		return err
	}))
}
