package helper

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/traffic"
)

// EntriesFile is the file of a HAR's spool, with an entry on each line.
const EntriesFile = "entries.jsonl"

var errSpoolFull = errors.New("the recording has reached its limit")

// har writes each exchange out as it ends, so that its length is bound by the disk alone.
type har struct {
	*running
	log     traffic.Log
	writing sync.WaitGroup

	mu   sync.Mutex
	file *os.File
	size int64
	err  error
}

func newHAR(r *running) (*har, error) {
	r.methods = traffic.Methods
	file, err := os.OpenFile(filepath.Join(r.Spool, EntriesFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &har{running: r, file: file}, err
}

func (h *har) enter(string) []cdp.Request {
	return []cdp.Request{{Method: "Network.enable", Params: params{
		"maxPostDataSize": 1 << 16, "maxTotalBufferSize": 200 << 20, "maxResourceBufferSize": 50 << 20, "enableDurableMessages": true,
	}}}
}

func (h *har) handle(e cdp.Event, _ gjson.Result) error {
	if x := h.log.Add(e); x != nil {
		h.write(x)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.err
}

func (h *har) write(x *traffic.Exchange) {
	detail := x.Detail()
	wait := detail.AskBodies(h.Client)
	h.log.Forget(x)
	h.writing.Go(func() {
		ctx, cancel := context.WithTimeout(h.ctx, 10*time.Second)
		defer cancel()
		if wait(ctx); !h.Secrets {
			detail.Mask()
		}
		line, err := detail.Entry()
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.size += int64(len(line)); h.size > mostSpool {
			err = errSpoolFull
		}
		if err == nil && h.err == nil {
			_, err = h.file.WriteString(line + "\n")
		}
		h.err = cmp.Or(h.err, err)
	})
}

func (h *har) finish() error {
	for _, x := range slices.Clone(h.log.All) {
		h.write(x)
	}
	h.writing.Wait()
	return errors.Join(h.err, h.file.Close())
}
