package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// loadGrace is how long a page that has its content may keep a caller waiting for its images and scripts.
const loadGrace = 3 * time.Second

// The states that a navigation passes through.
const (
	Committed     = "commit"
	ContentLoaded = "domcontentloaded"
	Loaded        = "load"
	NetworkIdle   = "networkidle"
)

// Page is where a tab is.
type Page struct {
	Title string `json:"title"`
	URL   string `json:"url"`
	// Status is the HTTP status of the document, if it has one.
	Status int `json:"status,omitempty"`
	// Reached is the load state, while it is short of load.
	Reached string `json:"reached,omitempty"`
	// Faults counts the exceptions, and the site's own scripts, styles and data that failed, while it loaded.
	Faults int `json:"faults,omitempty"`
}

// Text is the page on one line.
func (p Page) Text() string {
	text := printable.Quote(printable.Shorten(p.Title, 200)) + " " + printable.Shorten(p.URL, 500)
	if p.Status >= 400 {
		text += fmt.Sprintf(" (HTTP %d)", p.Status)
	}
	if p.Reached != "" {
		text += " (still loading; reached " + p.Reached + ")"
	}
	if p.Faults > 0 {
		text += fmt.Sprintf(" (%d error(s); see: chrome-use errors)", p.Faults)
	}
	return text
}

// Loading says what a navigation waits for. With no Until it is load, but only for loadGrace after the content is in.
type Loading struct{ Until string }

// progress is how far a frame's latest navigation has come.
type progress struct {
	requested, started, committed, contentLoaded, stopped bool
	sameDocument                                          bool
	url, failure                                          string
	status                                                int
}

func progressOf(events []event, frameID string) (p progress) {
	request := ""
	for _, e := range events {
		ours := cmp.Or(e.Get("frameId").Str, e.Get("frame.id").Str) == frameID
		switch {
		case e.method == "Page.domContentEventFired":
			p.contentLoaded = p.contentLoaded || p.committed
		case e.method == "Page.loadEventFired":
			p.stopped = p.stopped || p.committed
		case e.method == "Network.loadingFailed" && e.Get("requestId").Str == request:
			p.failure = e.Get("errorText").Str
		case !ours:
		case e.method == "Page.frameRequestedNavigation":
			p.requested = p.requested || e.Get("disposition").Str == "currentTab"
		case e.method == "Page.frameStartedNavigating":
			if !strings.Contains(strings.ToLower(e.Get("navigationType").Str), "samedocument") {
				p, request = progress{started: true, url: e.Get("url").Str}, e.Get("loaderId").Str
			}
		case e.method == "Network.responseReceived" && e.Get("requestId").Str == request:
			p.status = int(e.Get("response.status").Int())
		case e.method == "Page.frameNavigated":
			p.started, p.committed, p.contentLoaded = true, true, false
			p.url = cmp.Or(e.Get("frame.unreachableUrl").Str, e.Get("frame.url").Str+e.Get("frame.urlFragment").Str)
			p.stopped = e.Get("type").Str == "BackForwardCacheRestore"
		case e.method == "Page.navigatedWithinDocument":
			p.sameDocument, p.requested = true, false
		case e.method == "Page.frameStoppedLoading" || e.method == "Page.frameDetached":
			p.stopped = p.started
		}
	}
	return p
}

func (p progress) reached() string {
	switch {
	case p.stopped || !p.started && p.sameDocument:
		return Loaded
	case p.contentLoaded:
		return ContentLoaded
	case p.committed:
		return Committed
	default:
		return ""
	}
}

func (p progress) has(state string) bool {
	order := map[string]int{Committed: 1, ContentLoaded: 2, Loaded: 3, NetworkIdle: 3}
	return order[p.reached()] >= order[state]
}

// Page reads the tab's title and URL.
func (t *Tab) Page(ctx context.Context) (Page, error) { return t.main().page(ctx) }

