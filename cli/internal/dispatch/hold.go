package dispatch

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/history"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/secret"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/printable"
)

// hold is a command that waits for the person's word.
type hold struct {
	Session, Command, Dir, Stdin string
	Values                       map[string]any
	// Line is the command as the person was told it.
	Line string
	// Page differs if anything that a snapshot shows has changed.
	Page    string
	Expires time.Time
}

// sealed is a hold on disk. It may have a password in it, so its key is its id, which is stored nowhere.
type sealed struct {
	Version int    `json:"version"`
	Data    []byte `json:"data"`
}

func (d *Dispatcher) holdFile(id string) (path string, seal cipher.AEAD) {
	key := sha256.Sum256([]byte(id))
	block, _ := aes.NewCipher(key[:])
	seal, _ = cipher.NewGCMWithRandomNonce(block)
	return d.env.Home.Path("holds", fmt.Sprintf("%.12x.json", sha256.Sum256(key[:]))), seal
}

// held is the data of confirmation_required.
type held struct {
	ID      string    `json:"id"`
	Line    string    `json:"action"`
	Expires time.Time `json:"expires"`
}

func (held) Text() string { return "" }

// Permit implements command.Dispatcher.
func (d *Dispatcher) Permit(ctx context.Context, needs ...policy.Category) error {
	env, inv := d.env, d.running
	if err := env.Limits.Check(inv.Command.Name, needs...); err != nil || d.confirmed || !env.Limits.Holds(needs...) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, env.Timeout)
	defer cancel()
	h, err := d.describe(ctx, inv)
	if err == nil {
		err = env.Home.Prepare("holds")
	}
	if err != nil {
		return err
	}
	id := "c" + strings.ToLower(rand.Text()[:11])
	path, seal := d.holdFile(id)
	plain, _ := json.Marshal(h)
	data, _ := json.Marshal(sealed{state.Version, seal.Seal(nil, nil, plain, nil)})
	if err := state.WriteFile(path, data); err != nil {
		return err
	}
	env.Home.Litter(true)
	failure := fault.New(fault.ConfirmationRequired, "the person must confirm this first: %s. Nothing was done.", h.Line)
	failure.Data = held{id, h.Line, h.Expires}
	return failure.Try("ask them. Within %s, and before the page changes: chrome-use confirm %s, or chrome-use deny %[2]s", env.Limits.HoldFor, id)
}

// describe notes all that is needed to run a command later, and names the element that it is for.
func (d *Dispatcher) describe(ctx context.Context, inv command.Invocation) (h hold, err error) {
	env := d.env
	h = hold{Session: env.Session, Command: inv.Command.Name, Dir: env.Dir, Values: inv.Named(), Expires: time.Now().Add(env.Limits.HoldFor)}
	if h.Values["stdin"] != nil || h.Values["curl"] == "-" {
		if h.Stdin, err = env.ReadStdin(); err != nil {
			return h, err
		}
	}
	about, plain := "", true
	if selector, _ := h.Values["selector"].(string); selector != "" && h.Values["if_present"] == nil {
		tab, err := env.Tab(ctx)
		if err != nil {
			return h, err
		}
		el, err := tab.Find(ctx, selector)
		if err != nil {
			return h, err
		}
		about, plain = ", on "+el.String(), !el.IsSecret(ctx)
	}
	h.Line = printable.Shorten(history.Line(inv.Argv(func(p command.Param, value string) string {
		// The person must see a script, or a flow's values, to judge it.
		if p.Log == "never" && p.Name != "param" && !slices.Contains(inv.Needs(), policy.Eval) || p.Log == "typed" && !plain {
			return secret.Hidden
		}
		return env.Secrets.OutOf(secret.OutOfURL(value))
	})), 1000) + about
	h.Page, err = env.Fingerprint(ctx)
	return h, err
}

type dropped struct {
	Line string `json:"denied"`
}

func (d dropped) Text() string { return "dropped: " + d.Line }

// Resolve implements command.Dispatcher.
func (d *Dispatcher) Resolve(ctx context.Context, id string, confirmed bool) (command.Output, error) {
	env := d.env
	void := func(why string) error {
		return fault.New(fault.ConfirmationVoid, "%s. Nothing was done.", why).Try("run the command again, and ask the person again")
	}
	var file sealed
	var h hold
	path, seal := d.holdFile(strings.TrimSpace(id))
	_, _ = state.ReadJSON(path, &file)
	plain, _ := seal.Open(nil, nil, file.Data, nil)
	if json.Unmarshal(plain, &h) == nil && h.Session != env.Session {
		return nil, fault.New(fault.Usage, "session %q holds that action", h.Session).Try("add --session %s", h.Session)
	}
	// Of two that race, only one can remove the file.
	switch c := command.Find(d.Commands, h.Command); {
	case os.Remove(path) != nil || c == nil:
		return nil, void("no action is held under that id; each can be answered once")
	case !confirmed:
		return dropped{h.Line}, nil
	case time.Now().After(h.Expires):
		return nil, void("the hold has expired")
	default:
		brief, cancel := context.WithTimeout(ctx, env.Timeout)
		defer cancel()
		if page, err := env.Fingerprint(brief); err != nil {
			return nil, err
		} else if page != h.Page {
			return nil, void("the page has changed since the action was held")
		}
		inv, err := c.Bind(h.Values)
		if err != nil {
			return nil, err
		}
		defer func(dir string) { env.Dir, d.confirmed = dir, false }(env.Dir)
		env.Dir, env.Stdin, d.confirmed = h.Dir, strings.NewReader(h.Stdin), true
		return d.Invoke(ctx, inv)
	}
}
