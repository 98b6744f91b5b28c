package container

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"slices"
	"time"

	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// The flags of the VP8X chunk.
const (
	webpAnimation = 1 << 1
	webpExif      = 1 << 3
	webpAlpha     = 1 << 4
	webpProfile   = 1 << 5
)

const (
	riffHeaderSize  = 12
	frameHeaderSize = 16
)

// webpPicture is one compressed picture: a whole still, or a frame.
type webpPicture struct {
	alpha, colour []byte
	codec         string // "VP8 " or "VP8L"
	size          image.Point
	transparent   bool
}

type webpCleaner struct {
	*File
	still     webpPicture
	extended  bool
	flags     byte
	animation []byte
	frames    []byte
}

func cleanWebP(f *File, data []byte) error {
	end := 8 + int64(binary.LittleEndian.Uint32(data[4:]))
	if end < riffHeaderSize {
		return errTruncated
	}
	cut := end > int64(len(data))
	end = min(end, int64(len(data)))
	c := webpCleaner{File: f}
	f.Frames, f.Removed = 0, meta.Trailer(data[end:])
	err := eachRIFFChunk(data[riffHeaderSize:end], c.chunk)
	switch {
	case err == nil && !cut:
	case c.still.colour != nil && f.Frames == 0:
		f.Removed |= meta.Other // what is amiss comes after a whole picture
	default:
		return cmp.Or(err, errTruncated)
	}
	if f.Frames > 0 {
		f.Data = f.writeWebP(c.flags&webpAlpha|webpAnimation, appendRIFFChunk(nil, "ANIM", c.animation), c.frames)
		return nil
	}
	if c.still.colour == nil || c.extended && f.Size != c.still.size {
		return damaged("no picture data of the stated size")
	}
	f.Size, f.Frames, f.Still = c.still.size, 1, c.still.file()
	f.Data = f.Still
	if f.Profile != nil || f.Orientation > 1 {
		f.Data = f.writeWebP(c.still.flags(), c.still.chunks())
	}
	return nil
}

func eachRIFFChunk(data []byte, visit func(name string, body []byte) error) error {
	for len(data) > 0 {
		if len(data) < 8 || int64(binary.LittleEndian.Uint32(data[4:])) > int64(len(data)-8) {
			return errTruncated
		}
		size := int(binary.LittleEndian.Uint32(data[4:]))
		if err := visit(string(data[:4]), data[8:8+size]); err != nil {
			return err
		}
		data = data[min(8+size+size&1, len(data)):]
	}
	return nil
}

func (c *webpCleaner) chunk(name string, body []byte) error {
	switch {
	case name == "VP8X" && len(body) >= 10 && !c.extended:
		c.extended, c.flags, c.Size = true, body[0], webpPoint(body[4:]).Add(image.Pt(1, 1))
	case name == "ANIM" && len(body) >= 6 && c.flags&webpAnimation != 0:
		c.animation, c.Plays = body[:6], int(binary.LittleEndian.Uint16(body[4:]))
	case name == "ANMF" && len(body) >= frameHeaderSize && c.animation != nil:
		return c.frame(body[:frameHeaderSize], body[frameHeaderSize:])
	case name == "ICCP":
		c.Profile = icc.Clean(bytes.Clone(body))
	case name == "EXIF":
		c.readExif(body)
	case name == "XMP ":
		c.Removed |= meta.XMP(body)
	default:
		return c.pictureChunk(&c.still, name, body)
	}
	return nil
}

func (c *webpCleaner) pictureChunk(p *webpPicture, name string, body []byte) error {
	switch {
	case p.colour != nil:
		c.Removed |= meta.Unknown(body)
	case name == "ALPH":
		p.alpha = body
	case name == "VP8 ":
		if len(body) < 10 {
			return errTruncated
		}
		p.codec, p.colour, p.transparent = name, body, p.alpha != nil
		p.size = image.Pt(int(binary.LittleEndian.Uint16(body[6:])&0x3fff), int(binary.LittleEndian.Uint16(body[8:])&0x3fff))
	case name == "VP8L":
		if len(body) < 5 {
			return errTruncated
		}
		bits := binary.LittleEndian.Uint32(body[1:])
		p.codec, p.colour, p.alpha, p.transparent = name, body, nil, bits>>28&1 == 1
		p.size = image.Pt(int(bits&0x3fff)+1, int(bits>>14&0x3fff)+1)
	default:
		c.Removed |= meta.Unknown(body)
	}
	return nil
}

