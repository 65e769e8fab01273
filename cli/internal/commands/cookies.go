package commands

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/internal/fault"
)

func cookieCommands() []*command.Command {
	return []*command.Command{
		command.OnTab(command.Spec{
			Name: "cookies", Aliases: []string{"cookies get"}, Category: command.Read, Summary: "list the cookies of the active tab's site", Examples: []string{"cookies"},
		}, func(ctx context.Context, tab *browser.Tab, _ none) (cookieList, error) {
			cookies, err := tab.Cookies(ctx)
			return cookieList{append([]browser.Cookie{}, cookies...)}, err
		}),
		command.OnTab(command.Spec{
			Name: "cookies set", Category: command.Storage, Summary: "set a cookie for the active tab's site",
			Examples: []string{"cookies set theme dark", "cookies set sid 123 --http-only --same-site Lax --expires 1900000000"},
		}, setCookie),
		command.OnTab(command.Spec{
			Name: "cookies clear", Category: command.Storage, Summary: "delete the cookies of the active tab's site, which signs the person out of it",
			Examples: []string{"cookies clear"},
		}, func(ctx context.Context, tab *browser.Tab, _ none) (said, error) {
			n, err := tab.ClearCookies(ctx)
			host, _ := tab.Host()
			return said{fmt.Sprintf("deleted %d cookie(s) of %s", n, host)}, err
		}),
	}
}

type cookieList struct {
	Cookies []browser.Cookie `json:"cookies"`
}

func (l cookieList) Text() string {
	return joinLines(l.Cookies, func(c browser.Cookie) string {
		flags := map[bool]string{true: "; HttpOnly"}[c.HTTPOnly] + map[bool]string{true: "; Secure"}[c.Secure]
		return fmt.Sprintf("%s=%s; Domain=%s; Path=%s%s", c.Name, c.Value, c.Domain, c.Path, flags)
	}, "no cookies")
}

type cookieInput struct {
	Name     string  `arg:"name"`
	Value    string  `arg:"value" log:"never"`
	URL      string  `flag:"url" help:"set it for this URL's host instead"`
	Domain   string  `flag:"domain" help:"the host or a domain above it, with its subdomains"`
	Path     string  `flag:"path" default:"/" help:"the path that it is sent to"`
	HTTPOnly bool    `flag:"http-only,httpOnly" help:"hide it from the page's scripts"`
	Secure   bool    `flag:"secure" help:"send it only over https"`
	SameSite string  `flag:"same-site,sameSite" enum:"Strict|Lax|None" help:"when it is sent from other sites"`
	Expires  float64 `flag:"expires" value:"SECONDS" help:"when it ends, in Unix time"`
}

func setCookie(ctx context.Context, tab *browser.Tab, in cookieInput) (said, error) {
	if _, err := tab.Host(); err != nil && in.URL == "" {
		return said{}, err
	}
	site, err := url.Parse(cmp.Or(in.URL, tab.URL))
	if err != nil || site.Hostname() == "" {
		return said{}, fault.New(fault.Usage, "--url takes a whole URL").Try("for example: --url https://example.com")
	}
	if in.Domain != "" && !(browser.Cookie{Domain: "." + strings.TrimPrefix(in.Domain, ".")}).For(site.Hostname()) {
		return said{}, fault.New(fault.Usage, "%s is not the site of %s. Nothing was set.", in.Domain, site.Hostname()).Try("open that site first, or name it with --url")
	}
	cookie := browser.Cookie{
		Name: in.Name, Value: in.Value, URL: site.String(), Domain: in.Domain, Path: in.Path,
		Expires: in.Expires, HTTPOnly: in.HTTPOnly, Secure: in.Secure, SameSite: in.SameSite,
	}
	return said{fmt.Sprintf("set %s for %s", in.Name, cmp.Or(in.Domain, site.Hostname()))}, tab.SetCookie(ctx, cookie)
}
