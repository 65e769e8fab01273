package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cdp/cdptest"
)

type rig struct {
	*testing.T
	ctx    context.Context
	chrome *cdptest.Chrome
	socket string
}

// start runs a proxy and a fake Chrome, and checks at the end how often the proxy dialled.
func start(t *testing.T, dials int) *rig {
	t.Parallel()
	dir, err := os.MkdirTemp("", "cu") // t.TempDir is too long for a socket on macOS
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	r := &rig{t, ctx, cdptest.New(t), filepath.Join(dir, "p.sock")}
	ended := make(chan error)
	go func() { ended <- Serve(ctx, r.socket) }()
	t.Cleanup(func() {
		if got := r.chrome.Dials(); got != dials {
			t.Errorf("%d dials, want %d", got, dials)
		}
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		_ = os.RemoveAll(dir)
	})
	r.until("the socket listens", r.listens)
	return r
}

func (r *rig) listens() bool {
	c, err := cdp.Dial(r.ctx, r.socket)
	return err == nil && c.Close() == nil
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for !holds() {
		if r.ctx.Err() != nil {
			r.Fatalf("never happened: %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (r *rig) client() *cdp.Client {
	c, err := cdp.Dial(r.ctx, r.socket)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = c.Close() })
	return c
}

func (r *rig) connect(c *cdp.Client, again bool) *cdp.Call {
	return c.Send("", cdp.MethodConnect, cdp.Connect{PortFile: r.chrome.PortFile, AskAgain: again})
}

func (r *rig) connected() *cdp.Client {
	c := r.client()
	r.ok(r.connect(c, false))
	return c
}

func (r *rig) ok(call *cdp.Call) json.RawMessage {
	r.Helper()
	result, err := call.Wait(r.ctx)
	if err != nil {
		r.Fatal(err)
	}
	return result
}

func (r *rig) fails(call *cdp.Call, code int) {
	r.Helper()
	var refusal *cdp.Error
	if _, err := call.Wait(r.ctx); !errors.As(err, &refusal) || refusal.Code != code {
		r.Fatalf("got %v, want code %d", err, code)
	}
}

func (r *rig) status(c *cdp.Client) (status cdp.Status) {
	if err := c.Send("", cdp.MethodStatus, nil).Decode(r.ctx, &status); err != nil {
		r.Fatal(err)
	}
	return status
}

func (r *rig) backlog(c *cdp.Client, filter cdp.Subscribe) (backlog cdp.Backlog) {
	if err := c.Send("", cdp.MethodSubscribe, filter).Decode(r.ctx, &backlog); err != nil {
		r.Fatal(err)
	}
	return backlog
}

func (r *rig) raw() (net.Conn, *cdp.Reader) {
	conn, err := net.Dial("unix", r.socket)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = conn.Close() })
	return conn, cdp.NewReader(conn, 1<<30)
}

func (r *rig) methods() (methods []string) {
	for _, frame := range r.chrome.Frames() {
		methods = append(methods, frame.Method)
	}
	return methods
}

func (r *rig) emit(session, method string, n int, pad string) {
	for i := range n {
		r.chrome.Write(fmt.Sprintf(`{"method":%q,"params":{"n":%d,"pad":%q},"sessionId":%q}`, method, i, pad, session))
	}
}

func TestClientsShareOneConnectionAndKeepTheirOrder(t *testing.T) {
	r := start(t, 1)
	var wg sync.WaitGroup
	for who := range 8 {
		c := r.connected()
		wg.Go(func() {
			var calls []*cdp.Call
			for n := range 400 {
				calls = append(calls, c.Send("", "Echo.it", map[string]int{"who": who, "n": n}))
			}
			for n, call := range calls {
				if got, err := call.Wait(r.ctx); string(got) != fmt.Sprintf(`{"n":%d,"who":%d}`, n, who) {
					t.Errorf("client %d call %d got %s, %v", who, n, got, err)
				}
			}
		})
	}
	wg.Wait()
	next := map[int64]int64{}
	for _, frame := range r.chrome.Frames() {
		who := gjson.Get(frame.Params, "who").Int()
		if n := gjson.Get(frame.Params, "n").Int(); n != next[who] {
			t.Fatalf("client %d: frame %d came in place of %d", who, n, next[who])
		}
		next[who]++
	}
}

func TestStatusNeverDials(t *testing.T) {
	r := start(t, 0)
	if got := r.status(r.client()); got.State != cdp.StateIdle || got.Protocol != 1 || got.PID != os.Getpid() {
		t.Errorf("%+v", got)
	}
	r.fails(r.client().Send("", "Proxy.fromTheFuture", nil), cdp.CodeUnknownMethod)
}

