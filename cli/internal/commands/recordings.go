package commands

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/helper"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// exportTime is the deadline of an export, which may have minutes of recording to write.
const exportTime = 10 * time.Minute

// recorder is one kind of capture that lasts across commands.
type recorder struct {
	browser.Capturing
	what string
	// endings are those that its file may have, if that matters. The first is the usual one.
	endings []string
	// export writes the file, and says what it holds.
	export func(ctx context.Context, spool, path string) (string, error)
}

func recordingCommands() []*command.Command {
	har := recorder{browser.Capturing{Kind: helper.HAR, Command: "network har"}, "every request of the tab, as HAR 1.2", []string{".har"}, exportHAR}
	trace := recorder{browser.Capturing{Kind: browser.Trace, Command: "trace"}, "a trace for the Performance panel of DevTools", []string{".json"}, exportData}
	profile := recorder{browser.Capturing{Kind: browser.CPUProfile, Command: "profiler"}, "a CPU profile of the page's scripts", []string{".cpuprofile"}, exportData}
	video := recorder{browser.Capturing{Kind: helper.Video, Command: "record"}, "a video of the tab, through ffmpeg", []string{".webm", ".mp4", ".mov", ".gif"}, exportVideo}
	all := []*command.Command{
		command.New(har.spec("start", "start recording"), func(ctx context.Context, env *command.Env, in harInput) (said, error) {
			with := har
			with.Secrets = in.Secrets
			return with.start(ctx, env, in.pathInput)
		}),
		command.New(har.spec("stop", "stop, and save"), har.stop),
	}
	for _, r := range []recorder{trace, profile, video} {
		all = append(all, command.New(r.spec("start", "start recording"), r.start), command.New(r.spec("stop", "stop, and save"), r.stop))
	}
	return append(all, command.New(command.Spec{
		Name: "helper", Category: policy.Local, Open: true, Alone: true, Hidden: true, Unlogged: true,
		Summary: "answer Chrome's events between commands; chrome-use starts it itself", Examples: []string{"helper"},
	}, func(ctx context.Context, env *command.Env, _ none) (command.Streamed, error) {
		return command.Streamed{}, helper.Run(ctx, env.Stdin, env.Stdout)
	}))
}

func (r recorder) spec(verb, does string) command.Spec {
	name := r.Command + " " + verb
	example := name + map[string]string{"stop": " run" + r.endings[0]}[verb]
	return command.Spec{Name: name, Category: policy.Read, Open: verb == "stop", Summary: does + " " + r.what, Examples: []string{example}}
}

type pathInput struct {
	Path string `arg:"path,optional" help:"given at the start or at the stop; a temporary file without one"`
}

type harInput struct {
	pathInput
	secretsInput
}

func (r recorder) checkPath(env *command.Env, path string) (string, error) {
	if r.Kind == helper.Video {
		if _, err := helper.FindFFmpeg(); err != nil {
			return "", err
		}
		if path != "" && !slices.Contains(r.endings, strings.ToLower(filepath.Ext(path))) {
			return "", fault.New(fault.Usage, "a video's path ends in one of %s", strings.Join(r.endings, ", ")).Try("for example: run.webm")
		}
	}
	if path == "" {
		return "", nil
	}
	return outputPath(env, path)
}

func (r recorder) start(ctx context.Context, env *command.Env, in pathInput) (_ said, err error) {
	if r.Path, err = r.checkPath(env, in.Path); err != nil {
		return said{}, err
	}
	tab, err := env.TabOrNew(ctx)
	if err != nil {
		return said{}, err
	}
	return said{fmt.Sprintf("recording %s; to save it: chrome-use %s stop", tab.ID, r.Command)}, tab.StartRecording(ctx, r.Capturing)
}

type savedRecording struct {
	Path  string `json:"path"`
	Holds string `json:"holds,omitempty"`
}

func (s savedRecording) Text() string { return strings.TrimSpace(s.Path + "\n" + s.Holds) }

func (r recorder) stop(ctx context.Context, env *command.Env, in pathInput) (out savedRecording, err error) {
	ctx, cancel := context.WithTimeout(ctx, env.TimeoutOr(exportTime))
	defer cancel()
	recording, err := env.Recording(ctx, r.Capturing)
	if err == nil {
		out.Path, err = r.checkPath(env, cmp.Or(in.Path, recording.Path))
	}
	if err == nil && out.Path == "" {
		out.Path, err = temporaryPath(r.Kind, r.endings[0])
	}
	if err != nil {
		return out, err
	}
	defer env.Progress("")
	err = env.StopRecording(ctx, r.Capturing, byteProgress(env), func(spool string) (err error) {
		env.Progress("writing %s", out.Path)
		out.Holds, err = r.export(ctx, spool, out.Path)
		return err
	})
	return out, err
}

func byteProgress(env *command.Env) func(int) {
	return func(bytes int) { env.Progress("%.1f MB read from Chrome", float64(bytes)/1e6) }
}

// exportFile writes path from a file of the spool, for this user alone, since it may hold what the page showed.
func exportFile(from, path string, convert func(out io.Writer, in *os.File) error) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	return state.WriteWith(path, 0o600, func(out io.Writer) error { return convert(out, in) })
}

func exportData(_ context.Context, spool, path string) (string, error) {
	return "", exportFile(filepath.Join(spool, browser.DataFile), path, copyFile)
}

func exportHAR(_ context.Context, spool, path string) (string, error) {
	var entries int
	err := exportFile(filepath.Join(spool, helper.EntriesFile), path, func(out io.Writer, in *os.File) (err error) {
		entries, err = traffic.WriteHAR(out, in)
		return err
	})
	return fmt.Sprintf("%d request(s)", entries), err
}

func exportVideo(ctx context.Context, spool, path string) (string, error) {
	made := filepath.Join(spool, "video"+filepath.Ext(path))
	length, err := helper.Encode(ctx, spool, made)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.1f s", length.Seconds()), exportFile(made, path, copyFile)
}

func copyFile(out io.Writer, in *os.File) error {
	_, err := io.Copy(out, in)
	return err
}
