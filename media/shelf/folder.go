package shelf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
)

// PartSuffix marks a file that Put has not finished. The name follows from the
// key, so that Delete finds what a crash left.
const PartSuffix = ".part"

// folder is the shelf on a local disk. A key has at most one slash.
type folder struct{ root string }

func openFolder(root string) (Shelf, error) {
	err := os.MkdirAll(root, 0o700)
	if err == nil {
		err = SyncDir(filepath.Dir(root))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the folder for attachments: %w; give --data a folder that this user may write to", err)
	}
	return folder{root}, nil
}

func (f folder) String() string { return "folder " + f.root }

func (f folder) Close() {}

func (f folder) Ping(context.Context) error {
	_, err := os.Stat(f.root)
	return err
}

func (f folder) path(ctx context.Context, key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil {
		return "", fmt.Errorf("key %q: %w", key, err)
	}
	return filepath.Join(f.root, local), ctx.Err()
}

func (f folder) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	path, err := f.path(ctx, key)
	if err != nil {
		return err
	}
	// Not MkdirAll: a root that has gone is an outage, and not to be made anew.
	dir := filepath.Dir(path)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := writeSynced(path+PartSuffix, &exactBody{ctx: ctx, body: body, left: size}); err != nil {
		_ = os.Remove(path + PartSuffix) // frees a full disk now; Delete tries again
		return err
	}
	if err := os.Rename(path+PartSuffix, path); err != nil {
		return err
	}
	// The root is synced even if dir existed: the Put that made it may not have done so yet.
	return errors.Join(SyncDir(dir), SyncDir(f.root))
}

func (f folder) Get(ctx context.Context, key string, offset int64) (io.ReadCloser, error) {
	path, err := f.path(ctx, key)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && f.Ping(ctx) == nil {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f folder) Delete(ctx context.Context, key string) error {
	path, err := f.path(ctx, key)
	if err != nil {
		return err
	}
	for _, name := range []string{path + PartSuffix, path} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err = SyncDir(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return f.Ping(ctx) // nothing was ever put here, unless the whole shelf is away
	}
	return err
}

func (f folder) List(ctx context.Context) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		err := fs.WalkDir(os.DirFS(f.root), ".", func(key string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			switch {
			case errors.Is(err, fs.ErrNotExist): // deleted during the walk
			case err != nil:
				return err
			case !yield(Object{Key: key, Size: info.Size()}, nil):
				return fs.SkipAll
			}
			return ctx.Err()
		})
		if err != nil {
			yield(Object{}, err)
		}
	}
}

func (f folder) OldVersions(context.Context) iter.Seq2[Object, error] {
	return func(func(Object, error) bool) {}
}

func writeSynced(path string, body io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, body); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// SyncDir makes the names in a directory durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	if runtime.GOOS != "windows" { // which cannot sync a directory opened for reading
		err = dir.Sync()
	}
	return errors.Join(err, dir.Close())
}
