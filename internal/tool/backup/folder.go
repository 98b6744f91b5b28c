package backup

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// A folder of backups holds:
//
//	hagaki-backups.txt                      what it is; also its lock
//	backups/000012_TIME/database.zip[.age]  a ZIP backup without its objects
//	backups/000012_TIME/index.json          the objects that this backup needs
//	objects/NAME.CHECKSUM[.age]             each object, once for all backups
//
// No file changes once it has its name, and a backup gets its name only after
// all that it needs is on disk. So a kill at any moment leaves the earlier
// backups whole.
const (
	markerFile = "hagaki-backups.txt"
	backupsDir = "backups"
	objectsDir = "objects"
	indexFile  = "index.json"

	// checksumDigits is how much of a file's SHA-256 is in its name.
	checksumDigits = 32
)

var (
	backupName = regexp.MustCompile(`^\d{6}_\d{4}-\d\d-\d\dT\d{6}Z$`)
	objectName = regexp.MustCompile(`^(.+)\.([0-9a-f]{32})(?:\.age)?$`)
)

// index is the part of a backup that is never encrypted. With it a server that
// has only the public key can reuse, verify and remove objects.
type index struct {
	Format int `json:"format"`
	// Seal stands for the recipients, and is empty if there are none.
	Seal string `json:"seal,omitempty"`
	// SHA256 is that of the database's file.
	SHA256  string   `json:"sha256"`
	Objects []string `json:"objects"`
}

// suffix ends the names of the backup's files.
func (x index) suffix() string {
	if x.Seal == "" {
		return ""
	}
	return ".age"
}

func (x index) database() string { return "database.zip" + x.suffix() }

// nameOf returns an object's name in the folder. That of an encrypted one tells
// nothing of it, and changes with the recipients.
func (x index) nameOf(key string) string {
	if x.Seal == "" {
		return key
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(x.Seal+key)))
	return name[:2] + "/" + name[2:34]
}

// folder is a folder of backups that this process has locked.
type folder struct {
	dir  string
	lock *flock.Flock
	// backups holds their names, oldest first.
	backups []string
	// objects holds each file under objects/ by its object's name.
	objects map[string]storedObject
}

type storedObject struct {
	path, checksum string
	size           int64
}

func isBackupFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, markerFile))
	return err == nil
}

// openFolder locks a folder, against a writer or also against readers, and lists it.
func openFolder(dir string, toWrite bool) (*folder, error) {
	mode, try := os.O_RDONLY, (*flock.Flock).TryRLock
	if toWrite {
		mode, try = os.O_RDWR, (*flock.Flock).TryLock
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, markerFile), flock.SetFlag(mode)), objects: map[string]storedObject{}}
	// A reader can do without, on a disk that has no locks.
	if locked, err := try(f.lock); err != nil && toWrite {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	} else if err == nil && !locked {
		return nil, fmt.Errorf("another backup, restore or verify is using %s; try again when it has ended", dir)
	}
	if err := f.list(); err != nil {
		f.close()
		return nil, fmt.Errorf("cannot read %s: %w", dir, err)
	}
	return f, nil
}

func (f *folder) close() { _ = f.lock.Close() } // The lock ends with the process too.

// list takes a missing subfolder for an empty one, since programs that copy folders leave those out.
func (f *folder) list() error {
	entries, err := os.ReadDir(filepath.Join(f.dir, backupsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if backupName.MatchString(entry.Name()) {
			f.backups = append(f.backups, entry.Name())
		}
	}
	return fs.WalkDir(os.DirFS(f.dir), objectsDir, func(name string, entry fs.DirEntry, err error) error {
		if name == objectsDir && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		parts := objectName.FindStringSubmatch(strings.TrimPrefix(name, objectsDir+"/"))
		if err != nil || parts == nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			f.objects[parts[1]] = storedObject{filepath.Join(f.dir, filepath.FromSlash(name)), parts[2], info.Size()}
		}
		return err
	})
}

func (f *folder) pathOf(backup string, file ...string) string {
	return filepath.Join(f.dir, backupsDir, backup, path.Join(file...))
}

func (f *folder) index(backup string) (x index, err error) {
	text, err := os.ReadFile(f.pathOf(backup, indexFile))
	if err == nil {
		err = json.Unmarshal(text, &x)
	}
	switch {
	case err != nil:
		return x, fmt.Errorf("the backup %s is damaged: %w", f.pathOf(backup), err)
	case x.Format != format:
		return x, fmt.Errorf("%s has format %d, and this build knows %d", f.pathOf(backup), x.Format, format)
	}
	return x, nil
}
