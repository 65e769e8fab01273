package golden

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/golden/internal/rig"
)

// world is a test's own home, site and, if it asks for one, browser.
type world struct {
	testing.TB
	rig.CLI
	site     *rig.Site
	chromium *rig.Chromium
}

func newWorld(t testing.TB) *world {
	t.Helper()
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		t.Fatal(err)
	}
	w := &world{TB: t, CLI: newCLI(dir, filepath.Join(dir, "profile")), site: rig.Serve("site", dir)}
	t.Cleanup(func() {
		w.Run("proxy", "stop", "--force")
		if w.chromium != nil {
			w.chromium.Kill()
		}
		w.site.Close()
		_ = os.RemoveAll(dir)
	})
	return w
}

func withBrowser(t testing.TB, flags ...string) *world {
	t.Helper()
	needsBrowser(t)
	w := newWorld(t)
	w.startBrowser(flags...)
	return w
}

func (w *world) startBrowser(flags ...string) {
	w.Helper()
	var err error
	w.chromium, err = rig.StartHeadless(filepath.Join(w.Dir, "profile"), flags...)
	w.must(err)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// as is the same world in another session.
func (w *world) as(session string) *world {
	other := *w
	other.CLI = w.With("CHROME_USE_SESSION=" + session)
	return &other
}

func (w *world) ok(args ...string) string {
	w.Helper()
	r := w.Run(args...)
	if r.Status != 0 {
		w.Fatalf("%q exited %d: %s%s", args, r.Status, r.Stdout, r.Stderr)
	}
	return strings.TrimSuffix(r.Stdout, "\n")
}

func (w *world) json(path string, args ...string) string {
	w.Helper()
	return rig.Result{Stdout: w.ok(append([]string{"--json"}, args...)...)}.Get(path).String()
}

// fails returns the error and its hint.
func (w *world) fails(code string, args ...string) string {
	w.Helper()
	r := w.Run(append([]string{"--json"}, args...)...)
	if r.Status == 0 || r.Get("code").Str != code {
		w.Fatalf("%q exited %d, want code %s: %s%s", args, r.Status, code, r.Stdout, r.Stderr)
	}
	return r.Get("error").Str + "\n" + r.Get("hint").Str
}

func (w *world) page(html string) string {
	w.Helper()
	url := w.site.URL + w.site.Add(html)
	w.ok("open", url)
	return url
}

func (w *world) same(got, want string) {
	w.Helper()
	if got != want {
		w.Fatalf("got %q, want %q", got, want)
	}
}

func (w *world) holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	w.must(rig.Until(what, holds))
}

func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

func (w *world) write(name, content string) string {
	w.Helper()
	path := filepath.Join(w.Dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(filepath.Join(w.Dir, name))
	w.must(err)
	return string(data)
}

func (w *world) target() string { return w.json("data.tabs.#(active==true).targetId", "tab") }

func (w *world) kill(pid string) {
	w.Helper()
	n, err := strconv.Atoi(pid)
	w.must(err)
	process, err := os.FindProcess(n)
	w.must(err)
	w.must(process.Kill())
}

func (w *world) killProxy() {
	w.kill(w.json("data.proxy.pid", "status"))
	w.until("the proxy is gone", func() bool { return w.json("data.proxy.state", "status") == "stopped" })
}

// hand does to the browser what the person would, with none of the product's logic.
type hand struct {
	*world
	client *cdp.Client
}

type params = map[string]any

// wire shares the product's connection.
func (w *world) wire() hand {
	w.Helper()
	client, err := cdp.Dial(context.Background(), w.json("data.socket", "connect"))
	w.must(err)
	w.Cleanup(func() { _ = client.Close() })
	return hand{w, client}
}

// person has a connection of their own.
func (w *world) person() hand {
	other := *w
	other.CLI = w.With("CHROME_USE_HOME=" + filepath.Join(w.Dir, "person"))
	w.Cleanup(func() { other.Run("proxy", "stop", "--force") })
	return other.wire()
}

func (h hand) call(session, method string, p params) gjson.Result {
	h.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	reply, err := h.client.Send(session, method, p).Wait(ctx)
	if err != nil {
		h.Fatalf("%s: %v", method, err)
	}
	return gjson.ParseBytes(reply)
}

func (h hand) attach(target string) string {
	return h.call("", "Target.attachToTarget", params{"targetId": target, "flatten": true}).Get("sessionId").Str
}

func (h hand) eval(target, script string) string {
	h.Helper()
	session := h.attach(target)
	defer h.call("", "Target.detachFromTarget", params{"sessionId": session})
	reply := h.call(session, "Runtime.evaluate", params{"expression": script, "awaitPromise": true, "returnByValue": true, "userGesture": true})
	if reply.Get("exceptionDetails").Exists() {
		h.Fatal(reply.Raw)
	}
	return reply.Get("result.value").String()
}

// open makes a tab in front, and waits for its page.
func (h hand) open(url string) string {
	h.Helper()
	target := h.call("", "Target.createTarget", params{"url": url}).Get("targetId").Str
	h.until(url+" loads", func() bool {
		return h.info(target).Get("url").Str == url && h.eval(target, `location.href + document.readyState`) == url+"complete"
	})
	return target
}

func (h hand) info(target string) gjson.Result {
	return h.call("", "Target.getTargetInfo", params{"targetId": target}).Get("targetInfo")
}

func (h hand) targets(kind string) gjson.Result {
	return h.call("", "Target.getTargets", params{"filter": []params{{"type": kind}}}).Get("targetInfos")
}

// front is the title of the tab that the person sees.
func (h hand) front() string {
	return h.targets("tab").Get("#(embedderData.tabActive==true).title").Str
}

func (h hand) close(target string) {
	h.call("", "Target.closeTarget", params{"targetId": target})
	h.until("the tab closes", func() bool { return !strings.Contains(h.targets("page").Raw, target) })
}
