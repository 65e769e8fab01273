package browser

import (
	"context"
	"time"

	"chrome-use/cdp"
	"chrome-use/internal/fault"
)

// awaitedURL is where the page is navigating to, if it still waits for that
// server. Chrome holds back every call to the page meanwhile.
func (t *Tab) awaitedURL(ctx context.Context) (url string) {
	ctx, cancel := afterward(ctx)
	defer cancel()
	past, _ := t.driver.backlog(ctx, cdp.Subscribe{Sessions: []string{t.Session}, Methods: []string{"Page.frame*"}})
	if p := progressOf(eventsOf(past), t.Target); p.started && !p.committed && !p.stopped {
		return p.url
	}
	return ""
}

// answers reports whether a call to the page comes back in a moment.
func (t *Tab) answers(ctx context.Context, method string, p any) bool {
	ctx, cancel := afterward(ctx)
	defer cancel()
	_, err := t.send(method, p).Wait(ctx)
	return err == nil
}

func (t *Tab) runsScripts(ctx context.Context) bool {
	return t.answers(ctx, "Runtime.evaluate", params{"expression": "0"})
}

// silence says why the page has not answered.
func (t *Tab) silence(ctx context.Context, waited time.Duration) error {
	if url := t.awaitedURL(ctx); url != "" {
		return fault.New(fault.NavigationTimeout, "%s is still waiting for the server of %s", t.ID, url).
			Try("wait for it with: chrome-use wait --load load. Or go elsewhere: chrome-use open URL")
	}
	// A script in a loop can be interrupted for this call. A page behind a dialog cannot.
	if !t.Ready && !t.answers(ctx, "Performance.getMetrics", nil) {
		return fault.New(fault.DialogOrphaned, "%s does not answer. It is stuck, or shows a dialog that opened while no debugger was attached, which only the person can answer.", t.ID).
			Try("chrome-use reload clears it and loses unsaved input; chrome-use tab show lets the person see it")
	}
	return fault.New(fault.PageUnresponsive, "the page in %s has not answered for %.1f s; a script is keeping it busy", t.ID, waited.Seconds()).
		Try("chrome-use reload stops the script. To wait instead, pass --timeout MS")
}

// stopScript ends a script that will not end. Chrome would end the next one instead if none were running.
func (t *Tab) stopScript(ctx context.Context) (stopped bool) {
	return !t.runsScripts(ctx) && t.answers(ctx, "Runtime.terminateExecution", nil)
}

// Facts is what the browser knows of a tab, whether or not its page answers.
type Facts struct {
	TabInfo
	Attached bool `json:"attached"`
	// State is ready, crashed, dialog, loading, unresponsive, or unknown for a tab that is not the session's.
	State  string  `json:"state"`
	Dialog *Dialog `json:"dialog,omitempty"`
	// Awaiting is a URL whose server has not answered.
	Awaiting string `json:"awaiting,omitempty"`
	// Metrics come from the page's process, which gives them even while a script runs.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}

// Inspect asks nothing that a stuck page could hold up, and attaches to no tab but the session's own.
func (d *Driver) Inspect(ctx context.Context, name string) (Facts, error) {
	info, err := d.FindTab(ctx, name)
	facts := Facts{TabInfo: info, Attached: info.attached, State: "unknown"}
	if err != nil || info.Owner != d.Session {
		return facts, err
	}
	t, err := d.tab(ctx, info.Target)
	if err != nil {
		return facts, err
	}
	t.send("Inspector.enable", nil)
	facts.Dialog, facts.Awaiting = t.openDialog(), t.awaitedURL(ctx)
	switch {
	case facts.Dialog != nil:
		facts.State = "dialog"
	case facts.Awaiting != "":
		facts.State = "loading"
	case t.obstacle() == nil && t.runsScripts(ctx):
		facts.State = "ready"
	case fault.Is(t.obstacle(), fault.PageCrashed):
		facts.State = "crashed"
	default:
		facts.State = "unresponsive"
	}
	if facts.State == "ready" || facts.State == "unresponsive" {
		facts.Metrics = t.metrics(ctx)
	}
	return facts, nil
}

func (t *Tab) metrics(ctx context.Context) map[string]float64 {
	ctx, cancel := afterward(ctx)
	defer cancel()
	t.send("Performance.enable", nil)
	defer t.send("Performance.disable", nil)
	reply, _ := t.Call(ctx, "Performance.getMetrics", nil)
	metrics := map[string]float64{}
	for _, metric := range reply.Get("metrics").Array() {
		if name := metric.Get("name").Str; name == "Nodes" || name == "JSHeapUsedSize" || name == "Frames" {
			metrics[name] = metric.Get("value").Num
		}
	}
	return metrics
}
