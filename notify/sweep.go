package notify

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/db"
)

const (
	// keepRecords is how long a person can ask why.
	keepRecords = 7 * 24 * time.Hour
	// feedPatience is how long a delivery waits for its feed to be opened again.
	feedPatience = 5 * time.Minute
	sweepEvery   = 30 * time.Second
	sweepBatch   = 500
)

// sweep ends what has waited, or been kept, for too long. It looks before it
// writes, and nodes that sweep together do no harm.
func (s *Service) sweep(ctx context.Context) {
	for {
		now := time.Now()
		s.report(ctx, "sweep", errors.Join(s.abandonFeeds(ctx, now), s.forget(ctx, now)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepEvery):
		}
	}
}

// abandonFeeds stops queueing for feeds that nobody came back to. That an open
// feed takes its deliveries is its only sign of life, so none needs a heartbeat.
func (s *Service) abandonFeeds(ctx context.Context, now time.Time) error {
	waiting, err := s.waitingLanes(ctx, now.Add(-feedPatience))
	if err != nil {
		return err
	}
	cutoff := now.Add(-feedPatience).UnixMilli()
	for _, w := range waiting {
		deviceID, feed := strings.CutPrefix(w.name, feedLane)
		if !feed || !w.due {
			continue
		}
		err := s.db.Write(ctx, func(tx *db.Tx) error {
			// A feed that was opened since then is about to take them.
			abandoned, err := tx.Exec(`UPDATE push_devices SET feed_at = 0, feed_missed = TRUE WHERE device_id = $1 AND feed_at < $2`, deviceID, cutoff)
			if abandoned > 0 {
				tx.Queue(`UPDATE push_deliveries SET lane = NULL, status = 'failed', cause = 'expired' WHERE lane = $1`, w.name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) forget(ctx context.Context, now time.Time) error {
	cutoff := now.Add(-keepRecords).UnixMilli()
	for {
		var due bool
		err := s.db.QueryRow(ctx, `SELECT COALESCE(MIN(created_at) < $1, FALSE) FROM push_deliveries`, cutoff).Scan(&due)
		if err != nil || !due {
			return err
		}
		var removed int64
		err = s.db.Write(ctx, func(tx *db.Tx) (err error) {
			removed, err = tx.Exec(`DELETE FROM push_deliveries WHERE (device_id, message_id) IN (
				SELECT device_id, message_id FROM push_deliveries WHERE created_at < $1 ORDER BY created_at LIMIT $2`+tx.SkipLocked()+`)`, cutoff, sweepBatch)
			return err
		})
		if err != nil || removed < sweepBatch {
			return err
		}
	}
}
