package testenv

import (
	"os"
	"path/filepath"
	"strconv"
)

const nobody = 65534

// showInstallation runs in a private mount namespace. It replaces a closed
// folder with an empty, open one that holds only the installation.
const showInstallation = `
set -e
prefix=$1 closed=$2 aside=$3
shift 3
umask 022
mount --bind "$prefix" "$aside"
mount -t tmpfs -o mode=755 tmpfs "$closed"
mkdir -p "$prefix"
mount --bind "$aside" "$prefix"
exec "$@"`

// unprivileged returns the words that go before a program that refuses to run
// as root, and gives that program the folder dir. For other users it does nothing.
//
// Root's checkout is often in a folder that no one else may enter, and
// conda-forge's PostgreSQL works only at the prefix where it was installed.
func unprivileged(t T, prefix, dir string) []string {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	must(t, os.Chown(dir, nobody, nobody))
	id := strconv.Itoa(nobody)
	words := []string{Program(t, "setpriv"), "--reuid", id, "--regid", id, "--clear-groups", "--pdeathsig", "keep"}
	if closed := closedAbove(prefix); closed != "" {
		return append([]string{Program(t, "unshare"), "--mount", "sh", "-c", showInstallation, "sh", prefix, closed, tempDir(t)}, words...)
	}
	return words
}

// closedAbove returns the outermost folder on the way to dir that other users
// may not enter, or "" if there is none.
func closedAbove(dir string) (closed string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			closed = dir
		}
	}
	return closed
}
