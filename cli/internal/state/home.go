// Package state is what the CLI keeps between commands: versioned files in one
// private folder, each written whole or not at all.
package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"chrome-use/internal/fault"
	"chrome-use/internal/private"
)

// Version is the format of every JSON file here. Adding a field keeps it.
const Version = 1

// Home is the folder for state, sockets and logs.
type Home string

// FindHome reads CHROME_USE_HOME, or follows the system's convention.
func FindHome(getenv func(string) string) Home {
	dir := getenv("CHROME_USE_HOME")
	switch {
	case dir != "":
	case runtime.GOOS == "windows":
		dir = filepath.Join(getenv("LOCALAPPDATA"), "chrome-use")
	case runtime.GOOS == "darwin":
		dir = filepath.Join(getenv("HOME"), "Library", "Application Support", "chrome-use")
	case getenv("XDG_STATE_HOME") != "":
		dir = filepath.Join(getenv("XDG_STATE_HOME"), "chrome-use")
	default:
		dir = filepath.Join(getenv("HOME"), ".local", "state", "chrome-use")
	}
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return Home(dir)
}

// Path joins names to the folder.
func (h Home) Path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

// Prepare makes the folder and one inside it, and refuses another user's.
func (h Home) Prepare(sub string) error {
	err := private.Dir(string(h))
	if err == nil {
		err = os.MkdirAll(h.Path(sub), 0o700)
	}
	if err == nil || fault.From(err).Code == fault.DiskFull {
		return err
	}
	return fault.New(fault.HomeUnusable, "cannot keep state: %v", err).Try("set CHROME_USE_HOME to a folder of your own that you can write")
}

// WriteFile replaces path in one step, readable by this user alone.
func WriteFile(path string, data []byte) error {
	return WriteWith(path, 0o600, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

// WriteWith replaces path in one step with what write writes. If that fails, path stays as it was.
func WriteWith(path string, mode fs.FileMode, write func(io.Writer) error) error {
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), fmt.Sprintf(".tmp-%x", rand.Uint64())), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(write(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// ReadJSON fills into from a versioned file and returns the bytes. A missing file leaves into as it is.
func ReadJSON(path string, into any) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	version := gjson.GetBytes(data, "version").Int()
	if version > Version {
		return nil, fault.New(fault.StateTooNew, "%s has format %d, and this chrome-use reads %d", path, version, Version).Try("upgrade chrome-use, or use another --session")
	}
	if err := json.Unmarshal(data, into); err != nil || version < 1 {
		return nil, fault.New(fault.StateDamaged, "%s is damaged", path).Try("chrome-use doctor --fix")
	}
	return data, nil
}

// Lock waits for the lock on path, which the system frees if this process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	won, err := lock.TryLock()
	if !won && err == nil {
		_, err = lock.TryLockContext(ctx, 4*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Litter counts the files that nothing needs any more, and with remove deletes them:
// those that a killed command left half written, and output that was cut or an action that was held an hour ago.
func (h Home) Litter(remove bool) (count int) {
	for _, dir := range []string{"", "sessions", "output", "holds"} {
		entries, _ := os.ReadDir(h.Path(dir))
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || time.Since(info.ModTime()) < time.Hour || dir != "output" && dir != "holds" && !strings.HasPrefix(entry.Name(), ".tmp-") {
				continue
			}
			if count++; remove {
				_ = os.Remove(h.Path(dir, entry.Name()))
			}
		}
	}
	return count
}
