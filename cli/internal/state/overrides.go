package state

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
)

// Overrides is what a session changes in each of its tabs, and in no other.
type Overrides struct {
	Screen *Screen `json:"screen,omitempty"`
	// Media maps a media feature, or "type", to its value.
	Media       map[string]string `json:"media,omitempty"`
	Geo         *[2]float64       `json:"geo,omitempty"`
	Offline     bool              `json:"offline,omitempty"`
	Timezone    string            `json:"timezone,omitempty"`
	Locale      string            `json:"locale,omitempty"`
	InitScripts []string          `json:"initScripts,omitempty"`
	// Headers maps an origin to the headers that go to it.
	Headers map[string]map[string]string `json:"headers,omitempty"`
	Routes  []Route                      `json:"routes,omitempty"`
	// Domains, unless nil, are the only hosts that may be reached.
	Domains []string `json:"domains,omitzero"`
}

// Screen is a viewport, and the device that has it.
type Screen struct {
	Width     int     `json:"width"`
	Height    int     `json:"height"`
	Scale     float64 `json:"scale"`
	Mobile    bool    `json:"mobile,omitempty"`
	UserAgent string  `json:"userAgent,omitempty"`
}

// Route answers the requests that match a glob.
type Route struct {
	Glob        string `json:"glob"`
	Abort       bool   `json:"abort,omitempty"`
	Status      int    `json:"status,omitempty"`
	Body        string `json:"body,omitempty"`
	ContentType string `json:"contentType,omitempty"`
}

// Revision differs whenever the overrides do. It is empty for none.
func (o Overrides) Revision() string {
	if reflect.ValueOf(o).IsZero() {
		return ""
	}
	data, _ := json.Marshal(o)
	if string(data) == "{}" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// Intercepts reports whether each request must wait for an answer.
func (o Overrides) Intercepts() bool { return len(o.Headers)+len(o.Routes) > 0 || o.Domains != nil }

// Recording is a capture that has been started.
type Recording struct {
	// Session is the CDP session that it runs in.
	Session string `json:"session"`
	Target  string `json:"target"`
	// Path is where it is to go, if that was said at the start.
	Path string `json:"path,omitempty"`
}

// Spool is the folder that holds a recording until it has been exported.
func (s *Session) Spool(kind string) string { return s.home.SessionPath(s.Name, "."+kind+".spool") }
