package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/expression"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Outcome is what came of one step. Expressions see it as steps.ID.
type Outcome struct {
	OK      bool      `json:"ok"`
	Skipped bool      `json:"skipped,omitempty"`
	Output  any       `json:"output,omitempty"`
	Items   []Outcome `json:"items,omitempty"`
	Error   *failure  `json:"error,omitempty"`
}

type failure struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
}

// Entry is a step, as the caller is told of it.
type Entry struct {
	ID string `json:"id"`
	// Status is done, skipped or failed.
	Status string `json:"status"`
	// Did holds the report of each command that it ran.
	Did []string `json:"did,omitempty"`
}

// Result is what an action did.
type Result struct {
	Action   string  `json:"action"`
	Steps    []Entry `json:"steps"`
	Output   any     `json:"output,omitempty"`
	Verified bool    `json:"verified,omitempty"`
}

// Text has a line for each step that did something, and then the output.
func (r Result) Text() string {
	var lines []string
	for _, entry := range r.Steps {
		if entry.Status == "skipped" {
			lines = append(lines, entry.ID+": skipped")
		}
		for _, did := range entry.Did {
			lines = append(lines, entry.ID+": "+did)
		}
	}
	if r.Verified {
		lines = append(lines, "the postcondition holds")
	}
	if r.Output != nil {
		output, _ := printable.JSON(r.Output)
		lines = append(lines, output)
	}
	return strings.Join(lines, "\n")
}

// run is one action in progress.
type run struct {
	*command.Env
	Result
	input    map[string]any
	outcomes map[string]Outcome
	// loop holds item and index inside a for_each.
	loop map[string]any
	// centers maps each point that a locator gave to that locator, so that a click there is checked.
	centers map[browser.Point]string
	// absenceIsExpected is set while a step runs that provides for finding nothing.
	absenceIsExpected bool
	acted             bool
}

// StartsByNavigating reports whether the action goes to its site by itself.
func (a Action) StartsByNavigating() bool {
	first := a.steps(nil)[0]
	return first.When == "" && gjson.GetBytes(first.Args.RawMessage, "url").Exists() && (first.Primitive == "browser.navigate" || first.Primitive == "browser.open_tab")
}

// needs lists the categories of all that the steps can do.
func needs(commands []*command.Command, steps []step) []policy.Category {
	all := []policy.Category{policy.Read}
	for _, s := range steps {
		for _, c := range []*call{&s.call, s.AfterEach} {
			if c != nil && c.Primitive == commandPrimitive {
				inv, _ := commandOf(commands, string(c.Args.RawMessage))
				all = append(all, inv.Needs()...)
			} else if c != nil {
				all = append(all, primitives()[c.Primitive].category)
			}
		}
	}
	return all
}

// Run runs an action that has passed Check. Each pair is NAME=VALUE.
func (a Action) Run(ctx context.Context, env *command.Env, pairs []string) (Result, error) {
	input, err := a.ReadInput(env, pairs)
	if err != nil {
		return Result{}, err
	}
	steps := a.steps(input)
	if err := env.Permit(ctx, needs(env.Commands, steps)...); err != nil {
		return Result{}, err
	}
	r := &run{Env: env, Result: Result{Action: a.Name}, input: input, outcomes: map[string]Outcome{}, centers: map[browser.Point]string{}}
	env.Replaying = true
	defer func() { env.Replaying, env.Unread = false, false }()
	for i, s := range steps {
		env.Unread = i < len(steps)-1 || s.ForEach != ""
		if err := r.step(ctx, s); err != nil {
			return Result{}, r.stopped(fmt.Sprintf("step %s (%s)", s.ID, s.Primitive), err)
		}
	}
	if a.Workflow != nil && a.Workflow.Output.RawMessage != nil {
		r.Output, err = r.evaluate(a.Workflow.Output, "output")
	} else if last := steps[len(steps)-1]; primitives()[last.Primitive].category == policy.Read {
		r.Output = r.outcomes[last.ID].Output
	}
	if err == nil {
		err = within(mostOutput, r.Output, fault.WorkflowFailed)
	}
	if err != nil {
		r.Output = nil
		return Result{}, r.stopped("the output", err)
	}
	conditions := a.postconditions()
	for _, condition := range conditions {
		if err := r.verify(ctx, a.Map, condition); err != nil {
			r.Output = nil
			return Result{}, r.stopped("the postcondition", err)
		}
	}
	r.Verified = conditions != nil
	return r.Result, nil
}

