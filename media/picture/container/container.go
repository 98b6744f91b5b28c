// Package container tells picture formats apart by content and rewrites each
// from an allow-list. That takes two steps. Clean decodes nothing, so its work
// is linear in the file's size whatever dimensions the file claims. Trim then
// cuts off what follows the last pixel inside each compressed stream.
package container

import (
	"errors"
	"fmt"
	"image"

	"github.com/hagaki/hagaki/media/picture/heif"
	"github.com/hagaki/hagaki/media/picture/meta"
	"github.com/hagaki/hagaki/media/picture/raster"
)

// The accepted media types.
const (
	JPEG = "image/jpeg"
	PNG  = "image/png"
	GIF  = "image/gif"
	WebP = "image/webp"
	HEIC = "image/heic"
	AVIF = "image/avif"
)

// File is a cleaned picture and what its headers say.
type File struct {
	MediaType string
	Data      []byte
	Removed   meta.Kinds

	Size        image.Point // before Orientation is applied
	Orientation int         // as in EXIF, 1 to 8
	Frames      int
	FramePixels int64  // of all the frames that Trim must decode, in an animated PNG or WebP
	Plays       int    // of an animated WebP or AVIF; 0: for ever
	Profile     []byte // the ICC profile that describes the pixels, or nil for sRGB

	// Still is a file of the same format that any decoder of still pictures reads.
	// For an animation it is the first frame, which belongs at StillAt.
	Still   []byte
	StillAt image.Point

	HEIF  *heif.File // HEIC and AVIF are decoded from this instead
	Hides bool       // Data still holds pixels that a crop hides, so it must not be stored

	Hollow      bool   // the compressed data is too short to hold a picture of this Size
	Scans       int    // JPEG: passes over the picture
	Channels    int    // JPEG: 1, 3 or 4
	OddSampling bool   // JPEG: valid factors that libjpeg, and so browsers, refuse
	Deep        bool   // PNG: 16 bits a channel
	Interlaced  bool   // PNG: Adam7
	Gamma       []byte // PNG: gAMA and cHRM chunks that are not sRGB's, where there is no Profile

	endsInFrame bool // GIF: the last frame had no terminator
}

// Upright returns the dimensions in which the picture is shown.
func (f *File) Upright() image.Point {
	return raster.Orientation(f.Orientation).Size(f.Size)
}

// readExif notes what an EXIF block holds. The first orientation found counts.
func (f *File) readExif(block []byte) meta.Exif {
	exif := meta.ReadExif(block)
	f.Removed |= exif.Kinds
	if f.Orientation == 0 {
		f.Orientation = exif.Orientation
	}
	return exif
}

// Errors complete the sentence "This JPEG …", and never quote the file.
var errTruncated = errors.New("is cut short")

// Unsupported is the error for a file that may be sound, but is of a kind that is not taken.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

func damaged(what string) error { return fmt.Errorf("is damaged (%s)", what) }

// Clean rewrites data, whose media type came from Sniff. An error's text
// completes the sentence "This JPEG …".
func Clean(mediaType string, data []byte) (*File, error) {
	f := &File{MediaType: mediaType, Frames: 1}
	var err error
	switch mediaType {
	case JPEG:
		err = cleanJPEG(f, data)
	case PNG:
		err = cleanPNG(f, data)
	case GIF:
		err = cleanGIF(f, data)
	case WebP:
		err = cleanWebP(f, data)
	default:
		err = cleanHEIF(f, data)
	}
	if err != nil {
		return nil, err
	}
	if f.Size.X <= 0 || f.Size.Y <= 0 {
		return nil, damaged("no width or height")
	}
	if f.Still == nil {
		f.Still = f.Data
	}
	f.Orientation = max(f.Orientation, 1)
	return f, nil
}
