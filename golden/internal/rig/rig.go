// Package rig is what the golden tests and the benchmark stand on: freshly built
// binaries, a throwaway Chromium, and a site on loopback.
package rig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/fixtures"
)

// Root is the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..")
}

// Build puts both programs in dir.
func Build(dir string, flags ...string) error {
	cmd := exec.Command("go", append(append([]string{"build", "-o", dir + string(filepath.Separator)}, flags...), "./cli/chrome-use", "./proxy/chrome-use-proxy")...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Until polls until holds does, for up to a minute.
func Until(what string, holds func() bool) error {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("never happened: " + what)
		}
	}
	return nil
}

// Chromium is a running browser with a profile of its own.
type Chromium struct {
	Profile string
	cmd     *exec.Cmd
}

// StartChromium starts one with these flags and environment variables added.
func StartChromium(profile string, env []string, flags ...string) (*Chromium, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROME"), "chromium"))
	if err != nil {
		return nil, fmt.Errorf("no Chromium: run scripts/setup, set CHROME, or pass -short (%w)", err)
	}
	flags = append([]string{
		"--user-data-dir=" + profile, "--no-first-run", "--disable-gpu", "--disable-quic", "--disable-sync", "--password-store=basic",
		"--disable-background-networking", "--disable-component-update", "--window-size=1280,800", "--window-position=0,0",
		"--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP *.localhost. 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
	}, flags...)
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	c := &Chromium{profile, exec.Command(program, flags...)}
	c.cmd.Env, c.cmd.SysProcAttr = append(os.Environ(), env...), ownGroup()
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	return c, Until("Chromium listens", func() bool {
		conn, _, err := cdp.DialPortFile(context.Background(), c.PortFile())
		return err == nil && conn.Close() == nil
	})
}

// StartHeadless starts one that asks for no approval.
func StartHeadless(profile string, flags ...string) (*Chromium, error) {
	_ = os.Remove(filepath.Join(profile, "DevToolsActivePort"))
	return StartChromium(profile, nil, append([]string{"--headless", "--remote-debugging-port=0", "about:blank"}, flags...)...)
}

// PortFile is its DevToolsActivePort.
func (c *Chromium) PortFile() string { return filepath.Join(c.Profile, "DevToolsActivePort") }

// Port is its debugging port.
func (c *Chromium) Port() string {
	text, _ := os.ReadFile(c.PortFile())
	port, _, _ := strings.Cut(string(text), "\n")
	return port
}

// Kill ends it and its children.
func (c *Chromium) Kill() {
	if c.cmd.ProcessState == nil {
		killGroup(c.cmd.Process)
		_ = c.cmd.Wait()
	}
}

// Site is a page server with two origins, each a site of its own, so that no test sees another's cookies.
type Site struct {
	*fixtures.Server
	URL, Other string

	server *httptest.Server
}

// Serve starts a site for a folder.
func Serve(name, dir string) *Site {
	s := &Site{Server: &fixtures.Server{Dir: dir, Mounts: map[string]string{
		"npm": filepath.Join(Root(), "node_modules"), "lib": filepath.Join(Root(), ".tools", "lib"),
		"docs": cmp.Or(os.Getenv("PYTHON_DOCS"), "/usr/share/doc/python3.11/html"),
	}}}
	s.server = httptest.NewServer(s.Server)
	name = strings.ToLower(strings.NewReplacer("_", "-", "/", "-").Replace(name))
	s.URL = strings.Replace(s.server.URL, "127.0.0.1", name+".localhost", 1)
	s.Other = strings.Replace(s.server.URL, "127.0.0.1", name+"-other.localhost", 1)
	s.Expand = strings.NewReplacer("$SITE", s.URL, "$OTHER", s.Other)
	return s
}

// Close stops it.
func (s *Site) Close() {
	_ = s.server.Config.Close()
}

// CLI runs a program with some environment variables, from a folder.
type CLI struct {
	Program, Dir string
	Env          []string
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Get reads a path of its JSON output.
func (r Result) Get(path string) gjson.Result { return gjson.Get(r.Stdout, path) }

// Command is one that has not been started.
func (c CLI) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(c.Program, args...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), c.Env...)
	return cmd
}

// Start begins a command, and returns the function that waits for it.
func (c CLI) Start(args ...string) (*exec.Cmd, func() Result) {
	var stdout, stderr bytes.Buffer
	cmd := c.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return cmd, func() Result { return Result{Stderr: err.Error(), Status: -1} }
	}
	return cmd, func() Result {
		_ = cmd.Wait()
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// Run runs a command to its end.
func (c CLI) Run(args ...string) Result {
	_, wait := c.Start(args...)
	return wait()
}

// With is the same program with more environment variables.
func (c CLI) With(env ...string) CLI {
	c.Env = append(append([]string{}, c.Env...), env...)
	return c
}
