package codec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// OpusRate is the number of samples in a second of any Opus stream.
const OpusRate = 48_000

// Opus takes the identification header of RFC 7845.
func Opus(config []byte) (*Stream, error) {
	body, ok := bytes.CutPrefix(config, []byte("OpusHead"))
	s, err := OpusBox(body)
	if !ok || err != nil {
		return nil, errConfig
	}
	s.Config = config[:len("OpusHead")+len(s.Config)]
	return s, nil
}

// OpusBox takes a dOps record, which is that header without its name.
func OpusBox(config []byte) (*Stream, error) {
	s, f := &Stream{}, source.Read(config)
	f.Skip(8)
	channels := f.Int(8)
	f.Skip(64)
	streams := 1
	if family := f.Int(8); family == 3 {
		return nil, source.Unsupported("ambisonic Opus sound")
	} else if family != 0 {
		streams = f.Int(8)
		f.Skip(8 + 8*channels)
	}
	if f.Short {
		return nil, errConfig
	}
	if s.Config = config[:f.At/8]; streams == 1 {
		s.clean = s.cleanOpus
	}
	return s, nil
}

// cleanOpus blanks a packet's padding (RFC 6716, section 3.2.5).
func (s *Stream) cleanOpus(packet []byte) ([]byte, error) {
	const anyCount, padded = 3, 0x40
	f := source.Read(packet)
	if f.Int(8)&3 != anyCount || f.Int(8)&padded == 0 {
		return packet, nil
	}
	size := 0
	for step := 255; step == 255 && size < len(packet); size += min(step, 254) {
		step = f.Int(8)
	}
	if size > f.Left()/8 {
		return nil, errFrame
	}
	s.Removed |= source.Stated(packet[len(packet)-size:], meta.Other)
	clear(packet[len(packet)-size:])
	return packet, nil
}

// OpusSamples returns the length of a packet (RFC 6716, section 3.1).
func OpusSamples(packet []byte) int64 {
	f := source.Read(packet)
	config := f.Int(5)
	f.Skip(1)
	frames := [4]int64{1, 2, 2, 0}[f.Int(2)]
	if frames == 0 {
		frames = f.Int64(8) & 63
	}
	switch {
	case f.Short:
		return 0
	case config < 12:
		return frames * [4]int64{480, 960, 1920, 2880}[config&3]
	case config < 16:
		return frames * 480 << (config & 1)
	}
	return frames * 120 << (config & 3)
}

// NoComments is a comment list with an empty vendor and no entries.
const NoComments = "\x00\x00\x00\x00\x00\x00\x00\x00"

// Comments returns what a comment list of Opus or Vorbis holds.
func Comments(list []byte) (found meta.Kinds) {
	const countSize = 4
	if len(list) < len(NoComments) {
		return source.Stated(list, meta.Other)
	}
	vendorEnd := min(countSize+int64(binary.LittleEndian.Uint32(list)), int64(len(list)))
	if entries := list[vendorEnd:]; len(bytes.Trim(entries, "\x00\x01")) > 0 {
		found = source.Dropped(bytes.ToUpper(entries[:min(len(entries), source.MaxConfig)]))
	}
	return found | source.Stated(list[countSize:vendorEnd], meta.Device)
}

// Vorbis takes its three headers, laced as Matroska stores them.
func Vorbis(config []byte) (*Stream, error) {
	const identitySize, comments = 30, "\x03vorbis" + NoComments + "\x01"
	f := source.Read(config)
	laced, first, second := f.Int(8), ladder(f), ladder(f)
	identity, list, setup := f.Bytes(first), f.Bytes(second), f.Rest()
	if f.Short || laced != 2 || first != identitySize || !bytes.HasPrefix(setup, []byte("\x05vorbis")) {
		return nil, errConfig
	}
	return &Stream{
		Config:  slices.Concat([]byte{2, identitySize, byte(len(comments))}, identity, []byte(comments), setup),
		Removed: Comments(bytes.TrimPrefix(list, []byte("\x03vorbis"))),
	}, nil
}

// FLAC takes four bytes of the container's, then metadata blocks. Only the first block describes the sound.
func FLAC(config []byte) (*Stream, error) {
	const size, lastBlock = 4 + 4 + 34, 0x80
	if len(config) < size || config[4]&^lastBlock != 0 {
		return nil, errConfig
	}
	s := &Stream{Config: config[:size]}
	if len(config) > size {
		s.Removed = source.Dropped(config[size:])
	}
	s.Config[4] = lastBlock
	return s, nil
}
