package browser

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/helper"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

// The kinds of recording that Chrome keeps itself. The others are a helper's.
const (
	Trace      = "trace"
	CPUProfile = "profile"
)

// DataFile is the file of a spool that holds a trace or a profile.
const DataFile = "data.json"

// traceCategories are those that the Performance panel reads.
const traceCategories = `blink.console blink.user_timing devtools.timeline loading latencyInfo v8 v8.execute disabled-by-default-v8.cpu_profiler
	disabled-by-default-devtools.timeline disabled-by-default-devtools.timeline.frame disabled-by-default-devtools.timeline.stack`

// Capturing says what to record.
type Capturing struct {
	// Kind is Trace, CPUProfile, helper.HAR or helper.Video, and Command the words that start and stop it.
	Kind, Command string
	Path          string
	Secrets       bool
}

// StartRecording begins a capture that lasts across commands.
func (t *Tab) StartRecording(ctx context.Context, c Capturing) (err error) {
	d := t.driver
	spool := d.state.Spool(c.Kind)
	if _, running := d.state.Recordings[c.Kind]; running {
		return fault.New(fault.AlreadyRecording, "this session has a %s that has not been saved", c.Kind).Try("save it first: chrome-use %s stop PATH", c.Command)
	}
	if err := errors.Join(os.RemoveAll(spool), os.Mkdir(spool, 0o700)); err != nil {
		return err
	}
	recording := state.Recording{Session: t.Session, Target: t.Target, Path: c.Path}
	switch c.Kind {
	case Trace:
		_, err = t.Call(ctx, "Tracing.start", params{
			"transferMode": "ReturnAsStream", "traceConfig": params{"includedCategories": strings.Fields(traceCategories), "excludedCategories": []string{"*"}},
		})
		if refusalSays(err, "already") {
			return fault.New(fault.AlreadyRecording, "Chrome runs one trace at a time, and another is running").Try("run it again once that one has stopped")
		}
	case CPUProfile:
		err = waitAll(ctx, t.send("Profiler.enable", nil), t.send("Profiler.setSamplingInterval", params{"interval": 200}), t.send("Profiler.start", nil))
	default:
		recording.Session, err = helper.Start(ctx, helper.Job{Kind: c.Kind, Socket: d.browser.Socket(), Target: t.Target, Spool: spool, Secrets: c.Secrets})
	}
	if err != nil {
		return err
	}
	if d.state.Recordings == nil {
		d.state.Recordings = map[string]state.Recording{}
	}
	d.state.Recordings[c.Kind] = recording
	return nil
}

// Recording returns the capture of a kind that has been started.
func (d *Driver) Recording(ctx context.Context, c Capturing) (state.Recording, error) {
	s, err := d.State(ctx)
	if err != nil {
		return state.Recording{}, err
	}
	recording, running := s.Recordings[c.Kind]
	if !running {
		err = fault.New(fault.NotRecording, "session %q is recording no %s", d.Session, c.Kind).Try("chrome-use %s start", c.Command)
	}
	return recording, err
}

// StopRecording ends a capture and hands its spool to export. Until that succeeds, it can be called again.
func (d *Driver) StopRecording(ctx context.Context, c Capturing, progress func(bytes int), export func(spool string) error) error {
	recording, err := d.Recording(ctx, c)
	if err != nil {
		return err
	}
	spool := d.state.Spool(c.Kind)
	if _, missing := os.Stat(filepath.Join(spool, DataFile)); missing != nil && (c.Kind == Trace || c.Kind == CPUProfile) {
		err = d.fetchRecording(ctx, c.Kind, recording.Session, filepath.Join(spool, DataFile), progress)
	} else if missing != nil {
		var whole bool
		if whole, err = helper.Stop(ctx, spool); err == nil && !whole {
			d.Notice("the recording had ended early, with its tab, its connection or the room on the disk; this is what it held")
		}
		// The helper's CDP session takes the page's offline state with it when it ends.
		if d.state.Overrides.Offline {
			for _, tab := range d.state.Tabs {
				tab.Applied = "partly"
			}
		}
	}
	if isChromeRefusal(err) || errors.Is(err, fs.ErrNotExist) {
		delete(d.state.Recordings, c.Kind)
		return fault.New(fault.NotRecording, "the %s was lost with its tab or its connection", c.Kind).Try("chrome-use %s start", c.Command)
	} else if err != nil {
		return err
	}
	if err := export(spool); fault.Is(err, fault.NotRecording) {
		delete(d.state.Recordings, c.Kind)
		return err
	} else if err != nil {
		return fault.From(err).Try("the recording is kept; when that is put right: chrome-use %s stop PATH", c.Command)
	}
	delete(d.state.Recordings, c.Kind)
	return os.RemoveAll(spool)
}

