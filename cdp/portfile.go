package cdp

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

// DialPortFile opens a TCP connection to the Chrome that wrote a
// DevToolsActivePort file, and returns it with the WebSocket path. Chrome shows
// its dialog only at the handshake, so this alone is a safe probe.
func DialPortFile(ctx context.Context, file string) (conn net.Conn, path string, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, "", err
	}
	fields := strings.Fields(strings.TrimPrefix(string(text), "\ufeff"))
	if len(fields) != 2 || !strings.HasPrefix(fields[1], "/") {
		return nil, "", fmt.Errorf("%s: does not hold a port and a path", file)
	}
	if port, err := strconv.ParseUint(fields[0], 10, 16); err != nil || port == 0 {
		return nil, "", fmt.Errorf("%s: line 1 is not a port", file)
	}
	dialer := net.Dialer{Timeout: 3 * time.Second}
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, fields[0])); err == nil {
			return conn, fields[1], nil
		}
	}
	return nil, "", fmt.Errorf("%s: stale, nothing listens on port %s", file, fields[0])
}
