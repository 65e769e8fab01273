package commands

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/language"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/emulate"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
)

// setting declares a command that changes the session's overrides, and prints all that are then in force.
func setting[In any](name, summary string, category policy.Category, examples []string, change func(*command.Env, In, *state.Overrides, string) error) *command.Command {
	spec := command.Spec{Name: "set " + name, Category: category, Summary: summary, Examples: examples}
	return command.New(spec, func(ctx context.Context, env *command.Env, in In) (inForce, error) {
		if err := env.Override(ctx, func(o *state.Overrides, url string) error { return change(env, in, o, url) }); err != nil {
			return inForce{}, err
		}
		return listSettings(ctx, env, none{})
	})
}

func settingCommands() []*command.Command {
	example := func(lines ...string) []string { return lines }
	return []*command.Command{
		command.New(command.Spec{
			Name: "set", Category: policy.Local, Summary: "list the session's overrides", Examples: example("set"),
			Details: "They hold in the session's tabs alone, come back after a reconnect, and end with set reset or close.",
		}, listSettings),
		setting("viewport", "set the page's size, and its device pixel ratio", policy.Emulate, example("set viewport 390 700", "set viewport 1280 800 2"), setViewport),
		setting("device", "take a phone's or tablet's size, touch and user agent", policy.Emulate, example("set device 'iPhone 15'"), setDevice),
		setting("media", "set the colour scheme, reduced motion or print", policy.Emulate, example("set media dark", "set media light reduced-motion"), setMedia),
		setting("geo", "set the position that pages are told", policy.Emulate, example("set geo 38.72 -9.14"), setGeo),
		setting("offline", "cut the network off, or bring it back", policy.Network, example("set offline on", "set offline off"), setOffline),
		setting("headers", "add headers to the requests that go to one origin", policy.Network, example(`set headers '{"X-Flag":"on"}'`, "set headers --stdin --origin api.example.com"), setHeaders),
		setting("credentials", "send HTTP Basic authentication to one origin", policy.Network, example("set credentials ana --stdin --origin localhost:3000"), setCredentials),
		setting("timezone", "set the time zone", policy.Emulate, example("set timezone Asia/Tokyo"), func(_ *command.Env, in nameInput, o *state.Overrides, _ string) error {
			o.Timezone = in.Name
			return nil
		}),
		setting("locale", "set the language, and the formats of numbers and dates", policy.Emulate, example("set locale de-DE"), setLocale),
		setting("reset", "end every override, route and init script", policy.Emulate, example("set reset"), func(_ *command.Env, _ none, o *state.Overrides, _ string) error {
			*o = state.Overrides{Domains: o.Domains}
			return nil
		}),
	}
}

type inForce struct {
	Settings []string `json:"settings"`
}

func (f inForce) Text() string { return joinLines(f.Settings, strings.Clone, "no overrides") }

func listSettings(ctx context.Context, env *command.Env, _ none) (inForce, error) {
	s, err := env.State(ctx)
	if err != nil {
		return inForce{}, err
	}
	o, lines := s.Overrides, []string{}
	add := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	screen := cmp.Or(o.Screen, &state.Screen{})
	add(o.Screen != nil, "viewport %dx%d at %gx%s", screen.Width, screen.Height, screen.Scale, map[bool]string{true: ", mobile"}[screen.Mobile])
	for _, name := range slices.Sorted(maps.Keys(o.Media)) {
		add(true, "media %s: %s", name, o.Media[name])
	}
	add(o.Geo != nil, "geo %g", *cmp.Or(o.Geo, &[2]float64{}))
	add(o.Offline, "offline")
	add(o.Timezone != "", "timezone %s", o.Timezone)
	add(o.Locale != "", "locale %s", o.Locale)
	add(o.InitScripts != nil, "%d init script(s)", len(o.InitScripts))
	for _, origin := range slices.Sorted(maps.Keys(o.Headers)) {
		add(true, "headers for %s: %s", origin, strings.Join(slices.Sorted(maps.Keys(o.Headers[origin])), ", "))
	}
	for _, r := range o.Routes {
		add(true, "route %s: %s", r.Glob, map[bool]string{true: "abort", false: fmt.Sprint(r.Status)}[r.Abort])
	}
	add(o.Domains != nil, "allowed domains: %s", strings.Join(o.Domains, ", "))
	return inForce{lines}, nil
}

type nameInput struct {
	Name string `arg:"name"`
}

type viewportInput struct {
	Width  int     `arg:"width" min:"1" max:"10000"`
	Height int     `arg:"height" min:"1" max:"10000"`
	Scale  float64 `arg:"scale,optional" default:"1" min:"0.1" max:"5"`
}

func setViewport(_ *command.Env, in viewportInput, o *state.Overrides, _ string) error {
	o.Screen = &state.Screen{Width: in.Width, Height: in.Height, Scale: in.Scale}
	return nil
}

