package codec

import (
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// The audio object types of ISO 14496-3 that matter here.
const (
	aacMain = 1
	aacLC   = 2
	aacLTP  = 4
	aacSBR  = 5
	aacPS   = 29
)

// AAC takes an AudioSpecificConfig.
func AAC(config []byte) (*Stream, error) {
	s, f := &Stream{Config: config}, source.Read(config)
	object := f.Int(5)
	skipFrequency(f)
	channels := f.Int(4)
	if object == aacSBR || object == aacPS {
		skipFrequency(f)
		object = f.Int(5)
	}
	if f.Short {
		return nil, errConfig
	}
	if object < aacMain || object > aacLTP {
		// The low-delay and speech types lay out their frames otherwise, with no leading elements.
		return s, nil
	}
	f.Skip(1) // the frame length
	if f.Flag() {
		f.Skip(14) // a core coder's delay
	}
	f.Skip(1) // the extension flag
	if channels == 0 {
		s.blankProgramComment(f)
	}
	skipExtensions(f)
	f.Align()
	s.Config, s.Common, s.clean = config[:f.At/8], object == aacLC, s.cleanAAC
	return s, nil
}

func skipFrequency(f *source.Fields) {
	const explicit = 15
	if f.Int(4) == explicit {
		f.Skip(24)
	}
}

// skipExtensions passes over the signs of SBR and parametric stereo, where they follow.
func skipExtensions(f *source.Fields) {
	follows := func(sync int) bool {
		ahead := *f
		return ahead.Int(11) == sync && f.Skip(11)
	}
	if follows(0x2b7) && f.Int(5) == aacSBR && f.Flag() {
		if skipFrequency(f); follows(0x548) {
			f.Skip(1)
		}
	}
}

// blankProgramComment reads a program_config_element, which ends in free text.
func (s *Stream) blankProgramComment(f *source.Fields) {
	f.Skip(10)
	placed := f.Int(4) + f.Int(4) + f.Int(4)
	tagged := f.Int(2) + f.Int(3)
	coupled := f.Int(4)
	for _, mixdown := range []int{4, 4, 3} {
		if f.Flag() {
			f.Skip(mixdown)
		}
	}
	f.Skip(5*placed + 4*tagged + 5*coupled)
	f.Align()
	s.blank(f, 8*f.Int(8))
}

// cleanAAC blanks the data and fill elements that lead a frame, which is where
// encoders sign their work. What follows the first channel could only be found
// by decoding it.
func (s *Stream) cleanAAC(frame []byte) ([]byte, error) {
	const data, program, fill, dynamicRange = 4, 5, 6, 11
	for f := source.Read(frame); !f.Short; {
		switch f.Int(3) {
		case data:
			f.Skip(4)
			aligned, size := f.Flag(), f.Int(8)
			if size == 255 {
				size += f.Int(8)
			}
			if aligned {
				f.Align()
			}
			s.blank(f, 8*size)
		case program:
			s.blankProgramComment(f)
		case fill:
			size := f.Int(4)
			if size == 15 {
				size += f.Int(8) - 1
			}
			if ahead := *f; ahead.Int(4) == dynamicRange {
				f.Skip(8 * size)
			} else {
				s.blank(f, 8*size)
			}
		default:
			return frame, nil
		}
	}
	return frame, nil
}

func (s *Stream) blank(f *source.Fields, bits int) {
	if f.Blank(bits) {
		s.Removed |= meta.Device
	}
}
