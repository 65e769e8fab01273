package commands

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/internal/fault"
)

func screenshotCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "screenshot", Category: command.Read,
			Summary:  "save a picture of the viewport, an element or the whole page, and print its path",
			Details:  "With no path it goes to a temporary file. A lone argument that ends in .png or .jpg is the path.",
			Examples: []string{"screenshot", "screenshot page.png --full", "screenshot '#chart' chart.png"},
		}, screenshot),
	}
}

type screenshotInput struct {
	Selector string `arg:"selector,optional"`
	Path     string `arg:"path,optional"`
	Full     bool   `flag:"full,f" help:"the whole page, not only the viewport"`
}

type savedFile struct {
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
}

func (f savedFile) Text() string { return f.Path }

var imageFormats = map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}

func screenshot(ctx context.Context, env *command.Env, in screenshotInput) (out savedFile, err error) {
	if in.Path == "" && looksLikePath(in.Selector) {
		in.Selector, in.Path = "", in.Selector
	}
	ending := strings.ToLower(filepath.Ext(in.Path))
	shot := browser.Shot{Full: in.Full, Format: cmp.Or(imageFormats[ending], "png"), Quality: 80}
	switch {
	case in.Full && in.Selector != "":
		return out, fault.New(fault.Usage, "--full is the whole page, so it takes no selector").Try("leave out one of them")
	case ending != "" && imageFormats[ending] == "":
		return out, fault.New(fault.Usage, "a screenshot is a PNG or a JPEG, not %s", ending).Try("end the path in .png or .jpg")
	case in.Path != "":
		if in.Path, err = outputPath(env, in.Path); err != nil {
			return out, err
		}
	}
	tab, err := env.Tab(ctx)
	if err == nil && in.Selector != "" {
		shot.Element, err = tab.Look(ctx, in.Selector)
	}
	if err != nil {
		return out, err
	}
	picture, err := tab.Capture(ctx, shot)
	if err != nil {
		return out, err
	}
	return saveFile(in.Path, "screenshot", shot.Format, picture)
}

func looksLikePath(arg string) bool {
	ending := strings.ToLower(filepath.Ext(arg))
	isImage := imageFormats[ending] != "" || ending == ".webp" || ending == ".gif"
	return isImage && !strings.ContainsAny(arg, "=[") || filepath.IsAbs(arg) && !strings.HasPrefix(arg, "//") || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../")
}

// saveFile writes to path, or with none to a new temporary file.
func saveFile(path, kind, ending string, data []byte) (savedFile, error) {
	if path == "" {
		file, err := os.CreateTemp("", fmt.Sprintf("chrome-use-%s-*.%s", kind, ending))
		if err != nil {
			return savedFile{}, err
		}
		path, _ = file.Name(), file.Close()
	}
	return savedFile{path, len(data)}, os.WriteFile(path, data, 0o666)
}
