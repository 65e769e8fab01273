package commands

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/picture"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

func screenshotCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "screenshot", Category: policy.Read,
			Summary:  "save a picture of the viewport, an element or the whole page, and print its path",
			Details:  "With no path it goes to a temporary file. A lone argument that ends in .png or .jpg is the path.",
			Examples: []string{"screenshot", "screenshot page.png --full", "screenshot '#chart' chart.png", "screenshot --annotate --max 1000"},
		}, screenshot),
		command.New(command.Spec{
			Name: "diff screenshot", Category: policy.Read, Summary: "compare the page with an earlier screenshot, and save a picture with the differences in red",
			Examples: []string{"diff screenshot --baseline before.png", "diff screenshot --baseline before.png -o diff.png --full"},
		}, diffScreenshot),
		command.New(command.Spec{Name: "pdf", Category: policy.Read, Open: true, Summary: "print the page to a PDF", Examples: []string{"pdf page.pdf"}}, printPDF),
	}
}

type screenshotInput struct {
	Selector  string `arg:"selector,optional"`
	Path      string `arg:"path,optional"`
	Full      bool   `flag:"full,f" help:"the whole page, not only the viewport"`
	Annotate  bool   `flag:"annotate" help:"label each control with its ref, and list them"`
	Max       int    `flag:"max" value:"PX" help:"scale it down until its longer side is this long"`
	Format    string `flag:"format,screenshot-format" enum:"png|jpeg|jpg" help:"as the path's ending says unless given, else png"`
	Quality   int    `flag:"quality,screenshot-quality" value:"N" min:"1" max:"100" help:"of a JPEG (80)"`
	Clip      string `flag:"clip" value:"X,Y,W,H" help:"a part of the viewport, or with --full of the page, in CSS pixels"`
	IfChanged bool   `flag:"if-changed" help:"save nothing if the picture is the same as the tab's last one"`
}

type savedFile struct {
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
}

func (f savedFile) Text() string { return f.Path }

type savedPicture struct {
	savedFile
	Labels    []string `json:"labels,omitempty"`
	Unchanged bool     `json:"unchanged,omitempty"`
}

func (p savedPicture) Text() string {
	if p.Unchanged {
		return "unchanged since the last screenshot; nothing was saved"
	}
	return strings.Join(append([]string{p.Path}, p.Labels...), "\n")
}

// Image is the path of a picture for a client that can show it.
func (p savedPicture) Image() string { return p.Path }

var imageFormats = map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}

func (in screenshotInput) shot() (browser.Shot, error) {
	ending, named := strings.ToLower(filepath.Ext(in.Path)), imageFormats["."+in.Format]
	shot := browser.Shot{Full: in.Full, Format: cmp.Or(named, imageFormats[ending], "png"), Quality: cmp.Or(in.Quality, 80), Annotate: in.Annotate, Max: in.Max}
	if in.Quality > 0 && named+ending == "" {
		shot.Format = "jpeg"
	}
	if in.Clip != "" {
		c := &browser.Box{}
		if _, err := fmt.Sscanf(strings.ReplaceAll(in.Clip, ",", " ")+"\n", "%g %g %g %g\n", &c.X, &c.Y, &c.Width, &c.Height); err != nil || !(min(c.X, c.Y) >= 0 && min(c.Width, c.Height) > 0) {
			return shot, fault.New(fault.Usage, "--clip takes four numbers, none below 0").Try("for example: --clip 0,0,400,300")
		}
		shot.Clip = c
	}
	switch {
	case (in.Full || in.Clip != "") && in.Selector != "":
		return shot, fault.New(fault.Usage, "--full and --clip take no selector").Try("leave out one of them")
	case ending != "" && imageFormats[ending] != shot.Format:
		return shot, fault.New(fault.Usage, "a screenshot is a PNG or a JPEG, and its path must say which; %s does not", ending).Try("end the path in .png or .jpg, to match any --format")
	case in.Quality > 0 && shot.Format != "jpeg":
		return shot, fault.New(fault.Usage, "--quality is for a JPEG").Try("end the path in .jpg")
	default:
		return shot, nil
	}
}

func capture(ctx context.Context, env *command.Env, selector string, shot browser.Shot) (*browser.Tab, browser.Picture, error) {
	tab, err := env.Tab(ctx)
	if err == nil && selector != "" {
		shot.Element, err = tab.Look(ctx, selector)
	}
	if err != nil {
		return nil, browser.Picture{}, err
	}
	if shot.Full {
		env.Progress("capturing the whole page")
		defer env.Progress("")
	}
	taken, err := tab.Capture(ctx, shot)
	return tab, taken, err
}

