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

	// Many writers leave out the trailer, so the file may end after any whole block.
	rest := data[len(c.screen):]
	for len(rest) > 0 && rest[0] != gifTrailer {
		size, err := gifBlockSize(rest)
		if err != nil {
			return err
		}
		switch rest[0] {
		case gifImage:
			c.frame(rest[:size])
		case gifExtension:
			c.extension(rest[:size])
		}
		rest = rest[size:]
	}
	if f.Frames == 0 || len(rest) == 0 && c.control != nil {
		return errTruncated
	}
	f.Removed |= meta.Trailer(rest[min(1, len(rest)):])

	head := slices.Concat(c.screen, c.loop)
	if f.Profile != nil {
		head = append(head, gifProfile...)
		for part := range slices.Chunk(f.Profile, 255) {
			head = append(append(head, byte(len(part))), part...)
		}
		head = append(head, 0)
	}
	f.Data = append(slices.Insert(c.body, 0, head...), gifTrailer)
	return nil
}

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
		at = gifDescriptorSize + paletteSize(data[9]) + 1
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
		c.Still = slices.Concat(c.screen[:6], block[5:9], c.screen[10:], c.control, []byte{gifImage, 0, 0, 0, 0}, block[5:], []byte{gifTrailer})
	}
	c.Frames++
	c.body = append(append(c.body, c.control...), block...)
	c.control = nil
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
		var profile []byte
		for rest := block[idSize:]; rest[0] != 0; rest = rest[1+int(rest[0]):] {
			profile = append(profile, rest[1:1+int(rest[0])]...)
		}
		c.Profile = icc.Clean(profile)
	default:
		c.Removed |= meta.XMP(block)
	}
}
