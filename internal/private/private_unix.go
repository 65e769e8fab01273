//go:build unix

package private

import (
	"fmt"
	"net"
	"os"
	"syscall"
)

func restrict(path string, info os.FileInfo) error {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s %w (uid %d)", path, ErrForeign, stat.Uid)
	}
	if info.Mode().Perm() == 0o700 {
		return nil
	}
	return os.Chmod(path, 0o700)
}

// Peer refuses a connection whose other end runs as another user.
func Peer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var uid int
	var peerErr error
	if err := raw.Control(func(fd uintptr) { uid, peerErr = peerUID(int(fd)) }); err != nil {
		return err
	}
	if peerErr == nil && uid != os.Geteuid() {
		return fmt.Errorf("the peer %w (uid %d)", ErrForeign, uid)
	}
	return peerErr
}
