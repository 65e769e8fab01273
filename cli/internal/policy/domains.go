package policy

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"chrome-use/cli/internal/secret"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// Domains are the hosts that may be reached: "example.com" alone, or "*.example.com" and all
// below it. Nil allows everything, and an empty list nothing.
type Domains []string

// ParseDomains reads hosts as people list them.
func ParseDomains(list []string) (Domains, error) {
	domains := Domains{}
	for entry := range entries(list) {
		name, wild := strings.CutPrefix(entry, "*.")
		host := canonical(name)
		if host == "" {
			return nil, fault.New(fault.Usage, "%q is not a host", entry).Try("list hosts with no scheme, port or path: example.com,*.example.org")
		}
		domains = append(domains, map[bool]string{true: "*."}[wild]+host)
	}
	return domains, nil
}

func entries(list []string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.Join(list, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// canonical is a host as Chrome would look it up, or "" for what is none.
func canonical(host string) string {
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && ip.Is6() {
		return "[" + ip.String() + "]"
	}
	ascii, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	ascii = strings.TrimSuffix(ascii, ".")
	if err != nil || strings.Trim(ascii, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" || slices.Contains(strings.Split(ascii, "."), "") {
		return ""
	}
	return ascii
}

// IsHost reports whether a text is a host's name or address.
func IsHost(text string) bool { return canonical(text) != "" }

func (d Domains) covers(entry string) bool {
	return slices.ContainsFunc(d, func(own string) bool {
		parent, wild := strings.CutPrefix(own, "*")
		return own == entry || wild && strings.HasSuffix("."+entry, parent)
	})
}

// Within keeps what both lists allow.
func (d Domains) Within(other Domains) Domains {
	if d == nil {
		return other
	} else if other == nil {
		return d
	}
	both := slices.DeleteFunc(append(append(Domains{}, d...), other...), func(entry string) bool { return !d.covers(entry) || !other.covers(entry) })
	slices.Sort(both)
	return slices.Compact(both)
}

// AllowsHost reports whether a host is among them.
func (d Domains) AllowsHost(host string) bool {
	return d == nil || canonical(host) != "" && d.covers(canonical(host))
}

// Allows reports whether a URL may be loaded. It finds the host as Chrome does, where a backslash is a slash.
func (d Domains) Allows(url string) bool {
	if d == nil || url == "" || url == "about:blank" || strings.HasPrefix(url, "about:blank#") {
		return true
	}
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(url, "blob:"), "://")
	host := rest[:strings.IndexAny(rest+"/", `/?#\`)]
	host = host[strings.LastIndexByte(host, '@')+1:]
	if at := strings.LastIndexByte(host, ':'); at > strings.LastIndexByte(host, ']') {
		host = host[:at]
	}
	return slices.Contains([]string{"http", "https", "ws", "wss"}, strings.ToLower(scheme)) && d.AllowsHost(host)
}

// Check fails for a URL that may not be loaded.
func (d Domains) Check(url string) error {
	if d.Allows(url) {
		return nil
	}
	return fault.New(fault.DomainNotAllowed, "%s is outside the allowed domains (%s)", printable.Shorten(secret.OutOfURL(url), 200), cmp.Or(strings.Join(d, ", "), "the lists in force share no host")).
		Try("stay on those sites, or ask the person to allow more")
}