func setDevice(_ *command.Env, in nameInput, o *state.Overrides, _ string) (err error) {
	o.Screen, err = emulate.Device(in.Name)
	return err
}

type mediaInput struct {
	Features []string `arg:"feature" enum:"dark|light|reduced-motion|high-contrast|print|screen"`
}

func setMedia(_ *command.Env, in mediaInput, o *state.Overrides, _ string) error {
	o.Media = map[string]string{}
	for _, word := range in.Features {
		name := map[string]string{"dark": "prefers-color-scheme", "light": "prefers-color-scheme", "reduced-motion": "prefers-reduced-motion", "high-contrast": "prefers-contrast"}[word]
		o.Media[cmp.Or(name, "type")] = cmp.Or(map[string]string{"reduced-motion": "reduce", "high-contrast": "more"}[word], word)
	}
	return nil
}

type geoInput struct {
	Latitude  float64 `arg:"latitude" min:"-90" max:"90"`
	Longitude float64 `arg:"longitude" min:"-180" max:"180"`
}

func setGeo(_ *command.Env, in geoInput, o *state.Overrides, _ string) error {
	o.Geo = &[2]float64{in.Latitude, in.Longitude}
	return nil
}

type offlineInput struct {
	State string `arg:"state,optional" enum:"on|off|true|false" default:"on"`
}

func setOffline(_ *command.Env, in offlineInput, o *state.Overrides, _ string) error {
	o.Offline = in.State == "on" || in.State == "true"
	return nil
}

func setLocale(_ *command.Env, in nameInput, o *state.Overrides, _ string) error {
	tag, err := language.Parse(in.Name)
	if err != nil {
		return fault.New(fault.Usage, "%q is not a locale", in.Name).Try("for example: chrome-use set locale pt-BR")
	}
	o.Locale = tag.String()
	return nil
}

type originInput struct {
	Origin string `flag:"origin" value:"URL" help:"where they go; the active tab's origin unless given"`
}

// headersFor returns the origin's headers, to change.
func (in originInput) headersFor(env *command.Env, o *state.Overrides, url string) (map[string]string, error) {
	named, err := completeURL(env, in.Origin)
	origin := traffic.Origin(cmp.Or(named, url))
	if err != nil || origin == "" {
		return nil, fault.New(fault.Usage, "headers go to one origin, and there is none").Try("name it with --origin URL, or open it first")
	}
	if o.Headers == nil {
		o.Headers = map[string]map[string]string{}
	}
	if o.Headers[origin] == nil {
		o.Headers[origin] = map[string]string{}
	}
	return o.Headers[origin], nil
}

type headersInput struct {
	secretText
	originInput
}

func setHeaders(env *command.Env, in headersInput, o *state.Overrides, url string) error {
	text, err := in.read(env)
	if err != nil {
		return err
	}
	var given map[string]string
	if json.Unmarshal([]byte(text), &given) != nil {
		return fault.New(fault.Usage, "the headers are not a JSON object of strings").Try(`for example: '{"X-Flag":"on"}'; '{}' removes them`)
	}
	headers, err := in.headersFor(env, o, url)
	if err != nil {
		return err
	}
	if len(given) == 0 {
		clear(headers)
	}
	for name, value := range given {
		ownedByChrome := slices.Contains([]string{"host", "content-length", "connection", "transfer-encoding", "cookie"}, strings.ToLower(name))
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || ownedByChrome {
			return fault.New(fault.Usage, "the header %.40q cannot be set to that. Nothing was changed.", name).Try("a value has no line break, and Chrome sets Host, Cookie and the like itself")
		}
		headers[http.CanonicalHeaderKey(name)] = value
	}
	maps.DeleteFunc(o.Headers, func(_ string, headers map[string]string) bool { return len(headers) == 0 })
	return nil
}

type credentialsInput struct {
	User string `arg:"user"`
	secretText
	originInput
}

// setCredentials sends them unasked. Chrome would keep an answer to its own prompt for the person's tabs too.
func setCredentials(env *command.Env, in credentialsInput, o *state.Overrides, url string) error {
	password, err := in.read(env)
	if err != nil {
		return err
	}
	headers, err := in.headersFor(env, o, url)
	if err == nil {
		headers["Authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(in.User+":"+password))
	}
	return err
}

// secretText is a value that is never logged.
type secretText struct {
	Value *string `arg:"value,optional" log:"never"`
	Stdin bool    `flag:"stdin" help:"read VALUE from standard input"`
}

func (in secretText) read(env *command.Env) (string, error) {
	given := textInput{in.Value, in.Stdin}
	if err := given.Check(); err != nil {
		return "", err
	}
	text, err := given.read(env)
	return text.Value, err
}
