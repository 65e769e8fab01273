package commands

import (
	"context"
	"errors"
	"os"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

func fileCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "upload", Category: policy.Upload,
			Summary:  "give files to a file input, even a hidden one, or to the button that opens a chooser",
			Examples: []string{"upload @e6 ./cv.pdf", "upload 'input[type=file]' a.png b.png"},
		}, upload),
		command.New(command.Spec{
			Name: "download", Category: policy.Download,
			Summary:  "click an element and save the file that it downloads",
			Examples: []string{"download @e8 ./report.csv"},
		}, download),
	}
}

type uploadInput struct {
	target
	Files []string `arg:"file"`
}

func upload(ctx context.Context, env *command.Env, in uploadInput) (browser.Report, error) {
	paths := make([]string, len(in.Files))
	for i, name := range in.Files {
		paths[i] = env.Path(name)
		if err := checkReadable(paths[i]); err != nil {
			return browser.Report{}, fault.New(fault.FileError, "cannot upload %s: %v. Nothing was uploaded.", paths[i], err).Try("a relative path starts from %s", env.Dir)
		}
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return browser.Report{}, err
	}
	return in.act(ctx, tab, func(el *browser.Element) error { return el.Upload(ctx, paths) })
}

func checkReadable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	return file.Close()
}

type downloadInput struct {
	target
	Path string `arg:"path"`
}

type downloaded struct {
	browser.Report
	Path string `json:"path"`
}

func download(ctx context.Context, env *command.Env, in downloadInput) (out downloaded, err error) {
	if out.Path, err = outputPath(env, in.Path); err != nil {
		return out, err
	}
	tab, err := env.Tab(ctx)
	if err == nil {
		out.Report, err = in.act(ctx, tab, func(el *browser.Element) error { return el.Download(ctx, out.Path) })
	}
	return out, err
}
