package fault

// Code names a kind of failure. Scripts depend on these names, and
// docs/errors.md explains each.
type Code string

// Mistakes in the command line. They exit with status 2.
const (
	Usage           Code = "usage"
	InvalidSelector Code = "invalid_selector"
)

// Failures on the way to Chrome.
const (
	ChromeNotFound    Code = "chrome_not_found"
	ChromeUnreachable Code = "chrome_unreachable"
	AwaitingApproval  Code = "awaiting_approval"
	ApprovalDenied    Code = "approval_denied"
	LaunchFailed      Code = "launch_failed"
	ProxyUnavailable  Code = "proxy_unavailable"
	ProxyTooOld       Code = "proxy_too_old"
	SocketForbidden   Code = "socket_forbidden"
	SocketPathTooLong Code = "socket_path_too_long"
	ConnectionLost    Code = "connection_lost"
	OutcomeUnknown    Code = "action_outcome_unknown"
	ChromeRestarted   Code = "chrome_restarted"
	CDPError          Code = "cdp_error"
)

// Failures on this machine.
const (
	HomeUnusable Code = "home_unusable"
	StateDamaged Code = "state_damaged"
	StateTooNew  Code = "state_too_new"
	DiskFull     Code = "disk_full"
	SessionBusy  Code = "session_busy"
	FileError    Code = "file_error"
	CheckFailed  Code = "check_failed"
	Interrupted  Code = "interrupted"
	Internal     Code = "internal"
)

// Failures of a tab or a page.
const (
	NoTab             Code = "no_tab"
	TabGone           Code = "tab_gone"
	TabNotFound       Code = "tab_not_found"
	TabAmbiguous      Code = "tab_ambiguous"
	TabNotYours       Code = "tab_not_yours"
	ProfileNotFound   Code = "profile_not_found"
	PageCrashed       Code = "page_crashed"
	PageUnresponsive  Code = "page_unresponsive"
	PageRestricted    Code = "page_restricted"
	PageTooDeep       Code = "page_too_deep"
	PageNavigated     Code = "page_navigated"
	FrameGone         Code = "frame_gone"
	DialogOpen        Code = "dialog_open"
	DialogOrphaned    Code = "dialog_orphaned"
	NoDialog          Code = "no_dialog"
	NavigationFailed  Code = "navigation_failed"
	NavigationTimeout Code = "navigation_timeout"
	NoHistory         Code = "no_history"
	ScriptError       Code = "script_error"
	Timeout           Code = "timeout"
	HandoffDeclined   Code = "handoff_declined"
)

// Failures to find or operate an element.
const (
	UnknownRef       Code = "unknown_ref"
	PageChanged      Code = "page_changed"
	ElementNotFound  Code = "element_not_found"
	ElementAmbiguous Code = "element_ambiguous"
	ElementHidden    Code = "element_hidden"
	ElementDisabled  Code = "element_disabled"
	ElementReadonly  Code = "element_readonly"
	ElementCovered   Code = "element_covered"
	ElementMoving    Code = "element_moving"
	WrongElement     Code = "wrong_element"
	InputInterrupted Code = "input_interrupted"
	FocusLost        Code = "focus_lost"
	ValueRejected    Code = "value_rejected"
	OptionNotFound   Code = "option_not_found"
	OptionAmbiguous  Code = "option_ambiguous"
	OptionDisabled   Code = "option_disabled"
	NoEffect         Code = "no_effect"
	DownloadFailed   Code = "download_failed"
)

// Failures of a capture.
const (
	RequestNotFound  Code = "request_not_found"
	NotRecording     Code = "not_recording"
	AlreadyRecording Code = "already_recording"
	HelperFailed     Code = "helper_failed"
	FFmpegMissing    Code = "ffmpeg_missing"
	ExportFailed     Code = "export_failed"
	KeyNotFound      Code = "key_not_found"
)

// Refusals by the person's limits, and failures of a login.
const (
	DomainNotAllowed     Code = "domain_not_allowed"
	PolicyDenied         Code = "policy_denied"
	ConfirmationRequired Code = "confirmation_required"
	ConfirmationVoid     Code = "confirmation_void"
	InvalidFile          Code = "invalid_file"
	LoginNotFound        Code = "login_not_found"
	LoginFailed          Code = "login_failed"
	OriginMismatch       Code = "origin_mismatch"
	VaultUnavailable     Code = "vault_unavailable"
)

// Failures of a site action, a flow or a page's tool.
const (
	InvalidWorkflow     Code = "invalid_workflow"
	InvalidInput        Code = "invalid_input"
	UnknownAction       Code = "unknown_action"
	WrongSite           Code = "wrong_site"
	WorkflowFailed      Code = "workflow_failed"
	ProjectionFailed    Code = "projection_failed"
	PostconditionFailed Code = "postcondition_failed"
	NothingRecorded     Code = "nothing_recorded"
	TaskNotFound        Code = "task_not_found"
	WebMCPUnavailable   Code = "webmcp_unavailable"
	ToolFailed          Code = "tool_failed"
)

func (c Code) retryable() bool {
	switch c {
	case AwaitingApproval, ConnectionLost, SessionBusy, ElementMoving, PageNavigated, StateDamaged:
		return true
	default:
		return false
	}
}
