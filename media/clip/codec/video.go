package codec

import (
	"bytes"
	"encoding/binary"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// VP9 is for VP8 too. Neither has a place for notes.
func VP9([]byte) (*Stream, error) { return &Stream{Deep: true, OnlyShortens: true}, nil }

// AV1 takes an av1C record. Browsers' recorders may write none.
func AV1(config []byte) (*Stream, error) {
	const headSize = 4
	s := &Stream{Deep: true, OnlyShortens: true}
	s.clean = s.cleanOBUs
	if len(config) >= headSize {
		units, err := s.cleanOBUs(config[headSize:])
		if err != nil {
			return nil, errConfig
		}
		s.Config = config[:headSize+len(units)]
	}
	return s, nil
}

// cleanOBUs keeps the units that hold pictures or HDR data (section 6.2.2 of AV1's specification).
func (s *Stream) cleanOBUs(frame []byte) ([]byte, error) {
	const hasExtension, hasSize, delimiter, metadata, lastNeeded = 4, 2, 2, 5, 7
	out := frame[:0]
	for f := source.Read(frame); f.Left() > 0; {
		start := f.At / 8
		header := f.Int(8)
		if header&hasExtension != 0 {
			f.Skip(8)
		}
		size := f.Left() / 8
		if header&hasSize != 0 {
			stated, n := binary.Uvarint(frame[f.At/8:])
			if n <= 0 {
				return nil, errFrame
			}
			f.Skip(8 * n)
			size = int(min(stated, uint64(len(frame))))
		}
		body := f.Bytes(size)
		switch kind := header >> 3 & 15; {
		case f.Short:
			return nil, errFrame
		case kind == 0, kind > lastNeeded, kind == delimiter && size > 0, kind == metadata && !shapingOBU(body):
			s.Removed |= meta.Other
		default:
			out = append(out, frame[start:f.At/8]...)
		}
	}
	return out, nil
}

func shapingOBU(metadata []byte) bool {
	const lightLevel, masteringDisplay, registered = 1, 2, 4
	f := source.Read(metadata)
	kind, body := f.Int(8), f.Rest()
	return kind == lightLevel && len(body) <= 5 || kind == masteringDisplay && len(body) <= 25 || kind == registered && IsHDR(body)
}

// MPEG4 is MPEG-4 Part 2. Its configuration is headers of the kind that frames have.
func MPEG4(config []byte) (_ *Stream, err error) {
	const userData = 0xb2
	s := &Stream{}
	s.clean = func(frame []byte) ([]byte, error) {
		if len(frame) <= len(startCode) { // too short for a unit: a frame that repeats the last
			return frame, nil
		}
		return cleanDelimitedFrame(frame, func(unit []byte) []byte {
			if len(unit) > 0 && unit[0] == userData {
				s.Removed |= meta.Device
				return nil
			}
			return unit
		})
	}
	s.Config, err = s.clean(config)
	return s, err
}

// ProRes names its encoder in each frame's header.
func ProRes([]byte) (*Stream, error) {
	s := &Stream{Deep: true}
	s.clean = func(frame []byte) ([]byte, error) {
		if len(frame) < 16 || string(frame[4:8]) != "icpf" {
			return nil, errFrame
		}
		s.Removed |= source.Stated(frame[12:16], meta.Device)
		clear(frame[12:16])
		return frame, nil
	}
	return s, nil
}

// JPEG is Motion JPEG, where each frame can have the metadata of a photo.
func JPEG([]byte) (*Stream, error) {
	s := &Stream{}
	s.clean = s.cleanJPEG
	return s, nil
}

func (s *Stream) cleanJPEG(frame []byte) ([]byte, error) {
	const soi, eoi, scan, app0, app1 = 0xd8, 0xd9, 0xda, 0xe0, 0xe1
	out := frame[:0]
	for f := source.Read(frame); ; {
		start := f.At / 8
		if f.Int(8) != 0xff {
			return nil, errFrame
		}
		marker := f.Int(8)
		switch marker {
		case 0xff: // filling before a marker
			f.At -= 8
			continue
		case soi, eoi:
		default:
			if body := f.Bytes(f.Int(16) - 2); marker == app1 {
				s.Removed |= meta.ReadExif(body).Kinds
			}
		}
		if marker == scan {
			f.Skip(8 * scanSize(frame[f.At/8:]))
		}
		if marker >= app0 {
			s.Removed |= meta.Other
			continue
		}
		out = append(out, frame[start:f.At/8]...)
		// An interlaced frame is two pictures.
		if rest := frame[f.At/8:]; len(rest) == 0 || marker == eoi && !bytes.HasPrefix(rest, []byte{0xff, soi}) {
			return out, nil
		}
	}
}

// scanSize is the length of the coded data up to the next marker that is not a restart.
func scanSize(data []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(data[at:], 0xff)
		if at += next; next < 0 || at+1 == len(data) {
			return len(data)
		}
		if marker := data[at+1]; marker != 0 && marker&0xf8 != 0xd0 && marker != 0xff {
			return at
		}
	}
}
