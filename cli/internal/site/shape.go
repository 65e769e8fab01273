package site

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/expression"
)

// Problem is one mistake in a map.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	return fmt.Sprintf("line %d: %s %s", p.Line, cmp.Or(p.Path, "the map"), p.Message)
}

// node is a JSON value and the way to it.
type node struct {
	gjson.Result
	path string
}

// at is a member. One that is absent has the place of the object that lacks it.
func (n node) at(key string) node {
	member := n.Get(gjson.Escape(key))
	if !member.Exists() {
		member.Index = n.Index
	}
	return node{member, strings.TrimPrefix(n.path+"."+key, ".")}
}

func (n node) items() (items []node) {
	if n.IsArray() {
		for _, item := range n.ForEach {
			items = append(items, node{item, fmt.Sprintf("%s[%d]", n.path, len(items))})
		}
	}
	return items
}

// checker compares JSON with the types that declare the format.
type checker struct {
	text     string
	problems []Problem
	// slots is set where an expression may stand for any value.
	slots bool
}

func (c *checker) refuse(n node, format string, args ...any) {
	if len(c.problems) < 1000 {
		c.problems = append(c.problems, Problem{n.path, 1 + strings.Count(c.text[:min(n.Index, len(c.text))], "\n"), fmt.Sprintf(format, args...)})
	}
}

func (c *checker) expression(n node, source string, most int) {
	if len(source) > most {
		c.refuse(n, "is over the limit of %d bytes", most)
	} else if err := expression.Check(source); err != nil {
		c.refuse(n, "is not a usable JSONata expression: %v", err)
	}
}

// withSlots is shape for a part in which expressions may stand.
func (c *checker) withSlots(n node, t reflect.Type) {
	c.slots = true
	c.shape(n, t, "")
	c.slots = false
}

func (c *checker) shape(n node, t reflect.Type, tag reflect.StructTag) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	source, isSlot := expression.Slot(n.Str)
	var least, most float64
	bounds, _ := fmt.Sscan(tag.Get("range"), &least, &most)
	choices := strings.Split(tag.Get("enum"), "|")
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[template]():
		// Its owner checks it, as the type that it knows.
	case t == reflect.TypeFor[formula]() && n.Type == gjson.String:
		c.expression(n, formula(n.Str).source(), mostProjection)
	case isSlot && (c.slots || t == reflect.TypeFor[slot]()):
		c.expression(n, source, mostExpression)
	case t == reflect.TypeFor[slot]() || c.slots && strings.Contains(n.Str, "{%"):
		c.refuse(n, "must be one whole {%% expression %%}")
	case t == reflect.TypeFor[locator]() && n.Type == gjson.String:
	case t == reflect.TypeFor[text]() && n.Type == gjson.Number:
	case kind == reflect.Interface:
		if n.Type == gjson.JSON && c.slots {
			c.shape(n, map[bool]reflect.Type{true: reflect.TypeFor[[]any](), false: reflect.TypeFor[map[string]any]()}[n.IsArray()], "")
		}
	case (kind == reflect.Struct || kind == reflect.Map) && n.IsObject():
		c.object(n, t)
	case kind == reflect.Slice && n.IsArray():
		for _, item := range n.items() {
			c.shape(item, t.Elem(), "")
		}
	case kind == reflect.String && n.Type == gjson.String:
		if choices[0] != "" && !slices.Contains(choices, n.Str) {
			c.refuse(n, "must be %s", strings.Join(choices, " or "))
		}
	case n.Type == gjson.Number && (kind == reflect.Float64 || kind == reflect.Int && !strings.ContainsAny(n.Raw, ".eE") && len(n.Raw) < 10):
		if bounds == 2 && least == most && n.Num != least {
			c.refuse(n, "must be %g, the only one that this chrome-use reads", least)
		} else if bounds == 2 && (n.Num < least || n.Num > most) {
			c.refuse(n, "must be from %g to %g", least, most)
		}
	case kind != reflect.Bool || !n.IsBool():
		c.refuse(n, "must be %s", cmp.Or(map[reflect.Kind]string{
			reflect.Slice: "a list", reflect.String: "a string", reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Float64: "a number",
		}[kind], "an object"))
	}
}

func (c *checker) object(n node, t reflect.Type) {
	fields, open := map[string]reflect.StructField{}, false
	if t.Kind() == reflect.Struct {
		for _, f := range reflect.VisibleFields(t) {
			open = open || f.Type == reflect.TypeFor[descriptive]()
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				fields[name] = f
			}
		}
	}
	names, seen := slices.Sorted(maps.Keys(fields)), map[string]bool{}
	for key, value := range n.ForEach {
		member := node{value, strings.TrimPrefix(n.path+"."+key.Str, ".")}
		f, known := fields[key.Str]
		switch {
		case seen[key.Str]:
			c.refuse(member, "is given twice")
		case t.Kind() == reflect.Map:
			c.shape(member, t.Elem(), "")
		case known && (value.Type != gjson.Null || f.Tag.Get("is") == "required"):
			c.shape(member, f.Type, f.Tag)
		case !known && !open:
			c.refuse(member, "is not a field; the fields are %s", cmp.Or(strings.Join(names, ", "), "none"))
		case !known:
			// A misspelt field would otherwise pass for documentation.
			for _, name := range names {
				if len(key.Str) < 40 && levenshtein.ComputeDistance(strings.ToLower(key.Str), name) <= len(name)/7 {
					c.refuse(member, "is not a field; did you mean %s?", name)
				}
			}
		}
		seen[key.Str] = true
	}
	for _, name := range names {
		if fields[name].Tag.Get("is") == "required" && !seen[name] {
			c.refuse(n.at(name), "is missing")
		}
	}
}

func (f formula) source() string {
	if source, ok := expression.Slot(string(f)); ok {
		return source
	}
	return string(f)
}
