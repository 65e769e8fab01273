package golden

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"chrome-use/golden/internal/rig"
)

// desk is a headed Chromium in approval mode, with the person's own tab in front.
type desk struct {
	*world
	display string
}

func newDesk(t *testing.T) desk {
	needsBrowser(t)
	w := newWorld(t)
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp")
	out, err := xvfb.StdoutPipe()
	w.must(err)
	w.must(xvfb.Start())
	t.Cleanup(func() { _ = xvfb.Process.Signal(os.Interrupt); _ = xvfb.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	w.must(err)
	d := desk{w, "DISPLAY=:" + strings.TrimSpace(number)}
	w.write("profile/Local State", `{"devtools":{"remote_debugging":{"user-enabled":true}}}`)
	w.write("profile/DevToolsActivePort", "0\n")
	w.chromium, err = rig.StartChromium(filepath.Join(w.Dir, "profile"), []string{d.display}, "--ozone-platform=x11",
		w.site.URL+w.site.Add(`<script>document.title = "Their mail"</script>`))
	w.must(err)
	w.until("the window shows", func() bool { return d.xdotool("search", "--onlyvisible", "--name", "Their mail") != "" })
	return d
}

func (d desk) xdotool(args ...string) string {
	return rig.CLI{Program: "xdotool", Env: []string{d.display}}.Run(args...).Stdout
}

func (d desk) state() string { return d.json("data.proxy.state", "status") }

// answer presses keys in Chrome's dialog. It ignores them for its first moments, against accidental presses.
func (d desk) answer(keys ...string) {
	d.until("the dialog shows", func() bool { return d.state() == "awaiting_approval" })
	d.xdotool("sleep", "2")
	d.xdotool(append([]string{"key"}, keys...)...)
	d.until("the dialog is answered", func() bool { return d.state() != "awaiting_approval" })
}

func TestOneApproval(t *testing.T) {
	d := newDesk(t)
	d.ok("doctor")
	d.same(d.state(), "stopped")

	var waits []func() rig.Result
	for _, session := range []string{"default", "b", "c", "d"} {
		_, wait := d.Start("--session", session, "--timeout", "90000", "open", d.site.URL+"/signin.html")
		waits = append(waits, wait)
	}
	d.until("all four wait", func() bool { return d.json("data.proxy.clients", "status") == "5" })
	d.answer("Tab", "space")
	for _, wait := range waits {
		r := wait()
		d.holds(r.Stdout, `"Sign in"`)
		d.holds(r.Stderr, "waiting for approval")
	}
	email := regexp.MustCompile(`(@e\d+) .textbox. "Email"`).FindStringSubmatch(d.ok("snapshot", "-i"))[1]
	pid := d.json("data.proxy.pid", "status")

	// The upgrade has other in-page code too.
	source := filepath.Join(rig.Root(), "refs", "js", "main.js")
	code, err := os.ReadFile(source)
	d.must(err)
	overlay := d.write("overlay.json", `{"Replace":{"`+source+`":"`+d.write("main.js", string(code)+"// upgraded\n")+`"}}`)
	d.must(rig.Build(filepath.Join(d.Dir, "next"), "-overlay", overlay, "-ldflags", "-X chrome-use/internal/release.Version=9.9.9"))
	d.Program = filepath.Join(d.Dir, "next", "chrome-use")
	d.same(d.ok("version"), "9.9.9")
	d.ok("fill", email, "ana@example.com")
	d.ok("press", "x")
	d.ok("check", "label=Remember me")
	d.same(d.ok("eval", "document.forms[0].email.value + document.forms[0].remember.checked"), `"ana@example.comxtrue"`)
	d.ok("screenshot", "shot.png")

	d.page(`<a href=/echo target=_blank>link</a><button onclick="window.open('/echo')">popup</button><p style=height:3000px>`)
	d.holds(d.ok("click", "text=link"), "new tab")
	d.holds(d.ok("click", "text=popup"), "new tab")
	d.ok("scroll", "down", "200")
	d.same(d.ok("eval", "scrollY"), "200")
	d.same(d.json("[data.proxy.dials,data.proxy.pid]", "status"), "[1,"+pid+"]")
	d.same(d.wire().front(), "Their mail")
	d.same(d.json("data.tabs.#(front==true)#.title", "tab"), `["Their mail"]`)
}

func TestDeny(t *testing.T) {
	d := newDesk(t)
	d.fails("awaiting_approval", "open", "--timeout", "500")
	_, wait := d.Start("--json", "open")
	d.answer("Escape")
	d.same(wait().Get("code").Str, "approval_denied")
	d.holds(d.fails("approval_denied", "tab"), "chrome-use connect")
	d.fails("check_failed", "doctor")
	d.same(d.json("[data.proxy.dials,data.proxy.state]", "status"), `[1,"denied"]`)

	_, wait = d.Start("--json", "connect")
	d.answer("Tab", "space")
	d.same(wait().Get("data.proxy.state").Str, "connected")
	// The command that gave up waiting did nothing once the approval came.
	d.same(d.json("data.tabs.#.title", "tab"), `["Their mail"]`)
}
