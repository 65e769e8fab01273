package proxy

import (
	"net"
	"os"
	"sync"
	"time"
)

// A client is dropped when this much waits for it, or when it reads nothing for this long.
const (
	maxQueuedEvents  = 16 << 20
	maxQueuedReplies = 512 << 20
	maxStall         = 30 * time.Second
)

// outbox queues frames for one client, so that nothing ever waits for that client.
type outbox struct {
	conn net.Conn
	wake chan struct{}

	mu              sync.Mutex
	frames          net.Buffers
	events, replies int
}

func (o *outbox) push(frame []byte, isEvent bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.events > maxQueuedEvents || o.replies > maxQueuedReplies {
		o.frames = nil
		_ = o.conn.Close()
		return
	}
	if isEvent {
		o.events += len(frame)
	} else {
		o.replies += len(frame)
	}
	o.frames = append(o.frames, frame)
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) drain(gone <-chan struct{}) {
	for {
		select {
		case <-gone:
			return
		case <-o.wake:
		}
		o.mu.Lock()
		frames, events, replies := o.frames, o.events, o.replies
		o.frames = nil
		o.mu.Unlock()
		for len(frames) > 0 {
			_ = o.conn.SetWriteDeadline(time.Now().Add(maxStall))
			if n, err := frames.WriteTo(o.conn); n == 0 && err != nil {
				// A client that has left may have frames still to be read, so only
				// one that stalls is cut off here.
				if os.IsTimeout(err) {
					_ = o.conn.Close()
				}
				return
			}
		}
		o.mu.Lock()
		o.events, o.replies = o.events-events, o.replies-replies
		o.mu.Unlock()
	}
}
