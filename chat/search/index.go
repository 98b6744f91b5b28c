package search

import (
	"context"
	"errors"

	"github.com/hagaki/hagaki/internal/db"
)

const (
	// segmentPostings is some 15,000 short messages. Deleting a message reads its
	// whole segment, and a search for a rare word reads one row of each.
	segmentPostings = 1 << 19
	// stepRooms is how many rooms may share a commit.
	stepRooms = 32
)

// unindexed picks the rooms "r" whose index "i" is behind.
const unindexed = ` FROM rooms r LEFT JOIN search_rooms i ON i.room_id = r.id WHERE NOT r.deleted AND COALESCE(i.seq, 0) < r.last_seq`

// behind lists the rooms that have unindexed events, in the order in which to lock them.
func behind(q db.Querier) ([]string, error) {
	return db.Column[string](q, `SELECT r.id`+unindexed+` ORDER BY r.id`)
}

// progress is what a step did.
type progress struct {
	// rooms is how many rooms had their turn, which is at least one even after an error.
	rooms int
	// more says that some of those have events left.
	more bool
	// erased says that the events replaced or deleted text.
	erased bool
}

// step indexes the next events of the first few rooms, in one commit, into
// segments of at most limit postings. Any number of nodes may take steps at once.
func step(ctx context.Context, d *db.DB, roomIDs []string, limit int64) (done progress, err error) {
	var plans []*plan
	err = d.Read(ctx, func(tx *db.Tx) error {
		for work := int64(0); work < limit/4 && done.rooms < min(len(roomIDs), stepRooms); {
			done.rooms++
			p, err := planStep(tx, roomIDs[done.rooms-1], limit)
			if err != nil {
				return err
			}
			if p != nil {
				plans, work = append(plans, p), work+p.work
				done.erased = done.erased || p.erases
			}
		}
		return nil
	})
	done.rooms = max(done.rooms, 1)
	if err != nil || len(plans) == 0 {
		return done, err
	}
	err = d.Write(ctx, func(tx *db.Tx) error {
		for _, p := range plans {
			// Building a whole index would use up a full disk's reserve. Taking text out must go on.
			if tx.DiskFull() && p.more && !p.erases {
				continue
			}
			if err := p.apply(tx); err != nil {
				return err
			}
			done.more = done.more || p.more
		}
		return nil
	})
	done.more = done.more && err == nil
	return done, err
}

// apply does nothing if another node was first, or the room has been deleted.
func (p *plan) apply(tx *db.Tx) error {
	lock(tx, p.fresh.roomID)
	err := tx.QueryRow(`SELECT 1`+unindexed+` AND r.id = $1 AND i.seq = $2`, p.fresh.roomID, p.from).Scan(new(int))
	if errors.Is(err, db.ErrNoRows) {
		return nil
	}
	for _, s := range p.statements {
		tx.Queue(s.query, s.args...)
	}
	return err
}

// lock holds a room's index against other nodes until tx ends.
func lock(tx *db.Tx, roomID string) {
	tx.Queue(`INSERT INTO search_rooms (room_id, seq) SELECT id, 0 FROM rooms WHERE id = $1
		ON CONFLICT (room_id) DO UPDATE SET seq = search_rooms.seq`, roomID)
}

// Erase removes one segment of a deleted room's index, or reports that none is left.
func Erase(tx *db.Tx, roomID string) (gone bool, err error) {
	lock(tx, roomID)
	last, err := segments(tx, `room_id = $1 ORDER BY first_seq DESC LIMIT 1`, roomID)
	if err != nil {
		return false, err
	}
	if len(last) == 0 {
		tx.Queue(`DELETE FROM search_rooms WHERE room_id = $1`, roomID)
		return true, nil
	}
	dropSegments(tx.Queue, roomID, last[0].first)
	return false, nil
}
