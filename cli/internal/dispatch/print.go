package dispatch

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

const (
	mostMessage = 4000
	keptSpills  = 20
	narrowHint  = "narrow it with a selector or a filter, or raise --max-output"
)

// envelope is the output of --json.
type envelope struct {
	Success   bool            `json:"success"`
	Data      json.RawMessage `json:"data,omitempty"`
	Error     string          `json:"error,omitempty"`
	Code      fault.Code      `json:"code,omitempty"`
	Hint      *string         `json:"hint,omitempty"`
	Retryable *bool           `json:"retryable,omitempty"`
	Notices   []string        `json:"notices,omitempty"`
	// File holds the whole of data when that was cut.
	Truncated bool   `json:"truncated,omitempty"`
	File      string `json:"file,omitempty"`
}

func (d *Dispatcher) print(env *command.Env, out command.Output, err error) int {
	if _, streamed := out.(command.Streamed); streamed && err == nil {
		return 0
	}
	notices := env.Notices()
	var failure *fault.Error
	if err != nil {
		failure = fault.From(err)
		out, _ = failure.Data.(command.Output)
	}
	var text string
	if env.Globals.JSON {
		text, err = asJSON(env, out, failure, notices)
	} else {
		for _, notice := range notices {
			_, _ = fmt.Fprintln(d.Stderr, "note:", printable.Clean(notice))
		}
		text, err = d.asText(env, out)
	}
	if err == nil && (text != "" || out != nil) {
		_, err = fmt.Fprintln(d.Stdout, text)
	}
	if err != nil && failure == nil {
		return d.print(env, nil, err)
	}
	if failure == nil {
		return 0
	}
	if !env.Globals.JSON || err != nil {
		_, _ = fmt.Fprintln(d.Stderr, printable.Clean(describe(failure)))
	}
	return failure.Code.ExitStatus()
}

func describe(failure *fault.Error) string {
	text := "error: " + printable.Shorten(failure.Message, mostMessage)
	if failure.Hint != "" {
		text += "\nhint: " + failure.Hint
	}
	return text
}

func (d *Dispatcher) asText(env *command.Env, out command.Output) (string, error) {
	if out == nil {
		return "", nil
	}
	text := printable.Clean(out.Text())
	if env.Budget == 0 || len(text) <= env.Budget {
		return text, nil
	}
	_, isJSON := out.(interface{ IsJSON() })
	file, err := env.Spill(text, map[bool]string{true: ".json", false: ".txt"}[isJSON])
	note := fmt.Sprintf("… cut from %d bytes; %s. All of it is in %s", len(text), narrowHint, file)
	if isJSON {
		_, _ = fmt.Fprintln(d.Stderr, note)
		return shrink(gjson.Parse(text), env.Budget-1), err
	}
	kept := printable.Shorten(text, max(env.Budget-len(note)-6, 0))
	if at := strings.LastIndexByte(kept, '\n'); at > len(kept)/2 {
		kept = kept[:at]
	}
	return kept + "\n" + note, err
}

func asJSON(env *command.Env, out command.Output, failure *fault.Error, notices []string) (string, error) {
	e := envelope{Success: failure == nil, Notices: notices}
	if failure != nil {
		e.Error, e.Code, e.Hint, e.Retryable = printable.Shorten(failure.Message, mostMessage), failure.Code, &failure.Hint, new(failure.Code.Retryable())
	}
	if out == nil {
		return printable.JSON(e)
	}
	data, err := printable.JSON(out)
	if err == nil && env.Budget > 0 && len(data)+30 > env.Budget {
		e.File, err = env.Spill(data, ".json")
		e.Truncated, e.Hint = true, cmp.Or(e.Hint, new(narrowHint))
		data = shrink(gjson.Parse(data), env.Budget-len(e.File)-len(e.Error)-len(*e.Hint)-100)
	}
	if e.Data = json.RawMessage(data); err != nil {
		return "", err
	}
	return printable.JSON(e)
}

// shrink cuts a JSON value to about budget bytes and keeps it valid: a string
// loses its end, an array its last items, and an object the ends of its largest members.
func shrink(value gjson.Result, budget int) string {
	if len(value.Raw) <= budget || value.Type != gjson.String && value.Type != gjson.JSON {
		return value.Raw
	}
	if value.Type == gjson.String {
		most := max(budget-8, 0)
		for most > 0 && len(printable.Quote(printable.Shorten(value.Str, most))) > budget {
			most = most * 9 / 10
		}
		return printable.Quote(printable.Shorten(value.Str, most))
	}
	const small = 200
	var parts []string
	left, large := budget-2, 0
	if value.IsObject() {
		value.ForEach(func(key, member gjson.Result) bool {
			if len(member.Raw) > small {
				large++
			} else {
				budget -= len(key.Raw) + len(member.Raw) + 2
			}
			return true
		})
	}
	value.ForEach(func(key, member gjson.Result) bool {
		part := member.Raw
		switch {
		case value.IsObject() && len(part) > small:
			part = key.Raw + ":" + shrink(member, min(max(budget/large, small), left)-len(key.Raw)-4)
		case value.IsObject():
			part = key.Raw + ":" + part
		case len(parts) == 0:
			part = shrink(member, left-1)
		}
		if left -= len(part) + 1; left >= 0 {
			parts = append(parts, part)
		}
		return left >= 0
	})
	return value.Raw[:1] + strings.Join(parts, ",") + value.Raw[len(value.Raw)-1:]
}

// spill keeps output that was cut, and drops the oldest such files once they are a few minutes old.
func spill(home state.Home, text, ending string) (string, error) {
	if err := home.Prepare("output"); err != nil {
		return "", err
	}
	old, _ := os.ReadDir(home.Path("output"))
	for _, file := range old[:max(len(old)-keptSpills, 0)] {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.Remove(home.Path("output", file.Name()))
		}
	}
	path := home.Path("output", fmt.Sprintf("%d-%s%s", time.Now().Unix(), strings.ToLower(rand.Text()[:4]), ending))
	return path, state.WriteFile(path, []byte(text+"\n"))
}
