package guard

import (
	"encoding/json"
	"testing"
)

// Whatever passes the guard must reach Chrome as JSON that says the same.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"id":1,"method":"A.b","params":{"a":[1.5e3,"\"]"]},"sessionId":"S"}`))
	f.Add([]byte(`{"id":1,"method":"A\"b","params":null}`))
	f.Fuzz(func(t *testing.T, frame []byte) {
		r, err := Parse(frame)
		if err != nil {
			return
		}
		sent := r.Frame(5)
		again, err := Parse(sent)
		if r.ID = 5; err != nil || !json.Valid(sent) || again != r {
			t.Fatalf("%q became %q: %v", frame, sent, err)
		}
	})
}
