package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Allocate makes a file take up size bytes of its disk.
func Allocate(file *os.File, size int64) error {
	err := unix.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, errors.ErrUnsupported) {
		return fill(file, size)
	}
	return err
}
