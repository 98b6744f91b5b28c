package db

import (
	"cmp"
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

// lockFile is held by the folder's server, and says which that is.
const lockFile = "hagaki.lock"

// occupy keeps other servers off the folder until the lock is closed or the
// process ends. They would share the rows, but hear nothing of each other's commits.
func (f folder) occupy(address string) (*flock.Flock, error) {
	lock := flock.New(f.path(lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w; give --data a folder on a local disk that this user may write", err)
	}
	if !locked {
		holder, _ := os.ReadFile(lock.Path()) // It is only for the message.
		return nil, fmt.Errorf("another Hagaki server (%.300s) is using %s; stop it, or give --data another folder. Several nodes need PostgreSQL",
			cmp.Or(string(holder), "unknown"), f)
	}
	host, _ := os.Hostname()
	_ = os.WriteFile(lock.Path(), fmt.Appendf(nil, "process %d on %s, listening on %s", os.Getpid(), host, address), 0o600)
	return lock, nil
}
