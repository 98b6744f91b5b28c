// Package disk owns what differs between systems about space on a disk.
package disk

import (
	"crypto/rand"
	"io"
	"os"
)

// fill grows a file to size by writing. The bytes are random, since a file
// system that compresses would give zeros no space.
func fill(file *os.File, size int64) error {
	end, err := file.Seek(0, io.SeekEnd)
	if err == nil && end < size {
		_, err = io.CopyN(file, rand.Reader, size-end)
	}
	return err
}
