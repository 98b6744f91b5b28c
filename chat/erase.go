package chat

import (
	"context"
	"time"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	erasePoll = 5 * time.Second
	// A step erases eraseStep events or eraseBytes of text, and is followed by a rest eraseRest
	// times as long. On SQLite it holds the one writer, so most sends must fall in between.
	eraseStep  = 128
	eraseBytes = 256 << 10
	eraseRest  = 2
)

// erase removes deleted rooms. Each step holds the room's lock, so every node may run it.
func (s *Service) erase(ctx context.Context) {
	closed := bell.New()
	defer s.db.Subscribe(roomlog.TopicClosed, closed.Hear)()
	for {
		var roomIDs []string
		ok := bell.Attempt(ctx, s.log, "find deleted rooms", func(ctx context.Context) (err error) {
			roomIDs, err = db.Column[string](s.db.With(ctx), `SELECT id FROM rooms WHERE deleted LIMIT 100`)
			return err
		})
		for _, roomID := range roomIDs {
			ok = s.eraseRoom(ctx, roomID) && ok
		}
		if more := ok && len(roomIDs) > 0; !more && !closed.Wait(ctx, erasePoll) {
			return
		}
	}
}

// eraseRoom works on a room for a while, so that a large one cannot keep the
// others waiting. It reports whether all went well.
func (s *Service) eraseRoom(ctx context.Context, roomID string) bool {
	for begun, gone := time.Now(), false; !gone && time.Since(begun) < erasePoll; {
		var start time.Time
		ok := bell.Attempt(ctx, s.log, "erase a deleted room", func(ctx context.Context) error {
			return s.db.Write(ctx, func(tx *db.Tx) (err error) {
				start = time.Now()
				gone, err = purge(tx, roomID)
				return err
			})
		})
		if gone {
			s.db.Erased()
		}
		if !ok || !bell.Sleep(ctx, eraseRest*time.Since(start)) {
			return false
		}
	}
	return true
}

// purge erases the next part of a deleted room: its index, its events, and at last the room.
func purge(tx *db.Tx, roomID string) (gone bool, err error) {
	if unindexed, err := search.Erase(tx, roomID); err != nil || !unindexed {
		return false, err
	}
	var last, bytes int64
	err = tx.Each(`SELECT seq, octet_length(text) FROM events WHERE room_id = $1 ORDER BY seq LIMIT $2`, []any{roomID, eraseStep},
		func(row db.Row) (err error) {
			if size := int64(0); bytes < eraseBytes {
				err = row.Scan(&last, &size)
				bytes += size
			}
			return err
		})
	if err == nil && last == 0 {
		tx.Queue(`DELETE FROM rooms WHERE id = $1`, roomID)
		return true, nil
	}
	tx.Queue(`DELETE FROM reactions WHERE room_id = $1 AND target_seq <= $2`, roomID, last)
	tx.Queue(`DELETE FROM events WHERE room_id = $1 AND seq <= $2`, roomID, last)
	return false, err
}
