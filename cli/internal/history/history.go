// Package history is the local, size-bounded log of commands and their outcomes.
// It holds no page content beyond the names of the elements that were acted on, and no secret.
package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
	"chrome-use/internal/logfile"
	"chrome-use/internal/printable"
)

// MostValue is the longest argument that is kept.
const MostValue = 2000

// Entry is one command that ran.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Command string    `json:"command"`
	// Argv is the command line without its global flags.
	Argv []string `json:"argv"`
	// Locators maps each ref in Argv to a selector that outlives the page.
	Locators map[string]string `json:"locators,omitempty"`
	// Replayed marks a step of a flow or a site action.
	Replayed bool `json:"replayed,omitempty"`
	// Code is empty for a success.
	Code   fault.Code `json:"code,omitempty"`
	Millis int64      `json:"ms"`
}

// Text is the entry on one line.
func (e Entry) Text() string {
	outcome := "ok"
	if e.Code != "" {
		outcome = "failed: " + string(e.Code)
	}
	return fmt.Sprintf("%s %s: %s → %s, %d ms", e.Time.Local().Format(time.TimeOnly), e.Session, printable.Shorten(Line(e.Argv), 200), outcome, e.Millis)
}

// Line joins words as a POSIX shell reads them.
func Line(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		odd := func(r rune) bool {
			return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-", r)
		}
		if quoted[i] = word; word == "" || strings.ContainsFunc(word, odd) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Log is the history of one home folder.
type Log struct{ file logfile.File }

// Of returns a home's log, which holds at most 2 MiB.
func Of(home state.Home) Log {
	return Log{logfile.File{Path: home.Path("history.jsonl"), Limit: 1 << 20}}
}

// Add appends an entry.
func (l Log) Add(e Entry) error {
	e.Version, e.Time = state.Version, e.Time.UTC()
	line, err := json.Marshal(e)
	if err == nil {
		// The first newline ends what a full disk may have cut short.
		_, err = l.file.Write(append([]byte{'\n'}, line...))
	}
	return err
}

// Entries returns those of a session, or of all with "", oldest first.
func (l Log) Entries(session string) ([]Entry, error) {
	data, err := l.file.ReadAll()
	entries := []Entry{}
	for line := range bytes.Lines(data) {
		var e Entry
		if json.Unmarshal(line, &e) == nil && (session == "" || e.Session == session) {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// Changed differs after each addition.
func (l Log) Changed() string { return l.file.Stamp() }