func (d *Driver) fetchRecording(ctx context.Context, kind, session, path string, progress func(int)) error {
	link, err := d.Connect(ctx, false)
	if err != nil {
		return err
	}
	if kind == CPUProfile {
		raw, err := link.Send(session, "Profiler.stop", nil).Wait(ctx)
		if err != nil {
			return err
		}
		link.Send(session, "Profiler.disable", nil)
		return state.WriteFile(path, []byte(gjson.GetBytes(raw, "profile").Raw))
	}
	complete, err := d.awaitEvent(ctx, session, "Tracing.tracingComplete", func() error {
		_, err := link.Send(session, "Tracing.end", nil).Wait(ctx)
		return err
	}, nil)
	if err != nil {
		return err
	}
	if complete.Get("dataLossOccurred").Bool() {
		d.Notice("Chrome's trace buffer was full, so the trace lacks its end")
	}
	return state.WriteWith(path, 0o600, func(out io.Writer) error {
		return d.readStream(ctx, session, complete.Get("stream").Str, out, progress)
	})
}

// awaitEvent calls cause, and waits for the first event after it that fits.
func (d *Driver) awaitEvent(ctx context.Context, session, method string, cause func() error, fits func(gjson.Result) bool) (gjson.Result, error) {
	came := make(chan gjson.Result, 64)
	defer d.link.OnEvent(func(e cdp.Event) {
		if e.Method == method && e.SessionID == session && len(came) < cap(came) {
			came <- gjson.ParseBytes(e.Params)
		}
	})()
	d.link.Send("", cdp.MethodSubscribe, cdp.Subscribe{Sessions: []string{session}, Methods: []string{method}, Live: true})
	for err := cause(); ; {
		if err != nil {
			return gjson.Result{}, err
		}
		select {
		case p := <-came:
			if fits == nil || fits(p) {
				return p, nil
			}
		case <-d.link.Closed():
			err = cdp.ErrClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
}

func (d *Driver) readStream(ctx context.Context, session, handle string, out io.Writer, progress func(int)) error {
	defer d.link.Send(session, "IO.close", params{"handle": handle})
	for total := 0; ; {
		var chunk struct {
			Data               string
			Base64Encoded, EOF bool
		}
		if err := d.link.Send(session, "IO.read", params{"handle": handle, "size": 1 << 20}).Decode(ctx, &chunk); err != nil {
			return err
		}
		var data io.Reader = strings.NewReader(chunk.Data)
		if chunk.Base64Encoded {
			data = base64.NewDecoder(base64.StdEncoding, data)
		}
		n, err := io.Copy(out, data)
		if err != nil || chunk.EOF {
			return err
		}
		total += int(n)
		progress(total)
	}
}

// PDF prints the page.
func (t *Tab) PDF(ctx context.Context, landscape bool, out io.Writer, progress func(int)) error {
	reply, err := t.Call(ctx, "Page.printToPDF", params{"printBackground": true, "preferCSSPageSize": true, "landscape": landscape, "transferMode": "ReturnAsStream"})
	if err != nil {
		return err
	}
	return t.driver.readStream(ctx, t.Session, reply.Get("stream").Str, out, progress)
}
