package golden

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

// tap relays one connection to Chromium, and reports the method of each call.
func tap(w *world, methods chan<- string) (url string) {
	port, path, _ := strings.Cut(strings.TrimSpace(w.read("profile/DevToolsActivePort")), "\n")
	relay := func(from, to *websocket.Conn, note func([]byte)) {
		for {
			kind, frame, err := from.ReadMessage()
			if err != nil {
				_ = to.Close()
				return
			}
			note(frame)
			_ = to.WriteMessage(kind, frame)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		chrome, reply, err := websocket.DefaultDialer.Dial("ws://127.0.0.1:"+port+path, nil)
		if err != nil {
			return
		}
		_ = reply.Body.Close()
		if proxy, err := new(websocket.Upgrader).Upgrade(out, r, nil); err == nil {
			go relay(chrome, proxy, func([]byte) {})
			relay(proxy, chrome, func(frame []byte) { methods <- gjson.GetBytes(frame, "method").Str })
		}
	}))
	w.Cleanup(server.Close)
	return strings.Replace(server.URL, "http", "ws", 1) + path
}

// TestCallsToChrome holds what each common command costs, once the page is prepared. docs/performance.md lists the same.
func TestCallsToChrome(t *testing.T) {
	w, methods := withBrowser(t), make(chan string, 10_000)
	w.ok("--cdp", tap(w, methods), "open", w.site.URL+w.site.Add("<input id=f><button id=b onclick='n.textContent++'>Add</button><p id=n>0</p>"))
	defer w.Run("proxy", "stop", "--force")
	wire := w.wire()
	calls := func(line string) (all []string) {
		w.ok(strings.Fields(line)...)
		w.until("the command has gone", func() bool { return wire.call("", "Proxy.status", nil).Get("clients").Int() == 1 })
		wire.call("", "Target.getBrowserContexts", nil)
		for method := range methods {
			if method == "Target.getBrowserContexts" {
				break
			}
			all = append(all, method)
		}
		return all
	}
	for _, cost := range []struct {
		line string
		want int
	}{{"get title", 2}, {"eval 1+1", 3}, {"screenshot shot.png", 3}, {"fill #f Ana", 12}, {"press Tab", 9}, {"snapshot -i", 4}, {"click #b", 13}} {
		calls(cost.line)
		if got := calls(cost.line); len(got) != cost.want {
			t.Errorf("%s makes %d calls, want %d: %q", cost.line, len(got), cost.want, got)
		}
	}
	w.same(w.ok("get", "text", "#n"), "2")
}
