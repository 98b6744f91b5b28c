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
	"github.com/hagaki/hagaki/internal/disk"
	"github.com/hagaki/hagaki/internal/version"
	"github.com/hagaki/hagaki/media"
)

const (
	// format numbers the layout of a ZIP file and of a folder. The database inside has its own version.
	format        = 1
	manifestEntry = "manifest.json"
	shelfEntries  = "shelf/"

	// Objects up to prefetched are read while another is packed.
	prefetched = 1 << 20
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

// job is one backup of a server, which may be running.
type job struct {
	*store
	recipients
	// skipMissing lets it go on past an object that the shelf has lost.
	skipMissing bool
	data        string

	// These are set while run calls write.
	database string
	objects  []media.Object

	mu       sync.Mutex
	manifest Manifest
}

// run copies the database as of one moment, and calls write while the objects
// of that moment stay on the shelf. Beside is a folder on the backup's disk, if there is one.
func (j *job) run(ctx context.Context, beside string, write func() error) (err error) {
	// A server that cannot write the hold cannot write a deletion either.
	if release, err := media.Hold(ctx, j.db); err == nil {
		defer release()
	}
	j.manifest = Manifest{Format: format, Version: version.String(), Time: time.Now().UTC().Truncate(time.Second)}
	places := j.scratchPlaces(beside)
	for _, place := range places {
		var dir string
		var remove func()
		if dir, remove, err = scratchIn(place, "backup"); err != nil {
			continue
		}
		if j.manifest.Contents, j.objects, err = j.snapshot(ctx, dir); err == nil {
			j.database = filepath.Join(dir, db.File)
			err = write()
			remove()
			return err
		}
		remove()
	}
	return fmt.Errorf("cannot copy the database into any of %q: %w", places, err)
}

// scratchPlaces lists where the database's copy may go. The copy is not
// encrypted, so it stays off the disk of a backup that is.
func (j *job) scratchPlaces(beside string) []string {
	if beside != "" && j.seal == "" {
		return []string{beside}
	}
	var places []string
	// The copy and its log must leave the server the room to go on.
	needed := int64(64 << 20)
	if info, err := os.Stat(filepath.Join(j.data, db.File)); err == nil {
		needed += 2 * info.Size()
	}
	if free, _, err := disk.Space(j.data); err == nil && free > needed {
		places = append(places, j.data)
	}
	places = append(places, os.TempDir())
	// The temporary folder is often on the data's disk, and so as full.
	if _, err := os.Stat("/dev/shm"); err == nil {
		places = append(places, "/dev/shm")
	}
	return places
}

// snapshot copies the database, as of one moment, to SQLite in dir.
func (s *store) snapshot(ctx context.Context, dir string) (contents Contents, objects []media.Object, err error) {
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
		objects, err = liveObjects(to)
		return err
	})
	if err == nil {
		// Closing would move the log into the file too, but says nothing if the disk is full.
		err = lite.Scrub(ctx)
	}
	return contents, objects, errors.Join(err, lite.Close())
}

// pack writes a ZIP file of the database, the objects and the manifest.
func (j *job) pack(ctx context.Context, out io.Writer, objects []media.Object) error {
	return j.through(out, func(out io.Writer) error {
		archive := &packer{Writer: zip.NewWriter(out), time: j.manifest.Time}
		database, err := os.Open(j.database)
		if err != nil {
			return err
		}
		defer database.Close()
		if err := archive.add(db.File, zip.Deflate, copying(database)); err != nil {
			return err
		}
		err = eachObject(ctx, objects, func(ctx context.Context, o media.Object) error { return j.judge(o, j.packObject(ctx, archive, o)) })
		if err != nil {
			return err
		}
		manifest, err := json.MarshalIndent(j.manifest, "", "  ")
		if err != nil {
			return err
		}
		if err := archive.add(manifestEntry, zip.Deflate, copying(bytes.NewReader(manifest))); err != nil {
			return err
		}
		return archive.Close()
	})
}

func (j *job) packObject(ctx context.Context, archive *packer, o media.Object) error {
	write := func(entry io.Writer) error { return j.copyObject(ctx, entry, o) }
	if o.Bytes <= prefetched {
		var held bytes.Buffer
		if err := write(&held); err != nil {
			return err
		}
		write = copying(&held)
	}
	return archive.add(shelfEntries+o.Key, zip.Store, write)
}

// judge says whether the backup ends with a failure to copy an object.
func (j *job) judge(o media.Object, err error) error {
	switch {
	case lost(err) && j.skipMissing:
		j.mu.Lock()
		defer j.mu.Unlock()
		j.manifest.Missing = append(j.manifest.Missing, o.Key)
		return nil
	case lost(err):
		return fmt.Errorf("%s in %s: %w; give the server's --data and --s3-* flags or, if the object is really lost, --skip-missing", o.Key, j.shelf, err)
	case err != nil:
		return fmt.Errorf("cannot copy %s from %s: %w", o.Key, j.shelf, err)
	}
	return nil
}

func copying(from io.Reader) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.Copy(to, from)
		return err
	}
}

// packer writes entries, one at a time, that unpack as private files of one time.
type packer struct {
	*zip.Writer
	time time.Time
	mu   sync.Mutex
}

func (p *packer) add(name string, method uint16, write func(io.Writer) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	header := &zip.FileHeader{Name: name, Method: method, Modified: p.time}
	header.SetMode(0o600)
	entry, err := p.CreateHeader(header)
	if err != nil {
		return err
	}
	return write(entry)
}
