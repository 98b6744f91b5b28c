package media

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

// This file is what a backup, a restore or a check may know of the store.

const live = "state IN ('ready', 'claimed')"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	const ofLive = "ref IN (SELECT ref FROM media_items WHERE " + live + ")"
	return []db.Table{
		{Name: "media_items", Kept: live},
		{Name: "media_objects", Kept: ofLive},
		{Name: "media_jobs", Kept: ofLive},
		{Name: "media_uploads", Kept: db.NoRow},
		{Name: "media_archives", Kept: db.NoRow},
		{Name: "media_uploaders", Kept: db.NoRow},
		{Name: "media_holds", Kept: db.NoRow},
	}
}

// holdLife is how long the hold of a process that died keeps the sweeper waiting.
const holdLife = time.Minute

// Hold keeps every node's sweeper from removing objects until release is
// called. An object that is live at any time after Hold returns stays on the
// shelf until then.
func Hold(ctx context.Context, d *db.DB) (release func(), err error) {
	id := db.NewID()
	renew := func(ctx context.Context) error {
		_, err := d.Exec(ctx, `INSERT INTO media_holds (id, expires_at) VALUES ($1, $2)
			ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, id, after(holdLife))
		return err
	}
	if err := renew(ctx); err != nil {
		return nil, fmt.Errorf("cannot write to the database: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for bell.Sleep(ctx, holdLife/6) {
			_ = renew(ctx) // Should the hold lapse, an object that goes is reported as missing.
		}
	})
	return func() {
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = d.Exec(ctx, `DELETE FROM media_holds WHERE id = $1 OR expires_at < $2`, id, after(0)) // Or else the hold expires.
	}, nil
}

// Object is what the database says that the shelf holds. A key never names
// other bytes later.
type Object struct {
	Key, SHA256 string
	Bytes       int64
	// Live is false for an object that is being written or removed, or is part of
	// an unfinished upload. It need not be on the shelf, and is no stray if it is.
	Live bool
}

// Objects returns every object, in the order of their keys.
func Objects(q db.Querier) ([]Object, error) {
	return db.All(q, func(o *Object) []any { return []any{&o.Key, &o.SHA256, &o.Bytes, &o.Live} },
		`SELECT shelf_key, sha256, o.bytes, `+live+` FROM media_objects o JOIN media_items USING (ref) ORDER BY shelf_key`)
}

// Count counts the attachments, sent or not.
func Count(q db.Querier) (count int64, err error) {
	err = q.QueryRow(`SELECT COUNT(*) FROM media_items WHERE ` + live).Scan(&count)
	return count, err
}

// Claimed is an attachment that a message holds.
type Claimed struct{ Ref, RoomID, MessageID string }

// Claims returns every attachment that a message holds.
func Claims(q db.Querier) ([]Claimed, error) {
	return db.All(q, func(c *Claimed) []any { return []any{&c.Ref, &c.RoomID, &c.MessageID} },
		`SELECT ref, room_id, message_id FROM media_items WHERE message_id IS NOT NULL`)
}

// MakeWay empties this package's tables for the rows of a backup. Objects that
// the backup lacks go to the sweeper: without a row they would stay for good.
func MakeWay(backup db.Querier, to *db.Tx) error {
	keys, err := db.Column[string](backup, `SELECT shelf_key FROM media_objects`)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(keys, 500) {
		if _, err := to.Exec(`DELETE FROM media_objects WHERE shelf_key`+to.In("$1"), db.List(batch)); err != nil {
			return err
		}
	}
	// What is left gets new references, since the backup may have the old ones.
	left, err := db.Column[string](to, `SELECT DISTINCT ref FROM media_objects`)
	if err != nil {
		return err
	}
	to.Queue(`UPDATE media_items SET state = 'replaced'`)
	for _, ref := range left {
		to.Queue(`UPDATE media_objects SET ref = $2 WHERE ref = $1`, ref, newScrap(to))
	}
	to.Queue(`DELETE FROM media_items WHERE state = 'replaced'`)
	for _, table := range Tables()[2:] {
		to.Queue(`DELETE FROM ` + table.Name)
	}
	return to.Flush()
}
