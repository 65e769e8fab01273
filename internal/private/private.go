// Package private keeps folders and sockets to the user who runs the program.
package private

import (
	"errors"
	"fmt"
	"os"
)

// ErrForeign marks a folder or a peer that belongs to another user.
var ErrForeign = errors.New("belongs to another user")

// Dir makes path a folder that only this user can enter, and refuses one that
// somebody else owns.
func Dir(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return os.MkdirAll(path, 0o700)
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is not a folder", path)
	}
	return restrict(path, info)
}
