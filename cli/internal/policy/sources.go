package policy

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

// ProjectFolder holds a project's limits, maps and flows.
const ProjectFolder = ".chrome-use"

// Settings are the limits from one place: the flags, the environment or a config file.
type Settings struct {
	AllowedDomains    []string `json:"allowedDomains" flag:"allowed-domains" value:"HOSTS" help:"until the session closes, reach only these: example.com,*.example.org"`
	ReadOnly          bool     `json:"readOnly" flag:"read-only" help:"refuse what could change a site, such as click, fill and eval"`
	ActionPolicy      string   `json:"actionPolicy" flag:"action-policy" value:"FILE" help:"allow, deny or hold commands by category"`
	ConfirmActions    []string `json:"confirmActions" flag:"confirm-actions" value:"CATEGORIES" help:"hold these until confirm or deny"`
	ContentBoundaries bool     `json:"contentBoundaries" flag:"content-boundaries" help:"put page text between markers that the page cannot forge"`
	ConfirmTimeout    uint     `json:"confirmTimeout"`
	Version           int      `json:"version"`
}

// Load adds up the person's config, that of every project above dir, the environment and the flags.
func Load(home, dir string, getenv func(string) string, flags Settings) (Limits, error) {
	l := Limits{denied: map[Category]string{}}
	for _, folder := range append([]string{home}, ProjectFolders(dir)...) {
		file, err := userfile.Read(filepath.Join(folder, "config.json"))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err == nil {
			err = l.addConfig(file)
		}
		if err != nil {
			return l, err
		}
	}
	variables, err := fromEnvironment(getenv)
	if err == nil {
		_, err = l.add(variables, "the environment", dir)
	}
	if err == nil {
		_, err = l.add(flags, "the command line", dir)
	}
	l.HoldFor = cmp.Or(l.HoldFor, longestHold)
	return l, err
}

const longestHold = 10 * time.Minute

// ProjectFolders lists where one could be, nearest first.
func ProjectFolders(dir string) (folders []string) {
	for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ProjectFolder))
	}
	return folders
}

func (l *Limits) addConfig(file userfile.File) error {
	var s Settings
	if err := file.DecodeStrict(&s); err != nil {
		return err
	} else if s.Version > 1 {
		return file.FaultAt("version", "this chrome-use reads version 1").Try("upgrade chrome-use")
	}
	field, err := l.add(s, file.Name, filepath.Dir(file.Name))
	return inFile(file, field, err)
}

// inFile gives a mistake in a value its line.
func inFile(file userfile.File, field string, err error) error {
	if !fault.Is(err, fault.Usage) {
		return err
	}
	return file.FaultAt(field, "%v", err).Try("%s", fault.From(err).Hint)
}

func fromEnvironment(getenv func(string) string) (s Settings, err error) {
	text := func(name string) string { return strings.TrimSpace(getenv("CHROME_USE_" + name)) }
	list := func(name string) []string {
		if text(name) == "" {
			return nil
		}
		return []string{text(name)}
	}
	// A word that is not plainly "off" switches a limit on.
	on := func(name string) bool {
		return !slices.Contains([]string{"", "0", "false", "off", "no"}, strings.ToLower(text(name)))
	}
	ms, err := strconv.ParseUint(cmp.Or(text("CONFIRM_TIMEOUT"), "0"), 10, 31)
	if err != nil {
		return s, fault.New(fault.Usage, "CHROME_USE_CONFIRM_TIMEOUT is not a whole number of milliseconds").Try("correct it, or unset it")
	}
	return Settings{
		AllowedDomains: list("ALLOWED_DOMAINS"), ReadOnly: on("READ_ONLY"), ActionPolicy: text("ACTION_POLICY"),
		ConfirmActions: list("CONFIRM_ACTIONS"), ContentBoundaries: on("CONTENT_BOUNDARIES"), ConfirmTimeout: uint(ms),
	}, nil
}

// add returns the name of the field that is wrong, if one is.
func (l *Limits) add(s Settings, place, dir string) (field string, err error) {
	if s.AllowedDomains != nil {
		domains, err := ParseDomains(s.AllowedDomains)
		if err != nil {
			return "allowedDomains", err
		}
		l.Domains = l.Domains.Within(domains)
	}
	held, err := parseCategories(s.ConfirmActions)
	if err != nil {
		return "confirmActions", err
	}
	l.held = append(l.held, held...)
	l.Boundaries = l.Boundaries || s.ContentBoundaries
	if ms := min(s.ConfirmTimeout, uint(longestHold.Milliseconds())); ms > 0 {
		l.HoldFor = min(cmp.Or(l.HoldFor, longestHold), time.Duration(ms)*time.Millisecond)
	}
	for _, category := range writing {
		if s.ReadOnly {
			l.denied[category] = "read-only in " + place
		}
	}
	if s.ActionPolicy == "" {
		return "", nil
	} else if !filepath.IsAbs(s.ActionPolicy) {
		s.ActionPolicy = filepath.Join(dir, s.ActionPolicy)
	}
	return "actionPolicy", l.addPolicy(s.ActionPolicy)
}

func (l *Limits) addPolicy(path string) error {
	var p struct {
		Default string   `json:"default"`
		Allow   []string `json:"allow"`
		Deny    []string `json:"deny"`
		Confirm []string `json:"confirm"`
		Version int      `json:"version"`
	}
	file, err := userfile.Read(path)
	if err == nil {
		err = file.DecodeStrict(&p)
	}
	switch p.Default = strings.ToLower(p.Default); {
	case err != nil:
		return err
	case p.Version > 1:
		return file.FaultAt("version", "this chrome-use reads version 1").Try("upgrade chrome-use")
	case p.Default != "" && p.Default != "allow" && p.Default != "deny":
		return file.FaultAt("default", "default is allow or deny")
	}
	allow, allowErr := parseCategories(p.Allow)
	deny, denyErr := parseCategories(p.Deny)
	held, heldErr := parseCategories(p.Confirm)
	l.held = append(l.held, held...)
	closed := p.Default == "deny" || p.Default == "" && p.Allow != nil
	for _, category := range categories {
		if slices.Contains(deny, category) || closed && !slices.Contains(allow, category) && !slices.Contains(held, category) {
			l.denied[category] = path
		}
	}
	return cmp.Or(inFile(file, "allow", allowErr), inFile(file, "deny", denyErr), inFile(file, "confirm", heldErr))
}
