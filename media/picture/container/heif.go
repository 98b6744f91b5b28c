package container

import (
	"bytes"
	"errors"

	"github.com/hagaki/hagaki/media/picture/heif"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// cleanHEIF leaves Orientation at 1: these formats turn a picture by their own
// properties, which Size allows for, and their readers must ignore EXIF's.
func cleanHEIF(f *File, data []byte) error {
	parsed, err := heif.Parse(data)
	switch {
	case errors.Is(err, heif.ErrTruncated) || errors.Is(err, heif.ErrMalformed):
		return err
	case err != nil:
		return Unsupported(err.Error())
	}
	f.Data, f.Removed = parsed.Bytes(), parsed.Removed
	if bytes.Equal(f.Data, data) {
		f.Data = data // which the parsed images share
	}
	f.Size, f.Profile = parsed.Colour.Shown(), parsed.Primary.Profile()
	f.MediaType = HEIC
	if parsed.Codec == heif.AV1 {
		f.MediaType = AVIF // whatever the brand said
	}
	if parsed.Sequence != nil {
		f.Frames, f.Plays = parsed.Sequence.Frames, parsed.Sequence.Plays
	}
	if f.HEIF, f.Hides = parsed, parsed.Hides(); f.Hides {
		f.Removed |= meta.Other
	}
	return nil
}
