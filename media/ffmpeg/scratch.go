package ffmpeg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// Scratch is a temporary file that a Job can read or write. Except on Windows
// it has no name, so that not even a crash leaves it behind.
type Scratch struct {
	*os.File
}

const scratchIsNamed = runtime.GOOS == "windows"

// NewScratch makes an empty file in dir, or in the system's temporary folder if dir is "".
func NewScratch(dir string) (*Scratch, error) {
	file, err := os.CreateTemp(dir, "hagaki-ffmpeg-")
	if err != nil {
		return nil, err
	}
	if !scratchIsNamed {
		if err := os.Remove(file.Name()); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return &Scratch{file}, nil
}

// Close deletes the file.
func (s *Scratch) Close() error {
	err := s.File.Close()
	if scratchIsNamed {
		err = errors.Join(err, os.Remove(s.Name()))
	}
	return err
}

// share returns the path under which cmd can open the file.
func (s *Scratch) share(cmd *exec.Cmd) string {
	if scratchIsNamed {
		return s.Name()
	}
	const standardFiles = 3
	path := fmt.Sprintf("/dev/fd/%d", standardFiles+len(cmd.ExtraFiles))
	cmd.ExtraFiles = append(cmd.ExtraFiles, s.File)
	return path
}
