package golden

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chrome-use/golden/internal/rig"
)

// helpers lists the pids of the helpers that run in this world's home.
func (w *world) helpers() (pids []string) {
	if runtime.GOOS != "linux" {
		w.Skip("finds processes through /proc")
	}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		dir, _ := os.Readlink(link)
		line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
		if dir == filepath.Join(w.Dir, "home") && strings.HasSuffix(string(line), "\x00helper\x00") {
			pids = append(pids, filepath.Base(filepath.Dir(link)))
		}
	}
	return pids
}

func (w *world) killHelpers() {
	for _, pid := range w.helpers() {
		w.kill(pid)
	}
	w.until("the helpers are gone", func() bool { return w.helpers() == nil })
}

func (w *world) node(script string, args ...string) string {
	w.Helper()
	cmd := exec.Command("node", append([]string{"-e", script}, args...)...)
	cmd.Dir = rig.Root()
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestDebugging(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	step := func(name string, run func(w *world)) {
		t.Run(name, func(t *testing.T) {
			own := w.as(name)
			own.TB = t
			run(own)
			own.ok("close")
			own.until("the helpers end with their tab", func() bool { return w.helpers() == nil })
		})
	}
	const probe = `fetch("/echo").then((r) => r.text()).then((text) => [innerWidth == 400, new Date(0).getHours(), text == "mock"].join())`

	step("overrides", func(w *world) {
		url := w.page("")
		theirs := person.open(url + "?theirs")
		plain := person.eval(theirs, probe)
		w.ok("set", "viewport", "400", "300")
		w.ok("set", "timezone", "Asia/Tokyo")
		w.ok("network", "route", "/echo", "--body", "mock")
		w.same(person.eval(theirs, probe), plain)
		w.killProxy()
		w.same(w.ok("eval", probe), `"true,9,true"`)

		w.killHelpers()
		w.same(person.eval(w.target(), probe), "true,9,false")
		w.same(w.ok("eval", probe), `"true,9,true"`)

		w.ok("tab", "adopt", "?theirs")
		w.same(person.eval(theirs, probe), "true,9,true")
		w.ok("tab", "release")
		w.until("the overrides end", func() bool { return person.eval(theirs, probe) == plain })
	})

	step("har", func(w *world) {
		w.write("frame.html", `<script>fetch("/echo?frame")</script>`)
		w.write("dot.png", "\x89PNG\x00\xff")
		w.ok("network", "har", "start")
		w.ok("open", w.site.URL+"/x?redirect="+w.site.Add(`<iframe src="$OTHER/frame.html"></iframe><img src=dot.png>`))
		// With their headers, these are more than the proxy's buffer holds.
		const count = 160
		w.ok("eval", fmt.Sprintf(`document.cookie = "sid=hunter2";
			for (let i = 0; i < %d; i++) await (await fetch("/record", {method: "POST", body: "n=" + i, headers: {Pad: "x".repeat(50000)}})).text();
			fetch("/hang"); await fetch("http://localhost:1").catch(() => {})`, count))
		w.holds(w.ok("network", "requests"), "older entries were lost")
		w.fails("file_error", "network", "har", "stop", "missing/run.har")
		w.ok("network", "har", "stop", "run.har")
		w.same(w.node(`require("har-validator").har(JSON.parse(require("fs").readFileSync(process.argv[1]))).then(() => console.log("valid"), (e) => console.log(e.errors))`,
			filepath.Join(w.Dir, "run.har")), "valid")
		har := w.read("run.har")
		entries := gjson.Get(har, "log.entries")
		w.same(entries.Get(`#(request.method=="POST")#|#(response.content.text%"*recorded")#|#`).String(), fmt.Sprint(count))
		w.same(entries.Get(`0.response.status`).String(), "302")
		w.same(entries.Get(`#(request.url%"*dot.png").response.content.text`).Str, "iVBORwD/")
		w.holds(entries.Get(`#(request.url%"*echo?frame").response.content.text`).Str, "GET /echo?frame")
		w.holds(har, `"text":"n=159"`, "/hang", "ERR_UNSAFE_PORT")
		w.lacks(har, "hunter2")
	})

	step("video", func(w *world) {
		w.page("<h1>Hello</h1>")
		without := *w
		without.CLI = w.With("PATH=" + binDir)
		w.holds(without.fails("ffmpeg_missing", "record", "start"), "install")
		w.ok("record", "start")
		w.ok("screenshot", "shot.png")
		w.must(os.Chmod(w.write("broken/ffmpeg", "#!/bin/sh\necho no codec >&2; exit 1"), 0o700))
		without.CLI = w.With("PATH=" + filepath.Join(w.Dir, "broken"))
		w.holds(without.fails("export_failed", "record", "stop", "run.mp4"), "no codec", "is kept")
		w.ok("record", "stop", "run.mp4")
		w.holds(w.read("run.mp4"), "ftyp")
	})

	step("clipboard", func(w *world) {
		w.page("<textarea></textarea><input value=copied>")
		tabs := w.json("data.tabs.#", "tab")
		w.ok("clipboard", "write", "naïve\n✓")
		w.ok("focus", "textarea")
		w.ok("press", "ControlOrMeta+v")
		w.same(w.ok("get", "value", "textarea"), "naïve\n✓")
		w.ok("focus", "input")
		w.ok("press", "ControlOrMeta+a")
		w.ok("press", "ControlOrMeta+c")
		w.same(w.ok("clipboard", "read"), "copied")
		w.same(w.json("data.tabs.#", "tab"), tabs)
	})
}