func (c *webpCleaner) frame(header, chunks []byte) error {
	var p webpPicture
	err := eachRIFFChunk(chunks, func(name string, body []byte) error { return c.pictureChunk(&p, name, body) })
	if err != nil {
		return err
	}
	at := webpPoint(header).Mul(2)
	if end := at.Add(p.size); p.size != webpPoint(header[6:]).Add(image.Pt(1, 1)) || end.X > c.Size.X || end.Y > c.Size.Y {
		return damaged("a frame lies outside the picture")
	}
	if c.Frames == 0 {
		c.Still, c.StillAt = p.file(), at
	}
	c.Frames++
	c.FramePixels += int64(p.size.X) * int64(p.size.Y)
	c.frames = appendRIFFChunk(c.frames, "ANMF", header, p.chunks())
	return nil
}

func (p *webpPicture) flags() byte {
	if p.transparent {
		return webpAlpha
	}
	return 0
}

func (p *webpPicture) chunks() []byte {
	var out []byte
	if p.alpha != nil {
		out = appendRIFFChunk(out, "ALPH", p.alpha)
	}
	return appendRIFFChunk(out, p.codec, p.colour)
}

// file returns the picture alone, in the simplest form that can hold it.
func (p *webpPicture) file() []byte {
	if p.alpha == nil {
		return appendRIFFChunk(nil, "RIFF", []byte("WEBP"), p.chunks())
	}
	return (&File{Size: p.size}).writeWebP(webpAlpha, p.chunks())
}

// writeWebP returns an extended WebP file of f's size, profile and orientation.
func (f *File) writeWebP(flags byte, chunks ...[]byte) []byte {
	var profile, exif []byte
	if f.Profile != nil {
		flags |= webpProfile
		profile = appendRIFFChunk(nil, "ICCP", f.Profile)
	}
	if f.Orientation > 1 {
		flags |= webpExif
		exif = appendRIFFChunk(nil, "EXIF", meta.OrientationExif(f.Orientation))
	}
	header := appendRIFFChunk([]byte("WEBP"), "VP8X", []byte{flags, 0, 0, 0}, uint24(f.Size.X-1), uint24(f.Size.Y-1))
	return appendRIFFChunk(nil, "RIFF", slices.Concat([][]byte{header, profile}, chunks, [][]byte{exif})...)
}

// Frame is a still WebP file, and how long an animation shows it.
type Frame struct {
	WebP     []byte
	Duration time.Duration
}

// AnimateWebP joins frames of one size into an animation that plays the given
// number of times, or for ever if that is 0.
func AnimateWebP(frames []Frame, plays int, profile []byte) ([]byte, error) {
	const replaceCanvas = 1 << 1
	c := webpCleaner{File: &File{Profile: profile}}
	for _, frame := range frames {
		var p webpPicture
		err := eachRIFFChunk(frame.WebP[riffHeaderSize:], func(name string, body []byte) error { return c.pictureChunk(&p, name, body) })
		if err != nil {
			return nil, err
		}
		c.Size, c.flags = p.size, c.flags|p.flags()
		c.frames = appendRIFFChunk(c.frames, "ANMF", uint24(0), uint24(0), uint24(p.size.X-1), uint24(p.size.Y-1),
			uint24(int(min(frame.Duration.Milliseconds(), 1<<24-1))), []byte{replaceCanvas}, p.chunks())
	}
	animation := binary.LittleEndian.AppendUint16(make([]byte, 4), uint16(min(plays, 1<<16-1)))
	return c.writeWebP(c.flags|webpAnimation, appendRIFFChunk(nil, "ANIM", animation), c.frames), nil
}

func appendRIFFChunk(out []byte, name string, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	out = binary.LittleEndian.AppendUint32(append(slices.Grow(out, 8+size+1), name...), uint32(size))
	for _, part := range parts {
		out = append(out, part...)
	}
	return append(out, make([]byte, size&1)...)
}

func uint24(n int) []byte { return []byte{byte(n), byte(n >> 8), byte(n >> 16)} }

func webpPoint(b []byte) image.Point {
	return image.Pt(int(b[0])|int(b[1])<<8|int(b[2])<<16, int(b[3])|int(b[4])<<8|int(b[5])<<16)
}
