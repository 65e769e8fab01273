package dispatch

import (
	"net/url"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/internal/fault"
)

// record adds a command to the history. A log that cannot be written fails no command.
func record(env *command.Env, inv command.Invocation, trail browser.Trail, start time.Time, err error) {
	if inv.Command.Unlogged {
		return
	}
	entry := history.Entry{
		Time: start, Session: env.Session, Command: inv.Command.Name, Locators: trail.Locators, Millis: time.Since(start).Milliseconds(),
		Argv: inv.Argv(func(p command.Param, value string) string {
			if p.Log == "never" || p.Log == "typed" && !trail.Plain || len(value) > history.MostValue {
				return history.Hidden
			}
			return withoutSecrets(value)
		}),
	}
	if err != nil {
		entry.Code = fault.From(err).Code
	}
	_ = history.Of(env.Home).Add(entry)
}

// withoutSecrets hides a URL's password, and the query values that are named like secrets.
func withoutSecrets(value string) string {
	scheme := ""
	if !strings.Contains(value, "://") {
		scheme = "https://"
	}
	u, err := url.Parse(scheme + value)
	if err != nil || !strings.ContainsAny(value, "@?#") || strings.HasPrefix(value, "@") {
		return value
	}
	if password, _ := u.User.Password(); password != "" {
		u.User = nil
		value = strings.TrimPrefix(u.String(), scheme)
	}
	for _, pair := range strings.FieldsFunc(u.RawQuery+"&"+u.EscapedFragment(), func(r rune) bool { return r == '&' || r == '?' }) {
		if name, _, ok := strings.Cut(pair, "="); ok && browser.NamesSecret(name) {
			value = strings.Replace(value, pair, name+"="+history.Hidden, 1)
		}
	}
	return value
}
