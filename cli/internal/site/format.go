// Package site reads and runs site actions in the public actions.json format,
// on top of the verified commands. docs/site-actions.md describes what it takes.
package site

import "encoding/json"

// The format's limits.
const (
	MostSteps      = 25
	mostExpression = 16_000
	mostProjection = 32_000
	mostOutput     = 32_000
	mostState      = 48_000
	mostSummary    = 12_000
)

// The limits on a file.
const (
	mostBytes   = 4 << 20
	mostNesting = 64
)

// Beside json, the fields here have these tags, which shape.go enforces:
//
//	is:"required"   enum:"a|b"   range:"1 50"

// descriptive marks an object that may hold fields which document it and are never run.
type descriptive struct{}

// slot is a string that is one whole {% expression %}.
type slot string

// formula is an expression, with or without {% %} around it.
type formula string

// template is any JSON, in which a string may be a slot.
type template struct{ json.RawMessage }

// Document is an actions.json file.
type Document struct {
	_        descriptive
	Protocol string `json:"protocol" is:"required" enum:"actions.json"`
	Version  int    `json:"version" is:"required" range:"1 1"`
	Surface  struct {
		_      descriptive
		Origin string `json:"origin"`
	} `json:"surface"`
	Tools       []Tool       `json:"tools" is:"required"`
	Projections []Projection `json:"state_projections"`
}

// Tool is one action.
type Tool struct {
	_           descriptive
	Name        string         `json:"name" is:"required"`
	Description string         `json:"description"`
	Input       map[string]any `json:"input_schema"`
	Workflow    *workflow      `json:"workflow"`
	// Bridge can bind the action to one primitive, in place of a workflow.
	Bridge struct {
		_       descriptive
		Handler string `json:"handler"`
		Binding struct {
			_         descriptive
			Arguments map[string]any `json:"arguments"`
		} `json:"binding"`
	} `json:"x_actions"`
}

type workflow struct {
	Version       int            `json:"version" is:"required" range:"1 1"`
	Language      string         `json:"expression_language" enum:"jsonata"`
	Steps         []step         `json:"steps" is:"required"`
	Output        template       `json:"output"`
	Postcondition *postcondition `json:"postcondition"`
	StateMachine  any            `json:"x_state_machine"`
}

type call struct {
	Primitive string   `json:"primitive" is:"required"`
	Args      template `json:"args"`
}

type step struct {
	ID string `json:"id" is:"required"`
	call
	When        slot     `json:"when"`
	ForEach     slot     `json:"for_each"`
	MaxItems    int      `json:"max_items" range:"1 50"`
	RetryUntil  slot     `json:"retry_until"`
	MaxAttempts int      `json:"max_attempts" range:"1 50"`
	AfterEach   *call    `json:"after_each"`
	OnError     string   `json:"on_error" enum:"stop|continue"`
	SettleAfter template `json:"settle_after"`
}

type settle struct {
	Locator *locator `json:"locator"`
	State   string   `json:"state" enum:"visible|hidden|attached|detached"`
	Timeout int      `json:"timeout_ms" range:"1 120000"`
	Delay   *int     `json:"delay_ms" range:"0 120000"`
}

// Projection turns the page into a small JSON state.
type Projection struct {
	_           descriptive
	Name        string `json:"name" is:"required"`
	Description string `json:"description"`
	Scope       struct {
		_          descriptive
		URLMatches string `json:"url_matches"`
	} `json:"scope"`
	Snapshot struct {
		Version    int            `json:"version" range:"1 1"`
		Source     string         `json:"source" enum:"dom"`
		Extract    []field        `json:"extract" is:"required"`
		Projection program        `json:"projection" is:"required"`
		Schema     map[string]any `json:"output_schema"`
	} `json:"snapshot" is:"required"`
	Summaries      []summary                `json:"summaries"`
	Postconditions map[string]postcondition `json:"postconditions"`
}

type program struct {
	Language   string  `json:"language" enum:"jsonata"`
	Expression formula `json:"expression" is:"required"`
}

type summary struct {
	Name        string `json:"name" is:"required"`
	Description string `json:"description"`
	MaxBytes    int    `json:"max_bytes" range:"1 48000"`
	program
}

type postcondition struct {
	Projection  string  `json:"projection"`
	Description string  `json:"description"`
	Verify      program `json:"verify" is:"required"`
	Message     string  `json:"failure_message"`
}

// field is read by refs/js/records.js.
type field struct {
	ID        string           `json:"id,omitempty"`
	Selector  string           `json:"selector,omitempty"`
	XPath     string           `json:"xpath,omitempty"`
	Closest   string           `json:"closest,omitempty"`
	Attribute string           `json:"attribute,omitempty"`
	Property  string           `json:"property,omitempty" enum:"innerText|textContent|value|checked|ariaLabel|boundingClientRect"`
	Trim      *bool            `json:"trim,omitempty"`
	Required  bool             `json:"required,omitempty"`
	Many      *bool            `json:"many,omitempty"`
	Default   any              `json:"default"`
	Fields    map[string]field `json:"fields,omitempty"`
}
