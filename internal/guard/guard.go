// Package guard reads a client's frame, and refuses one that would close Chrome's
// socket or come back with no id.
package guard

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxFrame leaves room for a longer id under Chrome's limit of 100 MiB, past
	// which it closes the connection.
	MaxFrame = 100<<20 - 1024
	// maxDepth is under the 300 levels past which Chrome answers without an id.
	maxDepth = 250
)

// Request is a client's frame that is safe to send.
type Request struct {
	ID                int64
	Method, SessionID string
	// Params is raw JSON, or empty.
	Params string
}

// Parse returns the id even when it refuses the frame, if it can find one.
func Parse(frame []byte) (Request, error) {
	r := Request{ID: gjson.GetBytes(frame, "id").Int()}
	if err := scan(frame); err != nil {
		return r, err
	}
	envelope := gjson.ParseBytes(frame)
	if !gjson.ValidBytes(frame) || !envelope.IsObject() {
		return r, errors.New("the frame is not a JSON object")
	}
	var err error
	hasID := false
	envelope.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "id" && value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".eE"):
			hasID = true
		case key.Str == "method" && value.Type == gjson.String:
			r.Method = value.Str
		case key.Str == "sessionId" && (value.Type == gjson.String || value.Type == gjson.Null):
			r.SessionID = value.Str
		case key.Str == "params" && value.IsObject():
			r.Params = value.Raw
		case key.Str == "params" && value.Type == gjson.Null:
		default:
			err = fmt.Errorf("the key %.40q is unknown or has the wrong type", key.Str)
		}
		return err == nil
	})
	switch {
	case err != nil:
		return r, err
	case !hasID || r.Method == "":
		return r, errors.New("a frame needs an integer id and a method")
	case r.Method == "Browser.close" || r.Method == "Browser.crash":
		return r, errors.New(r.Method + " would end the approved connection")
	}
	return r, nil
}

// scan finds the JSON that Go accepts and Chrome does not.
func scan(frame []byte) error {
	if !utf8.Valid(frame) {
		return errors.New("the frame is not valid UTF-8")
	}
	depth := 0
	for i := 0; i < len(frame); i++ {
		switch c := frame[i]; {
		case c == '"':
			for i++; i < len(frame) && frame[i] != '"'; i++ {
				if frame[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			if depth++; depth > maxDepth {
				return fmt.Errorf("the frame nests deeper than %d levels", maxDepth)
			}
		case c == '}' || c == ']':
			depth--
		case c >= '0' && c <= '9':
			start := i
			for i+1 < len(frame) && strings.IndexByte("0123456789.eE+-", frame[i+1]) >= 0 {
				i++
			}
			text := string(frame[start : i+1])
			n, _ := strconv.ParseFloat(text, 64)
			digits, _, _ := strings.Cut(strings.ToLower(text), "e")
			if math.IsInf(n, 0) || n == 0 && strings.ContainsAny(digits, "123456789") {
				return errors.New("the frame holds a number that is out of range")
			}
		}
	}
	return nil
}

// Frame is the request as Chrome takes it.
func (r Request) Frame(id int32) []byte {
	frame := fmt.Appendf(make([]byte, 0, len(r.Params)+128), `{"id":%d,"method":`, id)
	frame = gjson.AppendJSONString(frame, r.Method)
	if r.SessionID != "" {
		frame = gjson.AppendJSONString(append(frame, `,"sessionId":`...), r.SessionID)
	}
	if r.Params != "" {
		frame = append(append(frame, `,"params":`...), r.Params...)
	}
	return append(frame, '}')
}
