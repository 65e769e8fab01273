package cdp

// Protocol is the version of the Proxy.* messages. docs/architecture.md specifies it.
const Protocol = 1

// The methods that the proxy answers itself, and its one event.
const (
	MethodStatus       = "Proxy.status"
	MethodConnect      = "Proxy.connect"
	MethodSubscribe    = "Proxy.subscribe"
	MethodUnsubscribe  = "Proxy.unsubscribe"
	MethodOnDisconnect = "Proxy.onDisconnect"
	MethodStop         = "Proxy.stop"
	EventStateChanged  = "Proxy.stateChanged"
)

// The states of the proxy's connection to Chrome.
const (
	StateIdle      = "idle"
	StateAwaiting  = "awaiting_approval"
	StateConnected = "connected"
	StateDenied    = "denied"
)

// The proxy's error codes. Only CodeOutcomeUnknown and CodeDetached mean that
// Chrome may have received the frame.
const (
	CodeRefused        = -33000
	CodeUnreachable    = -33001
	CodeDenied         = -33002
	CodeOutcomeUnknown = -33003
	CodeDetached       = -33004
	CodeUnknownMethod  = -32601
	// CodeNoSession is Chrome's own answer to a session id that it does not know.
	CodeNoSession = -32001
)

// Status is the result of Proxy.status and Proxy.connect, and the params of
// Proxy.stateChanged.
type Status struct {
	Protocol     int      `json:"protocol"`
	Capabilities []string `json:"capabilities"`
	Version      string   `json:"version"`
	PID          int      `json:"pid"`
	State        string   `json:"state"`
	// Epoch names the connection. CDP session ids are good for one epoch, and no
	// two connections share one, even across proxies.
	Epoch int64 `json:"epoch"`
	// Seq is the number of the latest event.
	Seq         int64  `json:"seq"`
	Dials       int    `json:"dials"`
	LastError   string `json:"lastError,omitempty"`
	Clients     int    `json:"clients"`
	Goroutines  int    `json:"goroutines"`
	BufferBytes int    `json:"bufferBytes"`
}

// Connect is the params of Proxy.connect: a port file or a WebSocket URL.
type Connect struct {
	PortFile string            `json:"portFile,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	// AskAgain dials even though the person has denied the last request.
	AskAgain bool `json:"askAgain,omitempty"`
}

// Subscribe is the params of Proxy.subscribe.
type Subscribe struct {
	// Methods holds names, or prefixes that end in "*". Empty means all.
	Methods []string `json:"methods,omitempty"`
	// Sessions holds CDP session ids; "" is the browser's own. Empty means all.
	Sessions []string `json:"sessions,omitempty"`
	// Since asks for the buffered events with a higher number. Nil asks for none.
	Since *int64 `json:"since,omitempty"`
	// Last keeps only the newest buffered event of each session and method.
	Last bool `json:"last,omitempty"`
	// Live also delivers every later event that matches.
	Live bool `json:"live,omitempty"`
}

// Backlog is the result of Proxy.subscribe.
type Backlog struct {
	// Subscription is the id that Proxy.unsubscribe takes.
	Subscription int     `json:"subscription,omitempty"`
	Seq          int64   `json:"seq"`
	Events       []Event `json:"events"`
	Gaps         []Gap   `json:"gaps,omitempty"`
}

// Gap says that the buffer has lost matching events, the newest numbered
// Through. With no Method it no longer knows which.
type Gap struct {
	SessionID string `json:"sessionId,omitempty"`
	Method    string `json:"method,omitempty"`
	Through   int64  `json:"through"`
}

// OnDisconnect is the params of Proxy.onDisconnect. It replaces the frames that
// the proxy sends to Chrome when this client goes.
type OnDisconnect struct {
	Frames []Request `json:"frames"`
}

// Stop is the params of Proxy.stop.
type Stop struct {
	// CloseBrowser asks Chrome to quit first.
	CloseBrowser bool `json:"closeBrowser,omitempty"`
}
