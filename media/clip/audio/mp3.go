package audio

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// mp3 is what the first pass learns of a file.
type mp3 struct {
	first    codec.MP3Header
	sizes    []uint16
	bytes    int64
	variable bool // the bitrate
	gapless  gapless
	removed  meta.Kinds
}

// gapless is the silence that an encoder added at each end, in samples, and the number of frames it wrote.
type gapless struct{ delay, padding, frames int }

// MP3 plans a file of the frames alone, behind a new header for length and seeking.
func MP3(f *source.File) (*source.Plan, error) {
	stream, _ := codec.MP3(nil) // it has no configuration to refuse
	var m mp3
	err := m.eachFrame(f, func(h codec.MP3Header, frame []byte) error {
		if len(m.sizes) == 0 {
			m.first = h
		}
		m.variable = m.variable || h.Bitrate() != m.first.Bitrate()
		m.sizes = append(m.sizes, uint16(len(frame)))
		m.bytes += int64(len(frame))
		_, err := stream.Clean(frame)
		return err
	})
	if err != nil {
		return nil, err
	}
	if m.gapless.frames != len(m.sizes) {
		m.gapless.padding = 0 // the end that it describes is not this file's
	}
	samples := int64(len(m.sizes))*int64(m.first.Samples()) - int64(m.gapless.delay+m.gapless.padding)
	if samples <= 0 {
		return nil, source.Unsupported("no MP3 frames at a standard bitrate")
	}
	head := m.xingFrame()
	return &source.Plan{
		MediaType: "audio/mpeg", Demuxer: "mp3", Size: int64(len(head)) + m.bytes, Removed: m.removed | stream.Removed,
		Duration: source.Seconds(samples, int64(m.first.Rate())), Audio: &source.Track{Common: true},
		Write: func(f *source.File, w *bufio.Writer) error {
			stream.Rewind()
			_, _ = w.Write(head)
			return new(mp3).eachFrame(f, func(_ codec.MP3Header, frame []byte) (err error) {
				if frame, err = stream.Clean(frame); err == nil {
					_, err = w.Write(frame)
				}
				return err
			})
		},
	}, nil
}

// eachFrame visits the frames of sound, and passes over tags and whatever else lies between.
func (m *mp3) eachFrame(f *source.File, visit func(codec.MP3Header, []byte) error) error {
	const lookahead = 8 << 10 // more than three frames
	end, err := m.endOfFrames(f)
	if err != nil {
		return err
	}
	for at, inStep, rate := int64(0), false, 0; at < end; {
		ahead, err := f.Peek(at, min(lookahead, end-at))
		if err != nil {
			return err
		}
		if size := id3Size(ahead); size > 0 {
			m.removed |= f.Dropped(at, size)
			at, inStep = at+size, false
			continue
		}
		// Other bytes can look like one header, but hardly like three in a row.
		h, ok := codec.ReadMP3Header(ahead)
		if !ok || h.Size() > len(ahead) || !inStep && !StartsMP3(ahead, 3) {
			m.removed |= meta.Other
			at, inStep = at+int64(nextCandidate(ahead)), false
			continue
		}
		if rate != 0 && rate != h.Rate() {
			return source.Unsupported("a sample rate that changes midway")
		}
		frame, err := f.Frame(at, int64(h.Size()))
		if err == nil && !m.readHeaderFrame(h, frame) {
			err = visit(h, frame)
		}
		if err != nil {
			return err
		}
		at, inStep, rate = at+int64(h.Size()), true, h.Rate()
	}
	return nil
}

// nextCandidate returns how far it is to the next place where a frame or a tag could start.
func nextCandidate(data []byte) int {
	for at := 1; at < len(data); at++ {
		if rest := data[at:]; rest[0] == 0xff && (len(rest) < 2 || rest[1]&0xe6 == 0xe2) || rest[0] == 'I' && (len(rest) < 2 || rest[1] == 'D') {
			return at
		}
	}
	return len(data)
}

// StartsMP3 reports whether data starts with so many frames of one sample rate, or is filled by fewer.
func StartsMP3(data []byte, frames int) bool {
	first, _ := codec.ReadMP3Header(data)
	for ; frames > 0; frames-- {
		h, ok := codec.ReadMP3Header(data)
		if !ok || h.Rate() != first.Rate() {
			return false
		}
		if data = data[min(h.Size(), len(data)):]; len(data) < 4 {
			break
		}
	}
	return true
}

