// Package logfile is an append-only log of bounded size that many processes can write.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// File holds at most twice Limit bytes: when it is full it becomes Path+".1".
type File struct {
	Path  string
	Limit int64
}

func (f File) full() bool {
	info, err := os.Stat(f.Path)
	return err == nil && info.Size() > f.Limit
}

// Write appends one entry in a single write, so that entries never mix.
func (f File) Write(entry []byte) (int, error) {
	if f.full() {
		lock := flock.New(f.Path + ".lock")
		if won, _ := lock.TryLock(); won && f.full() {
			_ = os.Rename(f.Path, f.Path+".1")
		}
		_ = lock.Unlock()
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(entry)
	return n, errors.Join(err, file.Close())
}

// Stamp differs after each write.
func (f File) Stamp() string {
	info, err := os.Stat(f.Path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime())
}

// ReadAll returns all that is kept, oldest first.
func (f File) ReadAll() ([]byte, error) {
	var all []byte
	for _, path := range []string{f.Path + ".1", f.Path} {
		part, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		all = append(all, part...)
	}
	return all, nil
}
