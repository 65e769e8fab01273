package commands

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/login"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func cookieCommands() []*command.Command {
	return []*command.Command{
		command.OnTab(command.Spec{
			Name: "cookies", Aliases: []string{"cookies get"}, Category: policy.Read, Summary: "list the cookies of the active tab's site", Examples: []string{"cookies"},
		}, func(ctx context.Context, tab *browser.Tab, _ none) (cookieList, error) {
			cookies, err := tab.Cookies(ctx)
			return cookieList{append([]login.Cookie{}, cookies...)}, err
		}),
		command.New(command.Spec{
			Name: "cookies set", Category: policy.Storage, Summary: "set a cookie for the active tab's site, or import some from a file",
			Details:  "A file sets cookies for the sites that it names. If one line is wrong, none is set.",
			Examples: []string{"cookies set theme dark", "cookies set sid --stdin --http-only --same-site Lax --expires 1900000000", "cookies set --curl request.txt"},
		}, setCookies),
		command.OnTab(command.Spec{
			Name: "cookies clear", Category: policy.Storage, Summary: "delete the cookies of the active tab's site, which signs the person out of it",
			Examples: []string{"cookies clear"},
		}, func(ctx context.Context, tab *browser.Tab, _ none) (said, error) {
			n, err := tab.ClearCookies(ctx)
			host, _ := tab.Host()
			return said{fmt.Sprintf("deleted %d cookie(s) of %s", n, host)}, err
		}),
	}
}

type cookieList struct {
	Cookies []login.Cookie `json:"cookies"`
}

func (l cookieList) Text() string {
	return joinLines(l.Cookies, func(c login.Cookie) string {
		flags := map[bool]string{true: "; HttpOnly"}[c.HTTPOnly] + map[bool]string{true: "; Secure"}[c.Secure]
		return fmt.Sprintf("%s=%s; Domain=%s; Path=%s%s", c.Name, c.Value, c.Domain, c.Path, flags)
	}, "no cookies")
}

type cookieInput struct {
	// A name is not logged, since NAME=VALUE is an easy mistake.
	Name string `arg:"name,optional" log:"never"`
	secretText
	CURL      string  `flag:"curl" value:"FILE" help:"a copied cURL command, a Cookie header, a JSON export or a Netscape file; - is standard input"`
	URL       string  `flag:"url" help:"set it for this URL's host instead"`
	Domain    string  `flag:"domain" help:"the host or a domain above it, with its subdomains"`
	Path      string  `flag:"path" default:"/" help:"the path that it is sent to"`
	HTTPOnly  bool    `flag:"http-only,httpOnly" help:"hide it from the page's scripts"`
	Secure    bool    `flag:"secure" help:"send it only over https"`
	SameSite  string  `flag:"same-site,sameSite" enum:"Strict|Lax|None" help:"when it is sent from other sites"`
	Expires   float64 `flag:"expires" value:"SECONDS" help:"when it ends, in Unix time"`
	Partition string  `flag:"partition" value:"SITE" help:"send it only inside pages of this site, such as https://example.com"`
}

func setCookies(ctx context.Context, env *command.Env, in cookieInput) (said, error) {
	address, err := completeURL(env, in.URL)
	if (in.Name == "") == (in.CURL == "") || in.Name != "" && in.Stdin == (in.Value != nil) {
		return said{}, fault.New(fault.Usage, "give NAME and VALUE, NAME and --stdin, or --curl FILE").Try("chrome-use cookies set --help")
	} else if err != nil || in.URL != "" && login.HostOf(address) == "" {
		return said{}, fault.New(fault.Usage, "--url takes a site's address").Try("for example: --url https://example.com")
	}
	tab, err := env.TabOrNew(ctx)
	if err != nil {
		return said{}, err
	}
	cookies, err := in.cookies(env, login.HostOf(address), login.HostOf(tab.URL))
	if err != nil {
		return said{}, err
	}
	if in.CURL == "" {
		return said{fmt.Sprintf("set %s for %s", in.Name, cookies[0].Host())}, tab.SetCookies(ctx, cookies)
	}
	count, err := tab.LoadState(ctx, login.State{Cookies: cookies})
	if err == nil && count == 0 {
		err = fault.New(fault.ValueRejected, "every cookie in the file has expired. Nothing was set.").Try("export them again")
	}
	return said{fmt.Sprintf("set %d cookie(s) for %s", count, hostsOf(slices.DeleteFunc(cookies, login.Cookie.Expired)))}, err
}

func hostsOf(cookies []login.Cookie) string {
	hosts := map[string]bool{}
	for _, c := range cookies {
		hosts[c.Host()] = true
	}
	return printable.Shorten(strings.Join(slices.Sorted(maps.Keys(hosts)), ", "), 300)
}

func (in cookieInput) cookies(env *command.Env, named, current string) (cookies []login.Cookie, err error) {
	c := login.Cookie{Name: in.Name, Domain: named, Path: in.Path, Expires: in.Expires, HTTPOnly: in.HTTPOnly, Secure: in.Secure, SameSite: in.SameSite}
	if in.Domain != "" {
		c.Domain = login.WithSubdomains(in.Domain)
	}
	if in.Partition != "" {
		c.PartitionKey = &login.Partition{TopLevelSite: in.Partition, HasCrossSiteAncestor: !c.For(login.HostOf(in.Partition)) && cmp.Or(named, current) != login.HostOf(in.Partition)}
	}
	if in.CURL != "" {
		file, err := env.ReadFile(in.CURL)
		if err != nil {
			return nil, err
		}
		return login.ParseCookies(file, c, current)
	}
	host := cmp.Or(named, current, c.Host())
	c.Domain = cmp.Or(c.Domain, host)
	switch c.Value, err = in.read(env); {
	case err != nil:
		return nil, err
	case host == "":
		return nil, fault.New(fault.PageRestricted, "the tab is on no site. Nothing was set.").Try("open the site first, or name it with --url")
	case !c.For(host):
		return nil, fault.New(fault.Usage, "%s is not the site of %s. Nothing was set.", in.Domain, host).Try("open that site first, or name it with --url")
	case c.Flaw() != "":
		return nil, fault.New(fault.ValueRejected, "%s. Nothing was set.", c.Flaw()).Try("chrome-use cookies set --help")
	default:
		return []login.Cookie{c}, nil
	}
}
