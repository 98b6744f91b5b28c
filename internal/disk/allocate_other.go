//go:build !linux

package disk

import "os"

// Allocate makes a file take up size bytes of its disk.
func Allocate(file *os.File, size int64) error { return fill(file, size) }
