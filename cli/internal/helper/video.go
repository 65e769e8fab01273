package helper

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/picture"
	"chrome-use/internal/fault"
)

// video keeps each frame that the page paints as a JPEG, named by the millisecond that it came in.
type video struct {
	*running
	began time.Time
	last  []byte
	size  int64
	// surface is what Chrome paints, and page the corner of it that the page fills, in screen points.
	surface, page image.Point
}

func newVideo(r *running) *video {
	r.methods = []string{"Page.screencastFrame"}
	return &video{running: r, began: time.Now()}
}

func (v *video) enter(string) []cdp.Request {
	return []cdp.Request{{Method: "Page.startScreencast", Params: params{"format": "jpeg", "quality": quality, "maxWidth": 1920, "maxHeight": 1920}}}
}

func (v *video) handle(e cdp.Event, p gjson.Result) error {
	if e.Method != "Page.screencastFrame" {
		return nil
	}
	v.Send(e.SessionID, "Page.screencastFrameAck", params{"sessionId": p.Get("sessionId").Int()})
	if surface := image.Pt(int(p.Get("metadata.deviceWidth").Int()), int(p.Get("metadata.deviceHeight").Int())); surface != v.surface {
		v.measure(surface)
	}
	v.take(p.Get("data").Str)
	return v.keep()
}

// measure notices a window that has laid the tab out anew, which leaves an emulated viewport in its corner.
func (v *video) measure(surface image.Point) {
	const scrollbar = 40
	v.surface, v.page = surface, surface
	metrics, err := v.call(v.session, "Page.getLayoutMetrics", nil)
	view := metrics.Get("cssVisualViewport")
	scale := view.Get("scale").Num * cmp.Or(view.Get("zoom").Num, 1)
	page := image.Pt(int(view.Get("clientWidth").Num*scale), int(view.Get("clientHeight").Num*scale))
	if err == nil && min(page.X, page.Y) > 0 && max(surface.X-page.X, surface.Y-page.Y) > scrollbar {
		v.page = page
	}
}

// take makes a picture of the surface the last frame, unless the surface has another shape by now.
func (v *video) take(encoded string) {
	data, _ := base64.StdEncoding.DecodeString(encoded)
	size, err := jpeg.DecodeConfig(bytes.NewReader(data))
	if err != nil || v.last != nil && math.Abs(float64(size.Width*v.surface.Y)/float64(size.Height*v.surface.X)-1) > 0.02 {
		return
	}
	if v.page != v.surface {
		if img, err := picture.Decode(data); err == nil {
			corner := image.Rect(0, 0, size.Width*v.page.X/v.surface.X, size.Height*v.page.Y/v.surface.Y)
			data, _ = picture.Encode(img.SubImage(corner).(*image.RGBA), "jpeg", quality)
		}
	}
	v.last = data
}

func (v *video) keep() error {
	if v.size += int64(len(v.last)); v.size > mostSpool {
		return errSpoolFull
	}
	// Frames that come faster than the video shows them replace each other.
	moment := time.Since(v.began).Milliseconds() / frameMillis * frameMillis
	return os.WriteFile(filepath.Join(v.Spool, fmt.Sprintf("%010d.jpg", moment)), v.last, 0o600)
}

const (
	frameMillis = 40
	quality     = 80
)

// finish ends on the page as it is now. A still page sends no frame, and Chrome never
// makes up for one that it dropped while earlier ones were not acknowledged.
func (v *video) finish() error {
	if now, err := v.call(v.session, "Page.captureScreenshot", params{"format": "jpeg", "quality": quality}); err == nil {
		v.take(now.Get("data").Str)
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
