package proxy

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"chrome-use/cdp"
)

// dial is one attempt to connect, shared by every caller that waits for it.
type dial struct {
	done chan struct{}
	link *link
	err  *cdp.Error
}

// connection returns the open link, the pending dial or a new one. It needs s.mu.
func (s *server) connection(ctx context.Context) *dial {
	if s.dialing != nil {
		return s.dialing
	}
	d := &dial{done: make(chan struct{}), link: s.link}
	switch {
	case s.link != nil:
	case s.state == cdp.StateDenied:
		d.err = &cdp.Error{Code: cdp.CodeDenied, Message: s.lastError}
	case s.endpoint.PortFile == "" && s.endpoint.URL == "":
		d.err = &cdp.Error{Code: cdp.CodeUnreachable, Message: "no endpoint yet: call " + cdp.MethodConnect}
	default:
		s.dialing = d
		s.dials++
		s.setState(cdp.StateAwaiting, "")
		go s.dial(ctx, d, s.endpoint)
		return d
	}
	close(d.done)
	return d
}

func (s *server) dial(ctx context.Context, d *dial, endpoint cdp.Connect) {
	ws, err := handshake(ctx, endpoint)
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(d.done)
	s.dialing, d.err = nil, err
	switch {
	case err == nil:
		s.link = &link{ws: ws, pending: map[int32]pending{}}
		d.link = s.link
		s.epoch = max(s.epoch+1, time.Now().UnixMicro())
		s.events.reset()
		s.setState(cdp.StateConnected, "")
		go s.relay(d.link)
	case err.Code == cdp.CodeDenied:
		s.setState(cdp.StateDenied, err.Message)
	default:
		s.setState(cdp.StateIdle, err.Message)
	}
}

// handshake has no time limit: Chrome holds it until the person answers, and
// giving up would leave a dead dialog on their screen.
func handshake(ctx context.Context, endpoint cdp.Connect) (*websocket.Conn, *cdp.Error) {
	dialer := websocket.Dialer{
		ReadBufferSize: 64 << 10, WriteBufferSize: 64 << 10,
		NetDialContext: (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
	}
	url := endpoint.URL
	if endpoint.PortFile != "" {
		conn, path, err := cdp.DialPortFile(ctx, endpoint.PortFile)
		if err != nil {
			return nil, &cdp.Error{Code: cdp.CodeUnreachable, Message: err.Error()}
		}
		url = "ws://" + conn.RemoteAddr().String() + path
		dialer.NetDialContext = func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	}
	headers := http.Header{}
	for name, value := range endpoint.Headers {
		headers.Set(name, value)
	}
	ws, response, err := dialer.DialContext(ctx, url, headers) //nolint:bodyclose // gorilla has buffered the body
	switch {
	case err == nil:
		return ws, nil
	case response == nil:
		return nil, &cdp.Error{Code: cdp.CodeUnreachable, Message: err.Error()}
	case response.StatusCode == http.StatusForbidden:
		return nil, &cdp.Error{Code: cdp.CodeDenied, Message: "the connection was denied"}
	default:
		return nil, &cdp.Error{Code: cdp.CodeUnreachable, Message: fmt.Sprintf("the handshake got HTTP %d", response.StatusCode)}
	}
}
