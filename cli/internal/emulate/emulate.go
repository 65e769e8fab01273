// Package emulate turns a session's overrides into the calls that put them in force in a page or a frame.
package emulate

import (
	"embed"
	"encoding/json"
	"strings"

	"chrome-use/cdp"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/script"
)

type params = map[string]any

// AddScript is the method whose replies hold the ids that take the scripts away again.
const AddScript = "Page.addScriptToEvaluateOnNewDocument"

//go:embed *.js
var embedded embed.FS

// Page gives the calls for a tab. Each also undoes an earlier override that is no longer set.
func Page(o state.Overrides) []cdp.Request {
	screen := cdp.Request{Method: "Emulation.clearDeviceMetricsOverride"}
	if s := o.Screen; s != nil {
		screen = cdp.Request{Method: "Emulation.setDeviceMetricsOverride", Params: params{"width": s.Width, "height": s.Height, "deviceScaleFactor": s.Scale, "mobile": s.Mobile}}
	}
	return append(Frame(o), screen)
}

// Frame gives the calls for a frame that has a process of its own, which inherits only the viewport.
func Frame(o state.Overrides) (calls []cdp.Request) {
	call := func(method string, p params) { calls = append(calls, cdp.Request{Method: method, Params: p}) }
	var screen state.Screen
	if o.Screen != nil {
		screen = *o.Screen
	}
	features := []params{}
	for name, value := range o.Media {
		features = append(features, params{"name": name, "value": value})
	}
	call("Emulation.setEmulatedMedia", params{"media": o.Media["type"], "features": features})
	call("Emulation.setTouchEmulationEnabled", params{"enabled": screen.Mobile})
	// Chrome checks a time zone's name only while no other is set.
	call("Emulation.setTimezoneOverride", params{"timezoneId": ""})
	call("Emulation.setTimezoneOverride", params{"timezoneId": o.Timezone})
	call("Emulation.setLocaleOverride", params{"locale": o.Locale})
	call("Emulation.setUserAgentOverride", params{"userAgent": screen.UserAgent, "acceptLanguage": o.Locale})
	call("Network.overrideNetworkState", conditions(params{"offline": o.Offline}))
	offline := map[bool][]params{true: {conditions(params{"urlPattern": "", "offline": true})}, false: {}}[o.Offline]
	call("Network.emulateNetworkConditionsByRule", params{"offline": o.Offline, "matchedNetworkConditions": offline})
	call("Network.setBlockedURLs", params{"urlPatterns": blocked(o.Domains)})
	// What a cache or a service worker answers is never intercepted.
	call("Network.setCacheDisabled", params{"cacheDisabled": o.Intercepts()})
	call("Network.setBypassServiceWorker", params{"bypass": o.Intercepts()})
	if o.Geo != nil {
		call(AddScript, params{"source": Geo(o.Geo), "runImmediately": true})
	}
	if o.Domains != nil {
		call(AddScript, params{"source": Sockets(o.Domains), "runImmediately": true})
	}
	for _, source := range o.InitScripts {
		call(AddScript, params{"source": source})
	}
	return calls
}

// ReachesFrames reports whether a frame from another site needs calls of its own.
func ReachesFrames(o state.Overrides) bool {
	if o.Screen != nil && !o.Screen.Mobile {
		o.Screen = nil
	}
	return o.Revision() != ""
}

// Geo is a script that makes a page's position the one given, or its own again.
func Geo(position *[2]float64) string {
	numbers, _ := json.Marshal(position)
	return "(() => {" + script.Bundle(embedded, "geo.js", "placeAt("+string(numbers)+")") + "})()"
}

// Sockets is a script that keeps a page's or a worker's WebSockets to some hosts, until it is loaded again.
func Sockets(domains []string) string {
	list, _ := json.Marshal(domains)
	return "(() => {" + script.Bundle(embedded, "sockets.js", "limitSockets("+string(list)+")") + "})()"
}

func conditions(p params) params {
	p["latency"], p["downloadThroughput"], p["uploadThroughput"] = 0, -1, -1
	return p
}

// blocked cuts off every host but the allowed ones. Unlike interception it needs no helper alive, and it misses workers.
func blocked(domains []string) []params {
	rules := []params{}
	if domains == nil {
		return rules
	}
	for _, entry := range domains {
		host := strings.NewReplacer("*.", "{*.}?", ":", `\:`).Replace(entry)
		for _, ending := range []string{"", "."} {
			rules = append(rules, params{"urlPattern": "*://" + host + ending + ":*/*", "block": false})
		}
	}
	return append(rules, params{"urlPattern": "http{s}?://*:*/*", "block": true})
}
