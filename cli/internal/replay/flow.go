package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/internal/printable"
	"chrome-use/refs"
)

// CommandPrimitive runs a chrome-use command as a step of a site action.
const CommandPrimitive = "chrome_use.command"

type object = map[string]any

// flowStep has its fields in the order that a reader wants them.
type flowStep struct {
	ID        string `json:"id"`
	Primitive string `json:"primitive"`
	Args      object `json:"args"`
}

// Flow writes the recording as an actions.json file with one tool.
func (r Recording) Flow(name, description, origin string) []byte {
	properties, steps := object{}, []flowStep{}
	names := r.Names()
	for _, param := range names {
		if properties[param] = (object{"type": "string"}); slices.Contains(r.Secrets, param) {
			properties[param] = object{"type": "string", "writeOnly": true}
		}
	}
	for i, inv := range r.Steps {
		primitive, args := slots(names).primitiveFor(inv)
		steps = append(steps, flowStep{fmt.Sprintf("%s%d", strings.ReplaceAll(inv.Command.Name, " ", "_"), i+1), primitive, args})
	}
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(object{"protocol": "actions.json", "version": 1, "surface": object{"origin": origin}, "tools": []object{{
		"name": name, "description": description,
		"input_schema": object{"type": "object", "properties": properties, "required": names, "additionalProperties": false},
		"workflow":     object{"version": 1, "expression_language": "jsonata", "steps": steps},
	}}})
	return file.Bytes()
}

// slots are the names of a flow's input.
type slots []string

// slot turns a text's place holders into one JSONata expression.
func (s slots) slot(text string, isURL bool) string {
	var parts []string
	done := 0
	for _, at := range holder().FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		if !slices.Contains(s, name) {
			continue
		}
		value := "input." + name
		if slices.Contains([]string{"and", "or", "in", "true", "false", "null", "function"}, name) {
			value = "input.`" + name + "`"
		}
		if isURL && at[0] > 0 {
			value = "$encodeUrlComponent(" + value + ")"
		}
		parts, done = append(parts, printable.Quote(text[done:at[0]]), value), at[1]
	}
	if parts == nil && !strings.Contains(text, "{%") {
		return text
	}
	parts = slices.DeleteFunc(append(parts, printable.Quote(text[done:])), func(part string) bool { return part == `""` })
	return "{% " + strings.Join(parts, " & ") + " %}"
}

// locator is a selector in the format's own terms, or nil if it has none for it.
func (s slots) locator(value any) object {
	text, _ := value.(string)
	selector, err := refs.ParseSelector(text)
	if err != nil || len(selector.Steps) != 1 || selector.Nth != nil {
		return nil
	}
	switch step := selector.Steps[0]; {
	case step.Kind == "css" && s.slot(step.Value, false) == step.Value:
		return object{"selector": step.Value}
	case step.Kind == "text":
		return object{map[bool]string{true: "text_equals", false: "text"}[step.Exact]: s.slot(step.Value, false)}
	case step.Kind == "role" && step.Exact:
		locator := object{"role": step.Value, "name": s.slot(*step.Name, false)}
		if step.Row != nil {
			locator["row"] = s.slot(*step.Row, false)
		}
		return locator
	default:
		return nil
	}
}

// primitiveFor prefers a primitive that every runtime of the format has.
func (s slots) primitiveFor(inv command.Invocation) (string, object) {
	named, name := inv.Named(), inv.Command.Name
	text := func(key string) string { value, _ := named[key].(string); return s.slot(value, key == "url") }
	locator := s.locator(named["selector"])
	switch {
	case name == "open" && named["url"] != nil:
		return "browser.navigate", object{"url": text("url")}
	case (name == "tab new" || name == "window new") && named["url"] != nil:
		return "browser.open_tab", object{"url": text("url")}
	case name == "click" && locator != nil && len(named) == 1:
		return "pointer.click", object{"locator": locator}
	case name == "fill" && locator != nil && len(named) == 2:
		return "text.insert", object{"target": locator, "text": text("text"), "mode": "replace"}
	case name == "press":
		return "keyboard.press", object{"key": text("key")}
	}
	// Only what looks like an expression needs hiding from the format; the command fills its own place holders.
	inv.Rewrite(func(_ command.Param, value string) string { return slots(nil).slot(value, false) })
	return CommandPrimitive, object{"command": name, "args": inv.Named()}
}
