// Package helper answers Chrome's events between commands. It is the CLI run again,
// detached: an ordinary client of the proxy, with a CDP session of its own on one tab.
// It ends when that session does, and the proxy ends the session when it dies.
package helper

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/connect"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

// The kinds of job.
const (
	Gate  = "gate"
	HAR   = "har"
	Video = "video"
)

// Job is what a helper is to do. It travels on standard input, since it may hold secrets.
type Job struct {
	Kind, Socket, Target string
	Overrides            state.Overrides
	// Spool is the folder that a recording goes to.
	Spool string
	// Secrets keeps cookies and the like in a HAR.
	Secrets bool
}

// The files of a spool that every recording has.
const (
	stopFile = "stop"
	lockFile = "lock"
	// doneFile is written only by a helper that was asked to stop and lost nothing.
	doneFile = "done"
)

// mostSpool is the size at which a recording ends by itself.
const mostSpool = 4 << 30

type params = map[string]any

// Start returns the helper's CDP session once the job is in force.
func Start(ctx context.Context, job Job) (session string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	input, _ := json.Marshal(job)
	cmd := connect.Detached(self, "helper")
	cmd.Stdin, cmd.Dir = bytes.NewReader(input), filepath.Dir(job.Socket)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", fault.New(fault.HelperFailed, "the helper did not start: %v", err).Try("chrome-use doctor")
	}
	spare := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	line, _ := bufio.NewReader(out).ReadString('\n')
	go func() { _ = cmd.Wait() }()
	if session, ok := strings.CutPrefix(strings.TrimSpace(line), "ready "); spare() && ok {
		return session, nil
	}
	return "", fault.New(fault.HelperFailed, "the helper could not take up its job. %s", strings.TrimSpace(line)).Try("see the tab's state: chrome-use tab inspect")
}

// Stop ends a recording and waits for its helper. It reports whether the recording had lasted until now.
func Stop(ctx context.Context, spool string) (whole bool, err error) {
	if err := os.WriteFile(filepath.Join(spool, stopFile), nil, 0o600); err != nil {
		return false, err
	}
	unlock, err := state.Lock(ctx, filepath.Join(spool, lockFile))
	if err != nil {
		return false, err
	}
	defer unlock()
	_, missing := os.Stat(filepath.Join(spool, doneFile))
	return missing == nil, nil
}

// worker is one kind of job. Its methods are called one at a time.
type worker interface {
	// enter gives the calls that take up the job in the tab, or in a frame or popup of it.
	enter(kind string) []cdp.Request
	handle(e cdp.Event, p gjson.Result) error
	// finish writes out what is left.
	finish() error
}

// running is a helper at work.
type running struct {
	Job
	*cdp.Client
	ctx    context.Context
	worker worker
	// root is a browser session that holds all the others, so that one detach ends them.
	root, session string
	// methods are the events that the worker wants.
	methods []string
}

// Run does the job on in, and says on out when it is in force.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	r := &running{ctx: ctx}
	events, err := r.begin(in)
	if r.Client != nil {
		defer func() { _ = r.Close() }()
	}
	if err == nil && r.Spool != "" {
		var unlock func()
		if unlock, err = state.Lock(ctx, filepath.Join(r.Spool, lockFile)); err == nil {
			defer unlock()
		}
	}
	if err == nil {
		for _, call := range r.cover(r.session, "tab") {
			if _, err = call.Wait(ctx); err != nil {
				break
			}
		}
	}
	if err != nil {
		_, _ = fmt.Fprintln(out, err)
		return err
	}
	_, _ = fmt.Fprintln(out, "ready", r.root)
	asked, err := r.serve(events)
	if err = errors.Join(err, r.worker.finish()); err == nil && asked {
		err = os.WriteFile(filepath.Join(r.Spool, doneFile), nil, 0o600)
	}
	return err
}

func (r *running) call(session, method string, p params) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(r.ctx, 10*time.Second)
	defer cancel()
	raw, err := r.Send(session, method, p).Wait(ctx)
	return gjson.ParseBytes(raw), err
}

