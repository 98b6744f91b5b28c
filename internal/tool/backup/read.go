package backup

import (
	"archive/zip"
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

	"filippo.io/age"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
)

// saved is one backup that is open to be read.
type saved struct {
	Manifest
	file    *os.File
	archive *zip.Reader
	// object opens an object by its key on the shelf.
	object func(key string) (io.ReadCloser, error)
}

// folder returns the folder that s names, and those of its backups that it
// means, oldest first. It returns nil for a ZIP file.
func (s Source) folder() (*folder, []string, error) {
	dir, err := filepath.Abs(s.File)
	if info, missing := os.Stat(s.File); err != nil || missing != nil || !info.IsDir() {
		return nil, nil, err
	}
	name, one := filepath.Base(dir), backupName.MatchString(filepath.Base(dir))
	if one {
		dir = filepath.Dir(filepath.Dir(dir))
	}
	if !isBackupFolder(dir) {
		return nil, nil, fmt.Errorf("%s is not a folder of Hagaki's backups: it has no %s", dir, markerFile)
	}
	f, err := openFolder(dir, false)
	switch {
	case err != nil:
		return nil, nil, err
	case one:
		return f, []string{name}, nil
	case len(f.backups) == 0:
		f.close()
		return nil, nil, fmt.Errorf("no backup into %s has finished", dir)
	}
	return f, f.backups, nil
}

func (f *folder) open(backup string, keys []age.Identity) (*saved, error) {
	x, err := f.index(backup)
	if err != nil {
		return nil, err
	}
	b, err := openZIP(f.pathOf(backup, x.database()), keys)
	if err != nil {
		return nil, err
	}
	b.object = func(key string) (io.ReadCloser, error) {
		stored, found := f.objects[x.nameOf(key)]
		if !found {
			return nil, fs.ErrNotExist
		}
		file, err := os.Open(stored.path)
		if err != nil || x.Seal == "" {
			return file, err
		}
		content, err := age.Decrypt(file, keys...)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return struct {
			io.Reader
			io.Closer
		}{content, file}, nil
	}
	return b, nil
}

func openZIP(path string, keys []age.Identity) (*saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the backup: %w", err)
	}
	b := &saved{file: file}
	b.object = func(key string) (io.ReadCloser, error) { return b.archive.Open(shelfEntries + key) }
	if err := b.readManifest(keys); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return b, nil
}

func (b *saved) readManifest(keys []age.Identity) error {
	path := b.file.Name()
	content, size, err := decrypted(b.file, keys)
	if errors.Is(err, errNoIdentity) || errors.Is(err, errWrongIdentity) {
		return err
	}
	if err == nil {
		b.archive, err = zip.NewReader(content, size)
	}
	if err != nil {
		return fmt.Errorf("%s is not a Hagaki backup, or is cut short: %w", path, err)
	}
	text, err := fs.ReadFile(b.archive, manifestEntry)
	if err == nil {
		err = json.Unmarshal(text, &b.Manifest)
	}
	switch {
	case err != nil || b.Format < 1:
		return fmt.Errorf("%s is not a Hagaki backup: it has no readable %s", path, manifestEntry)
	case b.Format > format:
		return fmt.Errorf("%s has format %d, and this build knows %d; restore it with Hagaki %q or later", path, b.Format, format, b.Version)
	}
	slices.Sort(b.Missing)
	return nil
}

func (b *saved) close() { _ = b.file.Close() } // It was only read.

// read unpacks the database into a temporary folder under parent, brings it up
// to this build's schema, and gives it to use with the objects that the backup holds.
func (b *saved) read(ctx context.Context, parent string, use func(*db.Tx, []media.Object) error) error {
	scratch, remove, err := scratchIn(parent, "restore")
	if err != nil {
		return err
	}
	defer remove()
	lite, err := b.unpack(ctx, scratch)
	if err != nil {
		return fmt.Errorf("cannot use the backup's database: %w", err)
	}
	defer lite.Close()
	return lite.Read(ctx, func(from *db.Tx) error {
		// An empty file passes for an SQLite database, and must not replace a full one.
		if held, err := contentsOf(from); err != nil || held != b.Contents {
			return cmp.Or(err, errors.New("the backup is damaged: its database does not match its manifest"))
		}
		objects, err := liveObjects(from)
		if err != nil {
			return err
		}
		return use(from, slices.DeleteFunc(objects, func(o media.Object) bool {
			_, missing := slices.BinarySearch(b.Missing, o.Key)
			return missing
		}))
	})
}

func (b *saved) unpack(ctx context.Context, dir string) (*db.DB, error) {
	packed, err := b.archive.Open(db.File)
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	if _, err := writeFile(filepath.Join(dir, db.File), copying(packed)); err != nil {
		return nil, err
	}
	return db.Open(ctx, db.Config{Dir: dir})
}

// withObject gives use an object's bytes, which end in an error if they are wrong.
// Damage is the backup's fault, and any other error is use's own.
func (b *saved) withObject(ctx context.Context, o media.Object, use func(io.Reader) error) (damage, err error) {
	content, err := b.object(o.Key)
	if err != nil {
		return err, nil
	}
	defer content.Close()
	body := check(ctx, content, o)
	if err = use(body); body.failure != nil && ctx.Err() == nil {
		return body.failure, nil
	}
	return nil, err
}
