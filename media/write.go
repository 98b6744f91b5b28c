package media

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media/format"
	"github.com/hagaki/hagaki/media/shelf"
)

// writeLimit is how long writing that many bytes may take. After that its node
// is taken for dead, and a node that is not has given up.
func writeLimit(bytes int64) time.Duration {
	return 5*time.Minute + time.Duration(bytes>>20)*time.Second
}

// object is one stored form of an attachment, or one part of an unfinished upload.
type object struct {
	size, key, mediaType, sha256 string
	bytes                        int64
}

// A write is the only way onto the shelf. Its objects first belong to a row of
// their own, in the state uploading, which the sweeper takes if the write is
// never completed. One transaction then moves them to ref.
type write struct {
	ref   string
	forms []format.Form
	// later is set if ref has had objects before. Their keys are never used again.
	later bool
	// payer, if any, has the bytes beyond paid count against their quota meanwhile.
	payer string
	paid  int64
	// record makes sure of ref's row in the last transaction, or refuses the write.
	record func(tx *db.Tx, bytes int64) error
}

func (s *Service) write(ctx context.Context, w write) error {
	staging := newRef()
	objects, bytes := make([]object, len(w.forms)), int64(0)
	for i, form := range w.forms {
		// The prefix keeps a folder shelf's directories small.
		objects[i] = object{size: form.Size, key: w.ref[:2] + "/" + w.ref + "." + form.Size, mediaType: form.MediaType, bytes: form.Bytes}
		if bytes += form.Bytes; w.later {
			objects[i].key += "-" + staging[:10]
		}
	}
	room, err := s.space.shelf.promise(bytes, 0)
	if err != nil {
		return err
	}
	defer room.end()
	ctx, cancel := context.WithTimeout(ctx, writeLimit(bytes))
	defer cancel()
	if err := s.stage(ctx, staging, w, objects, bytes); err != nil {
		return err
	}
	err = s.put(ctx, w.forms, objects, room)
	if err == nil {
		err = s.complete(ctx, staging, w, objects, bytes)
	}
	if err != nil {
		s.abandon(ctx, staging)
	}
	return orDiskFull(err)
}

func (s *Service) stage(ctx context.Context, staging string, w write, objects []object, bytes int64) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		due := max(0, bytes-w.paid)
		if w.payer != "" && (due > 0 || w.paid == 0) {
			if err := s.limits.charge(tx, w.payer, due, !w.later && w.paid == 0); err != nil {
				return err
			}
		}
		tx.Queue(`INSERT INTO media_items (ref, actor_id, state, media_type, width, height, bytes, unfinished, due_at)
			VALUES ($1, $2, 'uploading', '', 0, 0, $3, TRUE, $4)`, staging, w.payer, due, after(writeLimit(bytes)))
		insertObjects(tx, staging, objects)
		return nil
	})
}

// put fills in the objects' digests.
func (s *Service) put(ctx context.Context, forms []format.Form, objects []object, room *promise) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range objects {
		group.Go(func() error {
			body := &formBody{ctx: ctx, form: forms[i], room: room, hash: sha256.New()}
			err := s.shelf.Put(ctx, objects[i].key, body, objects[i].bytes)
			objects[i].sha256 = body.finish()
			return err
		})
	}
	err := group.Wait()
	if errors.Is(err, shelf.ErrStalled) {
		s.stalls.Add(1)
	}
	if err != nil {
		return shelfFailed(err)
	}
	return nil
}

func (s *Service) complete(ctx context.Context, staging string, w write, objects []object, bytes int64) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		staged, err := tx.Exec(`DELETE FROM media_items WHERE ref = $1 AND state = 'uploading'`, staging)
		if err != nil {
			return err
		}
		if staged == 0 {
			return errors.New("the sweeper took an upload before it was finished")
		}
		if err := w.record(tx, bytes); err != nil {
			return err
		}
		insertObjects(tx, w.ref, objects)
		return nil
	})
}

