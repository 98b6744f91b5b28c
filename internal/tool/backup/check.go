package backup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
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

// Check compares the messages, the image rows and the shelf of a server, which
// may be running. With deep it also reads every object. It repairs nothing.
func Check(ctx context.Context, at Location, deep bool) (Report, error) {
	s, err := at.openExisting(ctx)
	if err != nil {
		return Report{}, err
	}
	defer s.close()
	// With the hold, whatever the server does meanwhile raises no false alarm.
	release, err := s.hold(ctx)
	if err != nil {
		return Report{}, err
	}
	defer release()
	if err := s.probe(ctx); err != nil {
		return Report{}, fmt.Errorf("cannot write, read and delete an object in %s: %w", s.shelf, err)
	}
	r := Report{Shelf: s.shelf.String()}
	var objects []object
	err = s.db.Read(ctx, func(tx *db.Tx) (err error) {
		if r.Contents, err = contentsOf(tx); err != nil {
			return err
		}
		if objects, err = objectsIn(tx); err != nil {
			return err
		}
		return errors.Join(r.checkFile(tx), r.checkMessages(tx))
	})
	if err != nil {
		return r, err
	}
	present, err := r.checkShelf(ctx, s, objects)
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
	o := object{key: probePrefix + db.NewID(), bytes: int64(len(data)), sha256: digest(data)}
	err := s.shelf.Put(ctx, o.key, bytes.NewReader(data), o.bytes)
	if err == nil {
		_, err = s.fetch(ctx, o)
	}
	return cmp.Or(err, s.shelf.Delete(ctx, o.key))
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

// checkMessages requires that the attachments of messages and the claimed images pair up.
func (r *Report) checkMessages(tx *db.Tx) error {
	type claim struct{ ref, roomID, messageID string }
	claims := map[claim]bool{}
	err := tx.Each(`SELECT ref, room_id, message_id FROM media_images WHERE state = 'claimed'`, nil, func(row db.Row) error {
		var c claim
		err := row.Scan(&c.ref, &c.roomID, &c.messageID)
		claims[c] = true
		return err
	})
	if err != nil {
		return err
	}
	err = tx.Each(`SELECT e.room_id, e.id, e.attachments FROM events e JOIN rooms r ON r.id = e.room_id
		WHERE e.attachments <> '' AND NOT r.deleted`, nil, func(row db.Row) error {
		var c claim
		var text string
		var attachments []api.Attachment
		if err := row.Scan(&c.roomID, &c.messageID, &text); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(text), &attachments); err != nil {
			r.problem("database: the attachments of message %s cannot be read", c.messageID)
		}
		for _, a := range attachments {
			if c.ref = a.Ref; !claims[c] {
				r.problem("database: message %s in room %s shows the image %s, which it does not hold", c.messageID, c.roomID, c.ref)
			}
			delete(claims, c)
		}
		return nil
	})
	for c := range claims {
		r.problem("database: the image %s is held by message %s, which does not show it", c.ref, c.messageID)
	}
	return err
}

// checkShelf compares the listing with the rows, and returns the live objects
// that are there at their full size.
func (r *Report) checkShelf(ctx context.Context, s *store, before []object) (present []object, err error) {
	listed := map[string]int64{}
	for entry, err := range s.shelf.List(ctx) {
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", s.shelf, err)
		}
		listed[entry.Key] = entry.Size
	}
	for _, o := range before {
		switch size, found := listed[o.key]; {
		case !o.live:
		case !found:
			r.problem("missing: %s", o.key)
		case size != o.bytes:
			r.problem("damaged: %s has %d bytes, not %d", o.key, size, o.bytes)
		default:
			present = append(present, o)
		}
	}
	r.Objects = len(present)
	// An upload that began during the listing has its rows by now.
	after, err := objectsIn(s.db.With(ctx))
	if err != nil {
		return nil, err
	}
	for _, o := range slices.Concat(before, after) {
		delete(listed, o.key)
		delete(listed, o.key+shelf.PartSuffix)
	}
	for key := range listed {
		if !strings.HasPrefix(key, probePrefix) {
			r.problem("stray: %q belongs to no image", key)
		}
	}
	return present, nil
}

func (r *Report) checkBytes(ctx context.Context, s *store, objects []object) error {
	var mu sync.Mutex
	return eachObject(ctx, objects, func(ctx context.Context, o object) error {
		_, err := s.fetch(ctx, o)
		if !lost(err) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		r.problem("damaged: %s: %v", o.key, err)
		return nil
	})
}
