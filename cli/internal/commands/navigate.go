package commands

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/site"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func navigateCommands() []*command.Command {
	step := func(by int) func(context.Context, *command.Env, loadInput) (browser.Page, error) {
		return func(ctx context.Context, env *command.Env, in loadInput) (browser.Page, error) {
			tab, err := env.AnyTab(ctx)
			switch {
			case err != nil:
				return browser.Page{}, err
			case by == 0:
				return tab.Reload(ctx, in.loading())
			default:
				return tab.Go(ctx, by, in.loading())
			}
		}
	}
	return []*command.Command{
		command.New(command.Spec{
			Name: "open", Aliases: []string{"goto", "navigate"}, Category: policy.Navigate,
			Summary:  "load a URL in the session's tab, which is made in the background if there is none",
			Details:  "A bare host gets https, and localhost or a private IP address gets http. It prints the title, the final URL and any HTTP error status.",
			Examples: []string{"open example.com", "open localhost:3000/login --wait-until networkidle"},
		}, open),
		command.New(command.Spec{Name: "back", Category: policy.Navigate, Summary: "go back one page", Examples: []string{"back"}}, step(-1)),
		command.New(command.Spec{Name: "forward", Category: policy.Navigate, Summary: "go forward one page", Examples: []string{"forward"}}, step(1)),
		command.New(command.Spec{
			Name: "reload", Category: policy.Navigate, Summary: "load the page again, even one that has crashed or is stuck", Examples: []string{"reload"},
		}, step(0)),
	}
}

type loadInput struct {
	WaitUntil string `flag:"wait-until" enum:"commit|domcontentloaded|load|networkidle" help:"the state to reach; without it, load, or 3 s after the content is in"`
}

func (in loadInput) loading() browser.Loading { return browser.Loading{Until: in.WaitUntil} }

type openInput struct {
	URL string `arg:"url,optional" help:"a URL, a host, or the path of a local file"`
	loadInput
}

type opened struct {
	browser.Page
	Actions []string `json:"siteActions,omitempty"`
}

func (o opened) Text() string {
	if o.Actions == nil {
		return o.Page.Text()
	}
	return o.Page.Text() + "\nsite actions: " + printable.Shorten(strings.Join(o.Actions, ", "), 200) + "; see: chrome-use site list"
}

func open(ctx context.Context, env *command.Env, in openInput) (out opened, err error) {
	address, err := completeURL(env, in.URL)
	if err != nil {
		return out, err
	}
	// An action that is running needs no word of the others.
	if out.Page, err = env.Open(ctx, address, in.loading()); err == nil && !env.Replaying {
		out.Actions = site.Names(env, out.URL)
	}
	return out, err
}

// completeURL reads an address as people type it.
func completeURL(env *command.Env, typed string) (string, error) {
	text := strings.TrimSpace(typed)
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	switch {
	case text == "":
		return "", nil
	case scheme == "javascript":
		return "", fault.New(fault.Usage, "a javascript: URL is not a page").Try("chrome-use eval SCRIPT")
	case filepath.IsAbs(text) && !strings.HasPrefix(text, "//") || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../"):
		if _, err := os.Stat(env.Path(text)); err != nil {
			return "", fault.New(fault.FileError, "there is no file %s", env.Path(text)).Try("for a page of a site, give its whole URL")
		}
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(env.Path(text)), "/")}).String(), nil
	case strings.HasPrefix(rest, "//") && !strings.ContainsAny(scheme, "/?#") || slices.Contains([]string{"about", "data", "blob", "file", "view-source"}, scheme):
		return text, nil
	}
	text = strings.TrimPrefix(text, "//")
	u, err := url.Parse("https://" + strings.FieldsFunc(text+"/x", func(r rune) bool { return r == '/' || r == '?' || r == '#' })[0])
	if err != nil || u.Hostname() == "" || strings.ContainsAny(text[:1], "?#") {
		return "", fault.New(fault.Usage, "%q is not a URL", typed).Try("for example: chrome-use open example.com/page")
	}
	host := strings.ToLower(u.Hostname())
	if ip := net.ParseIP(host); host == "localhost" || strings.HasSuffix(host, ".localhost") || ip != nil && (ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()) {
		return "http://" + text, nil
	}
	return "https://" + text, nil
}
