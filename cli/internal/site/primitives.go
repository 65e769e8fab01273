package site

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/browser"
	"chrome-use/cli/internal/policy"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

type values = map[string]any

// primitive is one thing that a step can do.
type primitive struct {
	category policy.Category
	// harmless ones may run between the attempts of a retry.
	harmless bool
	args     reflect.Type
	run      func(context.Context, *run, template) (any, error)
}

// define declares a primitive. The fields of Args, tagged as in format.go, are its arguments.
func define[Args any](category policy.Category, do func(context.Context, *run, Args) (any, error)) primitive {
	return primitive{category, category == policy.Read || category == policy.Scroll, reflect.TypeFor[Args](), func(ctx context.Context, r *run, t template) (any, error) {
		args, err := decode[Args](r, t, "args")
		if err != nil {
			return nil, err
		}
		return do(ctx, r, args)
	}}
}

// decode evaluates a template, and holds the result to the same rules as the file.
func decode[T any](r *run, t template, what string) (decoded T, err error) {
	tree, err := r.evaluate(t, what)
	if err != nil {
		return decoded, err
	}
	data, _ := json.Marshal(tree)
	if tree == nil {
		data = []byte("{}")
	}
	var c checker
	if c.shape(node{gjson.ParseBytes(data), what}, reflect.TypeFor[T](), ""); c.problems != nil {
		return decoded, fault.New(fault.WorkflowFailed, "once evaluated, %s %s", c.problems[0].Path, c.problems[0].Message).Try("check the parameters and the map's expressions")
	}
	return decoded, json.Unmarshal(data, &decoded)
}

var primitives = sync.OnceValue(func() map[string]primitive {
	// chrome-use puts no menu in a page, so there is none to move out of the way.
	noMenu := define(policy.Read, func(context.Context, *run, struct{}) (any, error) { return values{"menu": false}, nil })
	return map[string]primitive{
		"locator.element_info":          define(policy.Read, elementInfo),
		"locator.text_content":          define(policy.Read, textContent),
		"locator.wait_for":              define(policy.Read, waitFor),
		"dom.observe.visible":           define(policy.Read, observeVisible),
		"dom.snapshot_text":             define(policy.Read, snapshotText),
		"dom.list_sections":             define(policy.Read, listSections),
		"page.info":                     define(policy.Read, pageInfo),
		"pointer.move":                  define(policy.Scroll, pointerMove),
		"pointer.click":                 define(policy.Click, pointerClick("click", 1)),
		"pointer.double_click":          define(policy.Click, pointerClick("dblclick", 2)),
		"pointer.drag":                  define(policy.Click, pointerDrag),
		"text.insert":                   define(policy.Fill, enterText(true)),
		"text.type":                     define(policy.Fill, enterText(false)),
		"keyboard.press":                define(policy.Fill, pressKey),
		"viewport.scroll":               define(policy.Scroll, scroll),
		"browser.navigate":              define(policy.Navigate, navigate),
		"browser.open_tab":              define(policy.Navigate, openTab),
		"browser.close_tab":             define(policy.Navigate, onTab("tab close")),
		"browser.claimed_tabs.activate": define(policy.Read, onTab("tab")),
		"browser.claimed_tabs.list":     define(policy.Read, listTabs),
		"browser.screenshot":            define(policy.Read, screenshot),
		"browser.dismiss_dialog":        define(policy.Click, answerDialog),
		"overlay.menu.hide":             noMenu,
		"overlay.menu.show":             noMenu,
		commandPrimitive:                define(policy.Read, runCommand),
	}
})

// text is a string, or a number that an expression gave for one.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	*t = text(gjson.ParseBytes(data).String())
	return nil
}

// locator names elements. A string is a CSS selector. Row is chrome-use's own.
type locator struct {
	Selector     *string `json:"selector"`
	XPath        *string `json:"xpath"`
	Role         string  `json:"role"`
	Name         *text   `json:"name"`
	Row          *text   `json:"row"`
	Text         *text   `json:"text"`
	TextContains *text   `json:"text_contains"`
	TextEquals   *text   `json:"text_equals"`
}

// locatorKeys are the arguments that name elements.
var locatorKeys = []string{"locator", "target", "scope", "selector", "text_contains"}

func (l *locator) UnmarshalJSON(data []byte) error {
	type fields locator
	if gjson.ParseBytes(data).Type == gjson.String {
		return json.Unmarshal(data, &l.Selector)
	}
	return json.Unmarshal(data, (*fields)(l))
}

// selector is the locator in the form that commands take.
func (l locator) selector() (string, error) {
	var s refs.Selector
	if l.Selector != nil {
		s.Steps = append(s.Steps, refs.Step{Kind: "css", Value: *l.Selector})
	}
	if l.XPath != nil {
		s.Steps = append(s.Steps, refs.Step{Kind: "xpath", Value: *l.XPath})
	}
	equals := l.TextEquals
	switch {
	case l.Role != "" && s.Steps == nil:
		s.Steps = []refs.Step{{Kind: "role", Value: l.Role, Name: (*string)(l.Name), Row: (*string)(l.Row), Exact: true}}
	case l.Role != "":
		s.Steps = append(s.Steps, refs.Step{Kind: "has-role", Value: l.Role})
		fallthrough
	default:
		equals = cmp.Or(equals, l.Name)
	}
	for i, wanted := range []*text{equals, l.TextContains, l.Text} {
		if wanted != nil {
			s.Steps = append(s.Steps, refs.Step{Kind: map[bool]string{true: "text", false: "has-text"}[s.Steps == nil], Value: string(*wanted), Exact: i == 0})
		}
	}
	// Reading it back shows whether a value has become syntax.
	read, err := refs.ParseSelector(s.String())
	if err != nil || len(read.Steps) != len(s.Steps) || read.Nth != nil || strings.ContainsAny(l.Role, "[ ") || l.Row != nil && s.Steps[0].Row == nil {
		return "", fault.New(fault.InvalidSelector, "the locator %s is empty or malformed", printable.Quote(s.String())).Try("give it a selector, an xpath, a role or a text")
	}
	return s.String(), nil
}

// look reads the page directly, under the deadline of one command.
func look[T any](ctx context.Context, r *run, read func(context.Context, *browser.Tab) (T, error)) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	tab, err := r.Tab(ctx)
	if err == nil {
		value, err = read(ctx, tab)
	}
	return value, r.Finish(err)
}
