// Package golden tests the real binaries against a live Chromium.
package golden

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"chrome-use/golden/internal/rig"
)

var (
	update = flag.Bool("update", false, "rewrite the expected output inside the scenarios")
	live   = flag.Bool("live", false, "run the scenarios in your own approved Chrome")

	// scratch is short, since it holds sockets.
	scratch, binDir string
	cleanUp         []func()
)

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	if scratch, err = os.MkdirTemp("", "cu"); err == nil {
		binDir = filepath.Join(scratch, "bin")
		err = rig.Build(binDir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	for _, undo := range cleanUp {
		undo()
	}
	_ = os.RemoveAll(scratch)
	os.Exit(status)
}

func needsBrowser(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Chromium")
	}
}

func newCLI(dir, profile string) rig.CLI {
	return rig.CLI{Program: filepath.Join(binDir, "chrome-use"), Dir: dir, Env: []string{
		"CHROME_USE_HOME=" + filepath.Join(dir, "home"), "CHROME_USE_USER_DATA_DIR=" + profile, "CHROME_USE_SESSION=", "CODEX_THREAD_ID=",
	}}
}

// shared is the one browser and proxy that all scenarios use, each in a session of its own.
var shared = sync.OnceValues(func() ([]string, error) {
	if *live {
		return []string{"HOME=" + os.Getenv("HOME"), "CHROME_USE_HOME=" + os.Getenv("CHROME_USE_HOME"), "CHROME_USE_USER_DATA_DIR=" + os.Getenv("CHROME_USE_USER_DATA_DIR")}, nil
	}
	chromium, err := rig.StartHeadless(filepath.Join(scratch, "profile"))
	if err != nil {
		return nil, err
	}
	cli := newCLI(scratch, chromium.Profile)
	cleanUp = append(cleanUp, func() { cli.Run("proxy", "stop", "--force"); chromium.Kill() })
	return cli.Env, nil
})

// world is a test's own home, site and, if it asks for one, browser.
type world struct {
	*testing.T
	rig.CLI
	site     *rig.Site
	chromium *rig.Chromium
}

func newWorld(t *testing.T) *world {
	t.Helper()
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, CLI: newCLI(dir, filepath.Join(dir, "profile")), site: rig.Serve("site", dir)}
	t.Cleanup(func() {
		w.CLI.Run("proxy", "stop", "--force")
		if w.chromium != nil {
			w.chromium.Kill()
		}
		w.site.Close()
		_ = os.RemoveAll(dir)
	})
	return w
}

func withBrowser(t *testing.T, flags ...string) *world {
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
	r := w.CLI.Run(args...)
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
	r := w.CLI.Run(append([]string{"--json"}, args...)...)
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
