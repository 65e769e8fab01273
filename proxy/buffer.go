package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"chrome-use/cdp"
)

const (
	bufferBytes = 12 << 20
	// eventOverhead is what an event costs beyond its text.
	eventOverhead = 64
	maxSessions   = 1024
)

// buffer keeps recent events within a number of bytes. Each session and method
// has a stream of its own, and the fullest stream pays for new events.
type buffer struct {
	limit, bytes int
	seq          int64
	sessions     map[string]*session
	// forgotten is the newest event of any session that is no longer listed.
	forgotten int64
}

type session struct {
	streams map[string]*stream
	newest  int64
	ended   bool
}

type stream struct {
	events []event
	bytes  int
	lost   int64
}

type event struct {
	seq   int64
	frame []byte
}

func (e event) size() int { return len(e.frame) + eventOverhead }

func newBuffer(limit int) *buffer { return &buffer{limit: limit, sessions: map[string]*session{}} }

// reset empties the buffer for a new connection. The numbering goes on.
func (b *buffer) reset() {
	clear(b.sessions)
	b.bytes, b.forgotten = 0, 0
}

// retire marks a session whose events may go before any other's.
func (b *buffer) retire(sessionID string) {
	if s := b.sessions[sessionID]; s != nil && sessionID != "" {
		s.ended = true
	}
}

// add numbers an event, keeps it, and returns it as a client receives it.
func (b *buffer) add(sessionID, method string, frame []byte) []byte {
	b.seq++
	numbered := fmt.Appendf(make([]byte, 0, len(frame)+20), `{"seq":%d,`, b.seq)
	e := event{b.seq, append(append(numbered, frame[1:]...), '\n')}
	if b.sessions[sessionID] == nil {
		if len(b.sessions) >= maxSessions {
			b.forgetSession()
		}
		b.sessions[sessionID] = &session{streams: map[string]*stream{}}
	}
	s := b.sessions[sessionID]
	if s.streams[method] == nil {
		s.streams[method] = &stream{}
	}
	st := s.streams[method]
	s.newest = b.seq
	if e.size() > b.limit/4 {
		st.lost = b.seq
		return e.frame
	}
	st.events = append(st.events, e)
	st.bytes += e.size()
	b.bytes += e.size()
	for b.bytes > b.limit {
		b.evict()
	}
	return e.frame
}

// evict takes from ended sessions first, then from the stream with the most
// bytes before its last event, and takes a last event only when nothing else is left.
func (b *buffer) evict() {
	var victim *stream
	var best [2]int
	for _, s := range b.sessions {
		for _, st := range s.streams {
			if len(st.events) == 0 {
				continue
			}
			rank := [2]int{0, st.bytes}
			if s.ended {
				rank[0] = 2
			} else if len(st.events) > 1 {
				rank = [2]int{1, st.bytes - st.events[len(st.events)-1].size()}
			}
			if slices.Compare(rank[:], best[:]) > 0 {
				victim, best = st, rank
			}
		}
	}
	// Taking a batch spares the search above for the next events.
	n, freed := 0, 0
	for n == 0 || n < len(victim.events)-1 && freed < min(b.limit/64, best[1]/4) {
		freed += victim.events[n].size()
		n++
	}
	victim.lost = max(victim.lost, victim.events[n-1].seq)
	victim.events = slices.Delete(victim.events, 0, n)
	if len(victim.events) < cap(victim.events)/4 {
		victim.events = slices.Clone(victim.events)
	}
	victim.bytes -= freed
	b.bytes -= freed
}

func (b *buffer) forgetSession() {
	var id string
	var oldest *session
	for key, s := range b.sessions {
		if oldest == nil || s.ended && !oldest.ended || s.ended == oldest.ended && s.newest < oldest.newest {
			id, oldest = key, s
		}
	}
	for _, st := range oldest.streams {
		b.bytes -= st.bytes
	}
	b.forgotten = max(b.forgotten, oldest.newest)
	delete(b.sessions, id)
}

// since returns the matching events after *filter.Since in order, and the gaps among them.
func (b *buffer) since(filter cdp.Subscribe) (frames [][]byte, gaps []cdp.Gap) {
	var found []event
	from := *filter.Since
	for id, s := range b.sessions {
		if len(filter.Sessions) > 0 && !slices.Contains(filter.Sessions, id) {
			continue
		}
		for method, st := range s.streams {
			if !matches(filter, id, method) {
				continue
			}
			start, _ := slices.BinarySearchFunc(st.events, from+1, func(e event, seq int64) int { return cmp.Compare(e.seq, seq) })
			if filter.Last {
				start = max(start, len(st.events)-1)
			}
			found = append(found, st.events[start:]...)
			if st.lost > from && (!filter.Last || start == len(st.events) || st.lost > st.events[start].seq) {
				gaps = append(gaps, cdp.Gap{SessionID: id, Method: method, Through: st.lost})
			}
		}
	}
	unlisted := func(id string) bool { return b.sessions[id] == nil }
	if b.forgotten > from && (len(filter.Sessions) == 0 || slices.ContainsFunc(filter.Sessions, unlisted)) {
		gaps = append(gaps, cdp.Gap{Through: b.forgotten})
	}
	slices.SortFunc(found, func(x, y event) int { return cmp.Compare(x.seq, y.seq) })
	for _, e := range found {
		frames = append(frames, e.frame[:len(e.frame)-1])
	}
	return frames, gaps
}

func matches(filter cdp.Subscribe, sessionID, method string) bool {
	if len(filter.Sessions) > 0 && !slices.Contains(filter.Sessions, sessionID) {
		return false
	}
	return len(filter.Methods) == 0 || slices.ContainsFunc(filter.Methods, func(want string) bool {
		prefix, wild := strings.CutSuffix(want, "*")
		return want == method || wild && strings.HasPrefix(method, prefix)
	})
}
