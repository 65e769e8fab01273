// Package fault is the error that reaches a caller: a stable code, what
// happened, and what to run next.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Error is a failure that an agent can act on.
type Error struct {
	Code    Code
	Message string
	Hint    string
	// Data is whatever a failed command still has to report.
	Data any
	// Partial is set when some of the work was done, so the same command must not simply run again.
	Partial bool
}

// Retryable reports whether the same command is safe to run again and may then succeed.
func (e *Error) Retryable() bool { return !e.Partial && e.Code.retryable() }

// ExitStatus is 2 for a mistake in the command line that did nothing, and 1 otherwise.
func (e *Error) ExitStatus() int {
	if !e.Partial && (e.Code == Usage || e.Code == InvalidSelector) {
		return 2
	}
	return 1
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

// From gives any error a code.
func From(err error) *Error {
	var f *Error
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	switch {
	case errors.As(err, &f):
		return f
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return New(DiskFull, "the disk is full: %v", err).Try("free some space, then: chrome-use doctor --fix")
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "the command ran out of time").Try("allow more with --timeout MS")
	case errors.Is(err, context.Canceled):
		return New(Interrupted, "the command was interrupted").Try("see how far it got: chrome-use snapshot -i")
	case errors.As(err, &pathErr), errors.As(err, &linkErr):
		return New(FileError, "%v", err).Try("check the path and its permissions")
	default:
		return New(Internal, "%v", err).Try("if it happens again, file the output of: chrome-use report")
	}
}
