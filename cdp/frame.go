// Package cdp is the wire between the CLI and the proxy: newline-delimited
// Chrome DevTools Protocol frames, the Proxy.* messages, and a client that
// pipelines calls and delivers events.
package cdp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Event is a notification from Chrome or from the proxy.
type Event struct {
	// Seq numbers Chrome's events in the order that the proxy received them.
	Seq       int64           `json:"seq,omitempty"`
	Method    string          `json:"method"`
	SessionID string          `json:"sessionId,omitempty"`
	Params    json.RawMessage `json:"params,omitempty"`
}

// Request is a call without its id.
type Request struct {
	Method    string `json:"method"`
	SessionID string `json:"sessionId,omitempty"`
	Params    any    `json:"params,omitempty"`
}

// Error is a refusal by Chrome or by the proxy.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    string `json:"data,omitempty"`
}

func (e *Error) Error() string {
	if e.Data != "" {
		return fmt.Sprintf("%s: %s", e.Message, e.Data)
	}
	return e.Message
}

// ErrFrameTooLarge comes with the start of a frame that was skipped.
var ErrFrameTooLarge = errors.New("frame too large")

// Reader splits a stream into frames.
type Reader struct {
	in    *bufio.Reader
	limit int
}

// NewReader reads frames of at most limit bytes.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), limit: limit}
}

// Next returns the next frame. After ErrFrameTooLarge the reader goes on with
// the frame that follows. A last line with no newline is dropped, because its
// sender died while writing it.
func (r *Reader) Next() ([]byte, error) {
	var frame []byte
	for {
		chunk, err := r.in.ReadSlice('\n')
		if len(frame) <= r.limit {
			frame = append(frame, bytes.TrimSuffix(chunk, []byte("\n"))...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return nil, err
		case len(frame) > r.limit:
			return frame[:r.limit], ErrFrameTooLarge
		case len(bytes.TrimSpace(frame)) == 0:
			frame = frame[:0]
		default:
			return frame, nil
		}
	}
}
