package commands

import (
	"context"
	"fmt"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/login"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

func authCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "auth save", Category: policy.Local, Summary: "keep a login, with its password in the system's keyring",
			Details:  "Where there is no keyring, the password goes in an encrypted file, and the output says where its key is.",
			Examples: []string{"auth save shop --url shop.example.com/login --username ana --password-stdin"},
		}, saveLogin),
		command.New(command.Spec{
			Name: "auth login", Category: policy.Fill, Summary: "sign in with a saved login, in a form of one or two steps",
			Details:  "It fills only in a frame of the saved origin, and fails if the page still asks for the password.",
			Examples: []string{"auth login shop", "auth login shop --no-navigate"},
		}, signIn),
		command.New(command.Spec{Name: "auth list", Aliases: []string{"auth"}, Category: policy.Local, Summary: "list the saved logins", Examples: []string{"auth list"}},
			func(_ context.Context, env *command.Env, _ none) (loginList, error) {
				return loginList{vault(env).List()}, nil
			}),
		command.New(command.Spec{Name: "auth show", Category: policy.Local, Summary: "show a saved login, without its password", Examples: []string{"auth show shop"}},
			func(_ context.Context, env *command.Env, in nameInput) (savedLogin, error) {
				l, err := vault(env).Get(in.Name)
				return savedLogin{l, vault(env).Where(l)}, err
			}),
		command.New(command.Spec{Name: "auth delete", Category: policy.Local, Summary: "forget a saved login", Examples: []string{"auth delete shop"}},
			func(ctx context.Context, env *command.Env, in nameInput) (said, error) {
				return said{"deleted " + in.Name}, vault(env).Delete(ctx, in.Name)
			}),
	}
}

func vault(env *command.Env) login.Vault { return login.Vault{Home: env.Home, Getenv: env.Getenv} }

func loginLine(l login.Login) string {
	return fmt.Sprintf("%s: %s at %s", l.Name, printable.Quote(l.Username), l.URL)
}

type loginList struct {
	Logins []login.Login `json:"logins"`
}

func (l loginList) Text() string { return joinLines(l.Logins, loginLine, "no saved logins") }

type savedLogin struct {
	login.Login
	Where string `json:"where"`
}

func (l savedLogin) Text() string { return loginLine(l.Login) + "\nthe password is " + l.Where }

type saveLoginInput struct {
	nameInput
	URL      string `flag:"url" help:"the sign-in page"`
	Username string `flag:"username" value:"NAME" help:"the name or e-mail address"`
	Stdin    bool   `flag:"password-stdin" help:"read the password from standard input, the only way to give it"`
	login.Selectors
}

func saveLogin(ctx context.Context, env *command.Env, in saveLoginInput) (out savedLogin, err error) {
	address, _ := completeURL(env, in.URL)
	if traffic.Origin(address) == "" || in.Username == "" || !in.Stdin {
		return out, fault.New(fault.Usage, "auth save needs a site's --url, a --username and --password-stdin").Try("chrome-use auth save --help")
	} else if secret.OutOfURL(address) != address {
		return out, fault.New(fault.Usage, "the URL has a secret in it, and would be stored as plain text").Try("give the sign-in page's plain address")
	}
	text, err := env.ReadStdin()
	password := strings.Trim(text, "\r\n")
	if err != nil {
		return out, err
	} else if password == "" || strings.ContainsAny(password, "\r\n") || len(password) > 1024 {
		return out, fault.New(fault.Usage, "standard input must hold the password alone, on one line of up to 1024 bytes. Nothing was saved.").Try("chrome-use auth save --help")
	}
	l, err := vault(env).Save(ctx, login.Login{Name: in.Name, URL: address, Username: in.Username, Selectors: in.Selectors}, password)
	return savedLogin{l, vault(env).Where(l)}, err
}

type signInInput struct {
	nameInput
	NoNavigate bool `flag:"no-navigate" help:"use the form on the page that is open"`
}

func (in signInInput) Needs() []policy.Category {
	return map[bool][]policy.Category{true: {policy.Click}, false: {policy.Click, policy.Navigate}}[in.NoNavigate]
}

func signIn(ctx context.Context, env *command.Env, in signInInput) (report browser.Report, err error) {
	l, err := vault(env).Get(in.Name)
	if err != nil {
		return report, err
	}
	password, err := vault(env).Password(ctx, in.Name)
	if env.Secrets = append(env.Secrets, password); err == nil && !in.NoNavigate {
		_, err = env.Open(ctx, l.URL, browser.Loading{})
	}
	if err != nil {
		return report, err
	}
	tab, err := env.Tab(ctx)
	if err != nil {
		return report, err
	}
	return tab.SignIn(ctx, l, password)
}
