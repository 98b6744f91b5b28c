package container

import "github.com/hagaki/hagaki/media/picture/heif"

// cleanHEIF leaves Orientation at 1: these formats turn a picture by their own
// properties, which Size allows for, and their readers must ignore EXIF's.
func cleanHEIF(f *File, data []byte) error {
	parsed, err := heif.Parse(data)
	if err != nil {
		return err
	}
	f.Data, f.Removed = parsed.Bytes(), parsed.Removed
	f.Size, f.Profile = parsed.Primary.Shown(), parsed.Primary.Profile()
	f.MediaType = HEIC
	if parsed.Codec == heif.AV1 {
		f.MediaType = AVIF // whatever the brand said
	}
	if parsed.Sequence != nil {
		f.Frames, f.Plays = parsed.Sequence.Frames, parsed.Sequence.Plays
	}
	f.HEIF = parsed
	return nil
}
