package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/version"
)

const (
	// format numbers the layout of the ZIP file. The database inside it has its own version.
	format        = 1
	manifestEntry = "manifest.json"
	shelfEntries  = "shelf/"
)

// Manifest describes a backup.
type Manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Time    time.Time `json:"time"`
	Contents
	// Missing holds the keys of objects that the shelf had lost.
	Missing []string `json:"missing,omitempty"`
}

// Write backs up one moment of a server, which may be running. It builds the
// database's copy in the empty folder scratch. An object that the shelf has
// lost is an error, unless skipMissing is set.
func Write(ctx context.Context, from Location, out io.Writer, scratch string, skipMissing bool) (Manifest, error) {
	m := Manifest{Format: format, Version: version.String()}
	s, err := from.openExisting(ctx)
	if err != nil {
		return m, err
	}
	defer s.close()
	release, err := s.hold(ctx)
	if err != nil {
		return m, err
	}
	defer release()

	m.Time = time.Now().UTC().Truncate(time.Second)
	var objects []object
	if m.Contents, objects, err = s.snapshot(ctx, scratch); err != nil {
		return m, err
	}
	archive := packer{zip.NewWriter(out), m.Time}
	database, err := os.Open(filepath.Join(scratch, db.File))
	if err != nil {
		return m, err
	}
	defer database.Close()
	if err := archive.add(db.File, zip.Deflate, database); err != nil {
		return m, err
	}
	if m.Missing, err = s.packObjects(ctx, archive, objects, skipMissing); err != nil {
		return m, err
	}
	manifest, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return m, err
	}
	if err := archive.add(manifestEntry, zip.Deflate, bytes.NewReader(manifest)); err != nil {
		return m, err
	}
	return m, archive.Close()
}

// packer writes entries that unpack as private files of one time.
type packer struct {
	*zip.Writer
	time time.Time
}

func (p packer) add(name string, method uint16, content io.Reader) error {
	header := &zip.FileHeader{Name: name, Method: method, Modified: p.time}
	header.SetMode(0o600)
	entry, err := p.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, content)
	}
	return err
}

func (s *store) packObjects(ctx context.Context, archive packer, objects []object, skipMissing bool) (missing []string, err error) {
	var mu sync.Mutex
	err = eachObject(ctx, objects, func(ctx context.Context, o object) error {
		data, err := s.fetch(ctx, o)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case lost(err) && skipMissing:
			missing = append(missing, o.key)
			return nil
		case lost(err):
			return fmt.Errorf("%s in %s: %w; give the server's --data and --s3-* flags or, if the object is really lost, --skip-missing", o.key, s.shelf, err)
		case err != nil:
			return fmt.Errorf("cannot read %s from %s: %w", o.key, s.shelf, err)
		}
		return archive.add(shelfEntries+o.key, zip.Store, bytes.NewReader(data))
	})
	return missing, err
}

// snapshot copies the database, as of one moment, to SQLite in dir.
func (s *store) snapshot(ctx context.Context, dir string) (contents Contents, objects []object, err error) {
	lite, err := db.Open(ctx, db.Config{Dir: dir})
	if err != nil {
		return contents, nil, err
	}
	err = lite.Write(ctx, func(to *db.Tx) error {
		if err := s.db.Read(ctx, func(from *db.Tx) error { return copyTables(from, to, to) }); err != nil {
			return err
		}
		if contents, err = contentsOf(to); err != nil {
			return err
		}
		objects, err = objectsIn(to)
		return err
	})
	if err == nil {
		// Closing would move the log into the file too, but says nothing if the disk is full.
		err = lite.Scrub(ctx)
	}
	return contents, objects, errors.Join(err, lite.Close())
}
