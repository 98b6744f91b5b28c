package media

import (
	"context"
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// sweepLease is how long a node has a batch to itself. If it dies, another
	// takes the batch when the lease ends.
	sweepLease = 30 * time.Second
	sweepBatch = 32
	// settling is how long a write that was given up on may still take effect
	// on a shelf that answers again.
	settling = time.Minute
)

// keepSweeping removes what is deleted or expired from the shelf until ctx ends.
func (s *Service) keepSweeping(ctx context.Context) {
	wake := bell.New()
	defer s.db.Subscribe(sweepTopic, wake.Hear)()
	failing := false
	for {
		err := s.sweep(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			s.log.Warn("cannot remove deleted attachments yet; they stay refused, and the sweeper keeps trying", "error", err)
		case err == nil && failing:
			s.log.Info("deleted attachments are being removed again")
		}
		failing = err != nil
		if !wake.Wait(ctx, s.sweepEvery) {
			return
		}
	}
}

// resume makes due at once what the last run left half done. That is right
// only on SQLite, where no other node can be at work on it.
func resume(ctx context.Context, d *db.DB) error {
	if d.Postgres() {
		return nil
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		tx.Queue(`UPDATE media_items SET due_at = 0 WHERE due_at > 0 AND state IN ('uploading', 'deleting')`)
		// A job that keeps failing may be what ends the process.
		tx.Queue(`UPDATE media_jobs SET due_at = 0 WHERE due_at > 0 AND attempts < 3`)
		return nil
	})
}

// sweep works until nothing is due or something fails.
func (s *Service) sweep(ctx context.Context) error {
	for {
		// An idle server only reads.
		due, err := db.Column[string](s.db.With(ctx), `SELECT ref FROM media_items WHERE due_at <= $1 LIMIT 1`, after(0))
		if err != nil || len(due) == 0 {
			return err
		}
		batch, err := s.lease(ctx)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := s.removeBatch(ctx, batch); err != nil {
			return err
		}
	}
}

// leased is a deleting row that this node is to remove.
type leased struct {
	ref        string
	unfinished bool
}

func (s *Service) lease(ctx context.Context) (batch []leased, err error) {
	// Expiry commits before the holds are read. So if a backup's snapshot has a
	// row that is not deleting, the lease below sees that backup's hold.
	if err := s.db.Write(ctx, func(tx *db.Tx) error {
		_, err := condemn(tx, `ref IN (SELECT ref FROM media_items WHERE due_at <= $1 AND state <> 'deleting'`+tx.SkipLocked()+`)`, after(0))
		return err
	}); err != nil {
		return nil, err
	}
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		batch, err = db.All(tx, func(l *leased) []any { return []any{&l.ref, &l.unfinished} },
			`SELECT ref, unfinished FROM media_items
			WHERE due_at <= $1 AND state = 'deleting' AND NOT EXISTS (SELECT 1 FROM media_holds WHERE expires_at > $1)
			ORDER BY due_at LIMIT $2`+tx.SkipLocked(), after(0), sweepBatch)
		for _, row := range batch {
			postpone(tx, row.ref, sweepLease)
		}
		return err
	})
	return batch, err
}

func postpone(tx *db.Tx, ref string, by time.Duration) {
	tx.Queue(`UPDATE media_items SET due_at = $2 WHERE ref = $1`, ref, after(by))
}

// removeBatch removes the objects of a batch up to the first failure, and
// records what became of each row.
func (s *Service) removeBatch(ctx context.Context, batch []leased) error {
	leaseCtx, cancel := context.WithTimeout(ctx, sweepLease)
	defer cancel()
	var failure error
	done := 0
	for ; done < len(batch); done++ {
		if failure = s.removeObjects(leaseCtx, batch[done]); failure != nil {
			break
		}
	}
	// Also during a shutdown, so that other nodes need not wait out the lease.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		for i, row := range batch {
			switch {
			case i > done:
				postpone(tx, row.ref, 0)
			case i == done: // Behind the others, so that an object which never goes holds up none.
				postpone(tx, row.ref, s.sweepEvery)
			case row.unfinished: // The row stays for a second removal.
				tx.Queue(`UPDATE media_items SET unfinished = FALSE, due_at = $2 WHERE ref = $1`, row.ref, after(settling))
			default:
				tx.Queue(`DELETE FROM media_items WHERE ref = $1`, row.ref)
				tx.AfterCommit(s.swept.Inc)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return failure
}

func (s *Service) removeObjects(ctx context.Context, row leased) error {
	keys, err := db.Column[string](s.db.With(ctx), `SELECT shelf_key FROM media_objects WHERE ref = $1`, row.ref)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(keys, sweepBatch) {
		for _, key := range some {
			if err := s.shelf.Delete(ctx, key); err != nil {
				return shelfFailed(err)
			}
		}
		// The parts of a large upload may take more than one lease.
		if len(some) == sweepBatch && !row.unfinished {
			if _, err := s.db.Exec(ctx, `DELETE FROM media_objects WHERE ref = $1 AND shelf_key`+s.db.In("$2"), row.ref, db.List(some)); err != nil {
				return err
			}
		}
	}
	return nil
}
