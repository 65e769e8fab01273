// Package connect gets from a choice of browser to a client of that browser's
// proxy. It finds or launches Chrome, starts the proxy, and waits for approval.
package connect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

const switchOn = "ask the person to open chrome://inspect/#remote-debugging in Chrome 144 or later and switch it on. " +
	"For a browser of its own instead: chrome-use --launch open URL"

// Browser is one browser, whether or not it is running. Each has its own proxy.
type Browser struct {
	state.Endpoint
	// Key names its files in the home folder.
	Key string

	home   state.Home
	getenv func(string) string
	// tried lists the folders that a search found nothing in.
	tried []string
}

// Choose settles which browser an endpoint means. With none named, it is the one
// among the usual profiles that is connected, else the first that is listening.
func Choose(ctx context.Context, home state.Home, endpoint state.Endpoint, getenv func(string) string) (*Browser, error) {
	b := &Browser{Endpoint: endpoint, home: home, getenv: getenv}
	switch {
	case b.Launch && b.Headed:
		b.UserDataDir = home.Path("profile-headed")
		b.Key = "headed"
	case b.Launch:
		b.UserDataDir = home.Path("profile")
		b.Key = "launched"
	case b.CDP != "":
		address, err := cdpURL(b.CDP)
		if err != nil {
			return nil, err
		}
		b.CDP, b.Key = address, keyOf(address)
	case b.UserDataDir != "":
		b.useDir(b.UserDataDir)
	default:
		b.search(ctx)
	}
	return b, nil
}

func keyOf(identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(sum[:4])
}

// useDir keys by the real path, so that two spellings of a folder share one approval.
func (b *Browser) useDir(dir string) {
	b.UserDataDir = dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	b.Key = keyOf(dir)
}

func (b *Browser) search(ctx context.Context) {
	b.tried = profileDirs(runtime.GOOS, b.getenv)
	var found []string
	for _, dir := range b.tried {
		if _, err := os.Stat(filepath.Join(dir, portFileName)); err == nil {
			found = append(found, dir)
		}
	}
	if len(found) > 1 {
		inUse := func() bool {
			status, err := b.Status(ctx)
			return err == nil && status.State != cdp.StateIdle && status.State != StateStopped
		}
		for _, fits := range []func() bool{inUse, func() bool { return Probe(ctx, b.PortFile()) == nil }} {
			for _, dir := range found {
				if b.useDir(dir); fits() {
					return
				}
			}
		}
	}
	b.useDir(append(found, b.tried...)[0])
}

func cdpURL(text string) (string, error) {
	if _, err := strconv.ParseUint(text, 10, 16); err == nil {
		text = "127.0.0.1:" + text
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) || !strings.ContainsAny(u.Host, ".:") && u.Scheme == "http" {
		return "", fault.New(fault.Usage, "--cdp takes a port, or an http, ws or wss URL").Try("for example: --cdp 9222")
	}
	if u.Hostname() == "localhost" && u.Scheme == "http" && u.Port() != "" {
		u.Host = "127.0.0.1:" + u.Port()
	}
	return strings.TrimSuffix(u.String(), "/"), nil
}

// String describes the browser without any token that its URL holds.
func (b *Browser) String() string {
	switch {
	case b.Launch:
		return "launched, profile " + b.UserDataDir
	case b.CDP != "":
		u, _ := url.Parse(b.CDP)
		return u.Scheme + "://" + u.Host
	default:
		return b.UserDataDir
	}
}

// PortFile is the path of the browser's DevToolsActivePort.
func (b *Browser) PortFile() string { return filepath.Join(b.UserDataDir, portFileName) }

// Instance differs from one run of a local Chrome to the next.
func (b *Browser) Instance() string {
	if b.CDP != "" {
		return ""
	}
	text, _ := os.ReadFile(b.PortFile())
	return keyOf(string(text))
}

// Probe reports whether a port file's Chrome listens. It causes no prompt.
func Probe(ctx context.Context, portFile string) error {
	conn, _, err := cdp.DialPortFile(ctx, portFile)
	if err == nil {
		_ = conn.Close()
	}
	return err
}

// Reachable fails as a connection would, but causes no prompt and starts nothing.
func (b *Browser) Reachable(ctx context.Context) error {
	if b.Launch {
		_, err := b.executable()
		return err
	}
	_, err := b.address(ctx)
	return err
}

// address is what to tell the proxy to dial.
func (b *Browser) address(ctx context.Context) (cdp.Connect, error) {
	switch {
	case b.Launch:
		return cdp.Connect{PortFile: b.PortFile()}, b.launch(ctx)
	case strings.HasPrefix(b.CDP, "ws"):
		return withBasicAuth(b.CDP), nil
	case b.CDP != "":
		return b.askDebuggingPort(ctx)
	case Probe(ctx, b.PortFile()) == nil:
		return cdp.Connect{PortFile: b.PortFile()}, nil
	}
	tried := b.tried
	if tried == nil {
		tried = []string{b.UserDataDir}
	}
	var lines []string
	for _, dir := range tried {
		path := filepath.Join(dir, portFileName)
		if err := Probe(ctx, path); errors.Is(err, fs.ErrNotExist) {
			lines = append(lines, "\n  "+path+": missing")
		} else if err != nil {
			lines = append(lines, "\n  "+err.Error())
		}
	}
	return cdp.Connect{}, fault.New(fault.ChromeNotFound, "no running Chrome has remote debugging on. Tried:%s", strings.Join(lines, "")).Try(switchOn)
}

// withBasicAuth moves a URL's user and password to a header, as a WebSocket handshake needs.
func withBasicAuth(address string) cdp.Connect {
	u, _ := url.Parse(address)
	if u.User == nil {
		return cdp.Connect{URL: address}
	}
	request := http.Request{Header: http.Header{}}
	password, _ := u.User.Password()
	request.SetBasicAuth(u.User.Username(), password)
	u.User = nil
	return cdp.Connect{URL: u.String(), Headers: map[string]string{"Authorization": request.Header.Get("Authorization")}}
}

func (b *Browser) askDebuggingPort(ctx context.Context) (cdp.Connect, error) {
	base, _ := url.Parse(b.CDP)
	var version struct{ WebSocketDebuggerURL string }
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("json", "version").String(), nil)
	response, err := (&http.Client{Transport: &http.Transport{}}).Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		_ = json.NewDecoder(response.Body).Decode(&version)
		err = fmt.Errorf("HTTP %d names no WebSocket", response.StatusCode)
	} else {
		err = errors.Unwrap(err) // The wrapper repeats the URL, with any token in it.
	}
	socket, parseErr := url.Parse(version.WebSocketDebuggerURL)
	if parseErr != nil || socket.Path == "" {
		return cdp.Connect{}, fault.New(fault.ChromeUnreachable, "no debugging port answers at %s: %v", b, err).
			Try("start Chrome with --remote-debugging-port. For one switched on at chrome://inspect/#remote-debugging, leave out --cdp")
	}
	// Behind a tunnel or in a container, Chrome reports an address that only it can reach.
	socket.Scheme, socket.Host, socket.User = strings.Replace(base.Scheme, "http", "ws", 1), base.Host, base.User
	if socket.RawQuery == "" {
		socket.RawQuery = base.RawQuery
	}
	return withBasicAuth(socket.String()), nil
}

// Listening reports whether the browser is running. It causes no prompt.
func (b *Browser) Listening(ctx context.Context) bool {
	if b.CDP != "" {
		return b.Reachable(ctx) == nil
	}
	return Probe(ctx, b.PortFile()) == nil
}
