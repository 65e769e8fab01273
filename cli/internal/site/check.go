package site

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

// Map is a file of site actions, and all that is wrong with it.
type Map struct {
	Document
	Path     string
	Problems []Problem

	source Source
}

// Parse reads a map. Only a file that is not JSON at all is an error.
func Parse(file userfile.File, commands []*command.Command) (*Map, error) {
	var tree any
	if len(file.Text) > mostBytes {
		return nil, fault.New(fault.InvalidWorkflow, "%s is over the limit of %d MiB", file.Name, mostBytes>>20).Try("split it into several maps")
	} else if err := file.Decode(&tree); err != nil {
		failure := fault.From(err)
		failure.Code = fault.InvalidWorkflow
		return nil, failure
	} else if depthOf(tree) > mostNesting {
		return nil, fault.New(fault.InvalidWorkflow, "%s is nested over %d deep", file.Name, mostNesting).Try("flatten it")
	}
	m := &Map{Path: file.Name}
	_ = json.Unmarshal([]byte(file.Text), &m.Document) // A value of the wrong type is among the problems.
	c, root := &checker{text: file.Text}, node{Result: gjson.Parse(file.Text)}
	c.shape(root, reflect.TypeFor[Document](), "")
	c.names(root.at("tools"), "name", dottedName())
	c.names(root.at("state_projections"), "name", dottedName())
	for _, tool := range root.at("tools").items() {
		c.tool(tool, m, commands)
	}
	for _, projection := range root.at("state_projections").items() {
		c.projection(projection, m)
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return a.Line - b.Line })
	m.Problems = c.problems
	return m, nil
}

func depthOf(value any) (depth int) {
	members, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		members = slices.Collect(maps.Values(object))
	}
	for _, member := range members {
		depth = max(depth, depthOf(member)+1)
	}
	return depth
}

// Check fails if there is a problem in the map's frame or in one of the parts named. With none named, any problem fails it.
func (m *Map) Check(parts ...string) error {
	var lines []string
	for _, p := range m.Problems {
		part, _, inList := strings.Cut(p.Path, "]")
		if parts == nil || !inList || slices.Contains(parts, part+"]") {
			lines = append(lines, p.String())
		}
	}
	if lines == nil {
		return nil
	} else if len(lines) > 20 {
		lines = append(lines[:20], fmt.Sprintf("and %d more", len(lines)-20))
	}
	return fault.New(fault.InvalidWorkflow, "%s is not valid. Nothing was run.\n  %s", m.Path, strings.Join(lines, "\n  ")).Try("correct it; the format is in: chrome-use skills get flows")
}

var (
	plainName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][\w-]*$`) })
	dottedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][\w-]*(\.[\w-]+)*$`) })
)

// names checks that a list's items have safe names that differ.
func (c *checker) names(list node, key string, safe *regexp.Regexp) {
	seen := map[string]bool{}
	for _, item := range list.items() {
		name := item.at(key)
		if name.Type == gjson.String && !safe.MatchString(name.Str) {
			c.refuse(name, "must start with a letter, and have no space or symbol")
		} else if name.Type == gjson.String && seen[name.Str] {
			c.refuse(name, "%q is taken by an earlier one", name.Str)
		}
		seen[name.Str] = true
	}
}

func resolveSchema(raw any) (*jsonschema.Resolved, error) {
	data, _ := json.Marshal(raw)
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

func (c *checker) schema(n node) {
	if n.IsObject() {
		if _, err := resolveSchema(json.RawMessage(n.Raw)); err != nil {
			c.refuse(n, "is not a JSON Schema: %v", err)
		}
	}
}

func (c *checker) tool(tool node, m *Map, commands []*command.Command) {
	c.schema(tool.at("input_schema"))
	flow := tool.at("workflow")
	if !flow.IsObject() {
		if _, bound := primitives()[tool.Get("x_actions.handler").Str]; !bound && flow.Type == gjson.Null && tool.IsObject() {
			c.refuse(flow, "is missing, and x_actions.handler names no primitive")
		}
		return
	}
	steps := flow.at("steps")
	if count := len(steps.items()); steps.IsArray() && (count == 0 || count > MostSteps) {
		c.refuse(steps, "must have from 1 to %d steps", MostSteps)
	}
	c.names(steps, "id", plainName())
	for _, step := range steps.items() {
		c.step(step, commands)
	}
	c.withSlots(flow.at("output"), reflect.TypeFor[any]())
	if condition := flow.at("postcondition"); condition.IsObject() && m.projection(condition.Get("projection").Str) < 0 {
		c.refuse(condition.at("projection"), "names no state projection")
	}
}

func (c *checker) step(step node, commands []*command.Command) {
	c.call(step, commands)
	has := func(key string) bool { return step.at(key).Type != gjson.Null }
	for _, pair := range [][2]string{{"for_each", "max_items"}, {"max_items", "for_each"}, {"retry_until", "max_attempts"}, {"max_attempts", "retry_until"}, {"after_each", "retry_until"}} {
		if has(pair[0]) && !has(pair[1]) {
			c.refuse(step.at(pair[1]), "is missing, and %s needs it", pair[0])
		}
	}
	if has("for_each") && has("retry_until") {
		c.refuse(step.at("retry_until"), "cannot go with for_each")
	}
	if after := step.at("after_each"); after.IsObject() {
		if p, known := c.call(after, commands); known && !p.harmless {
			c.refuse(after.at("primitive"), "must only look, wait or scroll")
		}
	}
	if wait := step.at("settle_after"); has("settle_after") {
		if c.withSlots(wait, reflect.TypeFor[settle]()); wait.IsObject() && wait.Get("locator").Exists() == wait.Get("delay_ms").Exists() {
			c.refuse(wait, "takes either a locator or delay_ms")
		}
	}
}

func (c *checker) call(n node, commands []*command.Command) (p primitive, known bool) {
	name, args := n.at("primitive"), n.at("args")
	if p, known = primitives()[name.Str]; !known {
		if name.Type == gjson.String {
			c.refuse(name, "%.60q is not a primitive that chrome-use has", name.Str)
		}
		return p, false
	}
	if args.Type == gjson.Null {
		args.Type, args.Raw = gjson.JSON, "{}"
	}
	before := len(c.problems)
	if c.withSlots(args, p.args); name.Str == commandPrimitive && len(c.problems) == before {
		if _, err := commandOf(commands, args.Raw); err != nil {
			c.refuse(args, "is no command that a map can run: %v", err)
		}
	}
	return p, true
}

func (c *checker) projection(projection node, m *Map) {
	extract := projection.at("snapshot").at("extract")
	c.names(extract, "id", plainName())
	for _, part := range extract.items() {
		if part.Get("id").Str == "" || part.Get("selector").Str+part.Get("xpath").Str == "" {
			c.refuse(part, "needs an id, and a selector or an xpath")
		}
	}
	c.schema(projection.at("snapshot").at("output_schema"))
	conditions := projection.at("postconditions")
	for name := range conditions.ForEach {
		condition := conditions.at(name.Str)
		if m.tool(name.Str) < 0 {
			c.refuse(condition, "names no tool")
		} else if other := condition.at("projection"); other.Str != "" && m.projection(other.Str) < 0 {
			c.refuse(other, "names no state projection")
		}
	}
}

func (m *Map) tool(name string) int {
	return slices.IndexFunc(m.Tools, func(t Tool) bool { return t.Name == name })
}

func (m *Map) projection(name string) int {
	return slices.IndexFunc(m.Projections, func(p Projection) bool { return p.Name == name })
}
