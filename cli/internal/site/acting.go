package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/replay"
	"chrome-use/internal/fault"
)

// act runs a command, and keeps its report for the caller.
func (r *run) act(ctx context.Context, name string, args values) (any, error) {
	out, err := r.Do(ctx, name, args)
	return r.told(out, err)
}

func (r *run) told(out command.Output, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	r.acted, r.entry().Did = true, append(r.entry().Did, out.Text())
	return out, nil
}

// spot is a locator or a point of the viewport.
type spot struct {
	X       *float64 `json:"x"`
	Y       *float64 `json:"y"`
	Locator *locator `json:"locator"`
}

// selectorAt is the element that a spot stands for, or "" for a point that no locator gave.
func (r *run) selectorAt(s spot) (string, error) {
	switch {
	case s.Locator != nil:
		return s.Locator.selector()
	case s.X == nil || s.Y == nil:
		return "", fault.New(fault.WorkflowFailed, "it has no point and no locator; an earlier locator may have matched several elements. Nothing was done.").Try("make that locator match one element")
	default:
		return r.centers[browser.Point{X: *s.X, Y: *s.Y}], nil
	}
}

func pointerMove(ctx context.Context, r *run, args spot) (any, error) {
	selector, err := r.selectorAt(args)
	if err != nil {
		return nil, err
	} else if selector != "" {
		return r.act(ctx, "hover", values{"selector": selector})
	}
	return r.act(ctx, "mouse move", values{"x": *args.X, "y": *args.Y})
}

type clickArgs struct {
	spot
	Button string `json:"button" enum:"left|right|middle"`
}

func pointerClick(name string, clicks int) func(context.Context, *run, clickArgs) (any, error) {
	return func(ctx context.Context, r *run, args clickArgs) (any, error) {
		selector, err := r.selectorAt(args.spot)
		button := cmp.Or(args.Button, "left")
		switch {
		case err != nil:
			return nil, err
		case selector != "" && button == "left":
			return r.act(ctx, name, values{"selector": selector})
		case selector != "" && clicks == 1:
			return r.act(ctx, name, values{"selector": selector, "button": button})
		}
		if _, err := pointerMove(ctx, r, args.spot); err != nil {
			return nil, err
		}
		return r.act(ctx, "mouse click", values{"button": button, "count": clicks})
	}
}

type dragArgs struct {
	From spot `json:"from" is:"required"`
	To   spot `json:"to" is:"required"`
}

func pointerDrag(ctx context.Context, r *run, args dragArgs) (out any, err error) {
	from, fromErr := r.selectorAt(args.From)
	to, toErr := r.selectorAt(args.To)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	} else if from != "" && to != "" {
		return r.act(ctx, "drag", values{"selector": from, "to": to})
	}
	if _, err = pointerMove(ctx, r, args.From); err == nil {
		_, err = r.act(ctx, "mouse down", nil)
	}
	if err != nil {
		return nil, err
	}
	if to != "" {
		_, err = pointerMove(ctx, r, args.To)
	} else {
		_, err = r.act(ctx, "mouse move", values{"x": *args.To.X, "y": *args.To.Y, "steps": 10})
	}
	out, releaseErr := r.act(ctx, "mouse up", nil)
	return out, cmp.Or(err, releaseErr)
}

type enterArgs struct {
	Text   text     `json:"text" is:"required"`
	Mode   string   `json:"mode" enum:"append|replace"`
	Target *locator `json:"target"`
}

func enterText(whole bool) func(context.Context, *run, enterArgs) (any, error) {
	return func(ctx context.Context, r *run, args enterArgs) (_ any, err error) {
		var selector string
		if args.Target != nil {
			selector, err = args.Target.selector()
		} else {
			selector, err = look(ctx, r, func(ctx context.Context, tab *browser.Tab) (string, error) { return tab.FocusedField(ctx) })
		}
		if err == nil && args.Mode == "replace" {
			if whole {
				return r.act(ctx, "fill", values{"selector": selector, "text": string(args.Text)})
			}
			_, err = r.Do(ctx, "fill", values{"selector": selector, "text": ""})
		}
		if err != nil {
			return nil, err
		}
		return r.act(ctx, "type", values{"selector": selector, "text": string(args.Text), "insert": whole})
	}
}

type keyArgs struct {
	Key       string   `json:"key" is:"required"`
	Modifiers []string `json:"modifiers"`
}

func pressKey(ctx context.Context, r *run, args keyArgs) (any, error) {
	return r.act(ctx, "press", values{"key": strings.Join(append(args.Modifiers, args.Key), "+")})
}

type scrollArgs struct {
	X     float64  `json:"delta_x"`
	Y     float64  `json:"delta_y"`
	Scope *locator `json:"scope"`
}

func scroll(ctx context.Context, r *run, args scrollArgs) (_ any, err error) {
	pane := ""
	if args.Scope != nil {
		pane, err = args.Scope.selector()
	}
	for i, pixels := range []float64{args.Y, -args.Y, args.X, -args.X} {
		if pixels >= 1 && err == nil {
			_, err = r.Do(ctx, "scroll", values{"direction": []string{"down", "up", "right", "left"}[i], "px": math.Round(pixels), "selector": pane})
		}
	}
	if err != nil {
		return nil, err
	}
	return pageInfo(ctx, r, struct{}{})
}

