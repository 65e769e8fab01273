package browser

import (
	"context"
	"fmt"
	"strings"
	"time"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// SetChecked ticks or unticks a box, and fails unless it stayed that way.
func (e *Element) SetChecked(ctx context.Context, want bool) error {
	t := e.tab()
	box, err := e.field(ctx, "check", "is not a checkbox, radio or switch")
	if err != nil {
		return err
	}
	if box.id == e.id {
		box = e
	}
	now, err := box.read(ctx)
	if err != nil {
		return err
	}
	word := map[bool]string{true: "checked", false: "unchecked"}[want]
	t.observing.selfEvident = true
	switch {
	case now.Checked == fmt.Sprint(want):
		t.did(t.show(box.Node).Brief() + " was already " + word)
		return box.frame.call(ctx, "watch", nil, nil)
	case now.Radio && !want:
		return fault.New(fault.WrongElement, "%s is a radio button, which cannot be unchecked. It is still checked.", box).Try("check another one of its group")
	}
	v, err := box.press(ctx, Click{})
	if v.State == "done" {
		if t.did("clicked " + t.show(box.Node).Brief()); err != nil {
			return err
		}
		// A box in its mixed state goes to one side first, and it may be the other one.
		if after, err := box.read(ctx); err == nil && now.Checked == "mixed" && after.Checked == fmt.Sprint(!want) {
			if _, err := box.afterAction().press(ctx, Click{}); err != nil {
				return err
			}
		}
	}
	t.observing.confirm = func(ctx context.Context) error {
		if t.navigating(t.observing.mark) != "" {
			return nil
		}
		now, err := box.read(ctx)
		if isGone(err) {
			t.did(t.observing.Did + ", which then left the page")
			return nil
		} else if err == nil && now.Checked != fmt.Sprint(want) {
			state := map[string]string{"true": "checked", "false": "unchecked", "mixed": "mixed"}[now.Checked]
			return fault.New(fault.ValueRejected, "%s was clicked once, but the page left it %s", box, state).Try("see whether the page says why: chrome-use snapshot --diff")
		}
		t.did(word + " " + t.show(box.Node).Brief())
		return err
	}
	return err
}

// Select chooses options by value or label, and fails unless they stayed chosen.
func (e *Element) Select(ctx context.Context, values []string) error {
	t := e.tab()
	var box *Element
	var want *string
	err := e.whenReady(ctx, func() (err error) {
		if box, err = e.field(ctx, "select", "is not a select, combobox or listbox"); err != nil {
			return err
		}
		if standIn, err := box.related(ctx, "standIn", nil); err != nil || standIn != nil {
			box = standIn
			return err
		}
		t.driver.acted = true
		return box.call(ctx, "selectNative", params{"values": values}, &want)
	})
	if err != nil {
		return err
	}
	t.observing.selfEvident = true
	if want == nil {
		return box.selectByClicking(ctx, values)
	}
	box.about()
	t.did("selected " + printable.Quote(*want) + " in " + t.show(box.Node).Brief())
	t.observing.confirm = func(ctx context.Context) error {
		if t.navigating(t.observing.mark) != "" {
			return nil
		}
		if now, err := box.read(ctx); err == nil && now.Value != *want {
			var moved bool
			if box.afterAction().call(ctx, "movedChoice", nil, &moved) == nil && moved {
				t.did(t.observing.Did + ", and the page moved it to another list")
				return nil
			}
			return fault.New(fault.ValueRejected, "%s did not keep %s. It now shows %s", box, printable.Quote(*want), printable.Quote(now.Value)).
				Try("see whether the page says why: chrome-use snapshot --diff")
		}
		return nil
	}
	return nil
}

// selectByClicking operates an ARIA combobox or listbox as a person would.
func (e *Element) selectByClicking(ctx context.Context, values []string) error {
	t := e.tab()
	box := e.afterAction()
	var labels []string
	for _, value := range values {
		label, err := box.clickOption(ctx, value)
		if err != nil {
			if failure := fault.From(err); len(labels) > 0 {
				failure.Message += fmt.Sprintf(" Before that, %q had been chosen.", labels)
				err = failure
			}
			return err
		}
		labels = append(labels, label)
	}
	e.about()
	t.did("selected " + printable.Quote(strings.Join(labels, ", ")) + " in " + t.show(e.Node).Brief())
	t.observing.confirm = func(ctx context.Context) error {
		for _, label := range labels {
			shows := true
			if t.navigating(t.observing.mark) == "" {
				_ = box.call(ctx, "showsChoice", params{"label": label}, &shows)
			}
			if !shows {
				_, _ = box.read(ctx)
				return fault.New(fault.ValueRejected, "%s was clicked, but is not shown as chosen. The box is now %s", printable.Quote(label), box.Node).
					Try("chrome-use snapshot --diff")
			}
		}
		return nil
	}
	return nil
}

func (e *Element) clickOption(ctx context.Context, value string) (label string, err error) {
	t := e.tab()
	var list struct {
		Open, Typable bool
		Pressable     string
	}
	if err := e.call(ctx, "listState", nil, &list); err != nil {
		return "", err
	}
	opened := !list.Open
	if opened {
		opener := e.frame.element(list.Pressable)
		opener.deadline = e.deadline
		if _, err := opener.press(ctx, Click{}); err != nil {
			return "", err
		}
	}
	var option struct {
		Line, Label string
		Chosen      bool
	}
	// find waits for the option until the page has settled, and for the list until the deadline.
	find := func(patient bool) (err error) {
		for deadline := time.Now().Add(t.driver.ElementWait / 2); ; {
			if err := t.settle(ctx); err != nil {
				return err
			}
			err = e.call(ctx, "findOption", params{"value": value}, &option)
			if !patient || !fault.Is(err, fault.OptionNotFound) || time.Now().After(deadline) || Pause(ctx, pollEvery) != nil {
				return err
			}
		}
	}
	err = find(!list.Typable)
	if fault.Is(err, fault.OptionNotFound) && list.Typable {
		// A long or remote list shows an option only once it is searched for.
		unfiltered := err
		search := &editing{field: e, text: Text{Value: value}, replace: true}
		if err = search.begin(ctx); err == nil {
			_, err = search.enter(ctx)
		}
		if err == nil {
			err = find(true)
		}
		if err != nil {
			restore := &editing{field: e, text: Text{Value: search.Before, Whole: true}, replace: true}
			if restore.begin(ctx) == nil {
				_, _ = restore.enter(ctx)
			}
		}
		if fault.Is(err, fault.OptionNotFound) {
			err = unfiltered
		}
	}
	if err != nil {
		if opened && e.call(ctx, "listState", nil, &list) == nil && list.Open {
			_ = waitAll(ctx, t.shortcut("Escape")...)
		}
		return "", err
	}
	if !option.Chosen {
		choice := e.frame.element(option.Line)
		choice.deadline = time.Now().Add(t.driver.ElementWait)
		if _, err = choice.press(ctx, Click{}); err == nil {
			err = t.settle(ctx)
		}
	}
	return option.Label, err
}
