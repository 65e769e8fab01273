package command

import (
	"context"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"chrome-use/internal/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

type sample struct {
	First string   `arg:"first"`
	Rest  []string `arg:"rest,optional"`
	Full  bool     `flag:"full,f"`
	Loud  bool     `flag:"loud,l"`
	Count int      `flag:"count,n" min:"none" default:"3"`
	Tags  []string `flag:"tag"`
}

var samples = []*Command{New(Spec{Name: "get text"}, func(context.Context, *Env, sample) (Streamed, error) { return Streamed{}, nil })}

func TestParse(t *testing.T) {
	for line, want := range map[string]sample{
		"get text a":                     {First: "a", Count: 3},
		"--json get -f text help h -5":   {First: "help", Rest: []string{"h", "-5"}, Full: true, Count: 3},
		"get text a --tag x,y --tag=--z": {First: "a", Tags: []string{"x,y", "--z"}, Count: 3},
		"get text -fl -n -2 -- --full":   {First: "--full", Full: true, Loud: true, Count: -2},
		"--session get get text text":    {First: "text", Count: 3},
	} {
		inv, err := Parse(samples, strings.Fields(line))
		if err != nil {
			t.Errorf("%s: %v", line, err)
		} else if diff := cmp.Diff(&want, inv.input.Interface()); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
	for line, want := range map[string]string{
		"get text a --ful": "did you mean --full?", "get txt": "did you mean: chrome-use get text", "get text": "FIRST is missing",
		"get text a -n": "needs a value", "get text a -n 1.5": "whole number", "get text a --timeout -1": "at least 0",
	} {
		_, err := Parse(samples, strings.Fields(line))
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error()+fault.From(err).Hint, want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

// survives holds when a line is refused as a usage error, or means the same after it is written out again.
func survives(t interface{ Fatalf(string, ...any) }, argv []string) {
	inv, err := Parse(samples, argv)
	if err != nil && !fault.Is(err, fault.Usage) {
		t.Fatalf("%q: %v", argv, err)
	}
	if err != nil || inv.Command == nil || inv.Globals.Help {
		return
	}
	written := inv.Argv(func(_ Param, value string) string { return value })
	if again, err := Parse(samples, written); err != nil || !reflect.DeepEqual(again.input.Interface(), inv.input.Interface()) {
		t.Fatalf("%q was written as %q: %v", argv, written, err)
	}
}

func TestAnyLineSurvives(t *testing.T) {
	word := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"--", "-", "-5", "-f", "--tag", "-n", "7", "--json", "--session", "help", "", "get", "--full=0"}))
	rapid.Check(t, func(t *rapid.T) {
		survives(t, append([]string{"get", "text"}, rapid.SliceOf(word).Draw(t, "words")...))
	})
}

func FuzzParse(f *testing.F) {
	f.Add("get|text|a|--tag|--|-n=4|--|--x")
	f.Fuzz(func(t *testing.T, line string) { survives(t, strings.Split(line, "|")) })
}
