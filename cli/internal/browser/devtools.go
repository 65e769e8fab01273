package browser

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chrome-use/internal/fault"
)

// Storing is one use of localStorage or sessionStorage. With neither Set nor Clear it only reads.
type Storing struct {
	Area  string      `json:"area"`
	Set   [][2]string `json:"set,omitempty"`
	Clear bool        `json:"clear,omitempty"`
}

// Storage changes the page's storage, or the chosen frame's, and returns what it then holds.
func (t *Tab) Storage(ctx context.Context, s Storing) (items [][2]string, err error) {
	f, err := t.scope(ctx)
	if err != nil {
		return nil, err
	}
	return f.storage(ctx, s)
}

func (f *frame) storage(ctx context.Context, s Storing) (items [][2]string, err error) {
	var r *refusal
	if err = f.call(ctx, "storage", s, &items); errors.As(err, &r) {
		return nil, fault.New(fault.Code(r.Code), "%s", r.Detail).Try("see where the tab is, and what it holds: chrome-use get url")
	}
	return items, err
}

// PushState moves a single-page app to another URL of its origin, with no load.
func (t *Tab) PushState(ctx context.Context, url string) error {
	var r *refusal
	var reached string
	t.driver.acted = true
	if err := t.main().call(ctx, "pushState", params{"url": url}, &reached); errors.As(err, &r) {
		return fault.New(fault.NavigationFailed, "%s", r.Detail).Try("for another origin: chrome-use open URL")
	} else if err != nil {
		return err
	}
	t.did("pushed " + reached)
	return nil
}

// Grid switches the overlay, and reports whether it is now on.
func (t *Tab) Grid(ctx context.Context, step int) (on bool, err error) {
	err = t.main().call(ctx, "grid", params{"step": step}, &on)
	return on, err
}

// Vitals are the Web Vitals so far, in milliseconds but for CLS. One that has not happened is nil.
type Vitals struct {
	LCP        *float64 `json:"lcp"`
	CLS        *float64 `json:"cls"`
	INP        *float64 `json:"inp"`
	FCP        *float64 `json:"fcp"`
	TTFB       *float64 `json:"ttfb"`
	LCPElement string   `json:"lcpElement,omitempty"`
}

// Vitals reads them from the page.
func (t *Tab) Vitals(ctx context.Context) (v Vitals, err error) {
	main := t.main()
	if err = main.call(ctx, "vitals", nil, &v); err == nil && v.LCPElement != "" {
		v.LCPElement = shortened(main.element(v.LCPElement).Node).Brief()
	}
	return v, err
}

// Raw sends a caller's own method to the active tab or to the browser.
func (d *Driver) Raw(ctx context.Context, method string, p json.RawMessage, toBrowser bool) (json.RawMessage, error) {
	domains, err := d.AllowedDomains(ctx)
	if err != nil {
		return nil, err
	}
	if area, _, _ := strings.Cut(method, "."); domains != nil && (toBrowser || slices.Contains([]string{"Fetch", "Network", "Storage", "DOMStorage", "IndexedDB"}, area) || strings.HasSuffix(method, "Cookie")) {
		return nil, fault.New(fault.DomainNotAllowed, "%s could reach past the allowed domains. Nothing was sent.", method).Try("use the network, cookies and tab commands")
	}
	call := d.Call
	if !toBrowser {
		t, err := d.AnyTab(ctx)
		if err == nil && isBrowserPage(t.URL) {
			err = restricted(t.URL)
		} else if err == nil {
			err = domains.Check(t.URL)
		}
		if err == nil && t.obstacle() == nil {
			err = t.prepare(ctx)
		}
		if err != nil {
			return nil, err
		}
		call = func(ctx context.Context, method string, p any) (gjson.Result, error) {
			if t.obstacle() == nil {
				return t.Call(ctx, method, p)
			}
			raw, err := t.send(method, p).Wait(ctx)
			return gjson.ParseBytes(raw), err
		}
	}
	d.acted = true
	reply, err := call(ctx, method, p)
	return json.RawMessage(reply.Raw), err
}
