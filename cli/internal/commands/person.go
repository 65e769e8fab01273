package commands

import (
	"context"
	"strings"
	"time"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
)

// handoffWait is how long the person has, unless --timeout says otherwise.
const handoffWait = 10 * time.Minute

func personCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "note", Category: policy.Local, Summary: "tell the person, in the tab's badge, why you are doing this; with no text, stop",
			Examples: []string{"note 'Looking for the March invoice'"},
		}, note),
		command.New(command.Spec{
			Name: "badge", Category: policy.Local, Summary: "switch the badge that names each action on or off for this session",
			Details: "CHROME_USE_BADGE=off does so for every session.", Examples: []string{"badge off"},
		}, switchBadge),
		command.OnTab(command.Spec{Name: "highlight", Category: policy.Read, Summary: "outline an element for five seconds", Examples: []string{"highlight @e3"}}, highlight),
		command.New(command.Spec{
			Name: "handoff", Category: policy.Read, Open: true,
			Summary:  "raise the tab, show a message, and wait until the person presses Done",
			Details:  "For two-factor prompts and CAPTCHAs. It waits ten minutes, or for --timeout.",
			Examples: []string{"handoff 'Please enter the code from your phone'"},
		}, handOff),
	}
}

type noteInput struct {
	Words []string `arg:"text,optional"`
}

func note(ctx context.Context, env *command.Env, in noteInput) (said, error) {
	s, err := env.State(ctx)
	if err != nil {
		return said{}, err
	}
	s.Note = strings.Join(in.Words, " ")
	env.RefreshBadge(ctx)
	return said{map[bool]string{true: "the note is cleared", false: "noted"}[s.Note == ""]}, nil
}

type switchInput struct {
	State string `arg:"state" enum:"on|off"`
}

func switchBadge(ctx context.Context, env *command.Env, in switchInput) (said, error) {
	s, err := env.State(ctx)
	if err != nil {
		return said{}, err
	}
	s.NoBadge = in.State == "off"
	env.RefreshBadge(ctx)
	return said{"the badge is " + in.State}, nil
}

func highlight(ctx context.Context, tab *browser.Tab, in subject) (said, error) {
	el, err := tab.Find(ctx, in.Selector)
	if err != nil {
		return said{}, err
	}
	return said{"outlined " + el.String()}, el.Highlight(ctx)
}

type handoffInput struct {
	Message string `arg:"message"`
}

type handedBack struct{ browser.Page }

func (h handedBack) Text() string { return "the person is done; the tab is on " + h.Page.Text() }

func handOff(ctx context.Context, env *command.Env, in handoffInput) (handedBack, error) {
	if strings.TrimSpace(in.Message) == "" {
		return handedBack{}, fault.New(fault.Usage, "the message is empty").Try("say what the person should do")
	}
	ctx, cancel := context.WithTimeout(ctx, env.TimeoutOr(handoffWait))
	defer cancel()
	tab, err := env.Tab(ctx)
	if err != nil {
		return handedBack{}, err
	}
	env.Progress("waiting for the person to press Done in %s", tab.ID)
	page, err := tab.HandOff(ctx, in.Message)
	return handedBack{page}, err
}
