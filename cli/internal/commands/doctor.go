package commands

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/connect"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/release"
)

// oldestChrome is the first with approval mode.
const oldestChrome = 144

func doctorCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "doctor", Category: policy.Local, Summary: "check the programs, folders, Chrome, proxy and state; it never causes a prompt",
			Details: "It exits 1 if a check fails.", Examples: []string{"doctor", "doctor --fix"},
		}, doctor),
	}
}

type doctorInput struct {
	Fix bool `flag:"fix" help:"set damaged state aside, and delete what is stale"`
}

type finding struct {
	Name string `json:"name"`
	// Status is ok, warn, fail or fixed.
	Status string     `json:"status"`
	Detail string     `json:"detail"`
	Code   fault.Code `json:"code,omitempty"`
	Hint   string     `json:"hint,omitempty"`
}

type findings struct {
	Checks []finding `json:"checks"`
}

func (f findings) Text() string {
	return joinLines(f.Checks, func(c finding) string {
		return strings.TrimSuffix(fmt.Sprintf("%-5s %s: %s\n      %s", c.Status, c.Name, c.Detail, c.Hint), "\n      ")
	}, "")
}

func (f *findings) add(name, detail string, err error) {
	if err == nil {
		f.Checks = append(f.Checks, finding{Name: name, Status: "ok", Detail: detail})
		return
	}
	failure := fault.From(err)
	f.Checks = append(f.Checks, finding{name, "fail", failure.Message, failure.Code, failure.Hint})
}

func doctor(ctx context.Context, env *command.Env, in doctorInput) (findings, error) {
	var f findings
	f.checkPrograms(ctx)
	f.checkHome(env.Home)
	if chrome, err := env.Browser(ctx); err != nil {
		f.add("chrome", "", err)
	} else {
		f.add("chrome", chrome.String(), chrome.Reachable(ctx))
		f.checkProxy(ctx, chrome)
	}
	f.checkState(ctx, env, in.Fix)
	for _, c := range f.Checks {
		if c.Status == "fail" {
			failure := fault.New(fault.CheckFailed, "the check of %s failed", c.Name).Try("%s", c.Hint)
			failure.Data = f
			return f, failure
		}
	}
	return f, nil
}

func (f *findings) checkPrograms(ctx context.Context) {
	proxy, err := connect.ProxyBinary()
	var version []byte
	if err == nil {
		if version, err = exec.CommandContext(ctx, proxy, "--version").Output(); err != nil {
			err = fault.New(fault.ProxyUnavailable, "%s does not run: %v", proxy, err).Try("install both programs again: go install ./...")
		}
	}
	f.add("programs", fmt.Sprintf("chrome-use %s; %s %s", release.Version, proxy, strings.TrimSpace(string(version))), err)
}

func (f *findings) checkHome(home state.Home) {
	err := home.Prepare("sessions")
	if probe := home.Path("sessions", ".tmp-probe"); err == nil {
		err = state.WriteFile(probe, make([]byte, 64<<10))
		_ = os.Remove(probe)
	}
	f.add("folder", string(home), err)
}

func (f *findings) checkProxy(ctx context.Context, chrome *connect.Browser) {
	link, err := chrome.Existing(ctx)
	// Chrome keeps its version beside the port file, so that it can be known with no connection.
	version, _ := os.ReadFile(filepath.Join(chrome.UserDataDir, "Last Version"))
	switch {
	case link == nil:
		f.add("proxy", "stopped; the next command starts it", err)
	case link.Status.State == cdp.StateDenied:
		f.add("proxy", "", chrome.Explain(&cdp.Error{Code: cdp.CodeDenied}))
	default:
		f.add("proxy", fmt.Sprintf("%s, pid %d, version %s", link.Status.State, link.Status.PID, link.Status.Version), link.Capable())
	}
	if link != nil {
		if link.Status.State == cdp.StateConnected {
			brief, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			reply, _ := link.Send("", "Browser.getVersion", nil).Wait(brief)
			version = []byte(filepath.Base(gjson.GetBytes(reply, "product").Str))
		}
		_ = link.Close()
	}
	text := strings.TrimSpace(string(version))
	major, err := strconv.Atoi(strings.Split(text, ".")[0])
	switch {
	case err != nil:
		f.Checks = append(f.Checks, finding{Name: "version", Status: "warn", Detail: "not known until Chrome is connected"})
	case major < oldestChrome:
		f.add("version", "", fault.New(fault.CheckFailed, "Chrome %s is older than %d", text, oldestChrome).Try("ask the person to update Chrome"))
	default:
		f.add("version", text+" on "+runtime.GOOS, nil)
	}
}

func (f *findings) checkState(ctx context.Context, env *command.Env, fix bool) {
	sound := len(f.Checks)
	for _, name := range env.Home.SessionNames() {
		_, err := env.Home.ReadSession(name)
		if fix && fault.Is(err, fault.StateDamaged) {
			options := env.Options
			options.Session = name
			if err = browser.Repair(ctx, options); err == nil {
				f.Checks = append(f.Checks, finding{Name: "state", Status: "fixed", Detail: "set aside the damaged file of session " + name})
			}
		}
		if err != nil {
			f.add("state", "", fault.From(err).Try("chrome-use doctor --fix"))
		}
	}
	stale, _ := browser.Prune(ctx, env.Options, fix)
	if litter := env.Home.Litter(fix); len(stale)+litter > 0 {
		detail := fmt.Sprintf("%d session(s) with no open tab, %d leftover file(s)", len(stale), litter)
		f.Checks = append(f.Checks, map[bool]finding{
			true:  {Name: "state", Status: "fixed", Detail: "deleted " + detail},
			false: {Name: "state", Status: "warn", Detail: detail, Hint: "chrome-use doctor --fix"},
		}[fix])
	}
	if len(f.Checks) == sound {
		f.add("state", fmt.Sprintf("%d session(s)", len(env.Home.SessionNames())), nil)
	}
}