// id3Size returns the length of the ID3v2 tag that data starts with, or 0.
func id3Size(data []byte) int64 {
	const headSize, hasFooter = 10, 0x10
	if len(data) < headSize || string(data[:3]) != "ID3" || data[3] > 4 || (data[6]|data[7]|data[8]|data[9]) > 0x7f {
		return 0
	}
	size := headSize + int64(data[6])<<21 + int64(data[7])<<14 + int64(data[8])<<7 + int64(data[9])
	if data[5]&hasFooter != 0 {
		size += headSize
	}
	return size
}

// endOfFrames returns where the closing ID3v1 and APE tags begin. A last frame
// that is cut short would otherwise take them for its sound.
func (m *mp3) endOfFrames(f *source.File) (int64, error) {
	const id3v1Size, apeFooterSize, apeHasHeader = 128, 32, 0x80
	end := f.Size
	tag, err := f.Peek(end-id3v1Size, id3v1Size)
	if err != nil {
		return 0, err
	}
	if bytes.HasPrefix(tag, []byte("TAG")) {
		m.removed |= (source.Stated(tag[3:33], meta.Comments) | source.Stated(tag[33:63], meta.Owner) | source.Stated(tag[93:97], meta.Time)).OrOther()
		end -= id3v1Size
	}
	if tag, err = f.Peek(end-apeFooterSize, apeFooterSize); bytes.HasPrefix(tag, []byte("APETAGEX")) {
		size := int64(little.Uint32(tag[12:]))
		if tag[23]&apeHasHeader != 0 {
			size += apeFooterSize
		}
		size = min(size, end)
		end -= size
		m.removed |= f.Dropped(end, size)
	}
	return end, err
}

// The layout of a Xing header with all its fields, and of LAME's extension after it.
const (
	xingSize     = 120
	lameSize     = 36
	lameNameSize = 9
	lameDelayAt  = 21
	// lameMark makes players read the delay. It is the same whatever the encoder was.
	lameMark = "LAME\x00\x00\x00\x00\x00"
)

// readHeaderFrame reports whether a frame describes the file in place of holding sound.
func (m *mp3) readHeaderFrame(h codec.MP3Header, frame []byte) bool {
	const vbriAt = 36
	f := source.Read(frame)
	f.Skip(8 * (4 + h.SideSize()))
	if name := string(f.Bytes(4)); name != "Xing" && name != "Info" {
		return bytes.HasPrefix(frame[min(vbriAt, len(frame)):], []byte("VBRI\x00\x01"))
	}
	flags, frames := f.Int64(32), 0
	if flags>>4 != 0 {
		return false
	}
	if flags&1 != 0 {
		frames = int(f.Int64(32))
	}
	f.Skip(int(32*(flags>>1&1) + 800*(flags>>2&1) + 32*(flags>>3&1)))
	name := f.Bytes(lameNameSize)
	if string(name) != lameMark {
		m.removed |= source.Stated(name, meta.Device)
	}
	f.Skip(8 * (lameDelayAt - lameNameSize))
	if len(m.sizes) == 0 && (bytes.HasPrefix(name, []byte("LAME")) || bytes.HasPrefix(name, []byte("Lav"))) {
		m.gapless = gapless{f.Int(12), f.Int(12), frames}
	}
	return true
}

// xingFrame returns a silent frame that states the file's length and where each hundredth begins.
func (m *mp3) xingFrame() []byte {
	const noChecksum, padded, private, bitrateStep, allFields = 1 << 16, 1 << 9, 1 << 8, 1 << 12, 15
	h := m.first&^(padded|private) | noChecksum
	for h.Size() < 4+h.SideSize()+xingSize+lameSize {
		h += bitrateStep
	}
	name, total := "Info", int64(h.Size())+m.bytes
	if m.variable {
		name = "Xing"
	}
	big := binary.BigEndian
	frame := slices.Concat(big.AppendUint32(nil, uint32(h)), make([]byte, h.SideSize()), []byte(name))
	frame = big.AppendUint32(big.AppendUint32(big.AppendUint32(frame, allFields), uint32(len(m.sizes))), uint32(total))
	for percent, next, at := 0, 0, int64(0); percent < 100; percent++ {
		for ; next < percent*len(m.sizes)/100; next++ {
			at += int64(m.sizes[next])
		}
		frame = append(frame, byte(256*at/total))
	}
	frame = big.AppendUint32(frame, 0) // the encoder's quality
	if g := m.gapless; g.frames > 0 || g.delay > 0 {
		frame = slices.Concat(frame, []byte(lameMark), make([]byte, lameDelayAt-lameNameSize),
			[]byte{byte(g.delay >> 4), byte(g.delay<<4 | g.padding>>8), byte(g.padding)})
	}
	return append(frame, make([]byte, h.Size()-len(frame))...)
}
