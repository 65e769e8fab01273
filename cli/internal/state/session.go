package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"chrome-use/internal/fault"
	"chrome-use/refs"
)

// Session is one caller's tabs, refs and settings.
type Session struct {
	Version int `json:"version"`
	// Browser is set once a flag has chosen one, and holds until the session closes.
	Browser *Endpoint `json:"browser,omitempty"`
	// Active maps a browser's key to the target that commands go to.
	Active map[string]string `json:"active"`
	// Tabs maps a target id to a tab of this session.
	Tabs map[string]*Tab `json:"tabs"`
	Refs refs.Book       `json:"refs"`
	// Profile is the browser context that new tabs open in.
	Profile string `json:"profile,omitempty"`
	// Front holds the tabs that were in front when last seen.
	Front []string `json:"front,omitempty"`
	// Note says why the session is doing what it does.
	Note string `json:"note,omitempty"`
	// NoBadge keeps the badge out of this session's tabs.
	NoBadge bool `json:"noBadge,omitempty"`
	// Overrides hold in every tab of the session, from that tab's next command on.
	Overrides Overrides `json:"overrides,omitzero"`
	// Recordings maps har, video, trace or profile to the one that is running.
	Recordings map[string]Recording `json:"recordings,omitempty"`
	// Sites lists the origins that the session's tabs have been at.
	Sites []string `json:"sites,omitempty"`
	// Restored is the run of a launched browser that the session's kept login was loaded into.
	Restored string `json:"restored,omitempty"`

	Name string `json:"-"`
	// Damaged is where an unreadable file was moved to.
	Damaged string `json:"-"`

	home   Home
	stored []byte
}

// Endpoint says which browser to use. At most one of its first three fields is set.
type Endpoint struct {
	UserDataDir string `json:"userDataDir,omitempty"`
	CDP         string `json:"cdp,omitempty"`
	Launch      bool   `json:"launch,omitempty"`
	Headed      bool   `json:"headed,omitempty"`
	Executable  string `json:"executable,omitempty"`
}

// Tab is a tab that a session made or was told to take.
type Tab struct {
	ID      string `json:"id"`
	Label   string `json:"label,omitempty"`
	Browser string `json:"browser"`
	Made    bool   `json:"made,omitempty"`
	// Instance tells this run of Chrome from the next.
	Instance string `json:"instance,omitempty"`
	// Mark is the first entry in the history of a tab that the session made, and LastURL
	// is where it last was. They find it again once Chrome has discarded its page.
	Mark    string `json:"mark,omitempty"`
	LastURL string `json:"lastUrl,omitempty"`
	// Opener is the target whose action opened this tab.
	Opener string `json:"opener,omitempty"`
	// Frame is the frame that selectors start from; empty is the page.
	Frame string `json:"frame,omitempty"`
	// Picture is the hash of the last screenshot.
	Picture string `json:"picture,omitempty"`
	Attachment
}

// Attachment is what holds only while one CDP session to the tab lasts.
type Attachment struct {
	Epoch   int64  `json:"epoch,omitempty"`
	Session string `json:"session,omitempty"`
	// Ready is set once the page has answered the calls that prepare it.
	Ready bool `json:"ready,omitempty"`
	Mac   bool `json:"mac,omitempty"`
	// Frames maps a frame id to the way into it.
	Frames map[string]*Frame `json:"frames,omitempty"`
	// Children maps a frame that has a process of its own to its CDP session.
	Children map[string]string `json:"children,omitempty"`
	// Pointer and Buttons are where the mouse is and what it holds.
	Pointer [2]float64 `json:"pointer,omitzero"`
	Buttons int        `json:"buttons,omitempty"`
	// Held lists the keys that keydown left down.
	Held []string `json:"held,omitempty"`
	// Applied is the revision of the overrides that are in force, with the ids of their
	// scripts and the CDP session of the helper that answers for them.
	Applied string   `json:"applied,omitempty"`
	Scripts []string `json:"scripts,omitempty"`
	Gate    string   `json:"gate,omitempty"`
	// ConsoleFrom and NetworkFrom are the last events that --clear put out of sight.
	ConsoleFrom int64 `json:"consoleFrom,omitempty"`
	NetworkFrom int64 `json:"networkFrom,omitempty"`
}

// Frame is the way into one frame's isolated world.
type Frame struct {
	Session string `json:"session"`
	// Handle is the object id of the frame's document.
	Handle  string `json:"handle,omitempty"`
	Context int    `json:"context,omitempty"`
	// PageHandle is the same document in the page's own world, once that was needed.
	PageHandle string `json:"pageHandle,omitempty"`
	// Parent and Element locate the frame's element; the page has neither.
	Parent  string `json:"parent,omitempty"`
	Element int    `json:"element,omitempty"`
}

// CheckName refuses a name that could not be a file's.
func CheckName(kind, name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || len(name) > 100 || name[0] == '.' || strings.ContainsFunc(name, odd) {
		return fault.New(fault.Usage, "%q cannot be a %s name", name, kind).Try("use up to 100 letters, digits, dots, dashes and underscores")
	}
	return nil
}

