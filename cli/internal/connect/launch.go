package connect

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

func (b *Browser) executable() (string, error) {
	names := []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser"}
	switch named := cmp.Or(b.Executable, b.getenv("CHROME_USE_EXECUTABLE_PATH")); {
	case named != "":
		names = []string{named}
	case runtime.GOOS == "darwin":
		names = append(names, "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium")
	case runtime.GOOS == "windows":
		for _, base := range []string{"ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"} {
			names = append(names, filepath.Join(b.getenv(base), `Google\Chrome\Application\chrome.exe`), filepath.Join(b.getenv(base), `Chromium\Application\chrome.exe`))
		}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fault.New(fault.LaunchFailed, "no Chrome to launch; tried %q", names).Try("install Chrome or Chromium, or name it with --executable-path")
}

func (b *Browser) launchFlags(uid int) []string {
	flags := []string{
		"--user-data-dir=" + b.UserDataDir, "--remote-debugging-port=0", "--window-size=1280,800",
		"--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--password-store=basic", "--use-mock-keychain", "--log-level=3", "--enable-features=WebMCP",
	}
	if !b.Headed {
		flags = append(flags, "--headless")
	}
	if uid == 0 {
		flags = append(flags, "--no-sandbox") // Chrome will not start as root otherwise.
	}
	return append(flags, "about:blank")
}

// launch starts the browser unless it is running.
func (b *Browser) launch(ctx context.Context) error {
	program, err := b.executable()
	if err == nil {
		err = b.home.Prepare(filepath.Base(b.UserDataDir))
	}
	if err != nil {
		return err
	}
	unlock, err := state.Lock(ctx, b.UserDataDir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if Probe(ctx, b.PortFile()) == nil {
		return nil
	}
	log := b.UserDataDir + ".log"
	_ = os.Remove(b.PortFile())
	_ = os.Remove(log)
	exited, err := Detach(log, program, b.launchFlags(os.Geteuid())...)
	for err == nil && Probe(ctx, b.PortFile()) != nil {
		select {
		case why := <-exited:
			return fault.New(fault.LaunchFailed, "%s ended at once (%v): %s", program, why, lastLine(log)).Try("its output is in %s; --headed needs a display", log)
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(15 * time.Millisecond):
		}
	}
	if err != nil {
		return fault.New(fault.LaunchFailed, "%s did not start: %v", program, err).Try("its output is in %s", log)
	}
	return nil
}

// awaitProfile waits for a browser that is quitting to let go of its profile. One started before that would hand over to it and end.
func (b *Browser) awaitProfile(ctx context.Context) {
	lock := filepath.Join(b.UserDataDir, map[bool]string{true: "lockfile", false: "SingletonLock"}[runtime.GOOS == "windows"])
	for deadline := time.Now().Add(5 * time.Second); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Lstat(lock); err != nil {
			return
		}
	}
}
