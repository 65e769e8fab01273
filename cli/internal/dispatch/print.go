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
	Boundary  *boundary       `json:"_boundary,omitempty"`
	// File holds the whole of data when that was cut.
	Truncated bool   `json:"truncated,omitempty"`
	File      string `json:"file,omitempty"`
}

// boundary marks off text that a page wrote. The page cannot know the nonce, which is made after it has spoken.
type boundary struct {
	Nonce  string `json:"nonce"`
	Origin string `json:"origin"`
}

func (d *Dispatcher) boundary() *boundary {
	if origin, reached := d.env.Reached(); reached && d.env.Limits.Boundaries {
		return &boundary{strings.ToLower(rand.Text()), cmp.Or(origin, "none")}
	}
	return nil
}

func (b *boundary) around(text string) string {
	if b == nil || text == "" {
		return text
	}
	return fmt.Sprintf("--- CHROME_USE_PAGE_CONTENT nonce=%s origin=%s ---\n%s\n--- END_CHROME_USE_PAGE_CONTENT nonce=%[1]s ---", b.Nonce, b.Origin, text)
}

func (d *Dispatcher) print(out command.Output, err error) int {
	if _, streamed := out.(command.Streamed); streamed && err == nil {
		return 0
	}
	env, marks := d.env, d.boundary()
	safe := func(text string) string { return printable.Clean(env.Secrets.OutOf(text)) }
	e := envelope{Success: err == nil, Notices: env.Notices(), Boundary: marks}
	status := 0
	if err != nil {
		failure := fault.From(err)
		status = failure.ExitStatus()
		out, _ = failure.Data.(command.Output)
		e.Error, e.Code = printable.Shorten(env.Secrets.OutOf(failure.Message), mostMessage), failure.Code
		e.Hint, e.Retryable = &failure.Hint, new(failure.Retryable())
	}
	var text string
	if env.Globals.JSON {
		text, err = asJSON(env, out, e)
	} else {
		for _, notice := range e.Notices {
			_, _ = fmt.Fprintln(d.Stderr, marks.around("note: "+safe(notice)))
		}
		text, err = d.asText(env, out)
		text = marks.around(text)
	}
	if err == nil && (text != "" || e.Success) {
		_, err = fmt.Fprintln(d.Stdout, text)
	}
	switch {
	case e.Success && err != nil:
		return d.print(nil, err)
	case e.Success:
		return 0
	case !env.Globals.JSON || err != nil:
		_, _ = fmt.Fprintln(d.Stderr, strings.TrimSuffix(marks.around("error: "+safe(e.Error))+"\nhint: "+safe(*e.Hint), "\nhint: "))
	}
	return status
}

func (d *Dispatcher) asText(env *command.Env, out command.Output) (string, error) {
	if out == nil {
		return "", nil
	}
	text := printable.Clean(env.Secrets.OutOf(out.Text()))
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

func asJSON(env *command.Env, out command.Output, e envelope) (string, error) {
	var data string
	var err error
	if out != nil {
		data, err = printable.JSON(out)
		data = env.Secrets.OutOfJSON(data)
	}
	if err == nil && env.Budget > 0 && len(data)+30 > env.Budget {
		e.File, err = env.Spill(data, ".json")
		e.Truncated, e.Hint = true, cmp.Or(e.Hint, new(narrowHint))
		data = shrink(gjson.Parse(data), env.Budget-len(e.File)-len(e.Error)-len(*e.Hint)-100)
	}
	if e.Data = json.RawMessage(data); err != nil {
		return "", err
	}
	text, err := printable.JSON(e)
	return env.Secrets.OutOfJSON(text), err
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

// Spill implements command.Dispatcher. It drops the oldest such files once they are a few minutes old.
func (d *Dispatcher) Spill(text, ending string) (string, error) {
	home := d.env.Home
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
