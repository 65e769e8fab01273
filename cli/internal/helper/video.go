package helper

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image/jpeg"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/internal/fault"
)

// video keeps each frame that the page paints as a JPEG, named by the millisecond that it came in.
type video struct {
	*running
	began time.Time
	last  []byte
	size  int64
}

func newVideo(r *running) *video {
	r.methods = []string{"Page.screencastFrame"}
	return &video{running: r, began: time.Now()}
}

func (v *video) enter(string) []cdp.Request {
	return []cdp.Request{{Method: "Page.startScreencast", Params: params{"format": "jpeg", "quality": 80, "maxWidth": 1920, "maxHeight": 1920}}}
}

func (v *video) handle(e cdp.Event, p gjson.Result) error {
	if e.Method != "Page.screencastFrame" {
		return nil
	}
	v.Send(e.SessionID, "Page.screencastFrameAck", params{"sessionId": p.Get("sessionId").Int()})
	v.last, _ = base64.StdEncoding.DecodeString(p.Get("data").Str)
	return v.keep()
}

func (v *video) keep() error {
	if v.size += int64(len(v.last)); v.size > mostSpool {
		return errSpoolFull
	}
	// Frames that come faster than the video shows them replace each other.
	moment := time.Since(v.began).Milliseconds() / frameMillis * frameMillis
	return os.WriteFile(filepath.Join(v.Spool, fmt.Sprintf("%010d.jpg", moment)), v.last, 0o600)
}

const frameMillis = 40

// finish ends on the page as it is now. A still page sends no frame, and Chrome never
// makes up for one that it dropped while earlier ones were not acknowledged.
func (v *video) finish() error {
	if now, err := v.call(v.session, "Page.captureScreenshot", params{"format": "jpeg", "quality": 80}); err == nil {
		v.last, _ = base64.StdEncoding.DecodeString(now.Get("data").Str)
	}
	if v.last == nil {
		return nil
	}
	return v.keep()
}

// FindFFmpeg fails if no video could be made.
func FindFFmpeg() (string, error) {
	path, err := exec.LookPath("ffmpeg")
	if err != nil {
		return "", fault.New(fault.FFmpegMissing, "a video needs ffmpeg, which is not on PATH").Try("install it, for example: apt install ffmpeg, or brew install ffmpeg")
	}
	return path, nil
}

// Encode makes a video of a spool's frames, of the kind that path's ending names.
func Encode(ctx context.Context, spool, path string) (length time.Duration, err error) {
	ffmpeg, err := FindFFmpeg()
	if err != nil {
		return 0, err
	}
	frames, _ := fs.Glob(os.DirFS(spool), "*.jpg")
	if len(frames) == 0 {
		return 0, fault.New(fault.NotRecording, "the page painted nothing while it was recorded").Try("chrome-use record start")
	}
	first, err := os.ReadFile(filepath.Join(spool, frames[0]))
	if err != nil {
		return 0, err
	}
	size, err := jpeg.DecodeConfig(bytes.NewReader(first))
	if err != nil {
		return 0, err
	}
	var list strings.Builder
	moment := func(i int) int {
		ms, _ := strconv.Atoi(strings.TrimSuffix(frames[min(i, len(frames)-1)], ".jpg"))
		return ms
	}
	for i, name := range frames {
		fmt.Fprintf(&list, "file %s\nduration %dms\n", name, max(moment(i+1)-moment(i), frameMillis))
	}
	if err := os.WriteFile(filepath.Join(spool, "list.txt"), []byte(list.String()+"file "+frames[len(frames)-1]+"\n"), 0o600); err != nil {
		return 0, err
	}
	// The viewport may have changed on the way, and most codecs need even sides.
	fit := fmt.Sprintf("scale=%d:%d:force_original_aspect_ratio=decrease,pad=%[1]d:%[2]d:-1:-1", max(size.Width&^1, 2), max(size.Height&^1, 2))
	args := []string{"-y", "-loglevel", "error", "-f", "concat", "-i", "list.txt", "-vf", fit, "-r", strconv.Itoa(1000 / frameMillis), "-pix_fmt", "yuv420p"}
	if strings.EqualFold(filepath.Ext(path), ".webm") {
		args = append(args, "-deadline", "realtime", "-cpu-used", "8")
	}
	cmd := exec.CommandContext(ctx, ffmpeg, append(args, "file:"+path)...)
	cmd.Dir = spool
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, fault.New(fault.ExportFailed, "ffmpeg failed: %v: %s", err, bytes.TrimSpace(out))
	}
	return time.Duration(moment(len(frames))-moment(0)+frameMillis) * time.Millisecond, nil
}
