package backup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
)

// verifier reads backups through, and each object that they share once.
type verifier struct {
	out io.Writer
	mu  sync.Mutex
	Report
	seen map[string]bool
}

// Verify reads a backup, or all in a folder, as a restore would. It tells out
// of each, and returns a line for each problem.
func Verify(ctx context.Context, from Source, out io.Writer) (problems []string, err error) {
	keys, err := from.identities()
	if err != nil {
		return nil, err
	}
	f, backups, err := from.folder()
	if err != nil {
		return nil, err
	}
	v := &verifier{out: out, seen: map[string]bool{}}
	if f == nil {
		b, err := openZIP(from.File, keys)
		if err != nil {
			return nil, err
		}
		err = v.verify(ctx, from.File, b, func(key string) string { return shelfEntries + key })
		return v.sorted(), err
	}
	defer f.close()
	for _, backup := range backups {
		x, err := f.index(backup)
		var b *saved
		if err == nil {
			b, err = f.open(backup, keys)
		}
		switch {
		case errors.Is(err, errNoIdentity):
			err = v.verifySealed(ctx, f, backup, x)
		case err == nil:
			err = v.verify(ctx, backup, b, func(key string) string { return f.describe(x.nameOf(key)) })
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			v.problem("unusable: %s: %v", backup, err)
		}
	}
	return v.sorted(), nil
}

func (v *verifier) sorted() []string { return slices.Sorted(slices.Values(v.Problems)) }

// describe returns the path of an object's file, or how it would start.
func (f *folder) describe(name string) string {
	if stored, found := f.objects[name]; found {
		return stored.path
	}
	return objectsDir + "/" + name
}

// once calls read unless it has for this file, and notes the damage that it finds.
func (v *verifier) once(file string, read func() (damage error)) {
	v.mu.Lock()
	seen := v.seen[file]
	v.seen[file] = true
	v.mu.Unlock()
	if seen {
		return
	}
	damage := read()
	v.mu.Lock()
	defer v.mu.Unlock()
	if errors.Is(damage, os.ErrNotExist) {
		v.problem("missing: %q", file)
	} else if damage != nil {
		v.problem("damaged: %q: %v", file, damage)
	}
}

func (v *verifier) verify(ctx context.Context, name string, b *saved, fileOf func(key string) string) error {
	defer b.close()
	err := b.read(ctx, os.TempDir(), func(from *db.Tx, objects []media.Object) error {
		if err := v.checkFile(from); err != nil {
			return err
		}
		return eachObject(ctx, objects, func(ctx context.Context, o media.Object) error {
			v.once(fileOf(o.Key), func() error {
				damage, _ := b.withObject(ctx, o, func(body io.Reader) error { return copying(body)(io.Discard) }) // Only reading can fail.
				return damage
			})
			return nil
		})
	})
	if err != nil {
		return err
	}
	warnOfMissing(b.Manifest)
	_, err = fmt.Fprintf(v.out, "Read %s, of %s: %s.\n", name, b.Time.Format(time.RFC3339), b.Contents)
	return err
}

// verifySealed compares encrypted files with the checksums taken as they were written.
func (v *verifier) verifySealed(ctx context.Context, f *folder, backup string, x index) error {
	if err := hasChecksum(f.pathOf(backup, x.database()), x.SHA256); err != nil {
		return err
	}
	err := eachObject(ctx, x.Objects, func(_ context.Context, name string) error {
		v.once(f.describe(name), func() error { return hasChecksum(f.objects[name].path, f.objects[name].checksum) })
		return nil
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(v.out, "Compared %s with its checksums. Give --identity to try the key as well.\n", backup)
	return err
}

func hasChecksum(path, checksum string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if checksum == "" || !strings.HasPrefix(fmt.Sprintf("%x", hash.Sum(nil)), checksum) {
		return errDamaged
	}
	return nil
}
