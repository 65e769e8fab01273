// Package login is what keeps a person signed in: cookies and storage in the forms
// that other tools write, and passwords in the system's keyring.
package login

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/traffic"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

// Cookie is one cookie, in the protocol's own terms.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Domain starts with a dot unless the cookie is for that host alone.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in Unix seconds; 0 or -1 is the end of the browser's session.
	Expires      float64    `json:"expires,omitempty"`
	HTTPOnly     bool       `json:"httpOnly"`
	Secure       bool       `json:"secure"`
	SameSite     string     `json:"sameSite,omitempty"`
	PartitionKey *Partition `json:"partitionKey,omitempty"`
}

// Partition is the site under which alone a cookie is sent.
type Partition struct {
	TopLevelSite         string `json:"topLevelSite"`
	HasCrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

// For reports whether the cookie is sent to a host.
func (c Cookie) For(host string) bool {
	return c.Domain == host || strings.HasPrefix(c.Domain, ".") && strings.HasSuffix("."+host, c.Domain)
}

// Host is the cookie's domain without its dot.
func (c Cookie) Host() string { return strings.TrimPrefix(c.Domain, ".") }

// Expired reports whether setting the cookie would delete it.
func (c Cookie) Expired() bool { return c.Expires > 0 && c.Expires < float64(time.Now().Unix()) }

// Flaw says why Chrome would refuse the cookie, and repeats none of it.
func (c Cookie) Flaw() string {
	name := strings.ToLower(c.Name)
	switch {
	case c.Name == "" && c.Value == "":
		return "a cookie needs a name"
	case strings.ContainsAny(c.Name, "=;") || strings.Contains(c.Value, ";") || strings.ContainsFunc(c.Name+c.Value, unicode.IsControl):
		return "a cookie cannot hold ; or a control character, nor its name ="
	case len(c.Name)+len(c.Value) > 4096:
		return "a cookie holds at most 4096 bytes"
	case !policy.IsHost(c.Host()):
		return "the cookie's domain is not a host"
	case !strings.HasPrefix(c.Path, "/"):
		return "a cookie's path starts with /"
	case !c.Secure && (c.SameSite == "None" || c.PartitionKey != nil || strings.HasPrefix(name, "__secure-") || strings.HasPrefix(name, "__host-")):
		return "a cookie must be secure if it has SameSite=None, a partition, or a name like __Secure-"
	case strings.HasPrefix(name, "__host-") && (c.Path != "/" || c.Domain != c.Host()):
		return "a __Host- cookie has the path / and no domain"
	default:
		return ""
	}
}

// Item is one value of localStorage or sessionStorage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Origin is the storage of one origin. Playwright ignores SessionStorage.
type Origin struct {
	Origin         string `json:"origin"`
	LocalStorage   []Item `json:"localStorage"`
	SessionStorage []Item `json:"sessionStorage,omitempty"`
}

// State is cookies and storage.
type State struct {
	Cookies []Cookie
	Origins []Origin
}

// storageState is Playwright's file, with a version that Playwright ignores.
type storageState struct {
	Version int              `json:"version"`
	Cookies []exportedCookie `json:"cookies"`
	Origins []Origin         `json:"origins"`
}

// Encode writes Playwright's storageState format.
func (s State) Encode() []byte {
	file := storageState{1, []exportedCookie{}, append([]Origin{}, s.Origins...)}
	for _, c := range s.Cookies {
		e := exportedCookie{Name: c.Name, Value: &c.Value, Domain: c.Domain, Path: c.Path, Expires: cmp.Or(c.Expires, -1), HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: cmp.Or(c.SameSite, "Lax")}
		if c.PartitionKey != nil {
			e.PartitionKey, e.CrossSite = c.PartitionKey.TopLevelSite, &c.PartitionKey.HasCrossSiteAncestor
		}
		file.Cookies = append(file.Cookies, e)
	}
	data, _ := json.MarshalIndent(file, "", "  ")
	return append(data, '\n')
}

// ParseState reads that format.
func ParseState(file userfile.File) (s State, err error) {
	var stored storageState
	switch err := file.Decode(&stored); {
	case err != nil:
		return s, err
	case stored.Version > 1:
		return s, fault.New(fault.StateTooNew, "%s has format %d, and this chrome-use reads 1", file.Name, stored.Version).Try("upgrade chrome-use")
	case stored.Cookies == nil && stored.Origins == nil:
		return s, file.Fault(0, "it has neither cookies nor origins").Try("make one with: chrome-use state save PATH")
	}
	for i, origin := range stored.Origins {
		if stored.Origins[i].Origin = traffic.Origin(origin.Origin); stored.Origins[i].Origin == "" {
			return s, file.FaultAt(fmt.Sprint("origins.", i), "an origin looks like https://example.com")
		}
	}
	s.Origins = stored.Origins
	s.Cookies, err = fromExport(file, "cookies.", stored.Cookies, Cookie{Path: "/"})
	return s, err
}
