//go:build !windows

package media

import (
	"errors"
	"os"
	"syscall"
)

// createSpool returns a file that has no name by the time it holds a byte, so
// that it goes when it is closed, even by the death of the process.
func createSpool(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func sameDisk(dir, other string) bool {
	var a, b syscall.Stat_t
	return syscall.Stat(dir, &a) != nil || syscall.Stat(other, &b) != nil || a.Dev == b.Dev
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
