package connect

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"chrome-use/cdp"
	"chrome-use/internal/fault"
)

// StateStopped is the state of a proxy that is not running.
const StateStopped = "stopped"

const (
	// noticeAfter keeps a browser that never asks from causing the notice.
	noticeAfter = 250 * time.Millisecond
	statusLimit = 2 * time.Second
	startLimit  = 10 * time.Second
)

// Link is a client of a proxy that is connected to Chrome.
type Link struct {
	*cdp.Client
	Status cdp.Status
}

// Socket is the path of the browser's proxy.
func (b *Browser) Socket() string { return b.home.Path(b.Key + ".sock") }

func (b *Browser) logPath() string { return b.home.Path(b.Key + ".log") }

// dial returns nil if no proxy is running.
func (b *Browser) dial(ctx context.Context) (*cdp.Client, error) {
	limit := 107
	if runtime.GOOS == "darwin" {
		limit = 103
	}
	if len(b.Socket()) > limit {
		return nil, fault.New(fault.SocketPathTooLong, "%s is %d bytes long, and a socket's path can have %d", b.Socket(), len(b.Socket()), limit).
			Try("set CHROME_USE_HOME to a shorter path, such as ~/.chrome-use")
	}
	client, err := cdp.Dial(ctx, b.Socket())
	if errors.Is(err, fs.ErrPermission) {
		return nil, fault.New(fault.SocketForbidden, "this process may not connect to %s, as happens in an agent's sandbox", b.Socket()).
			Try("allow that Unix socket in the sandbox's settings, or run chrome-use outside the sandbox")
	}
	return client, nil
}

// Existing returns a link to a running proxy in any state, or nil. It starts nothing and never dials Chrome.
func (b *Browser) Existing(ctx context.Context) (*Link, error) {
	client, err := b.dial(ctx)
	if client == nil {
		return nil, err
	}
	link := &Link{Client: client}
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	if err = client.Send("", cdp.MethodStatus, nil).Decode(ctx, &link.Status); err == nil {
		return link, nil
	}
	_ = client.Close()
	if errors.Is(err, cdp.ErrClosed) {
		return nil, nil // It was on its way out.
	}
	return nil, fault.New(fault.ProxyUnavailable, "the proxy at %s does not answer", b.Socket()).Try("chrome-use doctor")
}

// Status is the proxy's status, with StateStopped if there is none.
func (b *Browser) Status(ctx context.Context) (cdp.Status, error) {
	link, err := b.Existing(ctx)
	if link == nil {
		return cdp.Status{State: StateStopped}, err
	}
	_ = link.Close()
	return link.Status, nil
}

// Connect starts what is not running and joins the one dial. It calls waiting
// if the person has to answer. Only askAgain dials after a Deny.
func (b *Browser) Connect(ctx context.Context, askAgain bool, waiting func()) (*Link, error) {
	link, err := b.Existing(ctx)
	if err != nil {
		return nil, err
	}
	if link == nil || link.Status.State != cdp.StateConnected {
		link, err = b.establish(ctx, link, askAgain, waiting)
	}
	if err == nil {
		err = link.Capable()
	}
	if err != nil && link != nil {
		_ = link.Close()
	}
	return link, err
}

// Capable is how a newer CLI judges an older proxy: by what it can do, never by its version.
func (l *Link) Capable() error {
	for _, name := range []string{"subscribe", "onDisconnect"} {
		if !slices.Contains(l.Status.Capabilities, name) {
			return fault.New(fault.ProxyTooOld, "the running proxy (pid %d) lacks %q. It was left running.", l.Status.PID, name).
				Try("ask the person whether to replace it, which costs one more approval; see docs/errors.md")
		}
	}
	return nil
}

func (b *Browser) establish(ctx context.Context, link *Link, askAgain bool, waiting func()) (*Link, error) {
	if link != nil && link.Status.State == cdp.StateDenied && !askAgain {
		return link, b.Explain(&cdp.Error{Code: cdp.CodeDenied})
	}
	address, err := b.address(ctx)
	if err == nil && link == nil {
		link, err = b.startProxy(ctx)
	}
	if err != nil {
		return link, err
	}
	address.AskAgain = askAgain
	call := link.Send("", cdp.MethodConnect, address)
	asks := !b.Launch && b.CDP == ""
	select {
	case <-call.Done():
	case <-ctx.Done():
	case <-time.After(noticeAfter):
		if asks {
			waiting()
		}
	}
	err = call.Decode(ctx, &link.Status)
	switch {
	case !errors.Is(err, context.DeadlineExceeded):
		return link, b.Explain(err)
	case asks:
		return link, fault.New(fault.AwaitingApproval, "Chrome is still waiting for the person's approval. Nothing was done.").
			Try("ask them to press Allow in Chrome, then run the command again; it joins the same dialog")
	default:
		return link, fault.New(fault.ChromeUnreachable, "%s does not answer the handshake", b).Try("chrome-use status")
	}
}

