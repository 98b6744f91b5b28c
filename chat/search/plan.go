package search

import (
	"errors"
	"slices"
	"sort"

	"github.com/hagaki/hagaki/internal/db"
)

const (
	// textPage is how many events one query reads.
	textPage = 128
	// stepEvents ends a step whose events hold little text.
	stepEvents = 8192
	// A step may change any number of messages in fewSegments, or fewChanges anywhere.
	fewSegments, fewChanges = 2, 32
	// smallSegment is always worth rewriting to save a search one look-up.
	smallSegment = 4 * chunkPostings
)

// A text is an event as the index sees it.
type text struct {
	seq, time int64
	// of is the seq of the message that the event makes or changes, or 0; now is that message's present text.
	of  int64
	now string
}

// eachText reads a room's events from first to last.
func eachText(q db.Querier, roomID string, first, last int64, each func(text)) error {
	var t text
	return q.Each(`SELECT e.seq, e.created_at, COALESCE(m.seq, CASE WHEN e.type = 'message' THEN e.seq ELSE 0 END), COALESCE(m.text, e.text)
		FROM events e LEFT JOIN events m ON m.id = CASE WHEN e.type IN ('edit', 'delete') THEN e.target END
		WHERE e.room_id = $1 AND e.seq BETWEEN $2 AND $3 ORDER BY e.seq`, []any{roomID, first, last}, func(row db.Row) error {
		err := row.Scan(&t.seq, &t.time, &t.of, &t.now)
		if err == nil {
			each(t)
		}
		return err
	})
}

// A plan is one room's next step. It is worked out on a snapshot, so that
// sends wait only for its statements.
type plan struct {
	limit int64 // postings in a segment
	older []segment

	// fresh covers the step's events, and then the segments that it absorbs.
	fresh    segment
	postings []posting
	// changes has the indexed messages that the events edit or delete, by their place in older.
	changes map[int]*change

	// from is the seq through which the room was indexed.
	from int64
	// more says that events are left, and erases that some text was replaced.
	more, erases bool
	// work counts the postings handled.
	work       int64
	statements []statement
}

type statement struct {
	query string
	args  []any
}

// A change replaces the postings of some messages in one segment.
type change struct {
	// replaced is indexed by seq, from the segment's first.
	replaced []bool
	postings []posting
}

func (p *plan) queue(query string, args ...any) {
	p.statements = append(p.statements, statement{query, args})
}

// planStep returns nil for a room that is gone, or has nothing new.
func planStep(tx *db.Tx, roomID string, limit int64) (*plan, error) {
	p := &plan{limit: limit, changes: map[int]*change{}}
	var end int64
	err := tx.QueryRow(`SELECT COALESCE(i.seq, 0), r.last_seq`+unindexed+` AND r.id = $1`, roomID).Scan(&p.from, &end)
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		p.older, err = segments(tx, `room_id = $1 ORDER BY first_seq`, roomID)
	}
	p.fresh = segment{roomID: roomID, first: p.from + 1, last: p.from}
	for _, stage := range []func(*db.Tx) error{func(tx *db.Tx) error { return p.read(tx, end) }, p.absorb, p.amend} {
		if err == nil {
			err = stage(tx)
		}
	}
	if err != nil {
		return nil, err
	}
	p.store()
	return p, nil
}

// read takes events until they amount to a step.
func (p *plan) read(tx *db.Tx, end int64) error {
	changed := 0
	for p.fresh.last < end && !p.more {
		through := min(p.fresh.last+textPage, end)
		err := eachText(tx, p.fresh.roomID, p.fresh.last+1, through, func(t text) {
			p.more = p.work > p.limit/4 || p.fresh.last-p.from >= stepEvents || len(p.changes) > fewSegments && changed > fewChanges
			if p.more {
				return
			}
			if p.fresh.last == p.from {
				p.fresh.oldest = t.time
			}
			p.fresh.last, p.fresh.newest = t.seq, t.time
			switch {
			case t.of == t.seq:
				p.add(&p.postings, t)
			case t.of > p.from: // That message is in this step, with its present text.
				p.erases = true
			case t.of > 0:
				p.replace(t)
				p.erases, changed = true, changed+1
			}
		})
		if err != nil {
			return err
		}
		if !p.more {
			p.fresh.last = through
		}
	}
	p.postings = sorted(p.postings)
	for _, c := range p.changes {
		c.postings = sorted(c.postings)
	}
	return nil
}

