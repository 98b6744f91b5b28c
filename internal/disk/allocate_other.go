//go:build !linux

package disk

import (
	"errors"
	"os"
)

// Allocate makes a file take up size bytes of its disk.
func Allocate(file *os.File, size int64) error { return fill(file, size) }

// Extend is Allocate for a file that others are writing. Only Linux has it.
func Extend(*os.File, int64) error { return errors.ErrUnsupported }
