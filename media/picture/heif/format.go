package heif

import (
	"bytes"
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// Stream is what a compressed picture's configuration says about its samples.
type Stream struct {
	Coded       image.Point // with what the decoder crops
	Depth       int         // bits a sample
	Share       image.Point // the pixels that share a colour sample; zero for gray
	Coding      raster.Coding
	CodingKnown bool

	decoded image.Point // the size that a decoder returns, if known
}

const unspecifiedMatrix = 2

func (l *Layout) isPlain() bool {
	first := l.Tiles[0]
	coding, stated := l.Coding()
	even := len(l.Tiles) == 1 || l.TileSize.X%2 == 0 && l.TileSize.Y%2 == 0
	return stated && coding.Known() && even && !slices.ContainsFunc(l.Tiles, func(m *Image) bool {
		layered := m.property("a1op") != nil || m.property("lsel") != nil
		return layered || m.Stream != first.Stream || m.Stream.decoded != l.TileSize
	})
}

// Frame returns a compressed picture as a self-contained frame of a raw stream:
// Annex B of H.265, or AV1's low-overhead format.
func (m *Image) Frame() []byte {
	config := m.property(configOf[m.Kind])
	if m.Kind == AV1 {
		const temporalDelimiter = "\x12\x00"
		return slices.Concat([]byte(temporalDelimiter), bytes.TrimPrefix(m.data, []byte(temporalDelimiter)))
	}
	const startCode = "\x00\x00\x00\x01"
	var out []byte
	for _, unit := range parameterSets(config) {
		out = append(append(out, startCode...), unit...)
	}
	for f := (&fields{rest: m.data}); len(f.rest) > 0; {
		out = append(append(out, startCode...), f.bytes(f.int(nalLengthSize(config)))...)
	}
	const endOfSequence = "\x48\x01" // after which the next tile may have the same picture number
	return append(out, startCode+endOfSequence...)
}

// bitReader gives zeros past the end, and sets failed.
type bitReader struct {
	data   []byte
	at     int
	failed bool
}

func (r *bitReader) bits(n int) (v int) {
	if r.at+n > 8*len(r.data) {
		r.failed = true
		return 0
	}
	for range n {
		v = v<<1 | int(r.data[r.at/8]>>(7-r.at%8)&1)
		r.at++
	}
	return v
}

func (r *bitReader) flag() bool { return r.bits(1) == 1 }

// number reads an Exp-Golomb code. None that is read here needs more than 24 bits.
func (r *bitReader) number() int {
	for zeros := range 24 {
		if r.flag() {
			return 1<<zeros - 1 + r.bits(zeros)
		}
	}
	r.failed = true
	return 0
}

func (r *bitReader) numbers(n int) {
	for range n {
		r.number()
	}
}
