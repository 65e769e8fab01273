package command

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Find returns the command of a name, or nil.
func Find(commands []*Command, name string) *Command {
	if at := slices.IndexFunc(commands, func(c *Command) bool { return c.Name == name }); at >= 0 {
		return commands[at]
	}
	return nil
}

// Key is the param's name in JSON.
func (p Param) Key() string { return strings.ReplaceAll(p.Name, "-", "_") }

// Bind makes an invocation of values by their keys, as JSON gives them. No value can be read as a flag.
func (c *Command) Bind(values map[string]any) (Invocation, error) {
	inv := Invocation{Command: c, Words: c.Name, input: reflect.New(c.input)}
	params := c.Params()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Key() == key }) {
			return inv, c.Misuse("%s takes no %.40q", c.Name, key)
		}
	}
	for _, p := range params {
		list, isList := values[p.Key()].([]any)
		if !isList && values[p.Key()] != nil {
			list = []any{values[p.Key()]}
		} else if len(list) == 0 && p.Default != "" {
			list = []any{p.Default}
		}
		if len(list) == 0 && !p.Optional {
			return inv, c.Misuse("%s is missing", p.Key())
		}
		for _, value := range list {
			text, ok := Scalar(value)
			if !ok || isList && !p.List {
				return inv, c.Misuse("%s takes a plain value", p.Key())
			} else if err := p.set(inv.input, text); err != nil {
				return inv, c.Misuse("%v", err)
			}
		}
	}
	return inv, nil
}

// Scalar is a JSON string, number or boolean as text.
func Scalar(value any) (text string, ok bool) {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case string, bool, int:
		return fmt.Sprint(v), true
	default:
		return "", false
	}
}

// Named is the inverse of Bind, with every value as text.
func (inv Invocation) Named() map[string]any {
	named := map[string]any{}
	for _, p := range inv.Command.Params() {
		for _, value := range p.values(inv.input) {
			if list, _ := named[p.Key()].([]any); p.List {
				named[p.Key()] = append(list, value)
			} else {
				named[p.Key()] = value
			}
		}
	}
	return named
}

// Rewrite changes each value that is text, in place.
func (inv Invocation) Rewrite(change func(Param, string) string) {
	for _, p := range inv.Command.Params() {
		field := reflect.Indirect(inv.input.Elem().FieldByIndex(p.index))
		switch {
		case p.Kind != reflect.String || !field.IsValid():
		case p.List:
			for i := range field.Len() {
				field.Index(i).SetString(change(p, field.Index(i).String()))
			}
		default:
			field.SetString(change(p, field.String()))
		}
	}
}
