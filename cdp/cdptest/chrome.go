// Package cdptest is a fake Chrome for tests of transport faults. It counts
// dials, holds or denies handshakes, and drops connections on demand.
package cdptest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

// Frame is a request that the fake received.
type Frame struct {
	ID                        int64
	Method, SessionID, Params string
}

// Chrome is the fake. By default it allows every dial and echoes each request's params.
type Chrome struct {
	// PortFile is its DevToolsActivePort.
	PortFile string

	t      testing.TB
	mu     sync.Mutex
	server *httptest.Server
	ws     *websocket.Conn
	dials  int
	frames []Frame
	asking chan bool
	answer func(Frame) (result string, ok bool)
}

// New starts a fake that ends with the test.
func New(t testing.TB) *Chrome {
	c := &Chrome{t: t, PortFile: filepath.Join(t.TempDir(), "DevToolsActivePort")}
	c.Restart()
	t.Cleanup(c.stop)
	return c
}

// Restart drops the connection and listens on a new port.
func (c *Chrome) Restart() {
	server := httptest.NewServer(http.HandlerFunc(c.serve))
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	if err := os.WriteFile(c.PortFile, []byte(port+"\n/devtools/browser/fake"), 0o600); err != nil {
		c.t.Fatal(err)
	}
	c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server = server
}

func (c *Chrome) stop() {
	c.Drop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server != nil {
		_ = c.server.Listener.Close()
	}
}

// Drop closes the connection.
func (c *Chrome) Drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ws != nil {
		_ = c.ws.Close()
	}
}

// Ask makes each later dial wait for an answer on the channel: true allows it.
func (c *Chrome) Ask() chan<- bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking = make(chan bool)
	return c.asking
}

// Answer replaces the echo. When it returns false, the request gets no reply.
func (c *Chrome) Answer(answer func(Frame) (result string, ok bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answer = answer
}

// Dials counts the handshakes begun: each is a dialog on a person's screen.
func (c *Chrome) Dials() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dials
}

// Frames returns every request so far, over all connections.
func (c *Chrome) Frames() []Frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.frames)
}

// Write sends raw text on the open connection.
func (c *Chrome) Write(frame string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.ws.WriteMessage(websocket.TextMessage, []byte(frame))
}

func (c *Chrome) serve(w http.ResponseWriter, r *http.Request) {
	if !websocket.IsWebSocketUpgrade(r) || r.Header.Get("Origin") != "" {
		c.t.Errorf("approval mode takes only a WebSocket handshake with no Origin; got %s", r.URL)
		http.NotFound(w, r)
		return
	}
	c.mu.Lock()
	c.dials++
	asking := c.asking
	c.mu.Unlock()
	if asking != nil && !<-asking {
		http.Error(w, "denied", http.StatusForbidden)
		return
	}
	c.mu.Lock()
	ws, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	c.ws = ws
	c.mu.Unlock()
	for err == nil {
		var text []byte
		if _, text, err = ws.ReadMessage(); err == nil {
			c.receive(gjson.ParseBytes(text))
		}
	}
}

func (c *Chrome) receive(text gjson.Result) {
	frame := Frame{text.Get("id").Int(), text.Get("method").Str, text.Get("sessionId").Str, text.Get("params").Raw}
	c.mu.Lock()
	c.frames = append(c.frames, frame)
	answer := c.answer
	c.mu.Unlock()
	result, ok := frame.Params, true
	if answer != nil {
		result, ok = answer(frame)
	}
	if result == "" {
		result = "{}"
	}
	if ok {
		c.Write(fmt.Sprintf(`{"id":%d,"result":%s}`, frame.ID, result))
	}
}
