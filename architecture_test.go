// Package chromeuse holds only the tests of the repository's shape.
package chromeuse

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func list(t *testing.T, format string) []string {
	out, err := exec.Command("go", "list", "-f", format, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func TestImportsRunOneWay(t *testing.T) {
	layers := []string{"cli", "cli/internal/commands", "cli/internal/browser", "refs", "cdp"}
	for _, line := range list(t, `{{.ImportPath}} {{join .Deps " "}}`) {
		names := strings.Fields(strings.ReplaceAll(line, "chrome-use/", ""))
		for _, dep := range names[1:] {
			upward := slices.Contains(layers, dep) && slices.Index(layers, dep) < slices.Index(layers, names[0])
			across := strings.HasPrefix(names[0], "cli") && dep == "proxy" || strings.HasPrefix(names[0], "proxy") && (dep == "refs" || strings.HasPrefix(dep, "cli"))
			if upward || across {
				t.Errorf("%s imports %s", names[0], dep)
			}
		}
	}
}

func TestInstallsTwoPrograms(t *testing.T) {
	if got := list(t, `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`); !slices.Equal(got, []string{"chrome-use/cli/chrome-use", "chrome-use/proxy/chrome-use-proxy"}) {
		t.Errorf("programs: %q", got)
	}
}

func TestProxyIsSmallAndKnowsNoPage(t *testing.T) {
	own, _ := filepath.Glob("proxy/*.go")
	lines := 0
	for _, path := range append(own, "proxy/chrome-use-proxy/main.go") {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		} else if strings.HasSuffix(path, "_test.go") {
			continue
		}
		lines += strings.Count(string(source), "\n")
		for _, method := range regexp.MustCompile(`"([A-Z]\w+)\.[a-z]\w*"`).FindAllStringSubmatch(string(source), -1) {
			if !slices.Contains([]string{"Proxy", "Target", "Browser"}, method[1]) {
				t.Errorf("%s names %s", path, method[0])
			}
		}
	}
	if lines < 100 || lines >= 1000 {
		t.Errorf("the proxy has %d lines", lines)
	}
}
