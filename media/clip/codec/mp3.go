package codec

import (
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// MP3Header is the first four bytes of a frame of MPEG audio, layer III.
type MP3Header uint32

// ReadMP3Header reports whether data begins with a header that gives a frame's size.
func ReadMP3Header(data []byte) (MP3Header, bool) {
	const sync, layerIII, reservedVersion, reservedRate = 0x7ff, 1, 1, 3
	h := MP3Header(source.Read(data).Int64(32))
	return h, h>>21 == sync && h>>17&3 == layerIII && h>>19&3 != reservedVersion && h>>10&3 != reservedRate && h.Bitrate() > 0
}

func (h MP3Header) mpeg1() bool { return h>>19&3 == 3 }

// Bitrate is in bits a second.
func (h MP3Header) Bitrate() int {
	if h.mpeg1() {
		return 1000 * [16]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}[h>>12&15]
	}
	return 1000 * [16]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}[h>>12&15]
}

// Rate is in samples a second.
func (h MP3Header) Rate() int {
	return [4]int{44100, 48000, 32000}[h>>10&3] >> [4]int{2, 0, 1, 0}[h>>19&3]
}

// Samples is the length of the frame's sound.
func (h MP3Header) Samples() int { return 576 * h.granules() }

// Size is the frame's length in bytes.
func (h MP3Header) Size() int { return h.Samples()/8*h.Bitrate()/h.Rate() + int(h>>9&1) }

func (h MP3Header) granules() int {
	if h.mpeg1() {
		return 2
	}
	return 1
}

func (h MP3Header) channels() int {
	const mono = 3
	if h>>6&3 == mono {
		return 1
	}
	return 2
}

// SideSize is the length of the side information, which follows the header and any checksum.
func (h MP3Header) SideSize() int {
	return [2][2]int{{9, 17}, {17, 32}}[h.granules()-1][h.channels()-1]
}

// The payloads of an MP3's frames form one reservoir of bytes. A frame's coded
// sound may start up to 511 bytes before its own payload, and encoders write
// their name in whatever no frame uses. So the first pass notes where each
// frame's sound lies, and the second blanks the rest.
type reservoir struct {
	*Stream
	spans   []span
	writing bool
	frame   int // the number of frames cleaned in this pass
}

const maxBack = 511

// span places one frame's sound, from the start of that frame's payload.
type span struct{ back, length, payload uint16 }

// MP3 has no configuration.
func MP3([]byte) (*Stream, error) {
	r := &reservoir{Stream: &Stream{Common: true}}
	r.clean = r.cleanFrame
	r.rewind = func() { r.writing, r.frame = true, 0 }
	return r.Stream, nil
}

// cleanFrame takes one frame, or several where a container stores them together.
func (r *reservoir) cleanFrame(data []byte) ([]byte, error) {
	rest := data
	for {
		h, ok := ReadMP3Header(rest)
		if !ok || h.Size() > len(rest) {
			break
		}
		f := source.Read(rest[4:h.Size()])
		if checksummed := h>>16&1 == 0; checksummed {
			f.Skip(16)
		}
		side, payload := f.Bytes(h.SideSize()), f.Rest()
		switch {
		case r.writing && r.frame < len(r.spans):
			r.blankUnused(payload)
		case len(r.spans) == source.MaxFrames:
			return nil, source.ErrTooManyFrames
		default:
			r.note(h, side, payload)
		}
		r.frame++
		rest = rest[h.Size():]
	}
	if len(rest) == len(data) {
		return nil, source.Unsupported("MPEG audio other than MP3 at a standard bitrate")
	}
	return data[:len(data)-len(rest)], nil
}

func (r *reservoir) note(h MP3Header, side, payload []byte) {
	f := source.Read(side)
	backBits, between, granuleBits := 8, h.channels(), 63
	if h.mpeg1() {
		backBits, between, granuleBits = 9, 7+2*h.channels(), 59
	}
	back, bits := f.Int(backBits), 0
	f.Skip(between)
	for range h.granules() * h.channels() {
		bits += f.Int(12)
		f.Skip(granuleBits - 12)
	}
	length := (bits + 7) / 8
	r.spans = append(r.spans, span{uint16(back), uint16(length), uint16(len(payload))})
	// No later frame reaches this far back, so these bytes are certainly unused.
	if from, to := max(length-back, 0), len(payload)-maxBack; from < to {
		r.Removed |= source.Stated(payload[from:to], meta.Other)
	}
}

func (r *reservoir) blankUnused(payload []byte) {
	used, start := 0, 0 // within payload: the end of the sound so far, and the start of a later frame's payload
	for _, s := range r.spans[r.frame:min(r.frame+maxBack, len(r.spans))] {
		if used >= len(payload) || start-maxBack >= len(payload) {
			break
		}
		if from := start - int(s.back); s.length > 0 {
			clear(payload[used:max(used, min(from, len(payload)))])
			used = max(used, from+int(s.length))
		}
		start += int(s.payload)
	}
	clear(payload[min(used, len(payload)):])
}
