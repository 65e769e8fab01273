package golden

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"
)

// task is the same job for both tools, each used as its own guide says. In a line, {A|B} is the ref
// or id on the first line that holds B, from where the latest output that holds A has it.
type task struct {
	name, path string
	ours, peer []string
	// facts must be among what the tool printed, and title is the page's at the end.
	facts []string
	title string
}

var tasks = []task{
	{
		"sign in", "/signin.html",
		[]string{"snapshot -i", `batch 'fill {Email} ana@example.com' 'fill {Password} correct-horse' 'click {[button]}'`},
		[]string{"snapshot -i", "fill {Email} ana@example.com", "fill {Password} correct-horse", "click {button}", "wait --text Welcome", "snapshot"},
		[]string{"signed in as ana@example.com"}, "Welcome",
	},
	{
		"a form with errors", "/signup.html",
		[]string{"snapshot -i", `batch 'fill {Name} Ana' 'fill {Zip} 123' 'select {Plan} Team' 'check {terms}' 'click {Create}'`, `batch 'fill {Zip} 12345' 'click {Create}'`},
		[]string{
			"snapshot -i", "fill {Name} Ana", "fill {Zip} 123", "select {Plan} Team", "check {terms}", "click {Create}", "wait --text digits", "snapshot",
			"fill {Zip} 12345", "click {Create}", "wait --text ready",
		},
		[]string{"five digits"}, "Ana 12345 Team on",
	},
	{
		"search the docs", "/docs/search.html",
		[]string{"snapshot -i", `batch 'fill {[main]|textbox} json.dumps' 'press Enter' 'wait --text "Search finished"' 'snapshot --find json.dumps'`, `click '{"json.dumps"|link}'`, "read --filter indent"},
		[]string{"snapshot -i", `fill '{heading "Search"|textbox}' json.dumps`, "press Enter", "wait --url **q=json*", "wait --text 'Search finished'", "snapshot -i", `click '{link "json.dumps"}'`, "wait --url **/json.html*", "read --filter indent"},
		[]string{"pretty-printed with that indent level"}, "json — JSON encoder and decoder",
	},
	{
		"edit one row of 5,000", "/rows?n=5000",
		[]string{"snapshot --find 'Customer 4321'", "click '{Customer 4321|Edit}'"},
		[]string{"snapshot -i", `click '{Customer 4321|button "Edit"}'`},
		nil, "Edit Customer 4321",
	},
	{
		"debug an app", "/app.html",
		[]string{"errors"},
		[]string{"errors --json", "console", "network requests", "network request {status=500} --json"},
		[]string{"TypeError", "relation orders does not exist", "CORS", "widgetConfig"}, "",
	},
}

var (
	lookUp  = regexp.MustCompile(`\{([^{}|]+)\|?([^{}]*)\}`)
	refOrID = regexp.MustCompile(`(?:@|ref=)(e\d+)|^\[([\dA-F.]{4,})\]`)
)

// perform does a task, and returns all that was printed.
func (c contender) perform(path string, lines []string) string {
	printed := []string{c.ok("open", c.site.URL+path)}
	resolve := func(place string) string {
		parts := lookUp.FindStringSubmatch(place)
		for i := len(printed) - 1; i >= 0; i-- {
			at := strings.LastIndex(printed[i], parts[1])
			for line := range strings.Lines(printed[i][strings.LastIndexByte(printed[i][:max(at, 0)], '\n')+1:]) {
				if found := refOrID.FindStringSubmatch(line); at >= 0 && found != nil && strings.Contains(line, parts[2]) {
					return strings.TrimSuffix("@"+found[1], "@") + found[2]
				}
			}
		}
		c.Fatalf("%s is not in %.2000q", place, printed)
		return ""
	}
	for _, line := range lines {
		start := time.Now()
		words, err := shellquote.Split(lookUp.ReplaceAllStringFunc(line, resolve))
		c.must(err)
		if printed = append(printed, c.ok(words...)); testing.Verbose() {
			fmt.Printf("$ %s %s   # %s, %d bytes\n%.700s\n", filepath.Base(c.Program), line, time.Since(start), len(printed[len(printed)-1]), printed[len(printed)-1])
		}
	}
	return strings.Join(printed, "\n")
}

func BenchmarkTasks(b *testing.B) {
	ours, peer := contenders(b)
	app, err := txtar.ParseFile("testdata/debug.txtar")
	ours.must(err)
	for _, file := range app.Files {
		ours.write(file.Name, string(file.Data))
		peer.write(file.Name, string(file.Data))
	}
	table("Task", "ms, ours / peer", "Ratio", "Bytes, ours / peer", "Ratio", "Commands, ours / peer", "Ratio", "The peer missed")
	var sums [6]float64
	for _, task := range tasks {
		var printed [2]string
		// The peer's logs span pages, and the tasks before are no part of this one.
		for _, log := range []string{"network requests", "console", "errors"} {
			peer.ok(append(strings.Fields(log), "--clear")...)
		}
		ms := medians(5, func() { printed[0] = ours.perform(task.path, task.ours) }, func() { printed[1] = peer.perform(task.path, task.peer) })
		ours.holds(printed[0], task.facts...)
		ours.holds(ours.ok("get", "title"), task.title)
		peer.holds(peer.ok("get", "title"), task.title)
		var missed []string
		for _, fact := range task.facts {
			if !strings.Contains(printed[1], fact) {
				missed = append(missed, fact)
			}
		}
		row := [6]float64{ms[0], ms[1], float64(len(printed[0])), float64(len(printed[1])), float64(len(task.ours) + 1), float64(len(task.peer) + 1)}
		for i := range row {
			sums[i] += row[i]
		}
		printTask(task.name, row, missed)
	}
	printTask("all five", sums, nil)
	table("Background process", "Resident MB")
	fmt.Printf("| chrome-use-proxy | %.0f |\n| the peer's daemon | %.0f |\n", residentMB(ours.json("data.proxy.pid", "status")), residentMB(peer.read("default.pid")))
}

func printTask(name string, row [6]float64, missed []string) {
	fmt.Printf("| %s | %s | %s | %s | %s |\n", name, versus(row[0], row[1], "%.0f"), versus(row[2], row[3], "%.0f"), versus(row[4], row[5], "%.0f"), strings.Join(missed, ", "))
}
