package golden

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chrome-use/cdp/cdptest"
	"chrome-use/golden/internal/rig"
)

func TestNoChrome(t *testing.T) {
	w := newWorld(t)
	w.holds(w.fails("chrome_not_found", "open", "example.com"), filepath.Join(w.Dir, "profile", "DevToolsActivePort"), "chrome://inspect/#remote-debugging")
	w.write("profile/DevToolsActivePort", "1\r\n/devtools/browser/x\r\n")
	w.holds(w.fails("chrome_not_found", "tab"), "stale")
	w.fails("check_failed", "doctor")
	w.fails("chrome_unreachable", "--cdp", "1", "tab")
	w.fails("launch_failed", "--launch", "--executable-path", "absent", "open")
	w.same(w.json("data.proxy.state", "status"), "stopped")
	w.holds(w.fails("usage", "proxy", "stop"), "--force", "approve")

	w.CLI = w.With("CHROME_USE_HOME=" + filepath.Join(w.Dir, strings.Repeat("long", 30)))
	w.holds(w.fails("socket_path_too_long", "open"), "CHROME_USE_HOME")
}

func TestFindsTheUsualProfile(t *testing.T) {
	needsBrowser(t)
	w := newWorld(t)
	base, stale, running := ".config", "google-chrome", "chromium"
	if runtime.GOOS == "darwin" {
		base, stale, running = "Library/Application Support", "Google/Chrome", "Chromium"
	}
	w.CLI = w.With("CHROME_USE_USER_DATA_DIR=", "XDG_CONFIG_HOME=", "HOME="+w.Dir)
	w.write(filepath.Join(base, stale, "DevToolsActivePort"), "1\n/devtools/browser/x")
	w.holds(w.fails("chrome_not_found", "tab"), stale, running, "Brave")
	var err error
	w.chromium, err = rig.StartHeadless(filepath.Join(w.Dir, base, running))
	w.must(err)
	w.page("")
	w.same(w.json("data.browser", "status"), w.chromium.Profile)
}

func TestCDP(t *testing.T) {
	w := withBrowser(t)
	address := strings.Fields(w.read("profile/DevToolsActivePort"))
	w.CLI = w.With("CHROME_USE_USER_DATA_DIR=" + filepath.Join(w.Dir, "elsewhere"))
	for i, endpoint := range []string{address[0], "ws://127.0.0.1:" + address[0] + address[1]} {
		s := w.as(fmt.Sprint("s", i))
		s.ok("--cdp", endpoint, "open", w.site.URL+"/signin.html")
		s.same(s.ok("eval", "document.title"), `"Sign in"`)
		s.ok("proxy", "stop", "--force")
	}
	w.fails("chrome_not_found", "get", "title")
}

func TestLaunch(t *testing.T) {
	needsBrowser(t)
	w := newWorld(t)
	w.CLI = w.With("CHROME_USE_EXECUTABLE_PATH=" + os.Getenv("CHROME"))
	t.Cleanup(func() { w.Run("--launch", "proxy", "stop", "--force") })
	w.ok("--launch", "open", w.site.URL+"/signin.html")
	w.as("b").ok("--launch", "open")
	w.holds(w.ok("eval", "navigator.userAgent"), "HeadlessChrome")
	w.same(w.as("b").json("data.quit", "close"), "")
	w.same(w.json("data.quit", "close"), "true")
	w.same(w.json("data.proxy.state", "--launch", "status"), "stopped")
	w.fails("chrome_not_found", "open")
}

// withFake is a world whose Chrome has one page with one button, and is good for nothing but transport.
func withFake(t *testing.T, hook func(cdptest.Frame) (answer bool)) (*world, *cdptest.Chrome) {
	w, chrome := newWorld(t), cdptest.New(t)
	w.CLI = w.With("CHROME_USE_USER_DATA_DIR=" + filepath.Dir(chrome.PortFile))
	values := map[string]string{"query": `{"total":1,"count":1,"lines":["0\t1\tc\tbutton\t\"Pay\""]}`, "aim": `{"x":5,"y":5}`}
	chrome.Answer(func(f cdptest.Frame) (string, bool) {
		value := values[gjson.Get(f.Params, "arguments.0.value.op").Str]
		if value == "" {
			value = "{}"
		}
		return `{"targetId":"T","sessionId":"S","result":{"type":"object","objectId":"1","value":{"document":"d","value":` + value + `}}}`, hook(f)
	})
	return w, chrome
}

func TestDropInMidAction(t *testing.T) {
	pressed := make(chan bool, 9)
	w, chrome := withFake(t, func(f cdptest.Frame) bool {
		if strings.Contains(f.Params, "mousePressed") {
			pressed <- true
		}
		return f.Method != "Input.dispatchMouseEvent"
	})
	w.ok("open")
	_, wait := w.Start("--json", "click", "button")
	<-pressed
	chrome.Restart()
	w.same(wait().Get("[code,retryable]").Raw, `["action_outcome_unknown",false]`)
	w.ok("get", "title")
	w.same(fmt.Sprint(chrome.Dials(), " dials, ", len(pressed), " more presses"), "2 dials, 0 more presses")
}

func TestRacingStartsDialOnce(t *testing.T) {
	w, chrome := withFake(t, func(cdptest.Frame) bool { return true })
	var waits []func() rig.Result
	for i := range 8 {
		_, wait := w.Start("--json", "--session", fmt.Sprint("s", i), "connect")
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		w.same(wait().Get("data.proxy.pid").String(), w.json("data.proxy.pid", "status"))
	}
	w.same(fmt.Sprint(chrome.Dials()), "1")
	info, err := os.Stat(filepath.Join(w.Dir, "home"))
	w.must(err)
	w.same(info.Mode().Perm().String(), "-rwx------")
}

func TestOlderProxyIsLeftRunning(t *testing.T) {
	w := newWorld(t)
	w.write("home/x", "")
	listener, err := net.Listen("unix", w.json("data.socket", "status"))
	w.must(err)
	defer func() { _ = listener.Close() }()
	methods := make(chan string, 99)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				methods <- gjson.Get(lines.Text(), "method").Str
				_, _ = fmt.Fprintf(conn, `{"id":%d,"result":{"protocol":1,"pid":7,"state":"connected","capabilities":["subscribe"]}}`+"\n", gjson.Get(lines.Text(), "id").Int())
			}
		}
	}()
	w.holds(w.fails("proxy_too_old", "open"), "onDisconnect", "left running")
	w.same(w.json("data.proxy.pid", "status"), "7")
	for len(methods) > 0 {
		w.same(<-methods, "Proxy.status")
	}
}
