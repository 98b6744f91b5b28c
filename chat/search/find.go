package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/hagaki/hagaki/internal/db"
)

const (
	// maxCandidates bounds one search's work; next continues from there.
	maxCandidates = 2000
	// maxOpened is how many segments are looked into with one round trip.
	maxOpened = 256
)

// A place orders the messages of all rooms. Within a room, time follows seq.
type place struct {
	// time is in Unix milliseconds.
	time, seq int64
	roomID    string
}

// end is after every message.
var end = place{time: math.MaxInt64}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.time, other.time), cmp.Compare(p.roomID, other.roomID), cmp.Compare(p.seq, other.seq))
}

func (p place) String() string { return fmt.Sprintf("%d.%d.%s", p.time, p.seq, p.roomID) }

// parsePlace reads what String wrote.
func parsePlace(text string) (p place, err error) {
	_, err = fmt.Sscanf(text, "%d.%d.%s", &p.time, &p.seq, &p.roomID)
	return p, err
}

// A request asks for the newest limit messages before a place.
type request struct {
	query
	roomIDs []string
	before  place
	limit   int
	// deadline ends the reading of unindexed messages, and of candidates that do not match.
	deadline time.Time
}

// result is what a search found, newest first.
type result struct {
	places []place
	// next is the before for more, if there may be any.
	next *place
	// partial says that time ran out among messages that are not indexed yet.
	partial bool
}

// A source gives one room's candidates, newest first: those of a segment or,
// if it has no chunks, of the events past the index.
type source struct {
	segment
	seqs []int64
	// head is the place of the last of seqs once read is set. Until then, its time may be too late.
	head          place
	read, matches bool
}

type finder struct {
	request
	result
	tx *db.Tx
	// closed is ordered by newest and open by head, the latest last.
	closed, open []*source
	opened       int
}

// find searches on one snapshot, and writes nothing. What the index has yet to
// reach is read directly, so a message can be found as soon as it is committed.
func find(tx *db.Tx, req request) (result, error) {
	if len(req.terms) == 0 {
		return result{}, nil
	}
	f := &finder{request: req, tx: tx}
	if err := f.list(); err != nil {
		return result{}, err
	}
	for passed, last := 0, req.before; ; {
		at, matches, err := f.candidate()
		switch {
		case err != nil || at == nil:
			return f.result, err
		case *at == last: // An edit past the index names a message that is in it.
			continue
		case matches && len(f.places) == req.limit,
			passed == maxCandidates,
			passed > req.limit && time.Now().After(req.deadline):
			f.next = &last
			return f.result, nil
		case matches:
			f.places = append(f.places, *at)
		}
		passed, last = passed+1, *at
	}
}

func (f *finder) list() error {
	rooms := db.List(f.roomIDs)
	indexed, err := segments(f.tx, `room_id`+f.tx.In("$1")+` AND postings > 0 AND oldest <= $2`, rooms, f.before.time)
	if err != nil {
		return err
	}
	rest, err := db.All(f.tx, func(s *segment) []any { return []any{&s.roomID, &s.first, &s.last, &s.newest} },
		`SELECT r.id, COALESCE(i.seq, 0) + 1, r.last_seq, r.last_time`+unindexed+` AND r.id`+f.tx.In("$1"), rooms)
	for _, s := range append(indexed, rest...) {
		f.closed = append(f.closed, &source{segment: s})
	}
	slices.SortFunc(f.closed, func(a, b *source) int { return cmp.Compare(a.newest, b.newest) })
	return err
}

// candidate returns the latest candidate that is left, or nil. It reads only what could be that one.
func (f *finder) candidate() (at *place, matches bool, err error) {
	for err == nil {
		closed, open := len(f.closed), len(f.open)
		if closed > 0 && (open == 0 || f.closed[closed-1].newest >= f.open[open-1].head.time) {
			err = f.openSome()
			continue
		}
		if open == 0 {
			break
		}
		s := f.open[open-1]
		f.open = f.open[:open-1]
		if s.read {
			head := s.head
			s.seqs, s.read = s.seqs[:len(s.seqs)-1], false
			f.offer(s)
			return &head, s.matches, nil
		}
		var text string
		err = f.tx.QueryRow(`SELECT created_at, text FROM events WHERE room_id = $1 AND seq = $2`, s.roomID, s.head.seq).Scan(&s.head.time, &text)
		s.read, s.matches = true, f.matches(text)
		f.offer(s)
	}
	return nil, false, err
}

// offer puts a source among the open ones, unless it is spent.
func (f *finder) offer(s *source) {
	if len(s.seqs) == 0 {
		return
	}
	s.head.seq = s.seqs[len(s.seqs)-1]
	at, _ := slices.BinarySearchFunc(f.open, s.head, func(other *source, head place) int { return other.head.compare(head) })
	f.open = slices.Insert(f.open, at, s)
}

// openSome finds the candidates of the latest closed sources, and of more each time.
func (f *finder) openSome() error {
	from := len(f.closed) - min(f.opened+1, maxOpened, len(f.closed))
	some := f.closed[from:]
	f.closed, f.opened = f.closed[:from], f.opened+len(some)
	for i, t := range f.terms {
		for _, s := range some {
			if s.chunks > 0 && (i == 0 || len(s.seqs) > 0) {
				s.queueLookUp(f.tx, t, func(seqs []int64) { s.narrow(seqs, i == 0) })
			}
		}
		if err := f.tx.Flush(); err != nil {
			return err
		}
	}
	for _, s := range slices.Backward(some) {
		if s.chunks == 0 {
			if err := f.scan(s); err != nil {
				return err
			}
		}
		if err := f.skipToBefore(s); err != nil {
			return err
		}
		s.head = place{time: s.newest, roomID: s.roomID}
		f.offer(s)
	}
	return nil
}

// narrow keeps the candidates that are among seqs, or starts with those.
func (s *source) narrow(seqs []int64, first bool) {
	if !first {
		seqs = slices.DeleteFunc(seqs, func(seq int64) bool {
			_, both := slices.BinarySearch(s.seqs, seq)
			return !both
		})
	}
	s.seqs = seqs
}

// scan reads unindexed events, from the newest back for as long as there is time.
func (f *finder) scan(s *source) error {
	for last := s.last; last >= s.first && !f.partial; last -= textPage {
		if f.partial = time.Now().After(f.deadline); f.partial {
			break
		}
		err := eachText(f.tx, s.roomID, max(s.first, last-textPage+1), last, func(t text) {
			if t.of > 0 && f.matches(t.now) {
				s.seqs = append(s.seqs, t.of)
			}
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(s.seqs)
	return nil
}

// skipToBefore drops the candidates that earlier pages had.
func (f *finder) skipToBefore(s *source) (err error) {
	if s.newest < f.before.time {
		return nil
	}
	s.seqs = s.seqs[:sort.Search(len(s.seqs), func(i int) bool {
		at := place{roomID: s.roomID, seq: s.seqs[i]}
		err = cmp.Or(err, f.tx.QueryRow(`SELECT created_at FROM events WHERE room_id = $1 AND seq = $2`, s.roomID, at.seq).Scan(&at.time))
		return at.compare(f.before) >= 0
	})]
	return err
}