func (f *frame) page(ctx context.Context) (Page, error) {
	var facts struct {
		Page
		ReadyState string
	}
	err := f.call(ctx, "pageFacts", nil, &facts)
	if strings.HasPrefix(facts.URL, "chrome-error:") {
		facts.URL = f.tab.URL
	}
	facts.Reached = map[string]string{"loading": Committed, "interactive": ContentLoaded}[facts.ReadyState]
	return facts.Page, err
}

// Open loads a URL in the session's tab, which it makes if there is none.
func (d *Driver) Open(ctx context.Context, url string, loading Loading) (Page, error) {
	if isBrowserPage(url) {
		return Page{}, restricted(url)
	}
	if err := d.Domains.Check(url); err != nil {
		return Page{}, err
	}
	t, err := d.AnyTab(ctx)
	if err == nil && d.Profile != "" {
		if err = d.pinProfile(ctx); err == nil && d.state.Profile != t.context {
			t, err = d.NewTab(ctx, NewTab{})
		}
	}
	if fault.Is(err, fault.NoTab, fault.TabGone, fault.ChromeRestarted) {
		if !fault.Is(err, fault.NoTab) {
			d.Notice("the session's tab has gone, so this is a new one")
			d.state.Forget(d.state.Active[d.browser.Key])
		}
		t, err = d.NewTab(ctx, NewTab{})
	}
	if err != nil {
		return Page{}, err
	}
	return t.Navigate(ctx, url, "", loading)
}

// Navigate loads a URL. With none, it only says where the tab is.
func (t *Tab) Navigate(ctx context.Context, url, referrer string, loading Loading) (Page, error) {
	if url == "" {
		if err := t.prepare(ctx); err != nil {
			return Page{}, err
		}
		return t.Page(ctx)
	}
	if isBrowserPage(url) {
		return Page{}, restricted(url)
	}
	return t.travel(ctx, url, loading, func() error {
		reply, err := t.Call(ctx, "Page.navigate", params{"url": url, "referrer": referrer})
		switch failure := reply.Get("errorText").Str; {
		case isChromeRefusal(err):
			return fault.New(fault.NavigationFailed, "cannot open %s: %v", url, err).Try("check the URL")
		case reply.Get("isDownload").Bool():
			return fault.New(fault.NavigationFailed, "%s is a download, not a page. Chrome saves it where the person's downloads go.", url).
				Try("to choose the path, use its link: chrome-use download SELECTOR PATH")
		case failure != "" && !isHTTPFailure(failure):
			return networkFailure(url, failure)
		}
		return err
	})
}

// isHTTPFailure is Chrome's word for an error status with an empty body.
func isHTTPFailure(failure string) bool {
	return failure == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" || failure == "net::ERR_INVALID_AUTH_CREDENTIALS"
}

func networkFailure(url, failure string) error {
	hint := "check the address, and that the server is running"
	switch {
	case strings.Contains(failure, "ERR_CERT"):
		hint = "this is a security warning, which is the person's to judge"
	case strings.Contains(failure, "ERR_SSL_PROTOCOL"):
		hint = "the server may speak only http: " + strings.Replace(url, "https:", "http:", 1)
	case strings.Contains(failure, "ERR_ABORTED"):
		hint = "the server sent no page, or the page refused to leave; see: chrome-use get url"
	}
	return fault.New(fault.NavigationFailed, "could not load %s: %s", url, failure).Try("%s", hint)
}

// Reload loads the page again, even one that has crashed or is stuck.
func (t *Tab) Reload(ctx context.Context, loading Loading) (Page, error) {
	return t.travel(ctx, t.URL, loading, func() error {
		_, err := t.Call(ctx, "Page.reload", nil)
		return err
	})
}

// Go moves through the tab's history: -1 is back, and 1 forward.
func (t *Tab) Go(ctx context.Context, step int, loading Loading) (Page, error) {
	history, err := t.Call(ctx, "Page.getNavigationHistory", nil)
	if err != nil {
		return Page{}, err
	}
	entries, to := history.Get("entries").Array(), int(history.Get("currentIndex").Int())+step
	// The blank page that a tab was made with is no place to go back to.
	if to < 0 || to >= len(entries) || to == 0 && t.Made && strings.HasPrefix(entries[0].Get("url").Str, "about:blank") {
		return Page{}, fault.New(fault.NoHistory, "there is no page to go %s to", map[int]string{-1: "back", 1: "forward"}[step]).Try("chrome-use open URL")
	}
	return t.travel(ctx, entries[to].Get("url").Str, loading, func() error {
		_, err := t.Call(ctx, "Page.navigateToHistoryEntry", params{"entryId": entries[to].Get("id").Int()})
		return err
	})
}

