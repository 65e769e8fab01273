package site

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/traffic"
	"chrome-use/cli/internal/userfile"
)

const (
	fileName = "actions.json"
	// FlowFolder, in the home, holds a map for each saved flow.
	FlowFolder = "flows"
)

// Source is a file that may hold a map.
type Source struct {
	Path string
	// host is the name of the site's folder in a storage checkout.
	host string
	// guessed is set for a file that may be another program's.
	guessed bool
}

// hostOf is the host of a URL or an origin, or "".
func hostOf(address string) string {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	scheme, rest, _ := strings.Cut(address, "://")
	u, err := url.Parse(scheme + "://" + rest[:strings.IndexAny(rest+"/", "/?#")])
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), "*."), "www.")
}

func covers(host, address string) bool {
	return host == "" || strings.HasSuffix("."+hostOf(address), "."+host)
}

// IsFor reports whether the map is for the site of a URL.
func (m *Map) IsFor(address string) bool { return m.source.isFor(m.Surface.Origin, address) }

func (s Source) isFor(origin, address string) bool {
	// Apps on localhost differ only in their ports.
	if u, err := url.Parse(origin); s.host == "" && err == nil && u.Port() != "" && !strings.HasSuffix(traffic.Origin(address), ":"+u.Port()) && strings.HasSuffix(traffic.Origin(origin), ":"+u.Port()) {
		return false
	}
	return covers(cmp.Or(s.host, hostOf(origin)), address)
}

func folders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, filepath.Join(dir, entry.Name()))
	}
	return names
}

// inCheckout lists a storage checkout's maps, the most private first. With a URL, only those of its site.
func inCheckout(root, address string) (found []Source) {
	if _, err := os.Stat(root); err != nil {
		return nil
	}
	scopes := filepath.Join(root, "scopes")
	for _, scope := range slices.Concat([]string{root, filepath.Join(scopes, "private")}, folders(filepath.Join(scopes, "shared")), []string{filepath.Join(scopes, "public")}) {
		for _, site := range folders(filepath.Join(scope, "sites")) {
			if host := hostOf(filepath.Base(site)); address == "" || covers(host, address) {
				_ = filepath.WalkDir(site, func(path string, _ fs.DirEntry, _ error) error {
					if filepath.Base(path) == fileName {
						found = append(found, Source{Path: path, host: host})
					}
					return nil
				})
			}
		}
	}
	return found
}

// Flows lists the saved flows.
func Flows(env *command.Env) (found []Source) {
	for _, path := range folders(env.Home.Path(FlowFolder)) {
		if filepath.Ext(path) == ".json" {
			found = append(found, Source{Path: path})
		}
	}
	return found
}

// Sources lists the file or the checkout that is named, or else every map that the caller has.
// A URL leaves out the folders of other sites.
func Sources(env *command.Env, named, address string) (found []Source) {
	if info, err := os.Stat(env.Path(named)); named != "" && (err != nil || !info.IsDir()) {
		return []Source{{Path: env.Path(named)}}
	}
	roots := []string{env.Path(named)}
	if named == "" {
		roots = policy.ProjectFolders(env.Dir)
		if _, err := os.Stat(env.Path(fileName)); err == nil {
			found = append(found, Source{Path: env.Path(fileName), guessed: true})
		}
		if storage := env.Getenv("CHROME_USE_STORAGE"); storage != "" {
			roots = append(roots, env.Path(storage))
		}
	}
	for _, root := range roots {
		if _, err := os.Stat(filepath.Join(root, fileName)); err == nil {
			found = append(found, Source{Path: filepath.Join(root, fileName)})
		}
		found = append(found, inCheckout(root, address)...)
	}
	if named == "" {
		found = append(found, Flows(env)...)
	}
	return found
}

// Load reads maps. If there are several, one that cannot be read is a notice and not an error.
func Load(env *command.Env, sources []Source) (all []*Map, err error) {
	for _, source := range sources {
		var m *Map
		file, err := userfile.Read(source.Path)
		if source.guessed && !strings.Contains(file.Text, `"`+fileName+`"`) {
			continue
		} else if err == nil {
			m, err = Parse(file, env.Commands)
		}
		switch {
		case err != nil && len(sources) == 1:
			return nil, err
		case err != nil:
			env.Notice("a map was left out: %v", err)
			continue
		}
		m.source = source
		all = append(all, m)
	}
	return all, nil
}

// Names lists the actions for a URL's site, without the cost of checking them.
func Names(env *command.Env, address string) (names []string) {
	for _, source := range Sources(env, "", address) {
		file, _ := userfile.Read(source.Path)
		root := gjson.Parse(file.Text)
		if root.Get("protocol").Str != fileName || !source.isFor(root.Get("surface.origin").Str, address) {
			continue
		}
		for _, name := range root.Get("tools.#.name").Array() {
			if !slices.Contains(names, name.Str) {
				names = append(names, name.Str)
			}
		}
	}
	return names
}
