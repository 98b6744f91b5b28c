package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Allocate makes a file take up size bytes of its disk.
func Allocate(file *os.File, size int64) error {
	err := Extend(file, size)
	if errors.Is(err, errors.ErrUnsupported) {
		return fill(file, size)
	}
	return err
}

// Extend is Allocate for a file that others are writing: it changes no byte
// there, and fails where that cannot be done.
func Extend(file *os.File, size int64) error { return unix.Fallocate(int(file.Fd()), 0, 0, size) }
