package golden

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"chrome-use/cdp/cdptest"
	"chrome-use/golden/internal/rig"
)

// The benchmarks print the tables of docs/performance.md. scripts/bench runs them.
var peerProgram = flag.String("peer", "", "agent-browser's native binary")

// contender is a tool with a browser of its own.
type contender struct {
	*world
	flags []string
}

func (c contender) ok(args ...string) string { return c.world.ok(slices.Concat(c.flags, args)...) }

func contenders(b *testing.B) (ours, peer contender) {
	if *peerProgram == "" {
		b.Skip("needs -peer; run scripts/bench")
	}
	ours.world, peer.world = withBrowser(b), withBrowser(b)
	ours.CLI = ours.With("CHROME_USE_MAX_OUTPUT=0")
	peer.CLI = rig.CLI{Program: *peerProgram, Dir: peer.Dir, Env: []string{"AGENT_BROWSER_SOCKET_DIR=" + peer.Dir}}
	peer.flags = []string{"--cdp", peer.chromium.Port()}
	b.Cleanup(func() { peer.Run("close") })
	return ours, peer
}

// medians runs each piece of work in turn, so that the machine's moods touch all alike, and gives milliseconds.
func medians(runs int, work ...func()) (ms []float64) {
	times := make([][]time.Duration, len(work))
	for run := range runs + 1 {
		for i, do := range work {
			start := time.Now()
			if do(); run > 0 {
				times[i] = append(times[i], time.Since(start))
			}
		}
	}
	for _, all := range times {
		slices.Sort(all)
		ms = append(ms, all[len(all)/2].Seconds()*1000)
	}
	return ms
}

func table(columns ...string) {
	fmt.Printf("\n| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}

func versus(ours, peer float64, format string) string {
	return fmt.Sprintf(format+" / "+format+" | %.2f", ours, peer, ours/peer)
}

// residentMB reads Linux's own figure.
func residentMB(pid string) float64 {
	status, _ := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/status")
	kb, _ := strconv.ParseFloat(string(slices.Concat(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status), [][]byte{nil, nil})[1]), 64)
	return kb / 1024
}

func BenchmarkCommands(b *testing.B) {
	ours, peer := contenders(b)
	const form = "<label>Email <input id=f></label><button id=b onclick='n.textContent++'>Add</button><p id=n>0</p>"
	table("Command", "Page", "ms, ours / peer", "Ratio", "Bytes, ours / peer", "Ratio")
	for _, work := range []struct {
		line, path string
		runs       int
	}{
		{"get title", "", 41}, {"eval 1+1", "", 41}, {"click #b", "", 41}, {"fill #f ana@example.com", "", 41}, {"screenshot shot.png", "", 21},
		{"snapshot -i", "", 41}, {"snapshot -i", "/widgets.html", 21}, {"snapshot -i", "/docs/library/json.html", 9}, {"snapshot -i", "/docs/library/stdtypes.html", 7},
	} {
		var bytes [2]float64
		var each []func()
		for i, c := range []contender{ours, peer} {
			c.ok("open", c.site.URL+cmp.Or(work.path, c.site.Add(form)))
			each = append(each, func() { bytes[i] = float64(len(c.ok(strings.Fields(work.line)...))) })
		}
		ms := medians(work.runs, each...)
		fmt.Printf("| `%s` | %s | %s | %s |\n", work.line, filepath.Base(cmp.Or(work.path, "form")), versus(ms[0], ms[1], "%.1f"), versus(bytes[0], bytes[1], "%.0f"))
	}
}

func BenchmarkPageSize(b *testing.B) {
	w := withBrowser(b)
	table("Elements", "`snapshot -i`, ms", "µs an element", "`snapshot --find`, bytes")
	for _, rows := range []int{1000, 3000, 5000, 10_000} {
		w.ok("open", fmt.Sprint(w.site.URL, "/rows?n=", rows), "--wait-until", "load")
		ms := medians(5, func() { w.ok("snapshot", "-i", "--max-output", "0") })[0]
		fmt.Printf("| %d | %.0f | %.1f | %d |\n", rows*10, ms, ms*100/float64(rows), len(w.ok("snapshot", "--find", fmt.Sprint("Customer ", rows-1))))
	}
}

func BenchmarkCrowdedBrowser(b *testing.B) {
	alone, crowded := withBrowser(b), withBrowser(b, "--renderer-process-limit=4")
	person := crowded.person()
	for i := range 200 {
		person.call("", "Target.createTarget", params{"url": fmt.Sprint(crowded.site.URL, "/echo?", i), "background": true})
	}
	crowded.until("the tabs load", func() bool { return len(person.targets("page").Get(`#(title%"*echo*")#`).Array()) == 200 })
	const page = "<button onclick='this.nextSibling.data++'>Add</button>0"
	alone.page(page)
	crowded.ok("open", crowded.site.Other+crowded.site.Add(page))
	table("Command", "ms, with 200 other tabs / with none", "Ratio")
	for _, line := range []string{"get title", "snapshot -i", "click button"} {
		ms := medians(101, func() { crowded.ok(strings.Fields(line)...) }, func() { alone.ok(strings.Fields(line)...) })
		fmt.Printf("| `%s` | %s |\n", line, versus(ms[0], ms[1], "%.1f"))
	}
	crowded.same(person.targets("page").Get("#(attached==true)#|#").Raw, "1")
}

func BenchmarkEventFlood(b *testing.B) {
	chrome, w := cdptest.New(b), newWorld(b)
	w.CLI = w.With("CHROME_USE_USER_DATA_DIR=" + filepath.Dir(chrome.PortFile))
	wire, pid := w.wire(), w.json("data.proxy.pid", "status")
	table("Events", "Proxy, resident MB", "Goroutines", "Descriptors")
	for sent := 0; sent <= 1_000_000; sent++ {
		if sent%500_000 == 0 {
			wire.call("", "Browser.getVersion", nil)
			open, _ := os.ReadDir("/proc/" + pid + "/fd")
			fmt.Printf("| %d | %.0f | %d | %d |\n", sent, residentMB(pid), wire.call("", "Proxy.status", nil).Get("goroutines").Int(), len(open))
		}
		chrome.Write(fmt.Sprintf(`{"method":"Network.event%d","sessionId":"S%d","params":{"text":"%0300d"}}`, sent%7, sent%50, sent))
	}
}
