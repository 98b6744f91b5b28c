package codec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// nalStream is H.264 or HEVC, whose frames are series of NAL units.
type nalStream struct {
	*Stream
	hevc       bool
	lengthSize int // of the prefix of each unit, or 0 where start codes part them
}

// H264 takes an avcC record, or none for the start codes that Chromium records into WebM.
func H264(config []byte) (*Stream, error) {
	s := &nalStream{Stream: &Stream{OnlyShortens: true}}
	s.clean = s.cleanFrame
	if len(config) == 0 {
		return s.Stream, nil
	}
	f := source.Read(config)
	head := f.Bytes(5)
	sequences := s.cleanSets(f, f.Int(8)&31)
	pictures := s.cleanSets(f, f.Int(8))
	if f.Short || head[0] != 1 {
		return nil, errConfig
	}
	s.lengthSize = int(head[4]&3) + 1
	s.Config = slices.Concat(head, []byte{0xe0 | byte(len(sequences))}, slices.Concat(sequences...),
		[]byte{byte(len(pictures))}, slices.Concat(pictures...))

	const baseline, main, high = 66, 77, 100
	profile := head[1]
	if rest := f.Rest(); profile >= high && len(rest) >= 4 {
		// The chroma format and two depths, then no extensions of the sequence parameters.
		s.Config = append(s.Config, rest[0], rest[1], rest[2], 0)
	}
	s.Deep = profile > high
	s.Common = len(sequences) > 0 && (profile == baseline || profile == main || profile == high)
	return s.Stream, nil
}

// HEVC takes an hvcC record.
func HEVC(config []byte) (*Stream, error) {
	const headSize, lumaDepth = 22, 17
	s, err := newHEVC(config, headSize)
	if err == nil {
		s.Deep = config[lumaDepth]&7 > 0
	}
	return s, err
}

// HEVCLayers takes the lhvC record of a second layer, such as the other eye's view.
func HEVCLayers(config []byte) (*Stream, error) { return newHEVC(config, 5) }

func newHEVC(config []byte, headSize int) (*Stream, error) {
	s := &nalStream{Stream: &Stream{OnlyShortens: true}, hevc: true}
	s.clean = s.cleanFrame
	f := source.Read(config)
	s.Config = slices.Concat(f.Bytes(headSize), []byte{0})
	for arrays := f.Int(8); arrays > 0 && !f.Short; arrays-- {
		kind := byte(f.Int(8))
		if units := s.cleanSets(f, f.Int(16)); len(units) > 0 && !f.Short {
			s.Config[headSize]++
			s.Config = binary.BigEndian.AppendUint16(append(s.Config, kind), uint16(len(units)))
			s.Config = append(s.Config, slices.Concat(units...)...)
		}
	}
	if f.Short {
		return nil, errConfig
	}
	s.lengthSize = int(config[headSize-1]&3) + 1
	return s.Stream, nil
}

// cleanSets reads units from a configuration record, and returns those that stay, each with its length.
func (s *nalStream) cleanSets(f *source.Fields, count int) (kept [][]byte) {
	for ; count > 0 && !f.Short; count-- {
		if unit := s.cleanNested(f.Bytes(f.Int(16))); len(unit) > 0 {
			kept = append(kept, append(binary.BigEndian.AppendUint16(nil, uint16(len(unit))), unit...))
		}
	}
	return kept
}

var startCode = []byte{0, 0, 1}

func (s *nalStream) cleanFrame(frame []byte) ([]byte, error) {
	// Chromium writes start codes even beside a record. As a length, one would announce a unit of one byte.
	const sequenceEnd, streamEnd = 10, 11
	if s.lengthSize == 0 || len(frame) > 5 && binary.BigEndian.Uint32(frame) == 1 && frame[4] != sequenceEnd && frame[4] != streamEnd {
		return cleanDelimitedFrame(frame, s.cleanUnit)
	}
	out := frame[:0]
	for f := source.Read(frame); f.Left() > 0; {
		unit := f.Bytes(int(f.Int64(8 * s.lengthSize)))
		if len(unit) == 0 {
			// Some cameras pad a frame, or put their own records after its last unit.
			if len(out) == 0 && f.Short {
				return nil, errFrame
			}
			s.Removed |= meta.Other
			if len(out) > 0 {
				break
			}
		}
		if unit = s.cleanNested(unit); len(unit) > 0 {
			for shift := 8 * (s.lengthSize - 1); shift >= 0; shift -= 8 {
				out = append(out, byte(len(unit)>>shift))
			}
			out = append(out, unit...)
		}
	}
	return out, nil
}

// cleanNested cleans what lies behind one length. Android's muxer may put several units there, with start codes between.
func (s *nalStream) cleanNested(units []byte) []byte {
	end := unitEnd(units)
	first, rest := s.cleanUnit(units[:end]), cleanDelimited(units[end:], s.cleanUnit)
	if len(first) == 0 {
		_, rest, _ = bytes.Cut(rest, startCode)
		return rest
	}
	return append(first, rest...)
}

// unitEnd returns where the next start code begins, with the zero that may lengthen it.
func unitEnd(data []byte) int {
	end := bytes.Index(data, startCode)
	switch {
	case end < 0:
		return len(data)
	case end > 0 && data[end-1] == 0:
		return end - 1
	}
	return end
}

// cleanDelimited overwrites units that follow start codes with what clean leaves of them.
func cleanDelimited(units []byte, clean func(unit []byte) []byte) []byte {
	out := units[:0]
	for rest := units[unitEnd(units):]; len(rest) > 0; {
		start := bytes.Index(rest, startCode) + len(startCode)
		end := start + unitEnd(rest[start:])
		if unit := clean(rest[start:end]); len(unit) > 0 {
			out = append(append(out, rest[:start]...), unit...)
		}
		rest = rest[end:]
	}
	return out
}

// cleanDelimitedFrame is cleanDelimited for a whole frame, which must begin with a start code.
func cleanDelimitedFrame(frame []byte, clean func(unit []byte) []byte) ([]byte, error) {
	if unitEnd(frame) > 0 {
		return nil, errFrame
	}
	return cleanDelimited(frame, clean), nil
}

// cleanUnit returns what stays of a unit, by table 7-1 of H.264 or of H.265.
func (s *nalStream) cleanUnit(unit []byte) []byte {
	if len(unit) == 0 {
		return nil
	}
	cut := func(size int) []byte { return unit[:min(size, len(unit))] }
	if s.hevc {
		switch kind := unit[0] >> 1 & 63; {
		case kind <= 9, kind >= 16 && kind <= 21, kind >= 32 && kind <= 34: // slices and parameter sets
			return unit
		case kind == 35: // a delimiter
			return cut(3)
		case kind == 36, kind == 37: // the end of a sequence, or of the stream
			return cut(2)
		case kind == 39, kind == 40:
			return s.cleanSEI(unit, 2)
		case kind >= 62 && s.DolbyVision:
			return unit
		}
	} else {
		switch kind := unit[0] & 31; {
		case kind >= 1 && kind <= 5, kind == 7, kind == 8, kind >= 13 && kind <= 15, kind >= 19 && kind <= 21:
			return unit
		case kind == 9:
			return cut(2)
		case kind == 10, kind == 11:
			return cut(1)
		case kind == 6:
			return s.cleanSEI(unit, 1)
		case (kind == 28 || kind == 30) && s.DolbyVision:
			return unit
		}
	}
	s.Removed |= meta.Other
	return nil
}
