package backup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/media/shelf"
)

// Report is what Check found.
type Report struct {
	Contents
	Shelf   string
	Objects int
	// Problems has one line for each.
	Problems []string
}

// Check compares the messages, the attachments' rows and the shelf of a server, which
// may be running. With deep it also reads every object. It repairs nothing.
func Check(ctx context.Context, at Location, deep bool) (Report, error) {
	s, err := at.openExisting(ctx)
	if err != nil {
		return Report{}, err
	}
	defer s.close()
	// With the hold, whatever the server does meanwhile raises no false alarm.
	release, err := media.Hold(ctx, s.db)
	if err != nil {
		return Report{}, err
	}
	defer release()
	r := Report{Shelf: s.shelf.String()}
	if err := s.probe(ctx); err != nil {
		r.problem("shelf: cannot write, read and delete an object: %v", err)
	}
	var objects []media.Object
	err = s.db.Read(ctx, func(tx *db.Tx) (err error) {
		if r.Contents, err = contentsOf(tx); err != nil {
			return err
		}
		if objects, err = media.Objects(tx); err != nil {
			return err
		}
		return errors.Join(r.checkFile(tx), r.checkMessages(tx))
	})
	if err != nil {
		return r, err
	}
	present, err := r.checkShelf(ctx, s, objects)
	if err == nil {
		err = r.checkVersions(ctx, s)
	}
	if err == nil && deep {
		err = r.checkBytes(ctx, s, present)
	}
	slices.Sort(r.Problems)
	return r, err
}

func (r *Report) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// probePrefix starts the key of an object that only tries the shelf.
const probePrefix = "check/"

func (s *store) probe(ctx context.Context) error {
	data := []byte("hagaki check")
	o := media.Object{Key: probePrefix + db.NewID(), Bytes: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
	err := s.shelf.Put(ctx, o.Key, bytes.NewReader(data), o.Bytes)
	if err == nil {
		err = s.copyObject(ctx, io.Discard, o)
	}
	return cmp.Or(err, s.shelf.Delete(ctx, o.Key))
}

func (r *Report) checkFile(tx *db.Tx) error {
	if tx.Postgres() {
		return nil
	}
	findings, err := db.Column[string](tx, `PRAGMA quick_check`)
	for _, finding := range findings {
		if finding != "ok" {
			r.problem("database: SQLite reports %q", finding)
		}
	}
	return err
}

// checkMessages requires that the attachments of messages and the claimed attachments pair up.
func (r *Report) checkMessages(tx *db.Tx) error {
	held, err := media.Claims(tx)
	if err != nil {
		return err
	}
	claims := map[media.Claimed]bool{}
	for _, c := range held {
		claims[c] = true
	}
	err = tx.Each(`SELECT e.room_id, e.id, e.attachments FROM events e JOIN rooms r ON r.id = e.room_id
		WHERE e.attachments <> '' AND NOT r.deleted`, nil, func(row db.Row) error {
		var c media.Claimed
		var text string
		var attachments []api.Attachment
		if err := row.Scan(&c.RoomID, &c.MessageID, &text); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(text), &attachments); err != nil {
			r.problem("database: the attachments of message %s cannot be read", c.MessageID)
		}
		for _, a := range attachments {
			if c.Ref = a.Ref; !claims[c] {
				r.problem("database: message %s in room %s shows the attachment %s, which it does not hold", c.MessageID, c.RoomID, c.Ref)
			}
			delete(claims, c)
		}
		return nil
	})
	for c := range claims {
		r.problem("database: the attachment %s is held by message %s, which does not show it", c.Ref, c.MessageID)
	}
	return err
}

// checkShelf compares the listing with the rows, and returns the live objects
// that are there at their full size.
func (r *Report) checkShelf(ctx context.Context, s *store, before []media.Object) (present []media.Object, err error) {
	listed := map[string]int64{}
	for entry, err := range s.shelf.List(ctx) {
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", s.shelf, err)
		}
		listed[entry.Key] = entry.Size
	}
	for _, o := range before {
		switch size, found := listed[o.Key]; {
		case !o.Live:
		case !found:
			r.problem("missing: %s", o.Key)
		case size != o.Bytes:
			r.problem("damaged: %s has %d bytes, not %d", o.Key, size, o.Bytes)
		default:
			present = append(present, o)
		}
	}
	r.Objects = len(present)
	// An upload that began during the listing has its rows by now.
	after, err := media.Objects(s.db.With(ctx))
	if err != nil {
		return nil, err
	}
	for _, o := range slices.Concat(before, after) {
		delete(listed, o.Key)
		delete(listed, o.Key+shelf.PartSuffix)
	}
	for key := range listed {
		if !strings.HasPrefix(key, probePrefix) {
			r.problem("stray: %q belongs to no attachment", key)
		}
	}
	return present, nil
}

// checkVersions finds what a bucket with versioning keeps of deleted objects.
func (r *Report) checkVersions(ctx context.Context, s *store) error {
	for old, err := range s.shelf.OldVersions(ctx) {
		if err != nil {
			return fmt.Errorf("cannot list the versions in %s: %w", s.shelf, err)
		}
		if !strings.HasPrefix(old.Key, probePrefix) {
			r.problem("old version: the bucket keeps %d bytes of %q that were deleted or replaced", old.Size, old.Key)
		}
	}
	return nil
}

func (r *Report) checkBytes(ctx context.Context, s *store, objects []media.Object) error {
	var mu sync.Mutex
	return eachObject(ctx, objects, func(ctx context.Context, o media.Object) error {
		err := s.copyObject(ctx, io.Discard, o)
		if !lost(err) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		r.problem("damaged: %s: %v", o.Key, err)
		return nil
	})
}
