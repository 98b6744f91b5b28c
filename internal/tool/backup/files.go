package backup

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/hagaki/hagaki/media/shelf"
)

// scratchIn makes a private folder inside parent for one command's temporary
// files, and removes those that killed commands left there.
func scratchIn(parent, command string) (dir string, remove func(), err error) {
	prefix := "hagaki-" + command + "-"
	removeAbandoned(parent, prefix)
	if err = os.MkdirAll(parent, 0o700); err == nil {
		dir, err = os.MkdirTemp(parent, prefix)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	owner := flock.New(filepath.Join(dir, scratchLock))
	if _, err := owner.TryLock(); err != nil {
		_ = os.Remove(owner.Path()) // On a disk with no locks, nothing is taken for abandoned.
	}
	return dir, func() {
		_ = owner.Close()
		_ = os.RemoveAll(dir) // What is left is named for what it is.
	}, nil
}

const scratchLock = "scratch.lock"

func removeAbandoned(parent, prefix string) {
	entries, _ := os.ReadDir(parent) // A parent that cannot be read shows when it is used.
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		// A folder with more than its lock in it has been locked by its owner.
		if held, _ := os.ReadDir(dir); len(held) < 2 {
			continue
		}
		owner := flock.New(filepath.Join(dir, scratchLock), flock.SetFlag(os.O_RDWR))
		if free, _ := owner.TryLock(); free && owner.Close() == nil {
			_ = os.RemoveAll(dir) // The next command tries again.
		}
	}
}

// writeFile makes a private file, syncs it, and returns its SHA-256.
func writeFile(path string, write func(io.Writer) error) (sum string, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	out := bufio.NewWriterSize(io.MultiWriter(file, hash), 256<<10)
	if err = write(out); err == nil {
		err = errors.Join(out.Flush(), file.Sync())
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), errors.Join(err, file.Close())
}

// publish gives a whole file or folder its name, durably.
func publish(partial, path string) error {
	if err := os.Rename(partial, path); err != nil {
		return err
	}
	return shelf.SyncDir(filepath.Dir(path))
}
