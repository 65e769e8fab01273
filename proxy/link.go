package proxy

import (
	"bytes"
	"math"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/internal/guard"
)

const (
	pingEvery  = 30 * time.Second
	largeFrame = 4 << 20
)

// link is one open WebSocket to Chrome.
type link struct {
	ws      *websocket.Conn
	writing sync.Mutex

	// These need the server's mutex. pending is nil once the link has dropped.
	lastID  int32
	pending map[int32]pending
}

// pending says who waits for a reply, and under which id.
type pending struct {
	client    *client
	id        int64
	sessionID string
}

// forward sends a client's frame under an id of the link's own, once.
func (s *server) forward(l *link, c *client, r guard.Request) {
	s.mu.Lock()
	if l.pending == nil {
		s.mu.Unlock()
		c.fail(r.ID, cdp.CodeUnreachable, "the connection to Chrome dropped before this frame was sent")
		return
	}
	l.lastID = l.lastID%math.MaxInt32 + 1
	id := l.lastID
	l.pending[id] = pending{c, r.ID, r.SessionID}
	s.mu.Unlock()

	l.writing.Lock()
	defer l.writing.Unlock()
	if l.ws.WriteMessage(websocket.TextMessage, r.Frame(id)) != nil {
		_ = l.ws.Close()
	}
}

// relay routes Chrome's frames until the link drops.
func (s *server) relay(l *link) {
	ended := make(chan struct{})
	defer close(ended)
	go l.ping(ended)
	for {
		_, frame, err := l.ws.ReadMessage()
		if err != nil {
			s.dropped(l, err)
			return
		}
		s.route(l, frame)
		if len(frame) > largeFrame {
			time.AfterFunc(2*time.Second, debug.FreeOSMemory)
		}
	}
}

// ping keeps a load balancer in front of a remote browser from closing an idle link.
func (l *link) ping(ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		case <-time.After(pingEvery):
			_ = l.ws.WriteControl(websocket.PingMessage, nil, time.Time{})
		}
	}
}

func (s *server) dropped(l *link, cause error) {
	_ = l.ws.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range l.pending {
		p.client.fail(p.id, cdp.CodeOutcomeUnknown, "the connection to Chrome dropped after this frame was sent")
	}
	l.pending, s.link = nil, nil
	s.setState(cdp.StateIdle, "the connection dropped: "+cause.Error())
}

func (s *server) route(l *link, frame []byte) {
	frame = bytes.TrimSpace(frame)
	if bytes.IndexByte(frame, '\n') >= 0 {
		// In JSON a raw newline can only be white space; here it would end the frame.
		frame = bytes.ReplaceAll(frame, []byte("\n"), []byte(" "))
	}
	if !bytes.HasPrefix(frame, []byte("{")) {
		return
	}
	id := gjson.GetBytes(frame, "id")
	if !id.Exists() {
		s.publish(l, frame)
		return
	}
	s.mu.Lock()
	p, waiting := l.pending[int32(id.Int())]
	delete(l.pending, int32(id.Int()))
	s.mu.Unlock()
	if waiting {
		ownID := strconv.AppendInt(nil, p.id, 10)
		p.client.out.push(bytes.Join([][]byte{frame[:id.Index], ownID, frame[id.Index+len(id.Raw):], {'\n'}}, nil), false)
	}
}

func (s *server) publish(l *link, frame []byte) {
	method, sessionID := gjson.GetBytes(frame, "method").Str, gjson.GetBytes(frame, "sessionId").Str
	if method == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	numbered := s.events.add(sessionID, method, frame)
	for c := range s.clients {
		if c.wants(sessionID, method) {
			c.out.push(numbered, true)
		}
	}
	if method != "Target.detachedFromTarget" {
		return
	}
	// Chrome never answers what was in flight on a session that ended.
	gone := gjson.GetBytes(frame, "params.sessionId").Str
	s.events.retire(gone)
	for id, p := range l.pending {
		if gone != "" && p.sessionID == gone {
			delete(l.pending, id)
			p.client.fail(p.id, cdp.CodeDetached, "the session ended before it answered")
		}
	}
}
