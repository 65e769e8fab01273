package expression

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestEval(t *testing.T) {
	var data any
	_ = json.Unmarshal([]byte(`{"n": null, "a b": 1, "o": {"x y": 2}, "rows": [{"v": 1}, {"v": 2}, {"v": 2}]}`), &data)
	for source, want := range map[string]string{
		`"Done." & "x" & 'a/*b*/c'`:                                    `"Done.xa/*b*/c"`,
		`o."x y" /* it's two */ + ` + "`a b`":                          `3`,
		`[n = null, $exists(n), $exists(none)]`:                        `[true,true,false]`,
		`$map(rows, function($r) { {"w": $r.v} })[0]`:                  `{"w":1}`,
		`$filter(rows, function($r) { $r.none })`:                      `undefined`,
		`$filter(rows, function($r) { $r.v = 1 })`:                     `{"v":1}`,
		`{"a": [rows[v > 5]], "b": $.none.x}`:                          `{"a":[]}`,
		`$distinct(rows.v)`:                                            `[1,2]`,
		`$encodeUrlComponent("a b&c")`:                                 `"a%20b%26c"`,
		`$replace("it's ", /['"]/, "") & 7 % 4 / 3`:                    `"its 1"`,
		`($f := function($n) { $n < 2 ? 1 : $n * $f($n - 1) }; $f(5))`: `120`,
		`($f := function() { $f() }; $f())`:                            `200 deep`,
		`$eval("1")`:                                                   `not allowed`,
		`rows.%`:                                                       `not supported`,
		`n ?? 1`:                                                       `not supported`,
	} {
		value, err := Eval(source, data)
		var got strings.Builder
		encoder := json.NewEncoder(&got)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value)
		if errors.Is(err, ErrUndefined) && want == "undefined" || err != nil && strings.Contains(err.Error(), want) {
			continue
		} else if err != nil || strings.TrimSpace(got.String()) != want {
			t.Errorf("%s gave %s, %v; want %s", source, &got, err, want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	_, err := Eval(`($double := function($s) { $double($s & $s) }; $double("x"))`, nil)
	if err == nil || !strings.Contains(err.Error(), "over 128 MB") {
		t.Errorf("got %v", err)
	}
}
