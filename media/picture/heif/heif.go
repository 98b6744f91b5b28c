// Package heif reads the container that HEIC and AVIF share (ISO/IEC 23008-12)
// into a tree of images, and writes that tree out again. What the tree has no
// place for is thereby gone, down to the bytes that nothing pointed at.
package heif

import (
	"errors"
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/meta"
	"github.com/hagaki/hagaki/media/picture/raster"
)

// The kinds of Image.
const (
	HEVC     = "hvc1"
	AV1      = "av01"
	Grid     = "grid"
	Identity = "iden"
)

// Errors complete the sentence "This HEIC …".
var (
	ErrTruncated = errors.New("is cut short")
	ErrMalformed = errors.New("is damaged (a malformed description of its picture)")
)

// File is what is kept of a HEIC or AVIF file.
type File struct {
	Primary       *Image
	Colour, Alpha *Layout   // of Primary; Alpha is nil if it has none
	Codec         string    // HEVC or AV1
	Sequence      *Sequence // an AVIF's animation, or nil
	Removed       meta.Kinds

	brands []string
}

// Image is a compressed picture, or one put together from others.
type Image struct {
	Kind    string
	Size    image.Point // before Transforms
	Inputs  []*Image    // a Grid's tiles row by row, or an Identity's source
	Columns int
	Stream  Stream // of a compressed picture

	Alpha      *Image // lines up with this image before Transforms
	Transforms []Transform

	data          []byte
	hidden        bool
	premultiplied bool
	properties    []association
}

// Transform is a crop or, where Crop is empty, a turn or flip numbered as in EXIF.
type Transform struct {
	Crop        image.Rectangle
	Orientation int
}

// Parse reads a file. The result may share memory with data.
func Parse(data []byte) (*File, error) {
	top, trailer := split(data)
	if top.find("meta") == nil {
		if top.find("moov") != nil {
			return nil, errors.New("is a video with no still picture")
		}
		return nil, ErrTruncated
	}
	p, err := newParser(data, top.find("meta"))
	if err != nil {
		return nil, err
	}
	if p.Primary, err = p.image(p.primaryID, 0, false); err != nil {
		return nil, err
	}
	if p.Colour, p.Alpha, err = layOutShown(p.Primary); err != nil {
		return nil, err
	}
	p.Colour.Plain = p.Colour.isPlain()
	p.noteDropped()

	if p.Codec == AV1 && top.find("moov") != nil {
		if p.Sequence, err = p.sequence(children(top.find("moov"))); err != nil {
			return nil, err
		}
	}
	for _, b := range top {
		switch b.name {
		case "ftyp":
			for brand := range slices.Chunk(b.body, 4) {
				p.brands = append(p.brands, string(brand))
			}
		case "meta", "mdat", "free":
		case "moov", "mpvd":
			if p.Sequence == nil {
				p.Removed |= meta.MotionVideo | meta.Unknown(b.body)&meta.Location
			}
		default:
			p.Removed |= meta.Trailer(b.body)
		}
	}
	p.Removed |= meta.Trailer(trailer)
	return p.File, nil
}

// Shown returns the image's size after its Transforms.
func (m *Image) Shown() image.Point {
	size := m.Size
	for _, t := range m.Transforms {
		if !t.Crop.Empty() {
			size = t.Crop.Size()
		} else {
			size = raster.Orientation(t.Orientation).Size(size)
		}
	}
	return size
}

// Hides reports whether a crop hides more of the picture than padding.
func (f *File) Hides() bool { return f.Colour.Hides() || f.Alpha != nil && f.Alpha.Hides() }

// Premultiplied reports whether the colours have been multiplied by their alpha.
func (f *File) Premultiplied() (found bool) {
	f.Primary.Walk(func(m *Image) { found = found || m.premultiplied })
	return found
}

// Walk visits m and every image that it is made of.
func (m *Image) Walk(visit func(*Image)) {
	visit(m)
	for _, input := range m.Inputs {
		input.Walk(visit)
	}
	if m.Alpha != nil {
		m.Alpha.Walk(visit)
	}
}
