package login

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/zalando/go-keyring"

	"chrome-use/cli/internal/state"
	"chrome-use/cli/internal/userfile"
	"chrome-use/internal/fault"
)

// The places for a password.
const (
	inKeyring = "keyring"
	inFile    = "file"
)

// Login is all of a saved login but its password.
type Login struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Username string `json:"username"`
	// Store is keyring or file.
	Store string `json:"store"`
	Selectors
}

// Selectors name a form's parts, where they cannot be guessed.
type Selectors struct {
	UsernameSelector string `json:"usernameSelector,omitempty" flag:"username-selector" value:"SELECTOR" help:"the field for the name, if the guess is wrong"`
	PasswordSelector string `json:"passwordSelector,omitempty" flag:"password-selector" value:"SELECTOR" help:"the field for the password"`
	SubmitSelector   string `json:"submitSelector,omitempty" flag:"submit-selector" value:"SELECTOR" help:"the button that sends the form"`
}

// Vault is the saved logins of one home folder.
type Vault struct {
	Home   state.Home
	Getenv func(string) string
}

type stored struct {
	Version int `json:"version"`
	Login
	// Sealed is the password in age's format, for one that is not in the keyring.
	Sealed []byte `json:"sealed,omitempty"`
}

func (v Vault) path(name string) string { return v.Home.Path("logins", name+".json") }

// account keeps the logins of two home folders apart in the one keyring.
func (v Vault) account(name string) string { return name + " in " + string(v.Home) }

// KeyPath is the key to the passwords that are not in the keyring.
func (v Vault) KeyPath() string {
	return cmp.Or(v.Getenv("CHROME_USE_VAULT_KEY"), v.Home.Path("vault.key"))
}

// Where says where a login's password is.
func (v Vault) Where(l Login) string {
	if l.Store == inKeyring {
		return "in the system's keyring"
	}
	return fmt.Sprintf("encrypted in %s, whose key is %s", v.path(l.Name), v.KeyPath())
}

// Save stores a login, in place of any of the same name.
func (v Vault) Save(ctx context.Context, l Login, password string) (Login, error) {
	wanted := v.Getenv("CHROME_USE_VAULT")
	if wanted != "" && wanted != inKeyring && wanted != inFile {
		return l, fault.New(fault.Usage, "CHROME_USE_VAULT is keyring or file").Try("correct it, or unset it")
	} else if err := cmp.Or(state.CheckName("login", l.Name), v.Home.Prepare("logins")); err != nil {
		return l, err
	}
	old, _ := v.read(l.Name)
	s := stored{Version: state.Version, Login: l}
	s.Store = inFile
	if wanted != inFile {
		_, err := askKeyring(ctx, func() (string, error) { return "", keyring.Set("chrome-use", v.account(l.Name), password) })
		if err == nil {
			s.Store = inKeyring
		} else if wanted == inKeyring || ctx.Err() != nil {
			return l, err
		}
	}
	var err error
	if s.Store == inFile {
		if s.Sealed, err = v.seal(ctx, password); err != nil {
			return l, err
		}
	}
	data, _ := json.Marshal(s)
	if err = state.WriteFile(v.path(l.Name), data); err == nil && old.Store == inKeyring && s.Store == inFile {
		_ = v.forget(ctx, l.Name)
	}
	return s.Login, err
}

// askKeyring gives up at the deadline, since a locked keyring waits for the person.
func askKeyring(ctx context.Context, ask func() (string, error)) (text string, err error) {
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = ask()
		done <- err
	}()
	select {
	case err = <-done:
		text = answer
	case <-ctx.Done():
		err = errors.New("it did not answer")
	}
	if err != nil {
		err = fault.New(fault.VaultUnavailable, "the system's keyring failed: %v", err).Try("ask the person to unlock it, or save the login again with CHROME_USE_VAULT=file")
	}
	return text, err
}

func (v Vault) key() (*age.X25519Identity, error) {
	file, err := userfile.Read(v.KeyPath())
	if err == nil {
		var keys []age.Identity
		if keys, _ = age.ParseIdentities(strings.NewReader(strings.TrimSpace(file.Text))); len(keys) > 0 {
			if key, ok := keys[0].(*age.X25519Identity); ok {
				return key, nil
			}
		}
		err = errors.New("it holds no age key")
	}
	return nil, fault.New(fault.VaultUnavailable, "cannot use the key %s: %v", v.KeyPath(), err).Try("put the key back; or remove it, and save each login again")
}

func (v Vault) seal(ctx context.Context, password string) ([]byte, error) {
	unlock, err := state.Lock(ctx, v.Home.Path("vault.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := os.Stat(v.KeyPath()); errors.Is(err, fs.ErrNotExist) {
		key, err := age.GenerateX25519Identity()
		if err == nil {
			err = state.WriteFile(v.KeyPath(), []byte(key.String()+"\n"))
		}
		if err != nil {
			return nil, err
		}
	}
	key, err := v.key()
	if err != nil {
		return nil, err
	}
	var sealed bytes.Buffer
	in, err := age.Encrypt(&sealed, key.Recipient())
	if err == nil {
		_, _ = io.WriteString(in, password)
		err = in.Close()
	}
	return sealed.Bytes(), err
}

func (v Vault) read(name string) (s stored, err error) {
	if err := state.CheckName("login", name); err != nil {
		return s, err
	}
	data, err := state.ReadJSON(v.path(name), &s)
	if fault.Is(err, fault.StateDamaged) {
		err = fault.From(err).Try("save it again: chrome-use auth save --help")
	} else if err == nil && data == nil {
		err = fault.New(fault.LoginNotFound, "no login is saved as %q", name).Try("list them: chrome-use auth list")
	}
	return s, err
}

// Get returns a login without its password.
func (v Vault) Get(name string) (Login, error) {
	s, err := v.read(name)
	return s.Login, err
}

// List returns those that can be read.
func (v Vault) List() []Login {
	all := []Login{}
	entries, _ := os.ReadDir(v.Home.Path("logins"))
	for _, entry := range entries {
		if l, err := v.Get(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			all = append(all, l)
		}
	}
	return all
}

// Password returns a login's password.
func (v Vault) Password(ctx context.Context, name string) (string, error) {
	s, err := v.read(name)
	if err != nil {
		return "", err
	} else if s.Store == inKeyring {
		return askKeyring(ctx, func() (string, error) { return keyring.Get("chrome-use", v.account(name)) })
	}
	key, err := v.key()
	if err != nil {
		return "", err
	}
	var password []byte
	plain, err := age.Decrypt(bytes.NewReader(s.Sealed), key)
	if err == nil {
		password, err = io.ReadAll(plain)
	}
	if err != nil {
		return "", fault.New(fault.VaultUnavailable, "the key %s does not open the login %q", v.KeyPath(), name).Try("put the old key back, or save the login again")
	}
	return string(password), nil
}

func (v Vault) forget(ctx context.Context, name string) error {
	_, err := askKeyring(ctx, func() (string, error) {
		if err := keyring.Delete("chrome-use", v.account(name)); !errors.Is(err, keyring.ErrNotFound) {
			return "", err
		}
		return "", nil
	})
	return err
}

// Delete removes a login and its password.
func (v Vault) Delete(ctx context.Context, name string) error {
	s, err := v.read(name)
	if err == nil && s.Store == inKeyring {
		err = v.forget(ctx, name)
	}
	if err != nil && !fault.Is(err, fault.StateDamaged) {
		return err
	}
	return os.Remove(v.path(name))
}
