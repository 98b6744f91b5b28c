package heif

import (
	"image"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// av1Stream reads a cleaned av1C, and the picture's sequence header.
func av1Stream(config, data []byte) Stream {
	const high, twelve, gray, halfX, halfY = 6, 5, 4, 3, 2 // bits of av1C's third byte
	flag := func(bit int) int { return int(config[2] >> bit & 1) }
	s := Stream{Depth: 8 + 2*flag(high) + 2*flag(high)*flag(twelve)}
	if flag(gray) == 0 {
		s.Share = image.Pt(1+flag(halfX), 1+flag(halfY))
	}
	const sequenceHeader = 1
	for f := (&fields{rest: data}); len(f.rest) > 0; {
		if kind, payload := nextOBU(f); kind == sequenceHeader {
			r := &bitReader{data: payload}
			if size, coding := r.sequenceHeader(); !r.failed {
				s.Coded, s.decoded, s.Coding, s.CodingKnown = size, size, coding, true
			}
			break
		}
	}
	return s
}

// sequenceHeader follows section 5.5 of AV1's specification.
func (r *bitReader) sequenceHeader() (size image.Point, coding raster.Coding) {
	profile := r.bits(3)
	r.bits(1)
	reduced := r.flag()
	if reduced {
		r.bits(5)
	} else {
		r.skipOperatingPoints()
	}
	widthBits, heightBits := 1+r.bits(4), 1+r.bits(4)
	size = image.Pt(1+r.bits(widthBits), 1+r.bits(heightBits))
	if !reduced && r.flag() { // frame IDs
		r.bits(7)
	}
	r.bits(3)
	if !reduced {
		r.skipInterTools()
	}
	r.bits(3)

	if deep := r.flag(); deep && profile == 2 {
		r.bits(1)
	}
	if profile != 1 {
		r.bits(1) // gray
	}
	coding.Matrix = unspecifiedMatrix
	if r.flag() {
		r.bits(16) // primaries and transfer
		coding.Matrix = r.bits(8)
	}
	coding.FullRange = r.flag() // absent only with a matrix that raster does not know
	return size, coding
}

func (r *bitReader) skipOperatingPoints() {
	if timed := r.flag(); timed {
		r.failed = true // a still has no timing, so that is not read
	}
	delays := r.flag()
	for range 1 + r.bits(5) {
		r.bits(12)
		if level := r.bits(5); level > 7 {
			r.bits(1)
		}
		if delays && r.flag() {
			r.bits(4)
		}
	}
}

func (r *bitReader) skipInterTools() {
	r.bits(4)
	orderHints := r.bits(1)
	r.bits(2 * orderHints)
	if chosen := r.flag(); chosen || r.flag() { // screen content tools
		if chosen := r.flag(); !chosen { // integer motion
			r.bits(1)
		}
	}
	r.bits(3 * orderHints)
}
