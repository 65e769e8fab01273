package golden

import (
	"errors"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"chrome-use/golden/internal/rig"
)

// TestScenarios runs testdata/*.txtar. docs/contributing.md describes their commands.
func TestScenarios(t *testing.T) {
	needsBrowser(t)
	browser, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			name := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
			site := rig.Serve(name, env.WorkDir)
			env.Values["site"] = site
			env.Vars = append(append(env.Vars, browser...), "PATH="+binDir+string(os.PathListSeparator)+env.Getenv("PATH"),
				"SITE="+site.URL, "OTHER="+site.Other, fmt.Sprintf("CHROME_USE_SESSION=%s-%d", name, os.Getpid()))
			cli := rig.CLI{Program: filepath.Join(binDir, "chrome-use"), Env: env.Vars}
			env.Defer(func() { cli.Run("close"); site.Close() })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"cu": cu, "mask": mask, "page": page, "js": js, "fails": fails, "ref": ref, "json": jsonPath, "under": under, "recorded": recorded, "picture": picture,
			"awaits": awaits, "mcp": mcp,
		},
	})
}

func cu(ts *testscript.TestScript, neg bool, args []string) {
	if err := ts.Exec("chrome-use", args...); (err != nil) != neg {
		ts.Fatalf("unexpected outcome: %v", err)
	}
}

func page(ts *testscript.TestScript, _ bool, args []string) {
	site := ts.Value("site").(*rig.Site)
	cu(ts, false, []string{"open", site.URL + site.Add(args[0])})
}

func js(ts *testscript.TestScript, _ bool, args []string) {
	cu(ts, false, []string{"eval", "--", args[0]})
	if got := strings.TrimSpace(ts.ReadFile("stdout")); got != args[1] {
		ts.Fatalf("got %s, want %s", got, args[1])
	}
}

// fails checks a command's code and status, and leaves its error and hint on stdout.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("chrome-use", append([]string{"--json"}, args[1:]...)...)
	out := gjson.Parse(ts.ReadFile("stdout"))
	status := map[bool]int{true: 2, false: 1}[args[0] == "usage" || args[0] == "invalid_selector"]
	var exit *exec.ExitError
	if !errors.As(err, &exit) || exit.ExitCode() != status || out.Get("code").Str != args[0] || out.Get("success").Bool() {
		ts.Fatalf("want code %s and status %d, got %v", args[0], status, err)
	}
	_, _ = fmt.Fprintf(ts.Stdout(), "%s\n%s\n", out.Get("error").Str, out.Get("hint").Str)
}

func ref(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(`(@e\d+) .*`+regexp.QuoteMeta(args[1])).FindAllStringSubmatch(ts.ReadFile("stdout"), -1)
	if len(found) != 1 {
		ts.Fatalf("%d lines with a ref hold %q", len(found), args[1])
	}
	ts.Setenv(args[0], found[0][1])
}

// jsonPath compares a value of the JSON on stdout, or stores it when given "as NAME".
func jsonPath(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile("stdout")
	got := gjson.Get(text, args[0]).String()
	switch {
	case !gjson.Valid(text):
		ts.Fatalf("stdout is not JSON")
	case len(args) == 3 && got != "":
		ts.Setenv(args[2], got)
	case got != args[1]:
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

func under(ts *testscript.TestScript, _ bool, args []string) {
	if most, _ := strconv.Atoi(args[0]); len(ts.ReadFile("stdout")) >= most {
		ts.Fatalf("stdout has %d bytes", len(ts.ReadFile("stdout")))
	}
}

func recorded(ts *testscript.TestScript, _ bool, args []string) {
	if got := ts.Value("site").(*rig.Site).Recorded(); strings.Join(got, "\n") != strings.Join(args, "\n") {
		ts.Fatalf("the server recorded %q", got)
	}
}

// picture checks an image's size (WxH, with * for any) and the colours at points (X,Y=rrggbb).
func picture(ts *testscript.TestScript, neg bool, args []string) {
	img, _, err := image.Decode(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	size := fmt.Sprintf("%dx%d", img.Bounds().Dx(), img.Bounds().Dy())
	if fits, _ := filepath.Match(args[1], size); !fits {
		ts.Fatalf("the picture is %s", size)
	}
	for _, probe := range args[2:] {
		var x, y int
		var want string
		_, err := fmt.Sscanf(probe, "%d,%d=%s", &x, &y, &want)
		ts.Check(err)
		r, g, b, _ := img.At(x, y).RGBA()
		if got := fmt.Sprintf("%02x%02x%02x", r>>8, g>>8, b>>8); (got != want) != neg {
			ts.Fatalf("%d,%d is %s", x, y, got)
		}
	}
}

// mask writes the site's address, which changes from run to run, as SITE in stdout.
func mask(ts *testscript.TestScript, _ bool, _ []string) {
	_, _ = fmt.Fprint(ts.Stdout(), strings.ReplaceAll(ts.ReadFile("stdout"), ts.Getenv("SITE"), "SITE"))
}

// awaits waits, with no command running, until the server has recorded a text.
func awaits(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(rig.Until(args[0], func() bool { return slices.Contains(ts.Value("site").(*rig.Site).Recorded(), args[0]) }))
}

// mcp runs mcp_client.mjs, which prints a list of the results.
func mcp(ts *testscript.TestScript, _ bool, args []string) {
	client, err := filepath.Abs("mcp_client.mjs")
	ts.Check(err)
	ts.Check(ts.Exec("node", append([]string{client}, args...)...))
}
