package connect

import (
	"path/filepath"
	"strings"
)

const portFileName = "DevToolsActivePort"

// profileDirs lists the usual user data folders, Chrome's stable channel first.
func profileDirs(goos string, getenv func(string) string) (dirs []string) {
	under := func(base, names, suffix string) {
		for name := range strings.SplitSeq(names, ",") {
			dirs = append(dirs, filepath.Join(base, filepath.FromSlash(name), suffix))
		}
	}
	home := getenv("HOME")
	switch goos {
	case "darwin":
		under(filepath.Join(home, "Library", "Application Support"), "Google/Chrome,Google/Chrome Beta,Google/Chrome Dev,Google/Chrome Canary,"+
			"Chromium,Microsoft Edge,Microsoft Edge Beta,Microsoft Edge Dev,BraveSoftware/Brave-Browser", "")
	case "windows":
		under(getenv("LOCALAPPDATA"), "Google/Chrome,Google/Chrome Beta,Google/Chrome Dev,Google/Chrome SxS,"+
			"Chromium,Microsoft/Edge,Microsoft/Edge Beta,Microsoft/Edge Dev,BraveSoftware/Brave-Browser", "User Data")
	default:
		config := getenv("XDG_CONFIG_HOME")
		if config == "" {
			config = filepath.Join(home, ".config")
		}
		under(config, "google-chrome,google-chrome-beta,google-chrome-unstable,google-chrome-canary,"+
			"chromium,microsoft-edge,microsoft-edge-beta,microsoft-edge-dev,BraveSoftware/Brave-Browser", "")
		under(filepath.Join(home, "snap"), "chromium/common/chromium,brave/current/.config/BraveSoftware/Brave-Browser", "")
		under(filepath.Join(home, ".var", "app"), "com.google.Chrome/config/google-chrome,org.chromium.Chromium/config/chromium,"+
			"com.microsoft.Edge/config/microsoft-edge,com.brave.Browser/config/BraveSoftware/Brave-Browser", "")
	}
	return dirs
}
