package golden

import (
	"slices"
	"strings"
	"testing"
)

// escapes tries each way that a page has to reach $OTHER, and ends when all have been tried.
const escapes = `<title>home</title>
<a id=link href="$OTHER/record?link">link</a> <a id=blank target=_blank href="$OTHER/record?blank">blank</a>
<a id=hop target=_blank href="/x?redirect=$OTHER/record?hop">hop</a>
<button id=popup onclick="open('$OTHER/record?popup', '', 'noopener')">popup</button>
<script>
const to = (how) => "$OTHER/record?" + how;
const loads = (el, how) => new Promise((done) => { el.onload = el.onerror = done; el.src = to(how); document.body.append(el); });
const inWorker = (source) => new Promise((done) => { new Worker(URL.createObjectURL(new Blob([source]))).onmessage = done; });
async function tryAll(workers = true) {
  await Promise.allSettled([
    fetch(to("fetch"), {mode: "no-cors"}), fetch("/x?redirect=" + to("redirect"), {mode: "no-cors"}), fetch(to("keepalive"), {mode: "no-cors", keepalive: true}),
    loads(new Image(), "image"), loads(document.createElement("script"), "script"),
    new Promise((done) => { new WebSocket(to("socket").replace("http", "ws")).onerror = done; }),
    new Promise((done) => { const source = new EventSource(to("events")); source.onerror = () => done(source.close()); }),
    workers && inWorker("fetch('" + to("worker") + "', {mode: 'no-cors'}).catch(() => {}).then(() => postMessage(0))"),
    workers && new Promise((done) => { new Worker("/worker.js").onmessage = done; }),
  ]);
  return (await fetch("/echo")).status;
}
</script>`

func TestAllowedDomains(t *testing.T) {
	w := withBrowser(t)
	person := w.person()
	reached := func() string {
		all := w.site.Recorded()
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	url := w.site.URL + w.site.Add(escapes)
	w.write("worker.js", `new WebSocket("$OTHER/record?workersocket").onerror = () => postMessage(0)`)
	port := url[strings.LastIndexByte(url, ':'):strings.LastIndexByte(url, '/')]
	theirs := person.open(w.site.Other + "/echo")

	w.ok("--allowed-domains", "site.localhost", "open", url)
	for _, address := range []string{
		w.site.Other + "/record", "http://site.localhost.evil.localhost" + port + "/record", "http://site.localhost@evil.localhost" + port + "/record",
		"http://evil.localhost" + port + `\@site.localhost/../record`, "http://xsite.localhost" + port + "/record", "file:///etc/hostname", "data:text/html,hi",
		w.site.URL + "/x?redirect=" + w.site.Other + "/record",
	} {
		w.fails("domain_not_allowed", "open", address)
	}
	w.fails("usage", "open", "javascript:fetch('"+w.site.Other+"/record')")
	w.fails("domain_not_allowed", "--allowed-domains", "site-other.localhost", "open", w.site.Other+"/record")
	w.fails("domain_not_allowed", "tab", "new", w.site.Other+"/record")
	w.fails("domain_not_allowed", "tab", "adopt", "other.localhost")
	w.fails("domain_not_allowed", "cdp", "Target.createTarget", `{"url":"`+w.site.Other+`/record"}`)
	w.fails("domain_not_allowed", "cookies", "set", "a", "b", "--url", w.site.Other)
	w.ok("open", strings.Replace(url, "site.localhost", "ana@SITE.localhost.", 1))
	w.ok("open", url)
	for _, link := range []string{"#link", "#blank", "#popup"} {
		w.fails("domain_not_allowed", "click", link)
	}
	w.fails("domain_not_allowed", "click", "#link", "--new-tab")
	w.Run("click", "#hop")
	w.same(w.ok("get", "title"), "page")

	// No command runs now, and then not even the helper.
	target := w.target()
	w.same(person.eval(target, "tryAll()"), "200")
	w.same(reached(), "")
	person.eval(target, `new Promise((done) => { new WebSocket("/record?own").onerror = () => done(0); })`)
	w.same(reached(), "own")
	w.killHelpers()
	w.same(person.eval(target, "tryAll(false)"), "200")
	w.same(reached(), "own")
	// Only the helper holds a worker back, and the next command starts it again.
	w.same(w.ok("eval", "tryAll()"), "200")
	w.same(reached(), "own")
	w.same(person.eval(theirs, `fetch("/echo").then((r) => r.status)`), "200")

	// With no limit, each of those does get through.
	w.ok("close")
	w.ok("open", url)
	w.same(w.ok("eval", "tryAll()"), "200")
	for _, link := range []string{"#hop", "#blank", "#popup", "#link"} {
		w.ok("click", link)
	}
	w.until("all arrive", func() bool {
		return reached() == "blank events fetch hop image keepalive link own popup redirect script socket worker workersocket"
	})
}
