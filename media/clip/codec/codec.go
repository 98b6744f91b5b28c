// Package codec takes encoders' notes out of compressed frames and out of the
// records that configure their decoders. It decodes no picture and no sound.
package codec

import (
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// Stream cleans the frames of one track. Both passes over a file give it the
// same frames in the same order, with a Rewind between.
type Stream struct {
	Config  []byte     // the cleaned configuration record, if the codec has one
	Common  bool       // every browser decodes it
	Deep    bool       // may have more than 8 bits a sample
	Removed meta.Kinds // so far

	// OnlyShortens means that a frame which keeps its length is unchanged, so a second pass may just copy it.
	OnlyShortens bool
	// DolbyVision keeps the units that carry its data. The container says whether there are any.
	DolbyVision bool

	clean  func(frame []byte) ([]byte, error)
	rewind func()
}

// Maker makes a Stream from a configuration record, which it may overwrite.
type Maker func(config []byte) (*Stream, error)

// Clean overwrites a frame with its cleaned form, which is never longer, and
// is empty if the frame held only notes.
func (s *Stream) Clean(frame []byte) ([]byte, error) {
	if s.clean == nil {
		return frame, nil
	}
	return s.clean(frame)
}

// Rewind prepares a pass that writes.
func (s *Stream) Rewind() {
	if s.rewind != nil {
		s.rewind()
	}
}

// Plain is for a codec with no configuration, whose frames have no place for notes.
func Plain([]byte) (*Stream, error) { return &Stream{OnlyShortens: true}, nil }

// Fixed is as Plain, with a configuration of at most size bytes.
func Fixed(size int) Maker {
	return func(config []byte) (*Stream, error) {
		if len(config) == 0 {
			return nil, errConfig
		}
		return &Stream{Config: config[:min(size, len(config))]}, nil
	}
}

var (
	errConfig = source.Damaged("the settings of a codec cannot be read")
	errFrame  = source.Damaged("a frame is not what its track says")
)
