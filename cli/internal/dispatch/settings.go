package dispatch

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

const (
	defaultTimeout     = 25_000
	defaultBudget      = 16_000
	defaultElementWait = 3 * time.Second
	defaultPatience    = 5 * time.Second
)

// setting is a number from a flag, else from the environment, else the default.
func (d *Dispatcher) setting(flag *int, variable string, otherwise int) (int, error) {
	text := strings.TrimSpace(d.Getenv(variable))
	if flag != nil {
		return *flag, nil
	} else if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fault.New(fault.Usage, "%s is %q, which is not a whole number", variable, text).Try("correct it, or unset it")
	}
	return int(n), nil
}

// setUp makes the environment that this process's commands share.
func (d *Dispatcher) setUp(g command.Globals) error {
	env := &command.Env{Dispatcher: d, Globals: g, Dir: d.Dir, Stdin: d.Stdin, Stdout: d.Stdout, Stderr: d.Stderr, Commands: d.Commands}
	home := state.FindHome(d.Getenv)
	ms, timeoutErr := d.setting(g.Timeout, "CHROME_USE_TIMEOUT", defaultTimeout)
	if timeoutErr == nil && ms == 0 {
		timeoutErr = fault.New(fault.Usage, "the timeout is at least 1 ms, since no call lacks a deadline")
	}
	budget, budgetErr := d.setting(g.MaxOutput, "CHROME_USE_MAX_OUTPUT", defaultBudget)
	endpoint, endpointErr := endpointOf(g, env)
	limits, limitsErr := policy.Load(string(home), d.Dir, d.Getenv, g.Settings)
	env.Timeout, env.Budget, env.Limits = time.Duration(ms)*time.Millisecond, budget, limits
	scripts, scriptErr := initScripts(env)
	env.Driver = browser.New(browser.Options{
		Home: home, Session: d.session(g), Endpoint: endpoint, Profile: g.Profile, Getenv: d.Getenv, Quiet: g.Quiet,
		Domains: limits.Domains, InitScripts: scripts, Restore: g.Restore,
		ElementWait: min(defaultElementWait, env.Timeout*3/4), Patience: defaultPatience,
		Waiting: func() {
			_, _ = fmt.Fprintln(d.Stderr, "waiting for approval: the person must press Allow in Chrome's dialog")
		},
	})
	d.env = env
	return cmp.Or(timeoutErr, budgetErr, endpointErr, limitsErr, scriptErr, state.CheckName("session", env.Session))
}

func initScripts(env *command.Env) (sources []string, err error) {
	for _, path := range env.Globals.InitScripts {
		if env.Limits.Holds(policy.Eval) {
			return nil, fault.New(fault.PolicyDenied, "scripts must be confirmed, and --init-script cannot be held").Try("use chrome-use eval")
		}
		file, err := env.ReadFile(path)
		if err = cmp.Or(env.Limits.Check("--init-script", policy.Eval), err); err != nil {
			return nil, err
		}
		sources = append(sources, file.Text)
	}
	return sources, nil
}

func endpointOf(g command.Globals, env *command.Env) (state.Endpoint, error) {
	endpoint := state.Endpoint{CDP: g.CDP, Launch: g.Launch, Headed: g.Headed, Executable: g.Executable}
	if g.UserDataDir != "" {
		endpoint.UserDataDir = env.Path(g.UserDataDir)
	}
	switch {
	case g.Launch && g.CDP+g.UserDataDir != "" || g.CDP != "" && g.UserDataDir != "":
		return endpoint, fault.New(fault.Usage, "--launch, --cdp and --user-data-dir each name a different browser").Try("pass one of them")
	case !g.Launch && (g.Headed || g.Executable != "" || g.Restore):
		return endpoint, fault.New(fault.Usage, "--headed, --executable-path and --restore go with --launch").Try("add --launch")
	default:
		return endpoint, nil
	}
}
