package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

// Restore puts a backup into a server that is stopped. It replaces data that is
// there only if overwrite is set. The objects go first and the database changes
// in one transaction, so after a failure it is as it was.
func Restore(ctx context.Context, from Source, to Location, overwrite bool) (Manifest, error) {
	keys, err := from.identities()
	if err != nil {
		return Manifest{}, err
	}
	f, backups, err := from.folder()
	if err != nil {
		return Manifest{}, err
	}
	var b *saved
	if f == nil {
		b, err = openZIP(from.File, keys)
	} else {
		defer f.close()
		b, err = f.open(backups[len(backups)-1], keys)
	}
	if err != nil {
		return Manifest{}, err
	}
	defer b.close()
	return b.Manifest, b.restore(ctx, to, overwrite)
}

func (b *saved) restore(ctx context.Context, to Location, overwrite bool) error {
	if to.inUse(ctx) {
		return errors.New("another program has the database open; stop every Hagaki node that uses it, then restore")
	}
	s, err := to.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	present, err := contentsOf(s.db.With(ctx))
	if err != nil {
		return err
	}
	if present != (Contents{}) && !overwrite {
		return fmt.Errorf("the database already holds %s; restore into an empty one, or add --overwrite to replace all of that, which undoes every deletion and removal since the backup", present)
	}
	return b.read(ctx, to.Data, func(from *db.Tx, objects []media.Object) error {
		if err := eachObject(ctx, objects, func(ctx context.Context, o media.Object) error { return b.putObject(ctx, s, o) }); err != nil {
			return err
		}
		return s.db.Write(ctx, func(to *db.Tx) error { return replace(from, to) })
	})
}

// putObject replaces nothing with wrong bytes, since the shelf drops a body that fails.
func (b *saved) putObject(ctx context.Context, s *store, o media.Object) error {
	damage, err := b.withObject(ctx, o, func(body io.Reader) error { return s.shelf.Put(ctx, o.Key, body, o.Bytes) })
	switch {
	case damage != nil:
		return fmt.Errorf("the backup is damaged at %q, so nothing was restored: %w", o.Key, damage)
	case err != nil:
		return fmt.Errorf("cannot write to %s, so nothing was restored: %w", s.shelf, err)
	}
	return nil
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

// empty deletes every row but those by which media removes what the backup lacks.
func empty(from, to *db.Tx) error {
	if err := media.MakeWay(from, to); err != nil {
		return err
	}
	for _, table := range slices.Backward(tables) {
		if !slices.Contains(media.Tables(), table) {
			to.Queue("DELETE FROM " + table.Name)
		}
	}
	return to.Flush()
}
