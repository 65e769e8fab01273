package golden

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	stressSessions = flag.Int("stress.sessions", 6, "how many sessions TestStress runs at once")
	stressCommands = flag.Int("stress.commands", 300, "how many commands TestStress runs in all")
	stressSeed     = flag.Uint64("stress.seed", 1, "the seed of TestStress")
)

// The request is synchronous, so that a click has reached the server before it is reported.
const stressPage = `<input><button onclick="const r = new XMLHttpRequest(); r.open('POST', '/record', false);
r.send(location.search.slice(1) + ' ' + document.querySelector('input').value)">Send</button>`

// TestStress has sessions send numbered tokens from their own tabs, while their commands are killed and their tabs closed.
func TestStress(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	page := w.site.URL + w.site.Add(stressPage)
	person.open(page + "?person")
	var ran, killed, closed atomic.Int64
	var confirmed sync.Map
	var wg sync.WaitGroup
	for i := range *stressSessions {
		name, random := fmt.Sprint("s", i), rand.New(rand.NewPCG(*stressSeed, uint64(i)))
		cli := w.With("CHROME_USE_SESSION="+name, "CHROME_USE_TIMEOUT=60000")
		target, said, disturbed := "", "", false
		run := func(args ...string) bool {
			ran.Add(1)
			cmd, wait := cli.Start(append(args, "--json")...)
			chance, moment := random.IntN(100), time.Duration(random.IntN(40**stressSessions))*time.Millisecond/2
			var meddling sync.WaitGroup
			switch {
			case args[0] == "open" || args[0] == "tab":
			case chance < 6:
				meddling.Go(func() {
					if time.Sleep(moment); cmd.Process.Kill() == nil {
						killed.Add(1)
					}
				})
			case chance < 8:
				disturbed = true
				closed.Add(1)
				meddling.Go(func() { time.Sleep(moment); person.close(target) })
			}
			r := wait()
			meddling.Wait()
			if args[0] == "tab" {
				target = r.Get("data.tabs.#(active==true).targetId").Str
			}
			if r.Status > 0 && !disturbed {
				t.Errorf("%s %q: %s", name, args, r.Stdout)
			}
			said = r.Stdout
			return r.Status == 0
		}
		wg.Go(func() {
			for n := 0; ran.Load() < int64(*stressCommands) && !t.Failed(); n++ {
				if target == "" || disturbed {
					disturbed = false
					_ = run("open", page+"?"+name) && run("tab")
				}
				if token := fmt.Sprint(name, "-", n); run("fill", "input", token) && !disturbed && run("click", "button") {
					confirmed.Store(name+" "+token, fmt.Sprintf("(tab closed: %t) %s", disturbed, said))
				}
			}
		})
	}
	wg.Wait()

	sent := map[string]int{}
	for _, record := range w.site.Recorded() {
		owner, token, _ := strings.Cut(record, " ")
		if sent[record]++; sent[record] > 1 || !strings.HasPrefix(token, owner+"-") {
			t.Errorf("doubled, or in the wrong tab: %s", record)
		}
	}
	count := 0
	for record, said := range confirmed.Range {
		if count++; sent[record.(string)] != 1 {
			t.Errorf("reported, but lost: %s %s", record, said)
		}
	}
	if count == 0 {
		t.Error("no click succeeded")
	}
	w.same(w.json("data.proxy.dials", "status"), "1")
	t.Logf("%d commands, %d killed, %d tabs closed, %d clicks confirmed", ran.Load(), killed.Load(), closed.Load(), count)
}
