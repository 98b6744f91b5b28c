package jpegscale

import (
	"bytes"
	"encoding/binary"
)

const (
	windowSize = 1 << 14
	// blockMargin is more than the bytes that one block can take: 64 symbols of 27 bits.
	blockMargin = 256
)

// bitReader reads one entropy-coded segment through a window from which the stuffed zero bytes
// (B.1.1.5) have been taken out. Looking for the end once a block, rather than for 0xff at every
// byte, leaves the symbol loops with no refill branch.
type bitReader struct {
	pos    uint   // the next bit of window
	passed uint   // the bits that have left window
	limit  uint   // past this bit, a block needs refill first
	filled int    // bytes of window that hold data
	ended  bool   // src is at a marker or at its end
	src    []byte // what has not come into window yet
	window [windowSize + 8]byte
}

func (r *bitReader) start(src []byte) {
	r.src, r.pos, r.passed, r.filled, r.ended = src, 0, 0, 0, false
	r.refill()
}

// ready must be called before every block and after the last. It reports false if the blocks so
// far took more bits than the segment has.
func (r *bitReader) ready() bool {
	return r.pos <= r.limit || r.refill()
}

func (r *bitReader) refill() bool {
	if r.ended {
		return false
	}
	r.filled = copy(r.window[:], r.window[r.pos/8:r.filled])
	r.passed += r.pos &^ 7
	r.pos %= 8
	for !r.ended && r.filled < windowSize-blockMargin {
		run := r.src[:min(len(r.src), windowSize-blockMargin-r.filled)]
		if i := bytes.IndexByte(run, 0xff); i >= 0 {
			run = run[:i]
		}
		r.filled += copy(r.window[r.filled:], run)
		r.src = r.src[len(run):]
		if len(r.src) >= 2 && r.src[0] == 0xff && r.src[1] == 0 {
			r.window[r.filled] = 0xff
			r.filled++
			r.src = r.src[2:]
		} else {
			r.ended = len(r.src) == 0 || r.src[0] == 0xff
		}
	}
	if r.ended {
		// A block that runs over reads zeros, not stale data, until ready notices.
		clear(r.window[r.filled:][:blockMargin])
		r.limit = 8 * uint(r.filled)
	} else {
		r.limit = 8 * uint(r.filled-blockMargin)
	}
	return true
}

// at returns at least 57 bits from pos on, the first of them highest. The remainder changes no
// index that ready allows; it spares the bounds check.
func (r *bitReader) at(pos uint) uint64 {
	i := pos / 8 % windowSize
	return binary.BigEndian.Uint64(r.window[i:i+8]) << (pos % 8)
}

// take consumes n bits, at most 57.
func (r *bitReader) take(n uint) uint64 {
	v := r.at(r.pos) >> (64 - n)
	r.pos += n
	return v
}

// symbol consumes one code and the value bits after it.
func (r *bitReader) symbol(t *huffmanTable) (entry, int32) {
	next := r.at(r.pos)
	e := t.lookup(next)
	r.pos += e.length()
	return e, e.value(next)
}
