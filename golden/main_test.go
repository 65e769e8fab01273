// Package golden tests the real binaries against a live Chromium.
package golden

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"chrome-use/golden/internal/rig"
)

var (
	update = flag.Bool("update", false, "rewrite the expected output inside the scenarios")
	live   = flag.Bool("live", false, "run the scenarios in your own approved Chrome")

	// scratch is short, since it holds sockets.
	scratch, binDir string
	cleanUp         []func()
)

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	if scratch, err = os.MkdirTemp("", "cu"); err == nil {
		binDir = filepath.Join(scratch, "bin")
		err = rig.Build(binDir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	for _, undo := range cleanUp {
		undo()
	}
	_ = os.RemoveAll(scratch)
	os.Exit(status)
}

func needsBrowser(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Chromium")
	}
}

func newCLI(dir, profile string) rig.CLI {
	return rig.CLI{Program: filepath.Join(binDir, "chrome-use"), Dir: dir, Env: []string{
		"CHROME_USE_HOME=" + filepath.Join(dir, "home"), "CHROME_USE_USER_DATA_DIR=" + profile, "CHROME_USE_SESSION=", "CODEX_THREAD_ID=", "CHROME_USE_VAULT=file",
	}}
}

// shared is the one browser and proxy that all scenarios use, each in a session of its own.
var shared = sync.OnceValues(func() ([]string, error) {
	if *live {
		return []string{"HOME=" + os.Getenv("HOME"), "CHROME_USE_HOME=" + os.Getenv("CHROME_USE_HOME"), "CHROME_USE_USER_DATA_DIR=" + os.Getenv("CHROME_USE_USER_DATA_DIR")}, nil
	}
	chromium, err := rig.StartHeadless(filepath.Join(scratch, "profile"))
	if err != nil {
		return nil, err
	}
	cli := newCLI(scratch, chromium.Profile)
	cleanUp = append(cleanUp, func() { cli.Run("proxy", "stop", "--force"); chromium.Kill() })
	return cli.Env, nil
})