func within(most int, value any, code fault.Code) error {
	if data, _ := printable.JSON(value); len(data) > most {
		return fault.New(code, "it has %d bytes, over the limit of %d", len(data), most).Try("make the map's expression select less")
	}
	return nil
}

// stopped says where the action failed, and what had been done by then.
func (r *run) stopped(where string, err error) error {
	cause := fault.From(err)
	var done []string
	for _, entry := range r.Steps {
		if entry.Status == "done" {
			done = append(done, entry.ID)
		}
	}
	message := strings.Replace(cause.Message, "Nothing was done.", "That did nothing.", 1)
	stop := fault.New(cause.Code, "%s failed at %s: %s\nsteps already done: %s", r.Action, where, message, cmp.Or(strings.Join(done, ", "), "none"))
	if stop.Hint, stop.Data, stop.Partial = cause.Hint, r.Result, true; r.acted {
		stop.Hint = strings.TrimSuffix("running it again repeats what was done; "+cause.Hint, "; ")
	}
	return stop
}

func (r *run) scope() map[string]any {
	return map[string]any{"input": r.input, "steps": r.outcomes, "item": r.loop["item"], "index": r.loop["index"]}
}

func unevaluable(what string, err error) error {
	return fault.New(fault.WorkflowFailed, "%s could not be evaluated: %v", what, err).Try("correct the map")
}

func (r *run) holds(condition slot, what string) (bool, error) {
	holds, err := expression.Holds(formula(condition).source(), r.scope())
	if err != nil {
		return false, unevaluable(what, err)
	}
	return holds, nil
}

// evaluate fills a template's slots.
func (r *run) evaluate(t template, what string) (any, error) {
	var tree any
	_ = json.Unmarshal(t.RawMessage, &tree)
	return r.fill(tree, what)
}

// fill leaves out what is undefined, except in a locator, which would then match something else.
func (r *run) fill(tree any, path string) (filled any, err error) {
	switch v := tree.(type) {
	case string:
		source, isSlot := expression.Slot(v)
		if !isSlot {
			return v, nil
		}
		filled, err = expression.Eval(source, r.scope())
		parts := strings.Split(path, ".")
		inLocator := parts[0] != "output" && slices.ContainsFunc(parts, func(key string) bool { return slices.Contains(locatorKeys, key) })
		if errors.Is(err, expression.ErrUndefined) && !inLocator {
			return nil, nil
		} else if err == nil && filled == nil && inLocator {
			err = errors.New("it is null")
		}
		if err != nil {
			return nil, unevaluable(path, err)
		}
		return filled, nil
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = r.fill(v[i], fmt.Sprintf("%s.%d", path, i))
		}
	case map[string]any:
		for key, member := range v {
			if v[key], err = r.fill(member, path+"."+key); err != nil {
				break
			} else if v[key] == nil && member != nil {
				delete(v, key)
			}
		}
	}
	return tree, err
}

func (r *run) entry() *Entry { return &r.Steps[len(r.Steps)-1] }

func (r *run) step(ctx context.Context, s step) (err error) {
	r.Steps = append(r.Steps, Entry{ID: s.ID, Status: "failed"})
	r.absenceIsExpected = s.OnError == "continue" || s.RetryUntil != ""
	if s.When != "" {
		if holds, err := r.holds(s.When, "when"); err != nil {
			return err
		} else if !holds {
			r.outcomes[s.ID], r.entry().Status = Outcome{OK: true, Skipped: true}, "skipped"
			return nil
		}
	}
	switch {
	case s.ForEach != "":
		err = r.forEach(ctx, s)
	case s.RetryUntil != "":
		err = r.retry(ctx, s)
	default:
		r.outcomes[s.ID], err = r.attempt(ctx, s)
	}
	if err != nil {
		outcome := r.outcomes[s.ID]
		outcome.OK, outcome.Error = false, &failure{fault.From(err).Code, err.Error()}
		r.outcomes[s.ID] = outcome
		return r.forgive(ctx, s, err)
	}
	r.entry().Status = "done"
	return nil
}

