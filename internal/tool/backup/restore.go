package backup

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify"
)

// Restore puts the backup in the file at path into a server that is stopped.
// It replaces data that is there only if overwrite is set. The objects go
// first and the database changes in one transaction, so after a failure it is as it was.
func Restore(ctx context.Context, path string, to Location, overwrite bool) (Manifest, error) {
	archive, m, err := openArchive(path)
	if err != nil {
		return m, err
	}
	defer archive.Close()
	if to.inUse(ctx) {
		return m, errors.New("another program has the database open; stop every Hagaki node that uses it, then restore")
	}
	s, err := to.open(ctx)
	if err != nil {
		return m, err
	}
	defer s.close()
	present, err := contentsOf(s.db.With(ctx))
	if err != nil {
		return m, err
	}
	if present != (Contents{}) && !overwrite {
		return m, fmt.Errorf("the database already holds %s; restore into an empty one, or add --overwrite to replace all of that, which undoes every deletion and removal since the backup", present)
	}

	scratch, remove, err := scratchIn(to.Data, "restore")
	if err != nil {
		return m, err
	}
	defer remove()
	lite, err := openSnapshot(ctx, archive, scratch)
	if err != nil {
		return m, fmt.Errorf("cannot use the backup's database: %w", err)
	}
	defer lite.Close()
	return m, lite.Read(ctx, func(from *db.Tx) error {
		// An empty file passes for an SQLite database, and must not replace a full one.
		if held, err := contentsOf(from); err != nil || held != m.Contents {
			return cmp.Or(err, errors.New("the backup is damaged: its database does not match its manifest"))
		}
		if err := s.putObjects(ctx, from, archive, m.Missing); err != nil {
			return err
		}
		return s.db.Write(ctx, func(to *db.Tx) error { return replace(from, to) })
	})
}

func openArchive(path string) (archive *zip.ReadCloser, m Manifest, err error) {
	archive, err = zip.OpenReader(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, m, fmt.Errorf("cannot read the backup: %w", err)
	}
	if err != nil {
		return nil, m, fmt.Errorf("%s is not a Hagaki backup, or is cut short: %w", path, err)
	}
	text, err := fs.ReadFile(archive, manifestEntry)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	switch {
	case err != nil || m.Format < 1:
		err = fmt.Errorf("%s is not a Hagaki backup: it has no readable %s", path, manifestEntry)
	case m.Format > format:
		err = fmt.Errorf("%s has format %d, and this build knows %d; restore it with Hagaki %q or later", path, m.Format, format, m.Version)
	default:
		return archive, m, nil
	}
	return nil, m, errors.Join(err, archive.Close())
}

// openSnapshot unpacks the backup's database into dir, and brings it up to this build's schema.
func openSnapshot(ctx context.Context, archive fs.FS, dir string) (*db.DB, error) {
	packed, err := archive.Open(db.File)
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	file, err := os.Create(filepath.Join(dir, db.File))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, packed)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return db.Open(ctx, db.Config{Dir: dir})
}

// putObjects checks each object against its row before it replaces anything.
func (s *store) putObjects(ctx context.Context, from db.Querier, archive fs.FS, missing []string) error {
	objects, err := objectsIn(from)
	if err != nil {
		return err
	}
	slices.Sort(missing)
	return eachObject(ctx, objects, func(ctx context.Context, o object) error {
		if _, known := slices.BinarySearch(missing, o.key); known {
			return nil
		}
		var data []byte
		entry, err := archive.Open(shelfEntries + o.key)
		if err == nil {
			data, err = o.read(entry)
		}
		if err != nil {
			return fmt.Errorf("the backup is damaged at %q, so nothing was restored: %w", o.key, err)
		}
		if err := s.shelf.Put(ctx, o.key, bytes.NewReader(data), o.bytes); err != nil {
			return fmt.Errorf("cannot write to %s, so nothing was restored: %w", s.shelf, err)
		}
		return nil
	})
}

// replace makes the rows of to those of the backup.
func replace(from, to *db.Tx) error {
	if err := empty(from, to); err != nil {
		return err
	}
	if err := copyTables(from, to, from); err != nil {
		return err
	}
	// Seqs past the backup will be handed out again. A new epoch makes every
	// client drop the history that it holds.
	to.Queue(`UPDATE rooms SET epoch = $1`, db.NewID())
	devices, err := db.Column[string](to, `SELECT device_id FROM push_devices`)
	if err != nil {
		return err
	}
	for _, id := range devices {
		if err := notify.EndDevice(to, id); err != nil {
			return err
		}
	}
	return nil
}

// empty deletes every row, but hands images that the backup lacks to the
// sweeper: without their rows their objects would stay on the shelf for good.
func empty(from, to *db.Tx) error {
	refs, err := db.Column[string](from, `SELECT ref FROM media_images`)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(refs, copyBatch) {
		if _, err := to.Exec(`DELETE FROM media_images WHERE ref`+to.In("$1"), db.List(batch)); err != nil {
			return err
		}
	}
	to.Queue(`UPDATE media_images SET state = 'deleting', room_id = NULL, message_id = NULL, due_at = 0`)
	for _, table := range slices.Backward(tables) {
		if table.Name != "media_images" && table.Name != "media_objects" {
			to.Queue("DELETE FROM " + table.Name)
		}
	}
	if !to.Postgres() {
		to.Queue("DELETE FROM " + sqliteIndex)
	}
	return to.Flush()
}
