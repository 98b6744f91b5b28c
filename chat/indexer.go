package chat

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// indexDelay gathers events into one commit of the index.
	indexDelay = time.Second
	indexPoll  = 15 * time.Second
	// While messages arrive, the indexer takes short steps, and rests indexRest
	// times as long as each took: on SQLite it holds the one writer.
	indexStep     = 1000
	indexBusyStep = 25
	indexRest     = 19
	// At indexFlood events a second such steps fall behind whatever they do, and
	// only delay acks. The indexer then takes one for each indexDelay.
	indexFlood = 2000
	// indexBytes ends a step early, since its time goes by text and not by events.
	indexBytes = 256 << 10
)

// indexer brings the search index up to the logs, after the commit and not in
// it, and then has replaced text scrubbed from the database's files.
type indexer struct {
	db   *db.DB
	log  *slog.Logger
	wake bell.Bell
	// rest is indexRest, but in tests.
	rest int
	// soiled rings when erased text may be in the database's files.
	soiled bell.Bell
	// written counts the events committed since counted.
	written atomic.Int64
	counted time.Time
}

func newIndexer(d *db.DB, log *slog.Logger) *indexer {
	x := &indexer{db: d, log: log, rest: indexRest, wake: bell.New(), soiled: bell.New()}
	x.wake.Ring()
	x.erased() // The last run may have ended between an erasure and its scrub.
	return x
}

func (x *indexer) appended(events int) {
	x.written.Add(int64(events))
	x.wake.Ring()
}

func (x *indexer) erased() { x.soiled.Ring() }

// scrub reads the whole file each time, so it rests in proportion.
func (x *indexer) scrub(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-x.soiled:
		}
		start := time.Now()
		if err := x.db.Scrub(ctx); err != nil {
			x.log.Debug("erased text may still be in the database's files; trying again", "error", err)
			x.erased()
		}
		bell.Sleep(ctx, max(indexDelay, time.Duration(x.rest)*time.Since(start)))
	}
}

func (x *indexer) run(ctx context.Context) {
	for x.wake.Wait(ctx, indexPoll) && bell.Sleep(ctx, indexDelay) {
		var rooms []string
		bell.Attempt(ctx, x.log, "find unindexed messages", func(ctx context.Context) (err error) {
			rooms, err = x.behind(ctx, `TRUE`)
			return err
		})
		for _, roomID := range rooms {
			x.follow(ctx, roomID)
		}
	}
}

// follow indexes a room for about indexDelay, so that a busy one cannot keep
// the others waiting.
func (x *indexer) follow(ctx context.Context, roomID string) {
	for begun := time.Now(); time.Since(begun) < indexDelay; {
		size, rest := int64(indexStep), 0
		written, start, more := x.written.Swap(0), time.Now(), false
		if written > 0 {
			size, rest = indexBusyStep, x.rest
		}
		flooded := float64(written) > indexFlood*start.Sub(x.counted).Seconds()
		x.counted = start
		bell.Attempt(ctx, x.log, "index messages", func(ctx context.Context) (err error) {
			more, err = x.step(ctx, roomID, size)
			return err
		})
		pause := min(time.Duration(rest)*time.Since(start), indexDelay)
		if flooded {
			pause = indexDelay
		}
		if !more || !bell.Sleep(ctx, pause) {
			return
		}
	}
	x.wake.Ring()
}

// behind lists the rooms "r", of those that where picks, with unindexed events.
func (x *indexer) behind(ctx context.Context, where string, args ...any) ([]string, error) {
	return db.Column[string](x.db.With(ctx), `SELECT r.id FROM rooms r LEFT JOIN search_cursors c ON c.room_id = r.id
		WHERE NOT r.deleted AND COALESCE(c.seq, 0) < r.last_seq AND `+where, args...)
}

// step indexes a room's next events, and reports whether more may follow.
func (x *indexer) step(ctx context.Context, roomID string, size int64) (more bool, err error) {
	err = x.db.Write(ctx, func(tx *db.Tx) error {
		done, err := search.Lock(tx, roomID)
		if err != nil {
			return err
		}
		var last int64
		if err := tx.QueryRow(`SELECT last_seq FROM rooms WHERE id = $1 AND NOT deleted`, roomID).Scan(&last); err != nil {
			return err
		}
		events, err := roomlog.Head{RoomID: roomID}.Replay(tx, done, size)
		if err != nil || len(events) == 0 {
			return err
		}
		taken := oneStepOf(events)
		more = taken[len(taken)-1].Seq < last
		search.Advance(tx, roomID, taken[len(taken)-1].Seq)
		return x.apply(tx, roomID, done, taken)
	})
	if errors.Is(err, db.ErrNoRows) {
		return false, nil
	}
	return more, err
}

// oneStepOf cuts events where they amount to as much work as sends should wait for.
func oneStepOf(events []roomlog.Record) []roomlog.Record {
	bytes, removals := 0, 0
	for i := range events {
		bytes += len(events[i].Text)
		if events[i].Type == roomlog.TypeEdit || events[i].Type == roomlog.TypeDelete {
			removals++
		}
		if bytes >= indexBytes || removals == search.RemoveStep {
			return events[:i+1]
		}
	}
	return events
}

// apply indexes the present text of each message that the events make or change.
func (x *indexer) apply(tx *db.Tx, roomID string, done int64, events []roomlog.Record) error {
	var targets []string
	for i := range events {
		if events[i].Type == roomlog.TypeEdit || events[i].Type == roomlog.TypeDelete {
			targets = append(targets, events[i].Target)
		}
	}
	if len(targets) > 0 {
		tx.AfterCommit(x.erased)
		changed, err := roomlog.Records(tx, `WHERE e.id`+tx.In("$1"), db.List(targets))
		if err != nil {
			return err
		}
		for _, e := range changed {
			if e.Seq <= done {
				search.Remove(tx, roomID, e.Seq, e.Seq)
				events = append(events, e)
			}
		}
	}
	var documents []search.Document
	for i := range events {
		if e := &events[i]; e.Type == roomlog.TypeMessage {
			documents = append(documents, search.Document{Seq: e.Seq, Time: e.Time.UnixMilli(), Text: e.Text})
		}
	}
	return search.Add(tx, roomID, documents)
}

// catchUp indexes a person's rooms until the deadline, and reports whether
// that was enough.
func (x *indexer) catchUp(ctx context.Context, actorID string, deadline time.Time) (bool, error) {
	rooms, err := x.behind(ctx, `r.id IN (SELECT room_id FROM members WHERE actor_id = $1)`, actorID)
	for _, roomID := range rooms {
		for more := true; more && err == nil; {
			if time.Now().After(deadline) {
				return false, nil
			}
			more, err = x.step(ctx, roomID, indexStep/4)
		}
	}
	return err == nil, err
}
