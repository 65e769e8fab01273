package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"chrome-use/cdp"
	"chrome-use/internal/guard"
)

// answer serves a Proxy.* method. Unknown params are ignored, so that a newer
// CLI can talk to this proxy.
func (s *server) answer(ctx context.Context, c *client, r guard.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	params := []byte(cmp.Or(r.Params, "{}"))
	var err error
	switch r.Method {
	case cdp.MethodStatus:
		c.reply(r.ID, s.status())
	case cdp.MethodConnect:
		err = s.connect(ctx, c, r.ID, params)
	case cdp.MethodSubscribe:
		err = s.subscribe(c, r.ID, params)
	case cdp.MethodUnsubscribe:
		delete(c.filters, int(gjson.GetBytes(params, "subscription").Int()))
		c.reply(r.ID, struct{}{})
	case cdp.MethodOnDisconnect:
		err = s.onDisconnect(c, r.ID, params)
	case cdp.MethodStop:
		c.reply(r.ID, struct{}{})
		go s.quit(s.link, c, gjson.GetBytes(params, "closeBrowser").Bool())
	default:
		c.fail(r.ID, cdp.CodeUnknownMethod, fmt.Sprintf("%.80q is not a method of this proxy", r.Method))
	}
	if err != nil {
		c.fail(r.ID, cdp.CodeRefused, err.Error())
	}
}

func (s *server) connect(ctx context.Context, c *client, id int64, params []byte) error {
	var endpoint cdp.Connect
	if err := json.Unmarshal(params, &endpoint); err != nil {
		return err
	}
	if (endpoint.PortFile == "") == (endpoint.URL == "") {
		return errors.New("name either a portFile or a url")
	}
	if s.link == nil && s.dialing == nil {
		s.endpoint = endpoint
		if endpoint.AskAgain {
			s.state = cdp.StateIdle
		}
	}
	d := s.connection(ctx)
	go func() {
		select {
		case <-c.gone:
			return
		case <-d.done:
		}
		if d.err != nil {
			c.fail(id, d.err.Code, d.err.Message)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		c.reply(id, s.status())
	}()
	return nil
}

// subscribe replies and starts the live stream under one lock, so that no event
// falls between the two or comes twice.
func (s *server) subscribe(c *client, id int64, params []byte) error {
	var filter cdp.Subscribe
	if err := json.Unmarshal(params, &filter); err != nil {
		return err
	}
	var frames [][]byte
	var gaps []cdp.Gap
	if filter.Since != nil {
		frames, gaps = s.events.since(filter)
	}
	subscription := 0
	if filter.Live {
		c.lastFilter++
		subscription = c.lastFilter
		c.filters[subscription] = filter
	}
	c.out.push(fmt.Appendf(nil, `{"id":%d,"result":{"subscription":%d,"seq":%d,"gaps":%s,"events":[%s]}}`+"\n",
		id, subscription, s.events.seq, marshal(gaps), bytes.Join(frames, []byte(","))), false)
	return nil
}

func (s *server) onDisconnect(c *client, id int64, params []byte) error {
	var parting []guard.Request
	for _, frame := range gjson.GetBytes(params, "frames").Array() {
		if !frame.IsObject() {
			return errors.New("frames must hold objects")
		}
		r, err := guard.Parse([]byte(`{"id":0,` + frame.Raw[1:]))
		if err != nil {
			return err
		}
		parting = append(parting, r)
	}
	// They belong to this connection: a later one must neither get them nor be dialled for them.
	c.parting, c.partingOn = parting, s.link
	c.reply(id, struct{}{})
	return nil
}

// quit leaves the caller time to read its reply, and Chrome time to quit.
func (s *server) quit(l *link, c *client, closeBrowser bool) {
	if closeBrowser && l != nil {
		s.forward(l, c, guard.Request{Method: "Browser.close"})
	}
	select {
	case <-c.gone:
	case <-time.After(2 * time.Second):
	}
	s.stop()
}
