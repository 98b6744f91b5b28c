// Package heif reads the container that HEIC and AVIF share (ISO/IEC 23008-12)
// into a tree of images, and writes that tree out again. What the tree has no
// place for is thereby gone, down to the bytes that nothing pointed at.
package heif

import (
	"errors"
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/meta"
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
	errTruncated = errors.New("is cut short")
	errMalformed = errors.New("is damaged (a malformed description of its picture)")
)

// File is what is kept of a HEIC or AVIF file.
type File struct {
	Primary  *Image
	Codec    string    // HEVC or AV1
	Sequence *Sequence // an AVIF's animation, or nil
	Removed  meta.Kinds

	brands []string
}

// Image is a compressed picture, or one put together from others.
type Image struct {
	Kind    string
	Size    image.Point // before Transforms
	Inputs  []*Image    // a Grid's tiles row by row, or an Identity's source
	Columns int

	Alpha         *Image // lines up with this image before Transforms
	Premultiplied bool
	Transforms    []Transform

	data       []byte
	hidden     bool
	properties []association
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
		return nil, errTruncated
	}
	p, err := newParser(data, top.find("meta"))
	if err != nil {
		return nil, err
	}
	if p.Primary, err = p.image(p.primaryID, 0); err != nil {
		return nil, err
	}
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
				p.Removed |= meta.MotionVideo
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
	const firstTransposed = 5
	size := m.Size
	for _, t := range m.Transforms {
		if !t.Crop.Empty() {
			size = t.Crop.Size()
		} else if t.Orientation >= firstTransposed {
			size = image.Pt(size.Y, size.X)
		}
	}
	return size
}

// Deep reports whether a compressed picture has more than 8 bits a sample.
func (m *Image) Deep() bool {
	const av1HighBitDepth = 0x40
	config := m.property(configOf[m.Kind])
	if m.Kind == HEVC {
		return config[hevcLumaDepth]&7 != 0
	}
	return config[2]&av1HighBitDepth != 0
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
