package commands

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/internal/release"
)

func historyCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "history", Category: policy.Local, Unlogged: true, Summary: "list the session's last commands and their outcomes",
			Details: "Passwords, cookie values, scripts and text from --stdin are never in it.", Examples: []string{"history -n 50", "history --batch order.txt --param city=Oslo"},
		}, showHistory),
		command.New(command.Spec{
			Name: "watch", Category: policy.Local, Unlogged: true, Open: true, Alone: true, Summary: "print every session's commands as they run, until interrupted or --timeout",
			Examples: []string{"watch", "watch --session docs"},
		}, watch),
		command.New(command.Spec{
			Name: "report", Category: policy.Local, Unlogged: true, Summary: "count the failures by command and code, with no page content, for a bug report",
			Details: "Nothing is uploaded.", Examples: []string{"report"},
		}, reportFailures),
	}
}

type historyInput struct {
	Count int    `flag:"n,limit" value:"N" default:"20" min:"1" help:"how many"`
	All   bool   `flag:"all" help:"those of every session"`
	Batch string `flag:"batch" value:"FILE" help:"write the latest task's actions as a script for batch"`
	recordInput
}

type entryList struct {
	Entries []history.Entry `json:"entries"`
}

func (l entryList) Text() string { return joinLines(l.Entries, history.Entry.Text, "no commands yet") }

func showHistory(_ context.Context, env *command.Env, in historyInput) (command.Output, error) {
	if in.Batch != "" && !in.All {
		return exportScript(env, in.Batch, in.recordInput)
	} else if in.Batch != "" || in.Params != nil || in.Last > 0 {
		return nil, fault.New(fault.Usage, "--param and --last go with --batch, and --all does not").Try("chrome-use history --help")
	}
	entries, err := history.Of(env.Home).Entries(map[bool]string{false: env.Session}[in.All])
	return entryList{entries[max(len(entries)-in.Count, 0):]}, err
}

func watch(ctx context.Context, env *command.Env, _ none) (command.Output, error) {
	if env.Globals.Timeout != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, env.Timeout)
		defer cancel()
	}
	log := history.Of(env.Home)
	stamp := log.Changed()
	seen, err := log.Entries(env.Globals.Session)
	_, _ = fmt.Fprintln(env.Stderr, "watching; press Ctrl-C to stop")
	for tick := time.Tick(100 * time.Millisecond); err == nil; {
		select {
		case <-ctx.Done():
			return command.Streamed{}, nil
		case <-tick:
		}
		if stamp == log.Changed() {
			continue
		}
		stamp = log.Changed()
		var now []history.Entry
		now, err = log.Entries(env.Globals.Session)
		// The log drops its oldest entries, so the new ones are those after the last one seen.
		from := 1 + slices.IndexFunc(now, func(e history.Entry) bool { return len(seen) > 0 && e.Time.Equal(seen[len(seen)-1].Time) })
		for _, entry := range now[from:] {
			line := printable.Clean(entry.Text())
			if env.Globals.JSON {
				line, _ = printable.JSON(entry)
			}
			_, err = fmt.Fprintln(env.Stdout, line)
		}
		seen = now
	}
	return nil, err
}

type failureCount struct {
	Command string     `json:"command"`
	Code    fault.Code `json:"code"`
	Count   int        `json:"count"`
}

type failureReport struct {
	Version  string         `json:"version"`
	System   string         `json:"system"`
	Commands int            `json:"commands"`
	Failures []failureCount `json:"failures"`
}

func (r failureReport) Text() string {
	return fmt.Sprintf("chrome-use %s on %s, %d commands\n", r.Version, r.System, r.Commands) +
		joinLines(r.Failures, func(f failureCount) string { return fmt.Sprintf("%d× %s: %s", f.Count, f.Command, f.Code) }, "no failures")
}

func reportFailures(_ context.Context, env *command.Env, _ none) (failureReport, error) {
	entries, err := history.Of(env.Home).Entries(env.Globals.Session)
	r := failureReport{release.Version, runtime.GOOS + "/" + runtime.GOARCH, len(entries), []failureCount{}}
	for _, e := range entries {
		at := slices.IndexFunc(r.Failures, func(f failureCount) bool { return f.Command == e.Command && f.Code == e.Code })
		if at >= 0 {
			r.Failures[at].Count++
		} else if e.Code != "" {
			r.Failures = append(r.Failures, failureCount{e.Command, e.Code, 1})
		}
	}
	slices.SortStableFunc(r.Failures, func(a, b failureCount) int { return cmp.Compare(b.Count, a.Count) })
	return r, err
}
