// Package userfile reads the files that people write or export, and names the line
// of a mistake. No error repeats a value, which may be a secret.
package userfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"chrome-use/internal/fault"
)

// Most is the limit on standard input and on a file that is read whole.
const Most = 16 << 20

// Text decodes UTF-8, or UTF-16 with a byte-order mark as Windows writes it.
func Text(name string, in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), Most+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > Most:
		return "", fault.New(fault.Usage, "%s is over the limit of %d MiB", name, Most>>20)
	case !utf8.Valid(data) || strings.Contains(string(data), "\x00"):
		return "", fault.New(fault.Usage, "%s is not UTF-8 text", name).Try("save it as UTF-8")
	default:
		return string(data), nil
	}
}

// File is a text and what to call it.
type File struct{ Name, Text string }

// Read reads one.
func Read(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	text, err := Text(path, file)
	return New(path, text), err
}

// New makes every line end in a plain newline.
func New(name, text string) File {
	return File{name, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)}
}

// Fault is a mistake at an offset into the text.
func (f File) Fault(offset int, format string, args ...any) *fault.Error {
	line := 1 + strings.Count(f.Text[:min(max(offset, 0), len(f.Text))], "\n")
	return fault.New(fault.InvalidFile, "%s line %d: %s. Nothing was changed.", f.Name, line, fmt.Sprintf(format, args...)).Try("correct that line")
}

// FaultAt is a mistake in the JSON value at a dotted path, or in the nearest one around it that exists.
func (f File) FaultAt(path, format string, args ...any) *fault.Error {
	for path != "" && !gjson.Get(f.Text, path).Exists() {
		path = path[:max(strings.LastIndexByte(path, '.'), 0)]
	}
	return f.Fault(gjson.Get(f.Text, path).Index, format, args...)
}

// Decode reads the text as JSON.
func (f File) Decode(into any) error {
	var syntax *json.SyntaxError
	var kind *json.UnmarshalTypeError
	switch err := json.Unmarshal([]byte(f.Text), into); {
	case strings.TrimSpace(f.Text) == "":
		return f.Fault(0, "the file is empty").Try("write it again")
	case errors.As(err, &syntax) && strings.Contains(err.Error(), "depth"):
		return f.Fault(int(syntax.Offset)-1, "the JSON is nested too deeply")
	case errors.As(err, &syntax):
		return f.Fault(int(syntax.Offset)-1, "this is not valid JSON").Try("JSON takes straight double quotes, and no comment or comma after the last item")
	case errors.As(err, &kind):
		return f.Fault(int(kind.Offset)-1, "%s must be %s", cmp.Or(kind.Field, "the whole"), describe(kind.Type))
	case err == nil && strings.TrimSpace(f.Text) == "null":
		return f.Fault(0, "it holds only null")
	default:
		return err
	}
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "a list"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	default:
		return "a number"
	}
}

// DecodeStrict also refuses a field that is unknown or given twice, either of which would be ignored in silence.
func (f File) DecodeStrict(into any) error {
	if err := f.Decode(into); err != nil {
		return err
	}
	var known []string
	for field := range reflect.TypeOf(into).Elem().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	seen := map[string]bool{}
	for key := range gjson.Parse(f.Text).ForEach {
		at := strings.LastIndex(f.Text, key.Raw)
		if !slices.Contains(known, key.Str) {
			return f.Fault(at, "%s is not a field", strconv.Quote(key.Str)).Try("the fields are: %s", strings.Join(known, ", "))
		} else if seen[key.Str] {
			return f.Fault(at, "%s is given twice", key.Str)
		}
		seen[key.Str] = true
	}
	return nil
}