func TestCallersJoinOneDialThatOutlivesThem(t *testing.T) {
	r := start(t, 1)
	person := r.chrome.Ask()
	quitter, waiter := r.client(), r.client()
	r.connect(quitter, false)
	quitter.Send("", "Late.click", nil)
	if got := r.status(quitter).State; got != cdp.StateAwaiting {
		t.Fatalf("state %s", got)
	}
	_ = quitter.Close()
	r.until("the quitter is gone", func() bool { return r.status(waiter).Clients == 1 })
	joined := r.connect(waiter, true)
	person <- true
	r.ok(joined)
	r.ok(waiter.Send("", "Echo.it", nil))
	if diff := cmp.Diff([]string{"Echo.it"}, r.methods()); diff != "" {
		t.Error(diff)
	}
}

func TestNothingDialsAfterDenyUntilAskedAgain(t *testing.T) {
	r := start(t, 2)
	person, c := r.chrome.Ask(), r.client()
	first := r.connect(c, false)
	person <- false
	r.fails(first, cdp.CodeDenied)
	r.fails(r.connect(c, false), cdp.CodeDenied)
	r.fails(c.Send("", "Echo.it", nil), cdp.CodeDenied)
	if got := r.status(c); got.State != cdp.StateDenied || got.Dials != 1 {
		t.Fatalf("%+v", got)
	}
	again := r.connect(c, true)
	person <- true
	r.ok(again)
}

func TestNextFrameRedialsOnTheNewPort(t *testing.T) {
	r := start(t, 2)
	c := r.connected()
	before := r.status(c).Epoch
	r.chrome.Restart()
	r.until("the drop is seen", func() bool { return r.status(c).State == cdp.StateIdle })
	if r.chrome.Dials() != 1 {
		t.Error("dialled with no frame to send")
	}
	r.ok(c.Send("", "Echo.it", nil))
	if r.status(c).Epoch <= before {
		t.Error("the epoch did not advance")
	}
}

func TestFrameInFlightAtADropIsNeverResent(t *testing.T) {
	r := start(t, 2)
	r.chrome.Answer(func(f cdptest.Frame) (string, bool) {
		if f.Method == "Pay.now" {
			r.chrome.Drop()
		}
		return "", f.Method != "Pay.now"
	})
	c := r.connected()
	r.fails(c.Send("", "Pay.now", nil), cdp.CodeOutcomeUnknown)
	r.ok(c.Send("", "Echo.it", nil))
	if diff := cmp.Diff([]string{"Pay.now", "Echo.it"}, r.methods()); diff != "" {
		t.Error(diff)
	}
}

func TestDetachAnswersWhatWasInFlight(t *testing.T) {
	r := start(t, 1)
	r.chrome.Answer(func(cdptest.Frame) (string, bool) {
		r.chrome.Write(`{"method":"Target.detachedFromTarget","params":{"sessionId":"S"}}`)
		return "", false
	})
	r.fails(r.connected().Send("S", "Echo.it", nil), cdp.CodeDetached)
}

func TestKilledClientLeavesItsPartingFrames(t *testing.T) {
	r := start(t, 1)
	r.connected()
	conn, _ := r.raw()
	_, _ = fmt.Fprint(conn, `{"id":1,"method":"Proxy.onDisconnect","params":{"frames":[{"method":"Undo.it","sessionId":"S"}]}}
{"id":2,"method":"Do.it"}
{"id":3,"method":"Half.written"}`)
	_ = conn.Close()
	r.until("the parting frame arrives", func() bool { return slices.Contains(r.methods(), "Undo.it") })
	if diff := cmp.Diff([]string{"Do.it", "Undo.it"}, r.methods()); diff != "" {
		t.Error(diff)
	}
}

func TestStalledClientIsDroppedAndDelaysNobody(t *testing.T) {
	r := start(t, 1)
	c := r.connected()
	conn, frames := r.raw()
	_, _ = fmt.Fprintln(conn, `{"id":1,"method":"Proxy.subscribe","params":{"live":true}}`)
	if _, err := frames.Next(); err != nil {
		t.Fatal(err)
	}
	r.emit("S", "Flood.it", 400, strings.Repeat("x", 64<<10))
	r.ok(c.Send("", "Echo.it", nil))
	r.until("the stalled client is dropped", func() bool { return r.status(c).Clients == 1 })
}

