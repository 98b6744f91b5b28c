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
		cleaned, err = p.cleanNALUnits(data, int(config[hevcConfigSize-1]&3)+1)
	} else {
		cleaned, err = p.cleanOBUs(data)
	}
	if err == nil && len(cleaned) == 0 {
		err = errMalformed
	}
	return cleaned, err
}

const (
	hevcConfigSize   = 22 // up to the count of arrays
	hevcChromaFormat = 16 // positions in the configuration
	hevcLumaDepth    = 17
)

// neededNAL reports whether a type of unit is a slice or a parameter set (H.265, table 7-1).
func neededNAL(kind byte) bool {
	return kind <= 9 || kind >= 16 && kind <= 21 || kind >= 32 && kind <= 34
}

func (p *parser) cleanNALUnits(data []byte, lengthSize int) ([]byte, error) {
	out := make([]byte, 0, len(data))
	for f := (&fields{rest: data}); len(f.rest) > 0; {
		start := f.rest
		unit := f.bytes(f.int(lengthSize))
		switch {
		case f.short:
			return nil, errTruncated
		case len(unit) > 0 && neededNAL(unit[0]>>1&63):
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
	const hasExtension, hasSize, metadata, lastNeeded = 4, 2, 5, 7
	out := make([]byte, 0, len(data))
	for f := (&fields{rest: data}); len(f.rest) > 0; {
		start := f.rest
		header := f.int(1)
		if header&hasExtension != 0 {
			f.int(1)
		}
		size, n := uint64(len(f.rest)), 0
		if header&hasSize != 0 {
			size, n = binary.Uvarint(f.rest)
		}
		if f.short || n < 0 || n == 0 && header&hasSize != 0 || size > uint64(len(f.rest)-n) {
			return nil, errTruncated
		}
		f.bytes(n + int(size))
		if kind := header >> 3 & 15; kind == 0 || kind == metadata || kind > lastNeeded {
			p.Removed |= meta.Other
			continue
		}
		out = append(out, start[:len(start)-len(f.rest)]...)
	}
	return out, nil
}
