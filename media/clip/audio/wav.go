// Package audio rebuilds the containers that hold only sound: WAV, MP3 and Ogg Opus.
package audio

import (
	"bufio"
	"encoding/binary"
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

var little = binary.LittleEndian

// wav is what the chunks of a WAV file say.
type wav struct {
	format      []byte
	at, size    int64 // of the sound
	fact, large int64 // the samples that a fact chunk states, and the size that a ds64 chunk states
	removed     meta.Kinds
}

// WAV plans a file of the format chunk and the sound alone.
func WAV(f *source.File) (*source.Plan, error) {
	var w wav
	if err := w.readChunks(f); err != nil {
		return nil, err
	}
	format, err := readFormat(w.format)
	if err != nil {
		return nil, err
	}
	blocks := w.size / format.blockSize
	samples, chunks := blocks*format.blockSamples, riffChunk("fmt ", format.record)
	if format.blockSamples > 1 {
		// Compressed sound may end within a block, which the fact chunk tells.
		samples = w.size * format.blockSamples / format.blockSize
		if w.fact > 0 {
			samples = min(samples, w.fact)
		}
		chunks = append(chunks, riffChunk("fact", little.AppendUint32(nil, uint32(samples)))...)
	} else {
		w.size = blocks * format.blockSize
	}
	if samples == 0 {
		return nil, source.ErrEmpty
	}
	const framing = 4 + 8 // "WAVE", and the data chunk's header
	riffSize := framing + int64(len(chunks)) + w.size + w.size%2
	if riffSize > math.MaxUint32 {
		return nil, &source.LimitError{What: "bytes of sound", Limit: math.MaxUint32}
	}
	head := slices.Concat(little.AppendUint32([]byte("RIFF"), uint32(riffSize)), []byte("WAVE"), chunks,
		little.AppendUint32([]byte("data"), uint32(w.size)))
	return &source.Plan{
		MediaType: "audio/wav", Demuxer: "wav", Size: 8 + riffSize, Removed: w.removed,
		Duration: source.Seconds(samples, format.rate), Audio: &source.Track{Common: format.common},
		Write: func(f *source.File, out *bufio.Writer) error {
			_, _ = out.Write(head)
			if err := f.Copy(out, w.at, w.size); err != nil {
				return err
			}
			_, err := out.Write(make([]byte, w.size%2))
			return err
		},
	}, nil
}

func riffChunk(name string, body []byte) []byte {
	return append(little.AppendUint32([]byte(name), uint32(len(body))), body...)
}

func (w *wav) readChunks(f *source.File) error {
	const maxChunks, maxFormat = 1000, 64
	riff, err := f.Bytes(0, 12)
	if err != nil {
		return err
	}
	// A recorder that could not go back to fill in the sizes leaves them at 0 or near a maximum.
	unstated := func(size int64) bool { return size == 0 || size >= 0x7fff0000 }
	riffSize := int64(little.Uint32(riff[4:]))

	for at, n := int64(len(riff)), 0; at+8 <= f.Size; n++ {
		if n == maxChunks {
			return &source.LimitError{What: "chunks", Limit: maxChunks}
		}
		head, err := f.Bytes(at, min(8+maxFormat, f.Size-at))
		if err != nil {
			return err
		}
		name, size := string(head[:4]), int64(little.Uint32(head[4:]))
		body, left := head[8:min(8+size, int64(len(head)))], f.Size-at-8
		switch {
		case name == "data" && w.at == 0:
			if size == math.MaxUint32 && w.large > 0 {
				size = w.large
			} else if unstated(size) && (size > left || size == 0 && (unstated(riffSize) || riffSize <= at)) {
				size = left
			}
			if size > left {
				return source.ErrCutShort
			}
			w.at, w.size = at+8, size
		case size > left:
			w.removed |= meta.TrailingData
		case name == "fmt " && w.format == nil:
			w.format = body
		case name == "fact" && size >= 4:
			w.fact = int64(little.Uint32(body))
		case name == "ds64" && size >= 16:
			w.large = int64(little.Uint64(body[8:]))
		default:
			w.removed |= f.Dropped(at, 8+size)
		}
		at += 8 + size + size%2
	}
	if w.at == 0 {
		return source.CutShort("it ends before its sound begins")
	}
	return nil
}

// waveFormat is a checked format chunk.
type waveFormat struct {
	record                        []byte // cut to the fields that its codec has
	rate, blockSize, blockSamples int64
	common                        bool
}

func readFormat(record []byte) (waveFormat, error) {
	const pcm, msADPCM, float, aLaw, muLaw, imaADPCM, gsm, extensible = 1, 2, 3, 6, 7, 0x11, 0x31, 0xfffe
	const basicSize, extensibleSize = 16, 40
	errFormat := source.Damaged("its format chunk cannot be read")
	if len(record) < basicSize {
		return waveFormat{}, errFormat
	}
	tag, size := little.Uint16(record), basicSize
	if tag == extensible && len(record) >= extensibleSize {
		tag, size = little.Uint16(record[24:]), extensibleSize
	}
	compressed := false
	switch tag {
	case pcm:
	case float, aLaw, muLaw:
		size = max(size, min(len(record)&^1, 18))
	case imaADPCM, gsm:
		size, compressed = max(size, 20), true
	case msADPCM:
		size, compressed = 50, true
	default:
		return waveFormat{}, source.Unsupported("sound in WAV format %#x", tag)
	}
	if len(record) < size {
		return waveFormat{}, errFormat
	}
	format := waveFormat{
		record: record[:size], rate: int64(little.Uint32(record[4:])), blockSize: int64(little.Uint16(record[12:])), blockSamples: 1,
		common: tag == pcm && little.Uint16(record[14:]) <= 24,
	}
	if size > basicSize {
		little.PutUint16(record[basicSize:], uint16(size-basicSize-2))
	}
	if compressed {
		format.blockSamples = int64(little.Uint16(record[18:]))
	}
	if format.rate == 0 || format.blockSize == 0 || format.blockSamples == 0 {
		return waveFormat{}, errFormat
	}
	return format, nil
}
