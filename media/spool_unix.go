//go:build !windows

package media

import (
	"errors"
	"os"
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
