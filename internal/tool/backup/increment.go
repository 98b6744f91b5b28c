package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/media/shelf"
)

const markerText = `This folder holds backups of a Hagaki server, which share the files under objects/.
"hagaki verify FOLDER" reads them through, and "hagaki restore FOLDER" puts the newest back.
`

// folderChange is what one backup did to its folder.
type folderChange struct {
	name                         string
	copied, kept, dropped, freed int
	bytes                        int64
}

// increment adds one backup to a folder.
type increment struct {
	*job
	folderChange
	to    *folder
	index index
	// work holds files until they are whole.
	work string
}

// toFolder copies what the folder lacks, and then keeps its last few backups.
func (j *job) toFolder(ctx context.Context, dir string, keep int) (folderChange, error) {
	if err := claimFolder(dir); err != nil {
		return folderChange{}, err
	}
	to, err := openFolder(dir, true)
	if err != nil {
		return folderChange{}, err
	}
	defer to.close()
	inc := &increment{job: j, to: to, index: index{Format: format, Seal: j.seal, Objects: []string{}}}
	if err := inc.refuseMixing(); err != nil {
		return folderChange{}, err
	}
	var remove func()
	if inc.work, remove, err = scratchIn(dir, "backup"); err != nil {
		return folderChange{}, err
	}
	defer remove()
	if err := j.run(ctx, inc.work, func() error { return inc.add(ctx) }); err != nil {
		return folderChange{}, err
	}
	if err := inc.prune(keep); err != nil {
		return folderChange{}, fmt.Errorf("the backup %s is whole, but what is older could not be removed: %w", inc.name, err)
	}
	return inc.folderChange, nil
}

// claimFolder makes dir a folder of backups, unless pruning would then remove what is another's.
func claimFolder(dir string) error {
	if isBackupFolder(dir) {
		return nil
	}
	for _, name := range []string{backupsDir, objectsDir} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s has a %q of its own, and no %s; name a new or empty folder", dir, name, markerFile)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	_, err := writeFile(filepath.Join(dir, markerFile), copying(strings.NewReader(markerText)))
	return errors.Join(err, shelf.SyncDir(dir))
}

// refuseMixing keeps readable files out of a folder that is taken to be encrypted.
func (inc *increment) refuseMixing() error {
	plain, encrypted := false, false
	note := func(isEncrypted bool) { plain, encrypted = plain || !isEncrypted, encrypted || isEncrypted }
	for _, backup := range inc.to.backups {
		if x, err := inc.to.index(backup); err == nil {
			note(x.Seal != "")
		}
	}
	for _, stored := range inc.to.objects {
		note(strings.HasSuffix(stored.path, ".age"))
	}
	switch {
	case encrypted && inc.seal == "":
		return fmt.Errorf("%s holds encrypted backups; give --encrypt-to, or name another folder", inc.to.dir)
	case plain && inc.seal != "":
		return fmt.Errorf("%s holds backups that are not encrypted; name a new folder for --encrypt-to", inc.to.dir)
	}
	return nil
}

func (inc *increment) add(ctx context.Context) error {
	var absent []media.Object
	for _, o := range inc.objects {
		name := inc.index.nameOf(o.Key)
		stored, found := inc.to.objects[name]
		if found && (inc.seal == "" && stored.size == o.Bytes && strings.HasPrefix(o.SHA256, stored.checksum) || inc.seal != "" && stored.size > o.Bytes) {
			inc.index.Objects = append(inc.index.Objects, name)
		} else {
			absent = append(absent, o)
		}
	}
	err := eachObject(ctx, absent, func(ctx context.Context, o media.Object) error { return inc.judge(o, inc.copyIn(ctx, o)) })
	if err != nil {
		return err
	}
	// This also covers objects that a killed backup stored.
	synced := map[string]bool{}
	for _, name := range inc.index.Objects {
		for dir := filepath.Dir(inc.to.objects[name].path); !synced[dir] && dir != filepath.Clean(inc.to.dir); dir = filepath.Dir(dir) {
			if err := shelf.SyncDir(dir); err != nil {
				return err
			}
			synced[dir] = true
		}
	}
	return inc.commit(ctx)
}

func (inc *increment) copyIn(ctx context.Context, o media.Object) error {
	partial := filepath.Join(inc.work, db.NewID())
	sum, err := writeFile(partial, func(out io.Writer) error {
		return inc.through(out, func(out io.Writer) error { return inc.copyObject(ctx, out, o) })
	})
	if err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	name := inc.index.nameOf(o.Key)
	stored := storedObject{checksum: sum[:checksumDigits]}
	stored.path = filepath.Join(inc.to.dir, objectsDir, filepath.FromSlash(name)+"."+stored.checksum+inc.index.suffix())
	inc.mu.Lock()
	defer inc.mu.Unlock()
	if unsound, found := inc.to.objects[name]; found {
		err = os.Remove(unsound.path)
	}
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(stored.path), 0o700)); err != nil {
		return err
	}
	inc.to.objects[name], inc.index.Objects = stored, append(inc.index.Objects, name)
	inc.copied, inc.bytes = inc.copied+1, inc.bytes+o.Bytes
	return os.Rename(partial, stored.path)
}

// commit writes the database and the index, and gives the backup its name. The
// names are numbered, so that a clock that is set back does not upset their order.
func (inc *increment) commit(ctx context.Context) (err error) {
	partial := filepath.Join(inc.work, "backup")
	if err := errors.Join(os.Mkdir(partial, 0o700), os.MkdirAll(inc.to.pathOf(""), 0o700)); err != nil {
		return err
	}
	inc.index.SHA256, err = writeFile(filepath.Join(partial, inc.index.database()), func(out io.Writer) error { return inc.pack(ctx, out, nil) })
	if err != nil {
		return err
	}
	_, err = writeFile(filepath.Join(partial, indexFile), func(out io.Writer) error { return json.NewEncoder(out).Encode(inc.index) })
	if err := errors.Join(err, shelf.SyncDir(partial), shelf.SyncDir(inc.to.dir)); err != nil {
		return err
	}
	last := 0
	if n := len(inc.to.backups); n > 0 {
		last, _ = strconv.Atoi(inc.to.backups[n-1][:6]) // backupName has matched it.
	}
	name := fmt.Sprintf("%06d_%s", last+1, inc.manifest.Time.Format("2006-01-02T150405Z"))
	inc.to.backups, inc.name = append(inc.to.backups, name), inc.to.pathOf(name)
	return publish(partial, inc.name)
}

// prune removes all but the last few backups, and then the objects that only they needed.
func (inc *increment) prune(keep int) error {
	backups := inc.to.backups
	for ; keep > 0 && len(backups) > keep; backups = backups[1:] {
		// It leaves in one step, and is removed with the rest of work.
		if err := os.Rename(inc.to.pathOf(backups[0]), filepath.Join(inc.work, backups[0])); err != nil {
			return err
		}
		inc.dropped++
	}
	if err := shelf.SyncDir(inc.to.pathOf("")); err != nil {
		return err
	}
	inc.kept = len(backups)
	for _, backup := range backups {
		x, err := inc.to.index(backup)
		if err != nil {
			return fmt.Errorf("%w; delete that backup", err)
		}
		for _, name := range x.Objects {
			delete(inc.to.objects, name)
		}
	}
	for _, unneeded := range inc.to.objects {
		if err := os.Remove(unneeded.path); err != nil {
			return err
		}
		inc.freed++
	}
	return nil
}