type navigateArgs struct {
	URL    string `json:"url"`
	Reload bool   `json:"reload"`
}

// webAddress resolves a path against the page, and keeps a map off the person's files.
func (r *run) webAddress(ctx context.Context, address string) (string, error) {
	if strings.HasPrefix(address, "/") {
		page, err := look(ctx, r, func(ctx context.Context, tab *browser.Tab) (browser.Page, error) { return tab.Page(ctx) })
		if err != nil {
			return "", err
		}
		if base, err := url.Parse(page.URL); err == nil {
			address = base.Scheme + "://" + base.Host + address
		}
	}
	if scheme, _, _ := strings.Cut(strings.ToLower(address), "://"); scheme != "http" && scheme != "https" {
		return "", fault.New(fault.WorkflowFailed, "a map can open only an http or https URL, or a path of the page's site").Try("open other pages with: chrome-use open URL")
	}
	return address, nil
}

func (r *run) visit(ctx context.Context, name, address string) (any, error) {
	address, err := r.webAddress(ctx, address)
	if err != nil {
		return nil, err
	}
	return r.act(ctx, name, values{"url": address})
}

func navigate(ctx context.Context, r *run, args navigateArgs) (any, error) {
	if args.Reload && args.URL == "" {
		return r.act(ctx, "reload", nil)
	}
	return r.visit(ctx, "open", args.URL)
}

type newTabArgs struct {
	URL string `json:"url" is:"required"`
}

func openTab(ctx context.Context, r *run, args newTabArgs) (any, error) {
	return r.visit(ctx, "tab new", args.URL)
}

type tabArgs struct {
	Tab text `json:"tab_id"`
}

func onTab(name string) func(context.Context, *run, tabArgs) (any, error) {
	return func(ctx context.Context, r *run, args tabArgs) (any, error) {
		return r.act(ctx, name, values{"tab": cmp.Or(string(args.Tab), map[string]string{"tab": "nth=-1"}[name])})
	}
}

// listTabs gives the session's own, and nothing of the person's.
func listTabs(ctx context.Context, r *run, _ struct{}) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	all, err := r.Tabs(ctx)
	own := []values{}
	for _, tab := range all {
		if tab.Owner == r.Session {
			own = append(own, values{"tab_id": tab.ID, "title": tab.Title, "url": tab.URL, "active": tab.Active})
		}
	}
	return values{"tabs": own}, r.Finish(err)
}

type screenshotArgs struct {
	Format string `json:"format" enum:"png|jpeg"`
}

func screenshot(ctx context.Context, r *run, args screenshotArgs) (any, error) {
	return r.Do(ctx, "screenshot", values{"format": cmp.Or(args.Format, "png")})
}

type dialogArgs struct {
	Accept bool    `json:"accept"`
	Text   *string `json:"prompt_text"`
}

func answerDialog(ctx context.Context, r *run, args dialogArgs) (any, error) {
	if !args.Accept {
		return r.act(ctx, "dialog dismiss", nil)
	} else if args.Text == nil {
		return r.act(ctx, "dialog accept", nil)
	}
	return r.act(ctx, "dialog accept", values{"text": *args.Text})
}

// commandPrimitive runs one of chrome-use's own commands, for what the format has no primitive.
const commandPrimitive = replay.CommandPrimitive

type commandArgs struct {
	Command string `json:"command" is:"required"`
	// Args may hold {{name}} for a value of the input.
	Args values `json:"args"`
}

// commandOf reads a step's command before it runs, so its name cannot be an expression.
func commandOf(commands []*command.Command, raw string) (command.Invocation, error) {
	var args commandArgs
	_ = json.Unmarshal([]byte(raw), &args)
	return args.bind(commands)
}

func (a commandArgs) bind(commands []*command.Command) (inv command.Invocation, err error) {
	c := command.Find(commands, a.Command)
	if c == nil {
		return inv, errors.New("there is none of that name")
	} else if inv, err = c.Bind(a.Args); err != nil {
		return inv, err
	}
	allowed := slices.Contains([]string{"Navigate", "Look", "Act", "Emulate"}, c.Family) || slices.Contains([]string{"tab", "tab new", "tab close", "window new", "auth login", "handoff"}, c.Name)
	allowed = allowed && a.Args["url"] == nil || c.Name == "wait" || c.Name == "pushstate"
	if !allowed || c.Runs || slices.ContainsFunc(inv.Needs(), replay.Unrecorded) || a.Args["stdin"] != nil {
		return inv, errors.New("a map can only look, act and wait; it opens URLs with browser.navigate")
	}
	return inv, nil
}

func runCommand(ctx context.Context, r *run, args commandArgs) (any, error) {
	inv, err := args.bind(r.Commands)
	if err != nil {
		return nil, fault.New(fault.WorkflowFailed, "%v", err)
	}
	params := replay.Params{}
	for name, value := range r.input {
		params[name], _ = command.Scalar(value)
	}
	if err := params.Fill(inv); err != nil {
		return nil, err
	}
	return r.told(r.Invoke(ctx, inv))
}