// SessionPath is a file of a session, by its ending.
func (h Home) SessionPath(name, ending string) string { return h.Path("sessions", name+ending) }

// SessionNames lists the sessions that have a file.
func (h Home) SessionNames() []string {
	var names []string
	entries, _ := os.ReadDir(h.Path("sessions"))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	return names
}

// ReadSession reads a session without its lock.
func (h Home) ReadSession(name string) (*Session, error) {
	s := h.newSession(name)
	var err error
	if s.stored, err = ReadJSON(h.SessionPath(name, ".json"), s); err != nil {
		return h.newSession(name), err
	}
	if s.Active == nil || s.Tabs == nil || slices.Contains(s.Refs.Documents, nil) || s.hasHoles() {
		return h.newSession(name), fault.New(fault.StateDamaged, "%s is damaged", h.SessionPath(name, ".json"))
	}
	if s.stored == nil {
		s.stored, _ = json.Marshal(s)
	}
	return s, nil
}

func (s *Session) hasHoles() bool {
	for _, tab := range s.Tabs {
		if tab == nil {
			return true
		}
		for _, frame := range tab.Frames {
			if frame == nil {
				return true
			}
		}
	}
	return false
}

func (h Home) newSession(name string) *Session {
	return &Session{Version: Version, Name: name, home: h, Active: map[string]string{}, Tabs: map[string]*Tab{}}
}

// LockSession waits for the session's turn and reads it. A damaged file is set
// aside, and the session starts afresh.
func (h Home) LockSession(ctx context.Context, name string) (s *Session, unlock func(), err error) {
	if err := h.Prepare("sessions"); err != nil {
		return nil, nil, err
	}
	unlock, err = Lock(ctx, h.SessionPath(name, ".lock"))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil, fault.New(fault.SessionBusy, "another command of session %q is still running. Nothing was done.", name).Try("run it again, or work in parallel under another --session NAME")
	} else if err != nil {
		return nil, nil, err
	}
	if s, err = h.ReadSession(name); fault.Is(err, fault.StateDamaged) {
		s.Damaged = h.SessionPath(name, ".damaged")
		// Refs from before must not come to mean other elements.
		s.Refs.Last = h.refCeiling(name)
		err = os.Rename(h.SessionPath(name, ".json"), s.Damaged)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	if s.Refs.Last == 0 {
		s.Refs.Last = h.refCeiling(name)
	}
	return s, unlock, nil
}

// refStep is how far the ceiling is raised at a time.
const refStep = 1000

// refCeiling is a number above every ref that the session has given out. It is
// the length of a file, so it outlives damage to the content of any.
func (h Home) refCeiling(name string) int {
	info, err := os.Stat(h.SessionPath(name, ".refs"))
	if err != nil {
		return 0
	}
	return int(info.Size()) * refStep
}

// Save writes the session if it has changed.
func (s *Session) Save() error {
	data, err := json.Marshal(s)
	if err != nil || bytes.Equal(data, s.stored) {
		return err
	}
	if s.Refs.Last > s.home.refCeiling(s.Name) {
		if err := WriteFile(s.home.SessionPath(s.Name, ".refs"), make([]byte, s.Refs.Last/refStep+1)); err != nil {
			return err
		}
	}
	if err := WriteFile(s.home.SessionPath(s.Name, ".json"), data); err != nil {
		return err
	}
	s.stored = data
	return nil
}

// TabPath is a file that belongs to one of the session's tabs.
func (s *Session) TabPath(target, ending string) string {
	return s.home.Path("sessions", "tab-"+filepath.Base(target)+ending)
}

// Forget drops a tab and its files.
func (s *Session) Forget(target string) {
	if tab := s.Tabs[target]; tab != nil && s.Active[tab.Browser] == target {
		delete(s.Active, tab.Browser)
	}
	delete(s.Tabs, target)
	_ = os.Remove(s.TabPath(target, ".seen"))
	_ = os.Remove(s.TabPath(target, ".projected"))
}

// Reset ends the session's settings. Its refs are never given out again.
func (s *Session) Reset() {
	fresh := s.home.newSession(s.Name)
	fresh.Recordings = s.Recordings // They can still be exported.
	fresh.Refs.Last, fresh.stored, fresh.Active, fresh.Tabs = s.Refs.Last, s.stored, s.Active, s.Tabs
	*s = *fresh
}

// Remove deletes the session's files, all but its lock, for which another command may be waiting.
func (s *Session) Remove() {
	for _, ending := range []string{".json", ".damaged"} {
		_ = os.Remove(s.home.SessionPath(s.Name, ending))
	}
	for kind := range s.Recordings {
		_ = os.RemoveAll(s.Spool(kind))
	}
}

// SessionBrowser is the browser that a session has chosen, if it has. It needs no lock.
func (h Home) SessionBrowser(name string) (endpoint *Endpoint) {
	data, _ := os.ReadFile(h.SessionPath(name, ".json"))
	if raw := gjson.GetBytes(data, "browser").Raw; raw != "" && json.Unmarshal([]byte(raw), &endpoint) != nil {
		return nil
	}
	return endpoint
}
