package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxReply is above the 256 MiB that Chrome can send.
	maxReply     = 1 << 29
	writeTimeout = 20 * time.Second
)

// ErrClosed means that the proxy went away before it answered.
var ErrClosed = errors.New("the connection to the proxy closed")

// Client is one connection to the proxy. It is safe for concurrent use.
type Client struct {
	conn    net.Conn
	writing sync.Mutex
	closed  chan struct{}

	mu       sync.Mutex
	lastID   int64
	calls    map[int64]*Call
	handlers map[int64]func(Event)
}

// Call is a request that has been sent.
type Call struct {
	done   chan struct{}
	result json.RawMessage
	err    error
}

// Dial connects to the proxy's socket.
func Dial(ctx context.Context, socket string) (*Client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	c := &Client{conn: conn, closed: make(chan struct{}), calls: map[int64]*Call{}, handlers: map[int64]func(Event){}}
	go c.read()
	return c, nil
}

// Close ends the connection. Frames already sent still reach Chrome.
func (c *Client) Close() error { return c.conn.Close() }

// Closed is closed once the connection has ended.
func (c *Client) Closed() <-chan struct{} { return c.closed }

// OnEvent calls handle for each event, in order and before any later reply is
// delivered, until remove is called. handle must not wait for a reply.
func (c *Client) OnEvent(handle func(Event)) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id := c.lastID
	c.handlers[id] = handle
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.handlers, id)
	}
}

// Send writes a request and returns without waiting for its reply.
func (c *Client) Send(sessionID, method string, params any) *Call {
	call := &Call{done: make(chan struct{})}
	c.mu.Lock()
	if c.calls == nil {
		c.mu.Unlock()
		call.finish(nil, ErrClosed)
		return call
	}
	c.lastID++
	id := c.lastID
	frame, err := json.Marshal(struct {
		ID int64 `json:"id"`
		Request
	}{id, Request{Method: method, SessionID: sessionID, Params: params}})
	if err == nil {
		c.calls[id] = call
	}
	c.mu.Unlock()
	if err != nil {
		call.finish(nil, err)
		return call
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := c.conn.Write(append(frame, '\n')); err != nil {
		_ = c.conn.Close()
	}
	return call
}

func (c *Client) read() {
	frames := NewReader(c.conn, maxReply)
	for {
		frame, err := frames.Next()
		if err != nil {
			break
		}
		c.deliver(frame)
	}
	c.mu.Lock()
	calls := c.calls
	c.calls = nil
	c.mu.Unlock()
	close(c.closed)
	for _, call := range calls {
		call.finish(nil, ErrClosed)
	}
}

func (c *Client) deliver(frame []byte) {
	var event Event
	var id int64
	var result json.RawMessage
	var failure error
	gjson.ParseBytes(frame).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			id = value.Int()
		case "result":
			result = json.RawMessage(value.Raw)
		case "error":
			failure = &Error{Code: int(value.Get("code").Int()), Message: value.Get("message").Str, Data: value.Get("data").Str}
		case "seq":
			event.Seq = value.Int()
		case "method":
			event.Method = value.Str
		case "sessionId":
			event.SessionID = value.Str
		case "params":
			event.Params = json.RawMessage(value.Raw)
		}
		return true
	})
	c.mu.Lock()
	call := c.calls[id]
	delete(c.calls, id)
	var handlers []func(Event)
	if event.Method != "" {
		handlers = slices.Collect(maps.Values(c.handlers))
	}
	c.mu.Unlock()
	if call != nil {
		call.finish(result, failure)
	}
	for _, handle := range handlers {
		handle(event)
	}
}

func (c *Call) finish(result json.RawMessage, err error) {
	c.result, c.err = result, err
	close(c.done)
}

// Done is closed when the call has its answer.
func (c *Call) Done() <-chan struct{} { return c.done }

// Wait returns the reply's result, or the cause of ctx ending first.
func (c *Call) Wait(ctx context.Context) (json.RawMessage, error) {
	select {
	case <-c.done:
	case <-ctx.Done():
		select {
		case <-c.done:
		default:
			return nil, context.Cause(ctx)
		}
	}
	return c.result, c.err
}

// Decode waits for the reply and stores its result in out.
func (c *Call) Decode(ctx context.Context, out any) error {
	result, err := c.Wait(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(result, out)
}
