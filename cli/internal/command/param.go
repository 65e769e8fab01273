package command

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Param is one argument or flag, from the tags of a struct field:
//
//	arg:"name" or arg:"name,optional"   a slice takes all that remain
//	flag:"name,alias"                   a slice takes the flag more than once
//	help, value, default, enum:"a|b"
//	min, max                            bounds of a number; min is 0 unless given, and may be "none"
//	log:"never" or log:"typed"          kept out of the history, always or unless it went into a plain field
//
// An input may also have the methods Check and Needs; see Invocation.
type Param struct {
	Name     string
	Aliases  []string
	Flag     bool
	Optional bool
	Help     string
	Default  string
	Enum     []string
	// Kind is that of one value, and List says whether there may be several.
	Kind reflect.Kind
	List bool
	Log  string

	index []int
	tag   reflect.StructTag
}

func paramsOf(input reflect.Type) (params []Param) {
	for _, field := range reflect.VisibleFields(input) {
		names := strings.Split(cmp.Or(field.Tag.Get("arg"), field.Tag.Get("flag")), ",")
		if names[0] == "" {
			continue
		}
		p := Param{
			Name: names[0], Flag: field.Tag.Get("flag") != "", Optional: len(names) > 1, Help: field.Tag.Get("help"),
			Default: field.Tag.Get("default"), Log: field.Tag.Get("log"), Kind: field.Type.Kind(), index: field.Index, tag: field.Tag,
		}
		if p.Flag {
			p.Aliases, p.Optional = names[1:], true
		}
		if p.List = p.Kind == reflect.Slice; p.List || p.Kind == reflect.Pointer {
			p.Kind = field.Type.Elem().Kind()
		}
		if enum := field.Tag.Get("enum"); enum != "" {
			p.Enum = strings.Split(enum, "|")
		}
		params = append(params, p)
	}
	return params
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Usage is the param as help shows it.
func (p Param) Usage() string {
	value := cmp.Or(p.tag.Get("value"), p.tag.Get("enum"), strings.ToUpper(p.Name))
	if p.Flag {
		names := []string{dashed(p.Name)}
		for _, alias := range p.Aliases {
			names = append(names, dashed(alias))
		}
		if p.Kind == reflect.Bool {
			return strings.Join(names, ", ")
		}
		return strings.Join(names, ", ") + " " + value
	}
	if p.List {
		value += "..."
	}
	if p.Optional {
		return "[" + value + "]"
	}
	return value
}

// HelpWithDefault is the param's help, and its default if it has one.
func (p Param) HelpWithDefault() string {
	if p.Default == "" {
		return p.Help
	}
	return p.Help + " (default " + p.Default + ")"
}

func (p Param) label() string {
	if p.Flag {
		return dashed(p.Name)
	}
	return strings.ToUpper(p.Name)
}

// set stores one value in the param's field of input.
func (p Param) set(input reflect.Value, text string) error {
	field := input.Elem().FieldByIndex(p.index)
	value := field
	if p.List || field.Kind() == reflect.Pointer {
		value = reflect.New(field.Type().Elem()).Elem()
	}
	switch p.Kind {
	case reflect.Bool:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%s takes no value", p.label())
		}
		value.SetBool(on)
	case reflect.Int, reflect.Float64:
		n, err := p.number(text)
		if err != nil {
			return err
		}
		value.Set(reflect.ValueOf(n).Convert(value.Type()))
	default:
		if p.Enum != nil {
			at := slices.IndexFunc(p.Enum, func(choice string) bool { return strings.EqualFold(choice, text) })
			if at < 0 {
				return fmt.Errorf("%s is one of %s, not %q", p.label(), strings.Join(p.Enum, ", "), text)
			}
			text = p.Enum[at]
		}
		value.SetString(text)
	}
	if p.List {
		field.Set(reflect.Append(field, value))
	} else if field.Kind() == reflect.Pointer {
		field.Set(value.Addr())
	}
	return nil
}

func (p Param) number(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) > 1e12 || p.Kind == reflect.Int && n != math.Trunc(n) {
		return 0, fmt.Errorf("%s takes a %s, not %q", p.label(), map[reflect.Kind]string{reflect.Int: "whole number", reflect.Float64: "number"}[p.Kind], text)
	}
	if least, err := strconv.ParseFloat(cmp.Or(p.tag.Get("min"), "0"), 64); err == nil && n < least {
		return 0, fmt.Errorf("%s is at least %g, not %s", p.label(), least, text)
	}
	if most, err := strconv.ParseFloat(p.tag.Get("max"), 64); err == nil && n > most {
		return 0, fmt.Errorf("%s is at most %g, not %s", p.label(), most, text)
	}
	return n, nil
}

// values is the inverse of set. It gives nothing for a field that was left out.
func (p Param) values(input reflect.Value) (texts []string) {
	field := input.Elem().FieldByIndex(p.index)
	format := func(v reflect.Value) string {
		if v.Kind() == reflect.Float64 {
			return strconv.FormatFloat(v.Float(), 'f', -1, 64)
		}
		return fmt.Sprint(v.Interface())
	}
	switch {
	case p.List:
		for i := range field.Len() {
			texts = append(texts, format(field.Index(i)))
		}
	case field.IsZero() && p.Optional && (p.Default == "" || field.Kind() == reflect.Pointer):
	case !p.Flag || format(reflect.Indirect(field)) != p.Default:
		texts = []string{format(reflect.Indirect(field))}
	}
	return texts
}