func insertObjects(tx *db.Tx, ref string, objects []object) {
	for _, o := range objects {
		tx.Queue(`INSERT INTO media_objects (ref, size, shelf_key, media_type, bytes, sha256) VALUES ($1, $2, $3, $4, $5, $6)`,
			ref, o.size, o.key, o.mediaType, o.bytes, o.sha256)
	}
}

// abandon hands a row to the sweeper now, which frees its share of the quota.
// Should that fail too, the row expires.
func (s *Service) abandon(ctx context.Context, ref string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		_, err := condemn(tx, `ref = $1`, ref)
		return err
	})
	if err != nil {
		s.log.Warn("a failed upload stays until it expires", "error", err)
	}
}

// replace gives an attachment new forms, and the sweeper those of the same sizes.
// Still says, once the attachment is locked, whether they are still wanted.
func (s *Service) replace(ctx context.Context, ref, payer string, forms []format.Form, still func(*db.Tx) error) error {
	return s.write(ctx, write{ref: ref, forms: forms, later: true, payer: payer, record: func(tx *db.Tx, bytes int64) error {
		switch found, err := tx.Exec(`UPDATE media_items SET bytes = bytes + $2 WHERE ref = $1 AND `+live, ref, bytes); {
		case err != nil:
			return err
		case found == 0:
			return noAttachment()
		}
		if err := still(tx); err != nil {
			return err
		}
		scrap := newScrap(tx)
		for _, form := range forms {
			tx.Queue(`UPDATE media_objects SET ref = $3 WHERE ref = $1 AND size = $2`, ref, form.Size, scrap)
		}
		tx.Queue(`UPDATE media_items SET bytes = bytes - (SELECT COALESCE(SUM(bytes), 0) FROM media_objects WHERE ref = $2) WHERE ref = $1`, ref, scrap)
		tx.Queue(`DELETE FROM media_items WHERE ref = $1 AND NOT EXISTS (SELECT 1 FROM media_objects WHERE ref = $1)`, scrap)
		return nil
	}})
}

// newScrap returns a row whose objects the sweeper will remove.
func newScrap(tx *db.Tx) string {
	ref := newRef()
	tx.Queue(`INSERT INTO media_items (ref, actor_id, state, media_type, width, height, bytes, unfinished, due_at)
		VALUES ($1, '', 'deleting', '', 0, 0, 0, FALSE, 0)`, ref)
	tx.Signal(sweepTopic, "")
	return ref
}

// formBody reads a form for the shelf, and hashes it on the way. It locks
// because an HTTP client may still be reading when its request has failed.
type formBody struct {
	ctx  context.Context
	form format.Form
	room *promise

	mu       sync.Mutex
	content  io.ReadCloser
	hash     hash.Hash
	finished bool
}

func (b *formBody) Read(p []byte) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finished {
		return 0, io.ErrClosedPipe
	}
	if b.content == nil {
		if b.content, err = b.form.Open(b.ctx); err != nil {
			return 0, err
		}
	}
	n, err = b.content.Read(p)
	b.hash.Write(p[:n])
	if full := b.room.spend(int64(n)); full != nil {
		return 0, full
	}
	return n, err
}

// Seek is only for the shelf, which asks for the start before it reads and goes back there to try again.
func (b *formBody) Seek(int64, int) (int64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rewind()
	return 0, nil
}

func (b *formBody) finish() (sha256 string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.rewind()
	b.finished = true
	return hex.EncodeToString(b.hash.Sum(nil))
}

func (b *formBody) rewind() {
	if b.content != nil {
		_ = b.content.Close() // It was only read.
	}
	b.content = nil
	b.hash.Reset()
}

// shelfFailed is logged, and reaches the caller as a retryable "unavailable".
func shelfFailed(err error) error { return fmt.Errorf("shelf: %w", err) }

// newRef is in one case, because some file systems ignore it.
func newRef() string { return strings.ToLower(rand.Text()) }

// after returns the stored form of the time d from now.
func after(d time.Duration) int64 { return time.Now().Add(d).UnixMilli() }