// forgive drops a failure that the step provides for. An unknown outcome or a limit is never one.
func (r *run) forgive(ctx context.Context, s step, err error) error {
	if s.OnError != "continue" || ctx.Err() != nil || fault.Is(err, fault.OutcomeUnknown, fault.PolicyDenied, fault.DomainNotAllowed, fault.ConfirmationRequired) {
		return err
	}
	r.entry().Did = append(r.entry().Did, "failed, which the map allows: "+fault.From(err).Message)
	return nil
}

// attempt calls the step's primitive once, and waits as settle_after says.
func (r *run) attempt(ctx context.Context, s step) (Outcome, error) {
	output, err := r.call(ctx, s.call)
	if err == nil && gjson.ParseBytes(s.SettleAfter.RawMessage).Type != gjson.Null {
		r.outcomes[s.ID] = Outcome{OK: true, Output: output}
		err = r.settle(ctx, s.SettleAfter)
	}
	if err != nil {
		return Outcome{Error: &failure{fault.From(err).Code, err.Error()}}, err
	}
	return Outcome{OK: true, Output: output}, nil
}

func (r *run) call(ctx context.Context, c call) (any, error) {
	return primitives()[c.Primitive].run(ctx, r, c.Args)
}

func (r *run) settle(ctx context.Context, t template) error {
	s, err := decode[settle](r, t, "settle_after")
	if err != nil {
		return err
	} else if s.Locator == nil {
		_, err = r.Do(ctx, "wait", values{"what": *cmp.Or(s.Delay, new(0))})
		return err
	}
	if _, err = waitFor(ctx, r, waitArgs{*s.Locator, s.State, s.Timeout}); fault.Is(err, fault.Timeout) && ctx.Err() == nil {
		r.entry().Did = append(r.entry().Did, "settle_after "+err.Error())
		return nil
	}
	return err
}

func (r *run) forEach(ctx context.Context, s step) error {
	value, err := r.fill(string(s.ForEach), "for_each")
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value} // JSONata gives a list of one as its item.
	}
	if err != nil {
		return err
	} else if len(items) > s.MaxItems {
		return fault.New(fault.WorkflowFailed, "there are %d items, and max_items is %d. Nothing was done.", len(items), s.MaxItems).Try("give it fewer at a time")
	}
	defer func() { r.loop = nil }()
	all, outputs := Outcome{OK: true}, []any{}
	for i, item := range items {
		r.loop = map[string]any{"item": item, "index": i}
		outcome, err := r.attempt(ctx, s)
		outputs = append(outputs, outcome.Output)
		all.Items, all.Output, all.OK = append(all.Items, outcome), outputs, all.OK && outcome.OK
		if r.outcomes[s.ID] = all; err != nil {
			cause := fault.From(err)
			cause.Message = fmt.Sprintf("at item %d of %d, %s", i+1, len(items), cause.Message)
			if err = r.forgive(ctx, s, cause); err != nil {
				return err
			}
		}
	}
	all.Output = outputs
	r.outcomes[s.ID] = all
	return nil
}

func (r *run) retry(ctx context.Context, s step) error {
	for attempt := 1; ; attempt++ {
		outcome, err := r.attempt(ctx, s)
		if r.outcomes[s.ID] = outcome; err != nil && (!fault.Is(err, fault.ElementNotFound, fault.Timeout) || ctx.Err() != nil) {
			return err
		}
		if holds, conditionErr := r.holds(s.RetryUntil, "retry_until"); holds || conditionErr != nil {
			return conditionErr
		} else if attempt == s.MaxAttempts {
			return fault.New(fault.WorkflowFailed, "retry_until did not hold after %d attempts", attempt).Try("see the page: chrome-use snapshot -i")
		}
		if s.AfterEach != nil {
			_, err = r.call(ctx, *s.AfterEach)
		} else {
			err = browser.Pause(ctx, lookEvery)
		}
		// An after_each that waits in vain has still let time pass.
		if err != nil && (!fault.Is(err, fault.Timeout) || ctx.Err() != nil) {
			return err
		}
	}
}

// lookEvery is the time between two looks at a page that is expected to change.
const lookEvery = 100 * time.Millisecond
