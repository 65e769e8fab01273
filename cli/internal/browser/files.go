package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Upload gives files to a file input, or to the chooser that the element opens.
// The paths must be absolute: a relative one can kill the page's process.
func (e *Element) Upload(ctx context.Context, paths []string) error {
	t := e.tab()
	t.observing.uploading, t.observing.selfEvident = true, true
	input, err := e.related(ctx, "field", params{"kind": "file"})
	if err != nil {
		return err
	}
	target := params{"files": paths}
	session := e.frame.Session
	if input != nil {
		err = input.whenReady(ctx, func() error { return input.call(ctx, "beginUpload", params{"count": len(paths)}, nil) })
		if err == nil {
			input.about()
			target["objectId"], err = input.object(ctx)
		}
	} else {
		var chooser event
		chooser, err = e.openChooser(ctx, len(paths))
		target["backendNodeId"], session = chooser.Get("backendNodeId").Int(), chooser.session
	}
	if err != nil {
		return err
	}
	t.driver.acted = true
	if err := waitAll(ctx, t.sendTo(session, "DOM.setFileInputFiles", target)); err != nil {
		return err
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = printable.Quote(filepath.Base(path))
	}
	t.observing.rendered = true
	t.did("gave " + strings.Join(names, ", ") + " to " + t.show(e.Node).Brief())
	t.observing.confirm = func(ctx context.Context) error {
		if input != nil && t.navigating(t.observing.mark) == "" {
			if now, err := input.read(ctx); err == nil && now.Value == "" {
				t.observing.Notes = append(t.observing.Notes, "the page then emptied the field, as it may when it takes a file or refuses it")
			}
		}
		return nil
	}
	return nil
}

func (e *Element) openChooser(ctx context.Context, files int) (chooser event, err error) {
	t := e.tab()
	if e.frame.Session != t.Session {
		defer t.interceptChooser(e.frame.Session)()
	}
	if e.Node.Role == "textbox" || e.Node.Role == "checkbox" || e.Node.Role == "radio" {
		return chooser, e.wrongKind("takes no file")
	}
	mark := t.mark()
	if _, err := e.press(ctx, Click{}); err != nil {
		return chooser, err
	}
	opened, err := t.within(ctx, requestCap, func() (ok bool) { chooser, ok = t.last(mark, "Page.fileChooserOpened"); return ok })
	switch {
	case err != nil:
	case !opened || !chooser.Get("backendNodeId").Exists():
		err = fault.New(fault.WrongElement, "%s was clicked, but opened no file input. Nothing was uploaded.", e).Try("name the input itself: chrome-use upload 'input[type=file]' FILE")
	case files > 1 && chooser.Get("mode").Str != "selectMultiple":
		err = e.explain(&refusal{Code: string(fault.ValueRejected), Detail: "it takes one file"})
	}
	return chooser, err
}

// interceptChooser keeps a native file chooser from opening on the person's screen.
func (t *Tab) interceptChooser(session string) (end func() *cdp.Call) {
	intercept := func(enabled bool) cdp.Request {
		return cdp.Request{Method: "Page.setInterceptFileChooserDialog", SessionID: session, Params: params{"enabled": enabled}}
	}
	return t.driver.temporarily(intercept(true), intercept(false))
}

