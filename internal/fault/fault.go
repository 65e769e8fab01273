// Package fault is the error that reaches a caller: a stable code, what
// happened, and what to run next.
package fault

import (
	"errors"
	"fmt"
)

// Error is a failure that an agent can act on.
type Error struct {
	Code    Code
	Message string
	Hint    string
	// Data is whatever a failed command still has to report.
	Data any
}

// New describes a failure.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Try adds what to do next.
func (e *Error) Try(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

// Is reports whether err is a fault with one of the codes.
func Is(err error, codes ...Code) bool {
	var f *Error
	if !errors.As(err, &f) {
		return false
	}
	for _, code := range codes {
		if f.Code == code {
			return true
		}
	}
	return false
}