func TestMalformedFramesAreAnsweredAndNeverSent(t *testing.T) {
	r := start(t, 1)
	r.connected()
	conn, frames := r.raw()
	for _, bad := range []string{
		`{"id":7,"method":"A.b","params":{"cut":`,
		`{"id":7,"method":"A.b","extra":1}`,
		`{"id":7,"method":"A.b","params":[1]}`,
		`{"id":7,"method":"A.b","sessionId":5}`,
		`{"id":7.5,"method":"A.b"}`,
		`{"id":7}`,
		`{"id":7,"method":"Browser.close"}`,
		`{"id":7,"method":"A.b","params":{"n":1e999}}`,
		`{"id":7,"method":"A.b","params":{"n":1e-999}}`,
		"{\"id\":7,\"method\":\"A.b\",\"params\":{\"s\":\"\xff\"}}",
		`{"id":7,"method":"A.b","params":{"a":` + strings.Repeat("[", 400) + strings.Repeat("]", 400) + `}}`,
		`{"id":7,"method":"A.b","params":{"s":"` + strings.Repeat("x", 100<<20) + `"}}`,
		`{"id":7,"method":"Proxy.onDisconnect","params":{"frames":[{"method":"Browser.close"}]}}`,
	} {
		_, _ = fmt.Fprintln(conn, bad)
		reply, err := frames.Next()
		if err != nil || gjson.GetBytes(reply, "id").Int() != 7 || gjson.GetBytes(reply, "error.code").Int() != cdp.CodeRefused {
			t.Errorf("%.60s got %s, %v", bad, reply, err)
		}
	}
	r.chrome.Write("not JSON")
	_, _ = fmt.Fprintln(conn, `{"sessionId":null,"params":{"s":"\ud800 1e999 [["},"method":"A.b","id":9007199254740993}`)
	if reply, _ := frames.Next(); string(reply) != `{"id":9007199254740993,"result":{"s":"\ud800 1e999 [["}}` {
		t.Errorf("got %s", reply)
	}
	if got := r.methods(); len(got) != 1 {
		t.Errorf("Chrome received %v", got)
	}
}

func TestFiftyMegabyteReply(t *testing.T) {
	r := start(t, 1)
	big := `{"data":"` + strings.Repeat("x", 50<<20) + `"}`
	r.chrome.Answer(func(cdptest.Frame) (string, bool) { return big, true })
	if got := r.ok(r.connected().Send("", "Big.one", nil)); string(got) != big {
		t.Errorf("got %d bytes, want %d", len(got), len(big))
	}
}

func TestFloodEvictsOnlyItselfAndReportsTheGap(t *testing.T) {
	r := start(t, 1)
	c := r.connected()
	r.emit("A", "Rare.one", 1, "")
	r.emit("B", "Flood.it", 1, "")
	r.emit("A", "Flood.it", 20_000, strings.Repeat("x", 1000))
	r.ok(c.Send("", "Echo.it", nil))
	if got := r.status(c); got.BufferBytes > bufferBytes || got.Seq != 20_002 {
		t.Errorf("%+v", got)
	}
	all := r.backlog(c, cdp.Subscribe{Since: new(int64)})
	if len(all.Gaps) != 1 || all.Gaps[0] != (cdp.Gap{SessionID: "A", Method: "Flood.it", Through: all.Events[2].Seq - 1}) {
		t.Errorf("gaps %+v before event %d", all.Gaps, all.Events[2].Seq)
	}
	last := r.backlog(c, cdp.Subscribe{Since: new(int64), Last: true})
	var seqs []int64
	for _, e := range last.Events {
		seqs = append(seqs, e.Seq)
	}
	if diff := cmp.Diff([]int64{1, 2, 20_002}, seqs); diff != "" || len(last.Gaps) > 0 {
		t.Error(diff, last.Gaps)
	}
}

func TestSubscriberGetsEachEventOnce(t *testing.T) {
	r := start(t, 1)
	c := r.connected()
	var live []int64
	c.OnEvent(func(e cdp.Event) { live = append(live, e.Seq) })
	emitted := make(chan bool)
	go func() { r.emit("A", "Tick.tock", 3000, ""); r.emit("B", "Tick.tock", 5, ""); close(emitted) }()
	backlog := r.backlog(c, cdp.Subscribe{Since: new(int64), Live: true, Sessions: []string{"A"}, Methods: []string{"Tick.*"}})
	<-emitted
	r.ok(c.Send("", "Echo.it", nil))
	r.ok(c.Send("", cdp.MethodUnsubscribe, map[string]int{"subscription": backlog.Subscription}))
	r.emit("A", "Tick.tock", 1, "")
	r.ok(c.Send("", "Echo.it", nil))
	if len(backlog.Events)+len(live) != 3000 || len(live) > 0 && live[0] != int64(len(backlog.Events))+1 {
		t.Errorf("%d buffered and %d live events", len(backlog.Events), len(live))
	}
}

func TestSecondProxyYields(t *testing.T) {
	r := start(t, 1)
	c := r.connected()
	if err := Serve(r.ctx, r.socket); !errors.Is(err, ErrRunning) {
		t.Errorf("got %v", err)
	}
	r.ok(c.Send("", "Echo.it", nil))
}

func TestDeletedSocketComesBackWithoutADial(t *testing.T) {
	r := start(t, 1)
	r.connected()
	if err := os.Remove(r.socket); err != nil {
		t.Fatal(err)
	}
	r.until("the socket is back", r.listens)
	r.ok(r.client().Send("", "Echo.it", nil))
}
