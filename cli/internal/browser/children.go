package browser

import (
	"context"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/cli/internal/helper"
)

// welcome starts the events of a frame or worker that Chrome has attached. It needs t.mu.
func (t *Tab) welcome(attached gjson.Result) {
	session, target := attached.Get("sessionId").Str, attached.Get("targetInfo.targetId").Str
	if t.Children == nil {
		t.Children = map[string]string{}
	}
	if old := t.Children[target]; old != "" && old != session {
		// Two sessions on one frame would report everything twice.
		for _, domain := range []string{"Runtime", "Log", "Network"} {
			t.sendTo(old, domain+".disable", nil)
		}
	}
	t.Children[target] = session
	t.driver.link.Send("", cdp.MethodSubscribe, cdp.Subscribe{Sessions: []string{session}, Methods: []string{"Target.attachedToTarget"}, Live: true})
	if attached.Get("targetInfo.type").Str == "worker" {
		// Its console lines reach the page's log by themselves.
		t.sendTo(session, "Network.enable", nil)
	} else if t.enable(session); t.holding != nil {
		t.holding = append(t.holding, session)
		t.sendTo(session, "Target.setAutoAttach", helper.AutoAttach(true))
	}
	t.sendTo(session, "Runtime.runIfWaitingForDebugger", nil)
}

// holdNewFrames keeps each new frame waiting until it is welcomed, so that none of its requests is missed.
func (t *Tab) holdNewFrames() (letGo func(context.Context)) {
	// Only this frees a frame that was held when the process died.
	release := t.driver.promise(cdp.Request{Method: "Target.setAutoAttach", SessionID: t.Session, Params: params{"autoAttach": false, "waitForDebuggerOnStart": false, "flatten": true}})
	t.mu.Lock()
	t.holding = []string{t.Session}
	t.mu.Unlock()
	t.send("Target.setAutoAttach", helper.AutoAttach(true))
	return func(ctx context.Context) {
		t.mu.Lock()
		held := t.holding
		t.holding = nil
		t.mu.Unlock()
		for _, session := range held {
			t.sendTo(session, "Target.setAutoAttach", helper.AutoAttach(false))
		}
		// The browser answers in order, so by this reply every frame that was held has been announced.
		ctx, cancel := afterward(ctx)
		defer cancel()
		_, _ = t.send("Target.getTargetInfo", nil).Wait(ctx)
		release()
	}
}

// family returns the CDP sessions of the page and of all that was ever in it. It welcomes
// those that came between commands, and counts them.
func (t *Tab) family(ctx context.Context) (sessions []string, late int, err error) {
	sessions = []string{t.Session}
	for seen := 0; seen < len(sessions); {
		t.mu.Lock()
		for session := range maps.Values(t.Children) {
			if !slices.Contains(sessions, session) {
				sessions = append(sessions, session)
			}
		}
		t.mu.Unlock()
		past, err := t.driver.backlog(ctx, cdp.Subscribe{Sessions: sessions[seen:], Methods: []string{"Target.attachedToTarget", "Target.detachedFromTarget"}})
		if err != nil {
			return nil, 0, err
		}
		seen = len(sessions)
		events := eventsOf(past)
		for i, e := range events {
			session := e.Get("sessionId").Str
			if slices.Contains(sessions, session) {
				continue
			}
			sessions = append(sessions, session)
			ended := slices.ContainsFunc(events[i:], func(later event) bool {
				return later.method == "Target.detachedFromTarget" && later.Get("sessionId").Str == session
			})
			if t.isReached(ctx, e.Get("targetInfo.targetId").Str) || ended {
				continue
			}
			t.mu.Lock()
			t.welcome(e.Result)
			t.mu.Unlock()
			brief, cancel := context.WithTimeout(ctx, frameLimit)
			// Its earlier console lines are sent before this reply.
			_, _ = t.sendTo(session, "Runtime.getIsolateId", nil).Wait(brief)
			cancel()
			late++
		}
	}
	return sessions, late, nil
}

// isReached reports whether a frame has a session whose events are on.
func (t *Tab) isReached(ctx context.Context, target string) bool {
	t.mu.Lock()
	session := t.Children[target]
	t.mu.Unlock()
	return t.driver.isLive(ctx, session)
}

func (d *Driver) isLive(ctx context.Context, session string) bool {
	if session == "" {
		return false
	}
	_, err := d.link.Send(session, "Target.getTargetInfo", nil).Wait(ctx)
	return !hasCode(err, cdp.CodeNoSession, cdp.CodeDetached)
}
