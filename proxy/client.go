package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/internal/guard"
)

const maxQueuedRequests = 256

// client is one local connection.
type client struct {
	conn  net.Conn
	out   *outbox
	queue chan guard.Request
	gone  chan struct{}

	// These need the server's mutex.
	filters    map[int]cdp.Subscribe
	lastFilter int
	parting    []guard.Request
	partingOn  *link
}

func (s *server) serve(ctx context.Context, conn net.Conn) {
	c := &client{
		conn: conn, out: &outbox{conn: conn, wake: make(chan struct{}, 1)},
		queue: make(chan guard.Request, maxQueuedRequests), gone: make(chan struct{}), filters: map[int]cdp.Subscribe{},
	}
	s.mu.Lock()
	s.clients[c] = true
	s.mu.Unlock()
	go c.out.drain(c.gone)
	go s.pump(ctx, c)

	for frames := cdp.NewReader(conn, guard.MaxFrame); ; {
		frame, err := frames.Next()
		if errors.Is(err, cdp.ErrFrameTooLarge) {
			c.fail(gjson.GetBytes(frame, "id").Int(), cdp.CodeRefused, "the frame is over Chrome's limit of 100 MiB")
			continue
		} else if err != nil {
			break
		}
		if r, err := guard.Parse(frame); err != nil {
			c.fail(r.ID, cdp.CodeRefused, err.Error())
		} else if strings.HasPrefix(r.Method, "Proxy.") {
			s.answer(ctx, c, r)
		} else {
			s.enqueue(c, r)
		}
	}
	_ = conn.Close()
	close(c.gone)
	close(c.queue)
}

// enqueue never blocks while a dial is pending, or the client's leaving would go unseen.
func (s *server) enqueue(c *client, r guard.Request) {
	s.mu.Lock()
	connected := s.link != nil
	s.mu.Unlock()
	if !connected && len(c.queue) == cap(c.queue) {
		c.fail(r.ID, cdp.CodeUnreachable, "too many frames wait for the connection")
		return
	}
	c.queue <- r
}

// pump forwards a client's frames in order, and its parting frames after them.
func (s *server) pump(ctx context.Context, c *client) {
	for r := range c.queue {
		s.mu.Lock()
		l, left := s.link, c.left()
		var d *dial
		if l == nil && !left {
			d = s.connection(ctx)
		}
		s.mu.Unlock()
		if d != nil {
			select {
			case <-d.done:
				if l = d.link; d.err != nil {
					c.fail(r.ID, d.err.Code, d.err.Message)
				}
			case <-c.gone:
			}
		}
		// Whoever gave up waiting for the approval must not act once it comes.
		if (l == nil || d != nil) && c.left() {
			break
		}
		if l != nil {
			s.forward(l, c, r)
		}
	}
	s.mu.Lock()
	delete(s.clients, c)
	parting, on := c.parting, c.partingOn
	s.mu.Unlock()
	if on != nil {
		for _, r := range parting {
			s.forward(on, c, r)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		maps.DeleteFunc(s.link.pending, func(_ int32, p pending) bool { return p.client == c })
	}
}

func (c *client) left() bool {
	select {
	case <-c.gone:
		return true
	default:
		return false
	}
}

func (c *client) wants(sessionID, method string) bool {
	for _, filter := range c.filters {
		if matches(filter, sessionID, method) {
			return true
		}
	}
	return false
}

func (c *client) reply(id int64, result any) {
	c.out.push(fmt.Appendf(nil, "{\"id\":%d,\"result\":%s}\n", id, marshal(result)), false)
}

func (c *client) fail(id int64, code int, message string) {
	c.out.push(fmt.Appendf(nil, "{\"id\":%d,\"error\":%s}\n", id, marshal(cdp.Error{Code: code, Message: message})), false)
}

func encode(frame any) []byte { return append(marshal(frame), '\n') }

// marshal is given only the proxy's own plain values, which cannot fail.
func marshal(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}
