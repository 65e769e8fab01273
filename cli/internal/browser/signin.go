package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"chrome-use/cli/internal/login"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/traffic"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// signInWait is how long a site may take to show a step of its form, or to take the form away.
const signInWait = 8 * time.Second

// signIn is one use of a saved login.
type signIn struct {
	login.Login
	tab    *Tab
	origin string
}

// form is the fields of one step. foreign names another origin that has such fields.
type form struct {
	username, password *Element
	foreign            string
}

// SignIn fills in and sends a form of one or two steps, only in a frame of the login's own origin.
// It fails unless the site then stops asking for the password.
func (t *Tab) SignIn(ctx context.Context, l login.Login, password string) (report Report, err error) {
	s := signIn{l, t, traffic.Origin(l.URL)}
	f, err := s.await(ctx, t.driver.ElementWait, func(f form) bool { return f.username != nil || f.password != nil })
	if err == nil && f.username != nil {
		_, err = t.Observe(ctx, func() error { return f.username.Fill(ctx, Text{Value: l.Username}) })
		if err == nil && f.password == nil {
			if report, err = s.submit(ctx, f.username); err == nil {
				f, err = s.await(ctx, signInWait, func(f form) bool { return f.password != nil })
			}
		} else if err == nil {
			// The page may have drawn its form again.
			f, err = s.await(ctx, t.driver.ElementWait, func(f form) bool { return f.password != nil })
		}
	}
	switch {
	case err != nil:
		return report, err
	case f.password == nil && f.foreign != "":
		return report, fault.New(fault.OriginMismatch, "the sign-in form belongs to %s, and the login %q is for %s. The password was not given.", f.foreign, l.Name, s.origin).
			Try("if the person trusts that origin, they can save the login with its URL")
	case f.password == nil:
		failure := s.failed(ctx, "no password field of "+s.origin+" was found, so the password was not given")
		return report, fault.From(failure).Try("it may be signed in already. If not: chrome-use handoff 'Please sign in'")
	}
	if _, err = t.Observe(ctx, func() error { return f.password.Fill(ctx, Text{Value: password, Secret: true}) }); err == nil {
		report, err = s.submit(ctx, f.password)
	}
	if err == nil {
		err = s.verify(ctx, &report)
	}
	if err != nil {
		// It must not stay where a later command could read it.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if left, _ := s.look(brief); left.password != nil {
			_, _ = t.Observe(brief, func() error { return left.password.Fill(brief, Text{}) })
		}
	}
	return report, err
}

func (s signIn) verify(ctx context.Context, report *Report) error {
	if report.Dialog != nil {
		return report.Dialog.failure()
	}
	// A site that has answered with a page or a refusal has had its say.
	wait := signInWait
	if report.Navigated != nil || len(report.Failed) > 0 {
		wait = 0
	} else if report.Pending == nil && report.Navigating == "" {
		wait = s.tab.driver.ElementWait
	}
	f, err := s.await(ctx, wait, func(f form) bool { return f.password == nil })
	if err != nil {
		return err
	} else if f.password != nil {
		return s.failed(ctx, "the form was sent once, and the page still asks for the password")
	}
	page, err := s.tab.Page(ctx)
	if err == nil && page.Status >= 400 {
		return s.failed(ctx, fmt.Sprintf("the form was sent once, and the site answered with HTTP %d", page.Status))
	}
	page.URL = secret.OutOfURL(page.URL)
	report.Did, report.Navigated, report.Unchanged = "sent the login of "+printable.Quote(s.Username)+", and the form is gone", &page, false
	if snapshot, _, err := s.tab.Snapshot(ctx, Walk{}, nil); err == nil {
		report.Changes = s.tab.startOf(snapshot, nil)
	}
	return err
}

// failed shows the page, which usually says why.
func (s signIn) failed(ctx context.Context, why string) error {
	if snapshot, _, err := s.tab.Snapshot(ctx, Walk{}, nil); err == nil {
		why += "\n" + strings.Join(s.tab.startOf(snapshot, nil), "\n")
	}
	return fault.New(fault.LoginFailed, "%s", why).Try("do not try again, which may lock the account. If it is not signed in: chrome-use handoff 'Please sign in'")
}

func (s signIn) submit(ctx context.Context, field *Element) (report Report, err error) {
	t := s.tab
	var button *Element
	if s.SubmitSelector != "" {
		button, err = t.Find(ctx, s.SubmitSelector)
	} else {
		button, err = field.related(ctx, "submitFor", nil)
	}
	if err != nil {
		return report, err
	}
	return t.Observe(ctx, func() error {
		if button == nil {
			return t.Press(ctx, "Enter")
		}
		return button.Click(ctx, Click{})
	})
}

// await returns the form once it fits, or as it is when the wait ends.
func (s signIn) await(ctx context.Context, wait time.Duration, fits func(form) bool) (form, error) {
	brief, cancel := withMargin(ctx)
	defer cancel()
	for deadline := time.Now().Add(wait); ; {
		f, err := s.look(ctx)
		passing := errors.Is(err, errNavigated) || errors.Is(err, errFrameGone) || isGone(err)
		if !passing && (err != nil || fits(f)) || time.Now().After(deadline) || Pause(brief, 2*pollEvery) != nil {
			return f, err
		}
	}
}

func (s signIn) look(ctx context.Context) (found form, err error) {
	frames, err := s.tab.allFrames(ctx)
	var usernames, passwords []*Element
	for _, f := range frames {
		var lines struct{ Username, Password string }
		if err = f.call(ctx, "loginFields", nil, &lines); err != nil {
			return found, err
		}
		if lines.Username != "" && (lines.Password != "" || f.Parent == "" || len(usernames) == 0) {
			usernames = append(usernames, f.element(lines.Username))
		}
		if lines.Password != "" {
			passwords = append(passwords, f.element(lines.Password))
		}
	}
	pick := func(selector string, guesses []*Element) *Element {
		if selector != "" && err == nil {
			var el *Element
			if el, err = s.tab.Present(ctx, selector); el == nil || !el.Visible {
				return nil
			}
			guesses = []*Element{el}
		}
		for _, el := range guesses {
			// The element's own document answers, and the fill refuses any other.
			var origin string
			if err = cmp.Or(err, el.call(ctx, "origin", nil, &origin)); origin == s.origin {
				el.deadline = time.Now().Add(s.tab.driver.ElementWait)
				return el
			}
			found.foreign = origin
		}
		return nil
	}
	found.password = pick(s.PasswordSelector, passwords)
	if found.password != nil {
		usernames = slices.DeleteFunc(usernames, func(el *Element) bool { return el.frame.id != found.password.frame.id })
	}
	found.username = pick(s.UsernameSelector, usernames)
	return found, err
}
