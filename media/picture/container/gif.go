package container

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/meta"
)

const (
	gifExtension   = 0x21
	gifImage       = 0x2c
	gifTrailer     = 0x3b
	gifControl     = 0xf9
	gifComment     = 0xfe
	gifApplication = 0xff

	gifScreenSize     = 13 // signature and logical screen descriptor
	gifDescriptorSize = 10
	gifLoop           = "\x21\xff\x0bNETSCAPE2.0"
	gifProfile        = "\x21\xff\x0bICCRGBG1012"
)

type gifCleaner struct {
	*File
	screen        []byte // with the global palette
	loop, control []byte
	body          []byte
}

func cleanGIF(f *File, data []byte) error {
	if len(data) < gifScreenSize || len(data) < gifScreenSize+paletteSize(data[10]) {
		return errTruncated
	}
	c := gifCleaner{File: f, screen: data[:gifScreenSize+paletteSize(data[10])], body: make([]byte, 0, len(data))}
	f.Size, f.Frames = gifPoint(data[6:]), 0

	trailer, err := c.walk(data[len(c.screen):])
	if err != nil {
		return err
	}
	f.Removed |= meta.Trailer(trailer)

	head := slices.Concat(c.screen, c.loop)
	if f.Profile != nil {
		head = appendBlocks(append(head, gifProfile...), f.Profile)
	}
	f.Data = append(slices.Insert(c.body, 0, head...), gifTrailer)
	return nil
}

// walk visits every block, and returns what follows the image. Many writers
// leave out the trailer, so the image may end after any frame.
func (c *gifCleaner) walk(rest []byte) (trailer []byte, err error) {
	for len(rest) > 0 && rest[0] != gifTrailer {
		size, err := gifBlockSize(rest)
		switch {
		case err == nil && rest[0] == gifImage:
			c.frame(rest[:size])
		case err == nil && rest[0] == gifExtension:
			c.extension(rest[:size])
		case err == nil:
		case rest[0] == gifImage && len(rest) > gifDescriptorSize && len(rest) > gifFrameHeaderSize(rest):
			// Trim decides whether its pixels are all there.
			header := gifFrameHeaderSize(rest)
			c.frame(appendBlocks(bytes.Clone(rest[:header]), joinBlocks(rest[header:])))
			c.endsInFrame = true
			return nil, nil
		case c.Frames > 0 && c.control == nil && rest[0] != gifImage && rest[0] != gifExtension:
			return rest, nil
		default:
			return nil, err
		}
		rest = rest[size:]
	}
	if c.Frames == 0 || len(rest) == 0 && c.control != nil {
		return nil, errTruncated
	}
	return rest[min(1, len(rest)):], nil
}

// joinBlocks returns the data of the sub-blocks that blocks starts with, as far as they are there.
func joinBlocks(blocks []byte) (data []byte) {
	for len(blocks) > 0 && blocks[0] != 0 {
		end := min(1+int(blocks[0]), len(blocks))
		data, blocks = append(data, blocks[1:end]...), blocks[end:]
	}
	return data
}

func appendBlocks(out, data []byte) []byte {
	for part := range slices.Chunk(data, 255) {
		out = append(append(out, byte(len(part))), part...)
	}
	return append(out, 0)
}

// gifFrameHeaderSize measures a frame's descriptor, palette and code size.
func gifFrameHeaderSize(frame []byte) int { return gifDescriptorSize + paletteSize(frame[9]) + 1 }

func paletteSize(flags byte) int {
	if flags&0x80 == 0 {
		return 0
	}
	return 3 << (1 + flags&7)
}

func gifPoint(b []byte) image.Point {
	return image.Pt(int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])))
}

// gifBlockSize measures the frame or extension that data starts with.
func gifBlockSize(data []byte) (int, error) {
	var at int
	switch {
	case data[0] == 0:
		return 1, nil // a spare terminator
	case data[0] == gifExtension:
		at = 2
	case data[0] != gifImage:
		return 0, damaged("an unknown block")
	case len(data) < gifDescriptorSize:
		return 0, errTruncated
	default:
		at = gifFrameHeaderSize(data)
	}
	for at < len(data) {
		if data[at] == 0 {
			return at + 1, nil
		}
		at += 1 + int(data[at])
	}
	return 0, errTruncated
}

func (c *gifCleaner) frame(block []byte) {
	if c.Frames == 0 {
		// A first frame may be smaller than the screen or, in files that browsers still show, larger.
		c.StillAt = gifPoint(block[1:])
		end := c.StillAt.Add(gifPoint(block[5:]))
		c.Size = image.Pt(max(c.Size.X, end.X), max(c.Size.Y, end.Y))
		c.Still = c.still(block)
	}
	c.Frames++
	c.body = append(append(c.body, c.control...), block...)
	c.control = nil
}

// still returns a frame as a file of its own. Its palette is filled up with
// black, which is what browsers show for a colour past a palette's end.
func (c *gifCleaner) still(frame []byte) []byte {
	const fullPalette, interlaced = 0x87, 0x40
	palette, pixels := make([]byte, paletteSize(fullPalette)), gifFrameHeaderSize(frame)-1
	if copy(palette, frame[gifDescriptorSize:pixels]) == 0 {
		copy(palette, c.screen[gifScreenSize:])
	}
	size := frame[5:9]
	return slices.Concat(c.screen[:6], size, []byte{fullPalette, 0, 0}, palette, c.control,
		[]byte{gifImage, 0, 0, 0, 0}, size, []byte{frame[9] & interlaced}, frame[pixels:], []byte{gifTrailer})
}

func (c *gifCleaner) extension(block []byte) {
	const idSize = len(gifLoop)
	switch {
	case block[1] == gifControl && block[2] >= 4:
		c.control = slices.Concat([]byte{gifExtension, gifControl, 4}, block[3:7], []byte{0})
	case block[1] == gifComment:
		c.Removed |= meta.Comments
	case block[1] != gifApplication || block[2] != 11:
		c.Removed |= meta.Other
	case (string(block[:idSize]) == gifLoop || string(block[3:idSize]) == "ANIMEXTS1.0") && bytes.HasPrefix(block[idSize:], []byte{3, 1}):
		c.loop = slices.Concat([]byte(gifLoop), block[idSize:idSize+4], []byte{0})
	case string(block[:idSize]) == gifProfile:
		c.Profile = icc.Clean(joinBlocks(block[idSize:]))
	default:
		c.Removed |= meta.XMP(block)
	}
}
