package private

import (
	"net"
	"os"
)

// On Windows the folder inherits the access list of the user's profile.
func restrict(string, os.FileInfo) error { return nil }

// Peer accepts every connection: Windows reports no user for a Unix socket, and
// the folder's access list decides who can reach it.
func Peer(*net.UnixConn) error { return nil }
