package site

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/replay"
	"chrome-use/cli/internal/secret"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Action is a tool of a map.
type Action struct {
	Tool
	Map *Map
}

// Actions lists the map's tools.
func (m *Map) Actions() (actions []Action) {
	for _, tool := range m.Tools {
		actions = append(actions, Action{tool, m})
	}
	return actions
}

// postconditions lists what must hold after the action, each with its projection named.
func (a Action) postconditions() (all []postcondition) {
	if a.Workflow != nil && a.Workflow.Postcondition != nil {
		all = append(all, *a.Workflow.Postcondition)
	}
	for _, p := range a.Map.Projections {
		if condition, ok := p.Postconditions[a.Name]; ok {
			if condition.Projection == "" {
				condition.Projection = p.Name
			}
			all = append(all, condition)
		}
	}
	return all
}

// Check fails if the action, or anything that it depends on, has a problem.
func (a Action) Check() error {
	var parts []string
	for i, tool := range a.Map.Tools {
		if tool.Name == a.Name {
			parts = append(parts, fmt.Sprintf("tools[%d]", i))
		}
	}
	conditions := a.postconditions()
	for i, p := range a.Map.Projections {
		_, declares := p.Postconditions[a.Name]
		// A projection whose postconditions are misspelt may have meant this action.
		unclear := slices.ContainsFunc(a.Map.Problems, func(problem Problem) bool {
			return strings.HasPrefix(problem.Path, fmt.Sprintf("state_projections[%d].post", i))
		})
		if declares || unclear || slices.ContainsFunc(conditions, func(c postcondition) bool { return c.Projection == p.Name }) {
			parts = append(parts, fmt.Sprintf("state_projections[%d]", i))
		}
	}
	return a.Map.Check(parts...)
}

func (a Tool) properties() map[string]any {
	properties, _ := a.Input["properties"].(map[string]any)
	return properties
}

// Signature is the action's name and parameters. A question mark follows one that may be left out.
func (a Tool) Signature() string {
	required, _ := a.Input["required"].([]any)
	names := slices.Sorted(maps.Keys(a.properties()))
	for i, name := range names {
		if !slices.Contains(required, any(name)) {
			names[i] += "?"
		}
	}
	return a.Name + "(" + strings.Join(names, ", ") + ")"
}

// Steps describes each step on a line.
func (a Action) Steps() (lines []string) {
	for _, s := range a.steps(nil) {
		line := s.ID + ": " + s.Primitive
		if args, err := json.Marshal(s.Args.RawMessage); err == nil && s.Args.RawMessage != nil {
			line += " " + printable.Unescaped(string(args))
		}
		for _, part := range [][2]string{{"when", string(s.When)}, {"for_each", string(s.ForEach)}, {"retry_until", string(s.RetryUntil)}, {"on_error", s.OnError}} {
			if part[1] != "" {
				line += " " + part[0] + " " + part[1]
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// steps are those of the workflow, or the one that a binding stands for.
func (a Action) steps(input map[string]any) []step {
	if a.Workflow != nil {
		return a.Workflow.Steps
	}
	args := map[string]any{}
	for name := range input {
		args[name] = "{% $lookup(input, " + printable.Quote(name) + ") %}"
	}
	maps.Copy(args, a.Bridge.Binding.Arguments)
	raw, _ := json.Marshal(args)
	return []step{{ID: "call", call: call{a.Bridge.Handler, template{raw}}}}
}

// ReadInput reads each NAME=VALUE as the type that the schema gives it, and checks the whole.
func (a Tool) ReadInput(env *command.Env, pairs []string) (map[string]any, error) {
	invalid := func(format string, args ...any) error {
		return fault.New(fault.InvalidInput, "%s. Nothing was run.", fmt.Sprintf(format, args...)).Try("give --param NAME=VALUE for %s", a.Signature())
	}
	given, _, err := replay.Pairs(pairs)
	if err != nil {
		return nil, err
	}
	for name := range a.properties() {
		if _, ok := given[name]; !ok && env.Getenv(replay.Variable(name)) != "" {
			given[name] = env.Getenv(replay.Variable(name))
			env.Secrets = append(env.Secrets, given[name])
		}
	}
	input := map[string]any{}
	for name, text := range given {
		property, known := a.properties()[name].(map[string]any)
		if !known && a.properties()[name] == nil && (len(a.properties()) > 0 || a.Input["additionalProperties"] == false) {
			return nil, invalid("%s has no parameter %.40q", a.Name, name)
		} else if secret.Named(name) || property["writeOnly"] == true {
			env.Secrets = append(env.Secrets, text)
		}
		var value any
		if property["type"] == nil || strings.Contains(fmt.Sprint(property["type"]), "string") || json.Unmarshal([]byte(text), &value) != nil {
			value = text
		}
		input[name] = value
	}
	if a.Input == nil {
		return input, nil
	}
	schema, err := resolveSchema(a.Input)
	if err == nil {
		err = schema.ApplyDefaults(&input)
	}
	if err == nil {
		err = schema.Validate(input)
	}
	if err != nil {
		return nil, invalid("%s", strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error()))
	}
	return input, nil
}
