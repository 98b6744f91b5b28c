package heif

import (
	"encoding/binary"
	"slices"

	"github.com/hagaki/hagaki/media/picture/meta"
)

// Both codecs let an encoder put notes of its own between the units that hold
// the picture. No decoder needs them, so they go too.

// cleanStream returns one compressed picture without such notes.
func (p *parser) cleanStream(codec string, config, data []byte) (cleaned []byte, err error) {
	if codec == HEVC {
		cleaned, err = p.cleanNALUnits(data, nalLengthSize(config))
	} else {
		cleaned, err = p.cleanOBUs(data)
	}
	if len(cleaned) == len(data) {
		cleaned = data // so that a large file is not held twice
	}
	if err == nil && len(cleaned) == 0 {
		err = ErrMalformed
	}
	return cleaned, err
}

const (
	hevcConfigSize   = 22 // up to the count of arrays
	hevcChromaFormat = 16 // positions in the configuration
	hevcLumaDepth    = 17
)

const (
	nalHeaderSize          = 2
	nalVPS, nalSPS, nalPPS = 32, 33, 34
)

func nalKind(unit []byte) byte { return unit[0] >> 1 & 63 }

func nalLengthSize(config []byte) int { return int(config[hevcConfigSize-1]&3) + 1 }

// startsPicture reports whether a unit is the first slice of a picture in the base layer.
func startsPicture(unit []byte) bool {
	return len(unit) > nalHeaderSize && nalKind(unit) < nalVPS && unit[0]&1 == 0 && unit[1]>>3 == 0 && unit[2]&0x80 != 0
}

// neededNAL reports whether a type of unit is a slice or a parameter set (H.265, table 7-1).
func neededNAL(kind byte) bool {
	return kind <= 9 || kind >= 16 && kind <= 21 || kind >= nalVPS && kind <= nalPPS
}

func (p *parser) cleanNALUnits(data []byte, lengthSize int) ([]byte, error) {
	out := make([]byte, 0, len(data))
	pictures := 0 // an image is the first, so no decoder shows another
	for f := (&fields{rest: data}); len(f.rest) > 0; {
		start := f.rest
		unit := f.bytes(f.int(lengthSize))
		if startsPicture(unit) {
			pictures++
		}
		switch {
		case f.short:
			return nil, ErrTruncated
		case len(unit) > 0 && neededNAL(nalKind(unit)) && pictures <= 1:
			out = append(out, start[:lengthSize+len(unit)]...)
		default:
			p.Removed |= meta.Other
		}
	}
	return out, nil
}

func (p *parser) cleanHEVCConfig(f *fields) []byte {
	out := slices.Concat(f.bytes(hevcConfigSize), []byte{0})
	for n := f.int(1); n > 0 && !f.short; n-- {
		start := f.rest
		kind := byte(f.int(1)) & 63
		for units := f.int(2); units > 0 && !f.short; units-- {
			f.bytes(f.int(2))
		}
		if !neededNAL(kind) || f.short {
			p.Removed |= meta.Other
			continue
		}
		out = append(out, start[:len(start)-len(f.rest)]...)
		out[hevcConfigSize]++
	}
	if f.short {
		return nil
	}
	return out
}

// cleanOBUs drops the metadata, padding and reserved units of AV1 (section 6.2.2 of its specification).
func (p *parser) cleanOBUs(data []byte) ([]byte, error) {
	const metadata, lastNeeded = 5, 7
	out := make([]byte, 0, len(data))
	for f := (&fields{rest: data}); len(f.rest) > 0; {
		start := f.rest
		switch kind, _ := nextOBU(f); {
		case f.short:
			return nil, ErrTruncated
		case kind == 0 || kind == metadata || kind > lastNeeded:
			p.Removed |= meta.Other
		default:
			out = append(out, start[:len(start)-len(f.rest)]...)
		}
	}
	return out, nil
}

func nextOBU(f *fields) (kind int, payload []byte) {
	const hasExtension, hasSize = 4, 2
	header := f.int(1)
	if header&hasExtension != 0 {
		f.int(1)
	}
	size := len(f.rest)
	if header&hasSize != 0 {
		stated, n := binary.Uvarint(f.rest)
		if n <= 0 || stated > uint64(size) {
			f.short, f.rest = true, nil
			return 0, nil
		}
		f.bytes(n)
		size = int(stated)
	}
	return header >> 3 & 15, f.bytes(size)
}
