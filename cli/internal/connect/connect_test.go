package connect

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestProfileDirs(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"HOME": "/h", "LOCALAPPDATA": "/l"}[name] }
	for system, want := range map[string][]string{
		"darwin":  {"/h/Library/Application Support/Google/Chrome", "/h/Library/Application Support/Microsoft Edge"},
		"windows": {"/l/Google/Chrome/User Data", "/l/BraveSoftware/Brave-Browser/User Data"},
		"linux":   {"/h/.config/google-chrome", "/h/snap/chromium/common/chromium", "/h/.var/app/com.google.Chrome/config/google-chrome"},
	} {
		dirs := profileDirs(system, getenv)
		for i, dir := range want {
			if at := slices.Index(dirs, filepath.FromSlash(dir)); at < 0 || i == 0 && at != 0 {
				t.Errorf("%s: %s is at %d", system, dir, at)
			}
		}
	}
}

func TestOnlyRootGoesWithoutTheSandbox(t *testing.T) {
	for uid, want := range map[int]bool{0: true, 1000: false, -1: false} {
		if slices.Contains(new(Browser).launchFlags(uid), "--no-sandbox") != want {
			t.Errorf("uid %d", uid)
		}
	}
}