// travel starts a navigation, waits for it and says where it ended.
func (t *Tab) travel(ctx context.Context, url string, loading Loading, start func() error) (Page, error) {
	if dialog := t.openDialog(); dialog != nil {
		return Page{}, dialog.failure()
	} else if err := t.driver.domains().Check(url); err != nil {
		return Page{}, err
	}
	crashed := t.takeCrash()
	if !t.Ready {
		t.wake()
	} else if !crashed && t.awaitedURL(ctx) == "" && t.stopScript(ctx) {
		t.driver.Notice("a script that kept the page busy was stopped")
	}
	if !crashed {
		if err := t.override(ctx); err != nil {
			return Page{}, err
		}
	}
	mark := t.mark()
	t.driver.acted = true
	letGo := t.holdNewFrames()
	err := start()
	if err == nil {
		err = t.awaitLoad(ctx, mark, t.Target, loading, loadGrace)
	} else if fault.Is(err, fault.NavigationFailed) {
		// Until its error page is in place, Chrome refuses the next command's calls.
		_, _ = t.within(ctx, requestCap, func() bool { p := progressOf(t.since(mark), t.Target); return !p.started || p.stopped })
	}
	letGo(ctx)
	if blocked := t.blockedSince(mark); blocked != nil {
		return Page{}, blocked
	}
	p := progressOf(t.since(mark), t.Target)
	if errors.Is(err, context.DeadlineExceeded) {
		return Page{}, t.loadTimeout(ctx, url, p)
	} else if err != nil {
		return Page{}, err
	}
	if p.failure != "" && !isHTTPFailure(p.failure) {
		return Page{}, networkFailure(cmp.Or(p.url, url), p.failure)
	}
	if p.committed {
		t.arrive(ctx, p.url)
	}
	if err := t.prepare(ctx); err != nil {
		return Page{}, err
	}
	if loading.Until == "" {
		t.awaitData(ctx, mark)
	}
	page, err := t.Page(ctx)
	page.Status, page.Faults = cmp.Or(p.status, page.Status), faultsIn(t.since(mark), page.URL)
	return page, err
}

// arrive notes that the tab has a new document.
func (t *Tab) arrive(ctx context.Context, url string) {
	t.driver.noteSite(t.URL)
	t.URL = url
	t.forgetFrames(ctx)
}

func (t *Tab) loadTimeout(ctx context.Context, url string, p progress) error {
	if p.committed {
		return fault.New(fault.NavigationTimeout, "%s did not finish loading in time; it reached %s", url, p.reached()).
			Try("the page may be usable: chrome-use snapshot -i. Next time pass --wait-until %s", p.reached())
	}
	// Until it is stopped, Chrome holds back every call to the page.
	t.answers(ctx, "Page.stopLoading", nil)
	return fault.New(fault.NavigationTimeout, "%s did not answer in time, so nothing was committed and the tab is where it was", url).
		Try("check the server, or allow more with --timeout MS")
}

func (t *Tab) awaitLoad(ctx context.Context, mark int, frameID string, loading Loading, grace time.Duration) error {
	has := func(state string) func() bool {
		return func() bool { return progressOf(t.since(mark), frameID).has(state) }
	}
	if err := t.until(ctx, nil, has(cmp.Or(loading.Until, ContentLoaded))); err != nil {
		return err
	}
	switch loading.Until {
	case NetworkIdle:
		return t.awaitIdle(ctx)
	case "":
		if _, err := t.within(ctx, grace, has(Loaded)); err != nil {
			return err
		}
		// A script may have sent the page elsewhere meanwhile.
		return t.until(ctx, nil, has(ContentLoaded))
	default:
		return nil
	}
}
