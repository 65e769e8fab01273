// Package expression evaluates the JSONata of a site action, with no source of
// chance, no clock and a bound on its time, depth and memory.
package expression

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"time"

	jsonata "github.com/xiatechs/jsonata-go"
	"github.com/xiatechs/jsonata-go/jlib"
	"github.com/xiatechs/jsonata-go/jtypes"

	"chrome-use/cli/internal/traffic"
)

const (
	mostTime  = 5 * time.Second
	mostDepth = 200
	mostMB    = 128
)

// Slot returns the source inside "{% … %}", if that is the whole of text.
func Slot(text string) (source string, ok bool) {
	source, opens := strings.CutPrefix(strings.TrimSpace(text), "{%")
	source, closes := strings.CutSuffix(source, "%}")
	return source, opens && closes
}

// token matches what prepare must tell apart: a comment, a string, a quoted name, a word or one character.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[$\pL_][\pL\d_]*|\s+|.)`)
})

var pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/(?:\[(?:[^\]\\]|\\.)*\]|[^/\\]|\\.)+/`) })

var beforeOperand = strings.Fields("( , [ { : ? = > < & | ; + - and or in")

// prepare refuses what is not allowed, and makes each function report its depth, since
// Go cannot recover from a recursion that never ends.
func prepare(source string) (string, error) {
	var out strings.Builder
	var bodies []bool
	last, defining := "(", false
	for source != "" {
		word := token().FindString(source)
		operand := slices.Contains(beforeOperand, last)
		if word == "/" && operand {
			word = max(word, pattern().FindString(source))
		}
		source = source[len(word):]
		text := word
		switch {
		case strings.HasPrefix(word, "/*") || strings.TrimSpace(word) == "":
			out.WriteByte(' ')
			continue
		case slices.Contains([]string{"$eval", "$random", "$shuffle", "$now", "$millis", "$timeSince"}, word):
			return "", fmt.Errorf("%s is not allowed", word)
		case word == "%" && (operand || last == ".") || word == "#" || word == "@" || last == "?" && (word == "?" || word == ":"):
			return "", errors.New("the operators % (parent), #, @, ?? and ?: are not supported")
		case len(word) > 1 && (word[0] == '"' || word[0] == '\'') && last == ".":
			text = "`" + word[1:len(word)-1] + "`"
		case word[0] == '"' || word[0] == '\'':
			// The library rewrites what looks like a comment or a quoted path, even inside a string.
			text = strings.NewReplacer(`\\`, `\\`, `\/`, `\u002f`, "/", `\u002f`, ".", `\u002e`).Replace(word)
		case word == "function" || word == "λ":
			defining = strings.HasPrefix(strings.TrimSpace(source), "(")
		case word == "{":
			if bodies = append(bodies, defining); defining {
				text, defining = "{($descend(1); $returned := (", false
			}
		case word == "}" && len(bodies) > 0:
			if bodies[len(bodies)-1] {
				text = "); $descend(-1); $returned)}"
			}
			bodies = bodies[:len(bodies)-1]
		}
		out.WriteString(text)
		last = word
	}
	return out.String(), nil
}

func compile(source string) (*jsonata.Expr, error) {
	if strings.Count(source, "(")+strings.Count(source, "[") > 10_000 {
		return nil, errors.New("it has over 10000 brackets")
	}
	prepared, err := prepare(source)
	if err != nil {
		return nil, err
	}
	return jsonata.Compile(prepared)
}

// Check fails if the source cannot be evaluated.
func Check(source string) error {
	_, err := compile(source)
	return err
}

// ErrUndefined is the result of an expression that matches nothing.
var ErrUndefined = jsonata.ErrUndefined

// Eval evaluates source over anything that encodes as JSON, and gives a value as encoding/json decodes it.
func Eval(source string, data any) (any, error) {
	expr, err := compile(source)
	if err == nil {
		data, err = Plain(data)
	}
	if err != nil {
		return nil, err
	}
	// The library cannot be interrupted, except as it enters a function.
	ctx, stop := context.WithTimeout(context.Background(), mostTime)
	defer stop()
	depth := 0
	_ = expr.RegisterExts(map[string]jsonata.Extension{
		"descend": {Func: func(by int) (int, error) {
			if depth += by; depth > mostDepth || ctx.Err() != nil {
				return 0, fmt.Errorf("its functions go over %d deep or take over %s", mostDepth, mostTime)
			}
			return depth, nil
		}},
		"filter": asSequence(jlib.Filter),
		"map":    asSequence(jlib.Map),
		// The library's own writes a space as +.
		"encodeUrlComponent": {
			Func:             traffic.EscapePart,
			UndefinedHandler: jtypes.ArgUndefined(0), EvalContextHandler: jtypes.ArgCountEquals(0),
		},
	})
	type result struct {
		value any
		err   error
	}
	done, most := make(chan result, 1), heapMB()+mostMB
	go func() {
		defer func() {
			if bug := recover(); bug != nil {
				done <- result{nil, fmt.Errorf("%v", bug)}
			}
		}()
		value, err := expr.Eval(withNulls(data))
		if err == nil {
			value, err = Plain(value)
		}
		done <- result{value, err}
	}()
	for heapMB() <= most {
		select {
		case r := <-done:
			return r.value, r.err
		case <-ctx.Done():
			return nil, fmt.Errorf("it takes over %s", mostTime)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil, fmt.Errorf("it takes over %d MB", mostMB)
}

func heapMB() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64() >> 20
}

// asSequence gives a list of none as undefined and a list of one as its item, as JSONata does and the library does not.
func asSequence(f func(reflect.Value, jtypes.Callable) (any, error)) jsonata.Extension {
	return jsonata.Extension{UndefinedHandler: jtypes.ArgUndefined(0), Func: func(list reflect.Value, each jtypes.Callable) (any, error) {
		value, err := f(list, each)
		switch items, _ := value.([]any); {
		case err != nil || len(items) > 1:
			return value, err
		case len(items) == 1:
			return items[0], nil
		default:
			return nil, jtypes.ErrUndefined
		}
	}}
}

// Holds evaluates a condition. What is undefined does not hold.
func Holds(source string, data any) (bool, error) {
	value, err := Eval(source, data)
	if errors.Is(err, ErrUndefined) {
		return false, nil
	}
	return err == nil && jlib.Boolean(reflect.ValueOf(value)), err
}

// Plain is a value as encoding/json would decode it.
func Plain(value any) (plain any, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &plain)
	}
	return plain, err
}

// withNulls writes null as the library does, which takes nil for undefined.
func withNulls(value any) any {
	switch v := value.(type) {
	case nil:
		return (*any)(nil)
	case []any:
		for i := range v {
			v[i] = withNulls(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withNulls(v[key])
		}
	}
	return value
}
