package db

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
)

// Scrub removes what SQLite's files still hold of rows that were deleted or
// changed. It fails while a long read needs the write-ahead log. On PostgreSQL
// it does nothing.
//
// secure_delete zeroes a row where it lies. But when SQLite rebalances a tree
// it leaves copies of the rows that it moved in the pages' unallocated space,
// and the log keeps old versions of whole pages. VACUUM would cure the first,
// at the price of stopping all writes while it rewrites the file.
func (d *DB) Scrub(ctx context.Context) error {
	if d.Postgres() {
		return nil
	}
	var soiled []int64
	var page sql.RawBytes
	err := d.With(ctx).Each(`SELECT pgno, data FROM sqlite_dbpage`, nil, func(row Row) error {
		var number int64
		err := row.Scan(&number, &page)
		if err == nil && slices.ContainsFunc(unallocated(page), func(b byte) bool { return b != 0 }) {
			soiled = append(soiled, number)
		}
		return errors.Join(err, ctx.Err())
	})
	for some := range slices.Chunk(soiled, 100) {
		if err == nil {
			err = d.Write(ctx, func(tx *Tx) error { return wipe(tx, some) })
		}
	}
	if err != nil {
		return err
	}
	return d.truncateLog(ctx)
}

// unallocated returns the space between a table leaf's cell pointers and its
// cells, as "Database File Format", section 1.6, lays them out. Any other page
// gives nothing: overflow and freelist pages start with a page number, which has
// this first byte only in a file of over 800 GiB, past max_page_count.
func unallocated(page []byte) []byte {
	const tableLeaf, header = 0x0D, 8
	if len(page) < header || page[0] != tableLeaf {
		return nil
	}
	start := header + 2*int(binary.BigEndian.Uint16(page[3:]))
	end := int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}

// wipe reads the pages again, under the write lock, since they may have changed.
func wipe(tx *Tx, numbers []int64) error {
	for _, number := range numbers {
		var page []byte
		if err := tx.QueryRow(`SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number).Scan(&page); err != nil {
			return err
		}
		clear(unallocated(page))
		tx.Queue(`UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, number, page)
	}
	return nil
}

func (d *DB) truncateLog(ctx context.Context) error {
	c, err := d.engine.acquire(ctx, true)
	if err != nil {
		return err
	}
	defer c.release()
	// The writer is held meanwhile, so wait only briefly for readers.
	var busy, pages, moved int
	err = c.run(ctx, []statement{
		{query: "PRAGMA busy_timeout(100)"},
		{query: "PRAGMA wal_checkpoint(TRUNCATE)", each: func(r Row) error { return r.Scan(&busy, &pages, &moved) }},
	})
	if err == nil && busy != 0 {
		err = errors.New("a reader still needs the write-ahead log")
	}
	return errors.Join(err, c.run(context.WithoutCancel(ctx), []statement{{query: "PRAGMA " + busyTimeout}}))
}
