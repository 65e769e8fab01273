package cdp

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

const tooLarge = "(too large)"

func readAll(in io.Reader, limit int) (frames []string) {
	for r := NewReader(in, limit); ; {
		switch frame, err := r.Next(); {
		case errors.Is(err, ErrFrameTooLarge):
			frames = append(frames, tooLarge)
		case err != nil:
			return frames
		default:
			frames = append(frames, string(frame))
		}
	}
}

// split is the plain statement of what the reader does.
func split(stream string, limit int) (frames []string) {
	lines := strings.Split(stream, "\n")
	for _, line := range lines[:len(lines)-1] {
		if len(line) > limit {
			frames = append(frames, tooLarge)
		} else if strings.TrimSpace(line) != "" {
			frames = append(frames, line)
		}
	}
	return frames
}

func TestReaderSplitsAnyStreamIntoItsLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", "\r\n", strings.Repeat("x", 64<<10-1)}))
		stream := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		limit := rapid.SampledFrom([]int{1, 20, 64<<10 - 1, 64 << 10, 1 << 20}).Draw(t, "limit")
		if diff := cmp.Diff(split(stream, limit), readAll(iotest.HalfReader(strings.NewReader(stream)), limit)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("{}\n\n{\"id\":1}\r\ncut"), uint8(9))
	f.Fuzz(func(t *testing.T, stream []byte, limit uint8) {
		if diff := cmp.Diff(split(string(stream), int(limit)), readAll(bytes.NewReader(stream), int(limit))); diff != "" {
			t.Fatal(diff)
		}
	})
}