func (p *plan) add(to *[]posting, t text) {
	had := len(*to)
	*to = appendPostings(*to, t.of, t.now)
	p.work += int64(len(*to) - had)
}

func (p *plan) replace(t text) {
	at := sort.Search(len(p.older), func(i int) bool { return p.older[i].last >= t.of })
	s, c := &p.older[at], p.changes[at]
	if c == nil {
		c = &change{replaced: make([]bool, s.last-s.first+1)}
		p.changes[at] = c
	}
	if !c.replaced[t.of-s.first] {
		c.replaced[t.of-s.first] = true
		p.add(&c.postings, t)
	}
}

// kept removes the replaced messages' postings in place. A nil change has none.
func (c *change) kept(s *segment, postings []posting) []posting {
	if c == nil {
		return postings
	}
	return slices.DeleteFunc(postings, func(p posting) bool { return c.replaced[p.seq()-s.first] })
}

// absorb takes the last segments into the fresh one while they are not much
// larger. A posting is so rewritten a few times, and a room has few small segments.
func (p *plan) absorb(tx *db.Tx) error {
	for at := len(p.older) - 1; at >= 0; at-- {
		s, c, size := &p.older[at], p.changes[at], int64(len(p.postings))
		if s.postings > max(2*size, min(smallSegment, p.limit/8)) || s.postings+size > p.limit {
			break
		}
		its := make([]posting, 0, s.postings)
		if err := s.eachChunk(tx, func(_ int64, postings []posting) { its = append(its, c.kept(s, postings)...) }); err != nil {
			return err
		}
		if c != nil {
			its = merged(its, c.postings)
			delete(p.changes, at)
		}
		p.postings, p.fresh.first, p.fresh.oldest = merged(its, p.postings), s.first, s.oldest
		p.work += s.postings
	}
	return nil
}

// amend rewrites the chunks that the changes touch in the other segments.
func (p *plan) amend(tx *db.Tx) error {
	for at, c := range p.changes {
		s, count := &p.older[at], 0
		err := s.eachChunk(tx, func(chunk int64, postings []posting) {
			var added []posting
			added, c.postings = s.cut(c.postings, chunk)
			kept := c.kept(s, postings)
			count += len(kept) + len(added)
			if len(kept) < len(postings) || len(added) > 0 {
				p.queue(`UPDATE search_chunks SET data = $4`+ofSegment+` AND chunk = $3`, s.roomID, s.first, chunk, s.encode(merged(kept, added)))
			}
		})
		if err != nil {
			return err
		}
		p.queue(`UPDATE search_segments SET postings = $3`+ofSegment, s.roomID, s.first, count)
		p.work += s.postings
	}
	return nil
}

// store puts the fresh segment in the place of those that it absorbed.
func (p *plan) store() {
	s := &p.fresh
	if s.first <= p.from {
		dropSegments(p.queue, s.roomID, s.first)
	}
	s.postings = int64(len(p.postings))
	s.chunks = s.postings/chunkPostings + 1
	p.queue(`INSERT INTO search_segments (room_id, first_seq, last_seq, oldest, newest, postings, chunks) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		s.roomID, s.first, s.last, s.oldest, s.newest, s.postings, s.chunks)
	for chunk := range s.chunks {
		var its []posting
		its, p.postings = s.cut(p.postings, chunk)
		p.queue(`INSERT INTO search_chunks (room_id, first_seq, chunk, data) VALUES ($1, $2, $3, $4)`, s.roomID, s.first, chunk, s.encode(its))
	}
	p.queue(`UPDATE search_rooms SET seq = $2 WHERE room_id = $1`, s.roomID, s.last)
}
