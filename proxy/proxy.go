// Package proxy holds the one connection to Chrome that the person approved, and
// relays raw frames between it and any number of local clients. It knows nothing
// about pages, so that no feature ever needs it replaced.
package proxy

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"chrome-use/cdp"
	"chrome-use/internal/logfile"
	"chrome-use/internal/private"
	"chrome-use/internal/release"
)

// ErrRunning means that another proxy already serves the socket.
var ErrRunning = errors.New("another proxy serves this socket")

const maxLogBytes = 256 << 10

var capabilities = []string{"connect", "subscribe", "onDisconnect", "stop"}

type server struct {
	log  *log.Logger
	stop context.CancelFunc

	mu        sync.Mutex
	clients   map[*client]bool
	events    *buffer
	endpoint  cdp.Connect
	state     string
	link      *link
	dialing   *dial
	epoch     int64
	dials     int
	lastError string
}

// Serve answers clients on socket until ctx ends or one of them stops it. Its
// lock and its log lie beside the socket.
func Serve(ctx context.Context, socket string) error {
	if err := private.Dir(filepath.Dir(socket)); err != nil {
		return err
	}
	stem := strings.TrimSuffix(socket, ".sock")
	lock := flock.New(stem + ".lock")
	if won, err := lock.TryLock(); err != nil {
		return err
	} else if !won {
		return ErrRunning
	}
	defer func() { _ = lock.Unlock() }()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{
		log:     log.New(logfile.File{Path: stem + ".log", Limit: maxLogBytes}, "", log.LstdFlags),
		stop:    stop,
		clients: map[*client]bool{},
		events:  newBuffer(bufferBytes),
		state:   cdp.StateIdle,
	}
	defer s.shutDown()
	s.log.Printf("started: version %s, pid %d", release.Version, os.Getpid())
	for ctx.Err() == nil {
		if err := s.listen(ctx, socket); err != nil {
			s.log.Printf("stopping: %v", err)
			return err
		}
	}
	return nil
}

// listen serves until ctx ends or the socket file is deleted. A cleaner of
// temporary files must not cost an approval, so the caller then listens again.
func (s *server) listen(ctx context.Context, socket string) error {
	_ = os.Remove(socket)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	if err := os.Chmod(socket, 0o600); err != nil {
		return err
	}
	ours, err := os.Lstat(socket)
	if err != nil {
		return err
	}
	go s.accept(ctx, listener)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		if now, err := os.Lstat(socket); err != nil {
			return nil
		} else if !os.SameFile(ours, now) {
			listener.SetUnlinkOnClose(false)
			return ErrRunning
		}
	}
}

func (s *server) accept(ctx context.Context, listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// Out of descriptors, most likely: clients that end will free some.
			s.log.Printf("accept: %v", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if err := private.Peer(conn); err != nil {
			s.log.Printf("refused a client: %v", err)
			_ = conn.Close()
			continue
		}
		go s.serve(ctx, conn)
	}
}

func (s *server) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		_ = s.link.ws.Close()
	}
	for c := range s.clients {
		_ = c.conn.Close()
	}
}

// status needs s.mu.
func (s *server) status() cdp.Status {
	return cdp.Status{
		Protocol: cdp.Protocol, Capabilities: capabilities, Version: release.Version, PID: os.Getpid(),
		State: s.state, Epoch: s.epoch, Seq: s.events.seq, Dials: s.dials, LastError: s.lastError,
		Clients: len(s.clients), Goroutines: runtime.NumGoroutine(), BufferBytes: s.events.bytes,
	}
}

// setState needs s.mu.
func (s *server) setState(state, cause string) {
	s.state, s.lastError = state, cause
	s.log.Println(state, cause)
	frame := encode(cdp.Request{Method: cdp.EventStateChanged, Params: s.status()})
	for c := range s.clients {
		c.out.push(frame, true)
	}
}