func (r *running) begin(in io.Reader) (events chan cdp.Event, err error) {
	if err := json.NewDecoder(in).Decode(&r.Job); err != nil {
		return nil, err
	}
	if r.Client, err = cdp.Dial(r.ctx, r.Socket); err != nil {
		return nil, err
	}
	// Replies wait behind events, so there must be room for all that come while one is awaited.
	events = make(chan cdp.Event, 1<<14)
	r.OnEvent(func(e cdp.Event) { events <- e })
	root, err := r.call("", "Target.attachToBrowserTarget", nil)
	if r.root = root.Get("sessionId").Str; err != nil {
		return nil, err
	}
	r.Send("", cdp.MethodOnDisconnect, cdp.OnDisconnect{Frames: []cdp.Request{{Method: "Target.detachFromTarget", Params: params{"sessionId": r.root}}}})
	if r.session, err = r.attach(r.Target); err != nil {
		return nil, err
	}
	switch r.Kind {
	case HAR:
		r.worker, err = newHAR(r)
	case Video:
		r.worker = newVideo(r)
	default:
		r.worker, err = newGate(r)
	}
	r.follow(r.root)
	r.Send("", cdp.MethodSubscribe, cdp.Subscribe{Sessions: []string{""}, Methods: []string{"Target.detachedFromTarget"}, Live: true})
	return events, err
}

func (r *running) attach(target string) (string, error) {
	reply, err := r.call(r.root, "Target.attachToTarget", params{"targetId": target, "flatten": true})
	return reply.Get("sessionId").Str, err
}

func (r *running) follow(session string) {
	methods := append([]string{"Target.attachedToTarget", "Target.detachedFromTarget"}, r.methods...)
	r.Send("", cdp.MethodSubscribe, cdp.Subscribe{Sessions: []string{session}, Methods: methods, Live: true})
}

// cover takes up the job in a session, and has Chrome hold each new frame of it until the job is in force there too.
func (r *running) cover(session, kind string) (calls []*cdp.Call) {
	r.follow(session)
	for _, request := range r.worker.enter(kind) {
		calls = append(calls, r.Send(session, request.Method, request.Params))
	}
	if r.Kind != Video {
		calls = append(calls, r.Send(session, "Target.setAutoAttach", AutoAttach(true)))
	}
	r.Send(session, "Runtime.runIfWaitingForDebugger", nil)
	return calls
}

// AutoAttach is the params that give each frame and worker of a page a session. With hold, each waits to be let go.
func AutoAttach(hold bool) map[string]any {
	return params{"autoAttach": true, "waitForDebuggerOnStart": hold, "flatten": true, "filter": []params{{"type": "iframe"}, {"type": "worker"}}}
}

// serve reports whether it ended because it was asked to.
func (r *running) serve(events chan cdp.Event) (asked bool, err error) {
	var tick <-chan time.Time
	if r.Spool != "" {
		tick = time.Tick(25 * time.Millisecond)
	}
	for err == nil && (!asked || len(events) > 0) {
		select {
		case <-r.Closed():
			return false, nil
		case <-tick:
			if _, missing := os.Stat(filepath.Join(r.Spool, stopFile)); missing == nil {
				// The reply comes after every event that the page has sent so far.
				_, _ = r.call(r.session, "Performance.getMetrics", nil)
				asked, tick = true, nil
			}
		case e := <-events:
			p := gjson.ParseBytes(e.Params)
			switch {
			case e.Method == cdp.EventStateChanged, e.Method == "Target.detachedFromTarget" && slices.Contains([]string{r.root, r.session}, p.Get("sessionId").Str):
				return false, nil
			case e.Method == "Target.attachedToTarget" && e.SessionID != r.root:
				r.cover(p.Get("sessionId").Str, p.Get("targetInfo.type").Str)
			default:
				err = r.worker.handle(e, p)
			}
		}
	}
	return asked, err
}