// Download clicks the element and saves the download that it starts as path.
func (e *Element) Download(ctx context.Context, path string) error {
	t, d := e.tab(), e.tab().driver
	// The setting is the whole browser's, so only one session may hold it.
	unlock, err := state.Lock(ctx, d.Home.Path(d.browser.Key+".download.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	dir, err := os.MkdirTemp(filepath.Dir(path), "chrome-use-download-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(dir) }()
	if err := e.whenReady(ctx, func() error { _, err := e.aim(ctx, true, "", 0); return err }); err != nil {
		return err
	}

	// Set on a session of its own, it ends when that session does.
	reply, err := d.Call(ctx, "Target.attachToBrowserTarget", nil)
	if err != nil {
		return err
	}
	session := reply.Get("sessionId").Str
	subscribe := cdp.Request{Method: cdp.MethodSubscribe, Params: cdp.Subscribe{Sessions: []string{session}, Methods: []string{"Browser.download*"}, Live: true}}
	end := d.temporarily(subscribe, cdp.Request{Method: "Target.detachFromTarget", Params: params{"sessionId": session}})
	defer func() {
		ctx, cancel := afterward(ctx)
		defer cancel()
		_, _ = end().Wait(ctx)
	}()
	behave := func(behavior string) error {
		p := params{"behavior": behavior, "downloadPath": dir, "eventsEnabled": true, "browserContextId": t.context}
		_, err := t.sendTo(session, "Browser.setDownloadBehavior", p).Wait(ctx)
		if isChromeRefusal(err) { // Chrome takes no id for its default profile.
			delete(p, "browserContextId")
			_, err = t.sendTo(session, "Browser.setDownloadBehavior", p).Wait(ctx)
		}
		return err
	}
	if err := behave("allowAndName"); err != nil {
		return err
	}
	s := &saving{tab: t, mark: t.mark(), dir: dir}
	defer s.returnStrays(ctx)
	t.observing.downloading, t.observing.selfEvident = true, true
	v, err := e.press(ctx, Click{})
	if err == nil && v.Link != "" {
		err = t.openLink(ctx, v.Link)
	}
	if err != nil {
		return err
	}
	size, err := s.finish(ctx, e, path, func() error { return behave("default") })
	if err == nil {
		t.did(fmt.Sprintf("saved %s (%d bytes) from %s", path, size, t.show(e.Node).Brief()))
	}
	return err
}

// saving follows the downloads that begin while they are redirected.
type saving struct {
	tab  *Tab
	mark int
	dir  string
	ours string
}

func (s *saving) begun() []event {
	return slices.DeleteFunc(slices.Clone(s.tab.since(s.mark)), func(e event) bool { return e.method != "Browser.downloadWillBegin" })
}

func (s *saving) state(guid string) (state string) {
	for _, e := range s.tab.since(s.mark) {
		if e.method == "Browser.downloadProgress" && e.Get("guid").Str == guid {
			if state = e.Get("state").Str; state == "inProgress" && e.Get("receivedBytes").Int() == 0 {
				state = ""
			}
		}
	}
	return state
}

// isOurs holds for a download from this tab's frames, or from a tab that it has just opened.
func (s *saving) isOurs(begin event) bool {
	t := s.tab
	frame := begin.Get("frameId").Str
	return t.frameAt(frame) != nil || frame == t.observing.helper || slices.ContainsFunc(t.since(s.mark), func(e event) bool {
		return e.method == "Page.downloadWillBegin" && e.Get("guid").Str == begin.Get("guid").Str ||
			e.method == "Page.windowOpen" && s.isNew(frame)
	})
}

// isNew holds for a tab that never had a page, as one does that opens only to download.
func (s *saving) isNew(target string) bool {
	ctx, cancel := afterward(context.Background())
	defer cancel()
	info, err := s.tab.driver.Call(ctx, "Target.getTargetInfo", params{"targetId": target})
	return err != nil || info.Get("targetInfo.openerId").Str == s.tab.Target
}

func (s *saving) finish(ctx context.Context, e *Element, path string, restore func() error) (int64, error) {
	t := s.tab
	found := func() bool {
		if at := slices.IndexFunc(s.begun(), s.isOurs); at >= 0 {
			s.ours = s.begun()[at].Get("guid").Str
		}
		return s.ours != ""
	}
	// It waits longer only while a request that the click started may yet bring the file.
	for busy := true; busy && s.ours == ""; {
		if _, err := t.within(ctx, t.driver.ElementWait, found); err != nil {
			return 0, err
		}
		busy = slices.ContainsFunc(requestsIn(t.since(s.mark)), (*Request).awaited)
	}
	if s.ours == "" {
		why := ""
		for _, r := range requestsIn(t.since(s.mark)) {
			if r.failed() {
				why = " (" + r.String() + ")"
			}
		}
		return 0, fault.New(fault.DownloadFailed, "%s was clicked, but no download began%s", e, why).Try("see what it did: chrome-use snapshot -i")
	}
	// Once its file is chosen, the person's downloads can go their own way again.
	err := t.until(ctx, nil, func() bool { return s.state(s.ours) != "" })
	if _, statErr := os.Stat(filepath.Join(s.dir, s.ours+".crdownload")); err == nil && statErr == nil {
		err = restore()
	}
	if err == nil {
		err = t.until(ctx, nil, func() bool { return s.state(s.ours) != "inProgress" })
	}
	file := filepath.Join(s.dir, filepath.Base(s.ours))
	if err != nil || s.state(s.ours) != "completed" {
		t.answers(ctx, "Browser.cancelDownload", params{"guid": s.ours})
		_, _ = os.Remove(file), os.Remove(file+".crdownload")
		if err == nil || errors.Is(err, context.DeadlineExceeded) {
			err = fault.New(fault.DownloadFailed, "the download did not complete, and nothing was saved").Try("for a large file, allow more with --timeout MS")
		}
		return 0, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return 0, fault.New(fault.DownloadFailed, "Chrome saved the download where this program cannot see it, as a remote or confined browser does").
			Try("choose a path that the browser can write")
	}
	return info.Size(), os.Rename(file, path)
}

// returnStrays moves any download that the person began in those moments to their Downloads folder.
func (s *saving) returnStrays(ctx context.Context) {
	for _, begin := range s.begun() {
		guid := filepath.Base(begin.Get("guid").Str)
		if partial, _ := filepath.Glob(filepath.Join(s.dir, guid+"*")); guid == s.ours || len(partial) == 0 {
			continue
		}
		_ = s.tab.until(ctx, nil, func() bool { return s.state(guid) == "completed" || s.state(guid) == "canceled" })
		where := filepath.Join(s.dir, guid)
		home, _ := os.UserHomeDir()
		if name := begin.Get("suggestedFilename").Str; filepath.IsLocal(name) && filepath.Base(name) == name {
			// A link fails where a rename would replace one of their files.
			if proper := filepath.Join(home, "Downloads", name); os.Link(where, proper) == nil {
				_, where = os.Remove(where), proper
			}
		}
		s.tab.driver.Notice("another download, %s, began in the same moment; tell the person that it is at %s", printable.Quote(begin.Get("suggestedFilename").Str), where)
	}
}