// Explain gives a code to a failure of the connection.
func (b *Browser) Explain(err error) error {
	var refusal *cdp.Error
	switch {
	case errors.Is(err, cdp.ErrClosed):
		return fault.New(fault.ConnectionLost, "the proxy went away").Try("run the command again")
	case !errors.As(err, &refusal):
		return err
	case refusal.Code == cdp.CodeDenied && b.CDP != "":
		return fault.New(fault.ApprovalDenied, "%s refused the connection with HTTP 403", b).Try("check its token, then run connect with the same --cdp")
	case refusal.Code == cdp.CodeDenied:
		return fault.New(fault.ApprovalDenied, "the person denied the connection in Chrome").Try("only if they want to be asked again: chrome-use connect")
	case refusal.Code == cdp.CodeUnreachable:
		return fault.New(fault.ChromeUnreachable, "cannot reach Chrome (%s): %s", b, refusal.Message).Try("check that it is running, then: chrome-use doctor")
	case refusal.Code == cdp.CodeOutcomeUnknown:
		return fault.New(fault.ConnectionLost, "the connection to Chrome dropped").Try("run the command again")
	default:
		return err
	}
}

// ProxyBinary finds the proxy beside this program, else on PATH.
func ProxyBinary() (string, error) {
	const name = "chrome-use-proxy"
	if self, err := os.Executable(); err == nil {
		resolved, _ := filepath.EvalSymlinks(self)
		for _, program := range []string{self, resolved} {
			if path, err := exec.LookPath(filepath.Join(filepath.Dir(program), name)); err == nil {
				return path, nil
			}
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fault.New(fault.ProxyUnavailable, "%s is neither beside chrome-use nor on PATH", name).Try("install both programs: go install ./...")
	}
	return path, nil
}

// startProxy may race with others: the proxy's own lock leaves one running.
func (b *Browser) startProxy(ctx context.Context) (*Link, error) {
	binary, err := ProxyBinary()
	if err == nil {
		err = b.home.Prepare("")
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	var exited <-chan error
	for next := time.Now(); ctx.Err() == nil; {
		// The winner of a race may be a proxy that is just stopping.
		if exited == nil && !time.Now().Before(next) {
			if exited, err = Detach(b.logPath(), binary, "--socket", b.Socket()); err != nil {
				return nil, err
			}
		}
		select {
		case err := <-exited:
			if err != nil {
				return nil, b.startFailure()
			}
			exited, next = nil, time.Now().Add(200*time.Millisecond)
		case <-time.After(2 * time.Millisecond):
		}
		if link, err := b.Existing(ctx); link != nil || err != nil {
			return link, err
		}
	}
	return nil, b.startFailure()
}

func (b *Browser) startFailure() error {
	cause := lastLine(b.logPath())
	if strings.Contains(cause, "not permitted") || strings.Contains(cause, "permission denied") {
		return fault.New(fault.SocketForbidden, "the proxy may not listen, as happens in an agent's sandbox: %s", cause).
			Try("run `chrome-use connect` once outside the sandbox, and allow the socket %s inside it", b.Socket())
	}
	return fault.New(fault.ProxyUnavailable, "the proxy did not start: %s", cause).Try("chrome-use doctor")
}

func lastLine(path string) string {
	text, _ := os.ReadFile(path)
	trimmed := strings.TrimSpace(string(text))
	return trimmed[strings.LastIndexByte(trimmed, '\n')+1:]
}

// Stop ends the proxy, and a browser that was launched. It reports whether one was running.
func (b *Browser) Stop(ctx context.Context) (bool, error) {
	link, err := b.Existing(ctx)
	if link == nil {
		return false, err
	}
	_, err = link.Send("", cdp.MethodStop, cdp.Stop{CloseBrowser: b.Launch}).Wait(ctx)
	for err == nil && b.Launch && link.Status.State == cdp.StateConnected {
		if link.Send("", cdp.MethodStatus, nil).Decode(ctx, &link.Status) != nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	_ = link.Close()
	for err == nil {
		if status, _ := b.Status(ctx); status.State == StateStopped {
			break
		}
		err = ctx.Err()
	}
	if b.Launch {
		b.awaitProfile(ctx)
	}
	return true, err
}