func screenshot(ctx context.Context, env *command.Env, in screenshotInput) (out savedPicture, err error) {
	if in.Path == "" && looksLikePath(in.Selector) {
		in.Selector, in.Path = "", in.Selector
	}
	shot, err := in.shot()
	if err == nil && in.Path != "" {
		in.Path, err = outputPath(env, in.Path)
	}
	if err != nil {
		return out, err
	}
	tab, taken, err := capture(ctx, env, in.Selector, shot)
	if err != nil {
		return out, err
	}
	hash := fmt.Sprintf("%.8x", sha256.Sum256(taken.Data))
	if out.Unchanged = in.IfChanged && hash == tab.Picture; out.Unchanged {
		return out, nil
	}
	for _, n := range taken.Labels {
		out.Labels = append(out.Labels, n.String())
	}
	if out.savedFile, err = saveFile(in.Path, "screenshot", "."+shot.Format, taken.Data); err == nil {
		tab.Picture = hash
	}
	return out, err
}

func looksLikePath(arg string) bool {
	ending := strings.ToLower(filepath.Ext(arg))
	isImage := imageFormats[ending] != "" || ending == ".webp" || ending == ".gif"
	return isImage && !strings.ContainsAny(arg, "=[") || filepath.IsAbs(arg) && !strings.HasPrefix(arg, "//") || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../")
}

func temporaryPath(kind, ending string) (string, error) {
	file, err := os.CreateTemp("", fmt.Sprintf("chrome-use-%s-*%s", kind, ending))
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

// saveFile writes to path, or with none to a new temporary file.
func saveFile(path, kind, ending string, data []byte) (_ savedFile, err error) {
	if path == "" {
		if path, err = temporaryPath(kind, ending); err != nil {
			return savedFile{}, err
		}
	}
	return savedFile{path, len(data)}, os.WriteFile(path, data, 0o666)
}

type diffInput struct {
	Baseline  string  `flag:"baseline,b" value:"FILE" help:"the earlier screenshot"`
	Output    string  `flag:"output,o" value:"PATH" help:"the PNG to write; a temporary file without it"`
	Threshold float64 `flag:"threshold,t" default:"0.1" max:"1" help:"how far apart, from 0 to 1, two colours may be and count as one"`
	Selector  string  `flag:"selector,s" help:"only this element"`
	Full      bool    `flag:"full" help:"the whole page"`
}

type pictureDiff struct {
	Path    string      `json:"path"`
	Match   bool        `json:"match"`
	Pixels  int         `json:"differentPixels"`
	Percent float64     `json:"percent"`
	Around  browser.Box `json:"around"`
}

func (d pictureDiff) Text() string {
	if d.Match {
		return "no pixel differs\n" + d.Path
	}
	return fmt.Sprintf("%d pixels differ (%.2f%%), within %s\n%s", d.Pixels, d.Percent, box(d.Around).Text(), d.Path)
}

func (d pictureDiff) Image() string { return d.Path }

func diffScreenshot(ctx context.Context, env *command.Env, in diffInput) (out pictureDiff, err error) {
	if in.Baseline == "" || env.Path(in.Baseline) == env.Path(in.Output) {
		return out, fault.New(fault.Usage, "--baseline names the earlier screenshot, and --output another file").Try("take one first: chrome-use screenshot before.png")
	}
	data, err := os.ReadFile(env.Path(in.Baseline))
	if err != nil {
		return out, err
	}
	before, err := picture.Decode(data)
	if err != nil {
		return out, fault.New(fault.InvalidFile, "%s is no PNG or JPEG to compare with: %v", in.Baseline, err).Try("take one: chrome-use screenshot before.png")
	}
	if in.Output != "" {
		if in.Output, err = outputPath(env, in.Output); err != nil {
			return out, err
		}
	}
	_, taken, err := capture(ctx, env, in.Selector, browser.Shot{Full: in.Full, Format: "png"})
	if err != nil {
		return out, err
	}
	now, err := picture.Decode(taken.Data)
	if err != nil {
		return out, err
	}
	if now.Rect != before.Rect {
		env.Notice("the baseline is %dx%d, and the page now %dx%d", before.Rect.Dx(), before.Rect.Dy(), now.Rect.Dx(), now.Rect.Dy())
	}
	marked, count, around := picture.Compare(before, now, in.Threshold)
	if data, err = picture.Encode(marked, "png", 0); err != nil {
		return out, err
	}
	file, err := saveFile(in.Output, "diff", ".png", data)
	return pictureDiff{file.Path, count == 0, count, float64(count) * 400 / float64(len(marked.Pix)),
		browser.Box{X: float64(around.Min.X), Y: float64(around.Min.Y), Width: float64(around.Dx()), Height: float64(around.Dy())}}, err
}

type pdfInput struct {
	Path      string `arg:"path"`
	Landscape bool   `flag:"landscape" help:"turn the paper on its side"`
}

func printPDF(ctx context.Context, env *command.Env, in pdfInput) (out fact, err error) {
	ctx, cancel := context.WithTimeout(ctx, env.TimeoutOr(exportTime/5))
	defer cancel()
	path, err := outputPath(env, in.Path)
	if err != nil {
		return out, err
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return out, err
	}
	env.Progress("printing")
	defer env.Progress("")
	return fact{"path", path}, state.WriteWith(path, 0o666, func(file io.Writer) error { return tab.PDF(ctx, in.Landscape, file, byteProgress(env)) })
}
