package container

import (
	"bytes"
	"encoding/binary"
	"image"
	"reflect"
	"slices"

	"golang.org/x/image/vp8"
	"golang.org/x/image/vp8l"

	"github.com/hagaki/hagaki/media/picture/meta"
)

func (t trimmer) webp() ([]byte, error) {
	chunks, err := t.webpChunks(t.Data[riffHeaderSize:], t.Size)
	return appendRIFFChunk(nil, "RIFF", []byte("WEBP"), chunks), err
}

// webpChunks trims the chunks of a file, or of a frame, of the given size.
func (t trimmer) webpChunks(chunks []byte, size image.Point) (out []byte, err error) {
	err = eachRIFFChunk(chunks, func(name string, body []byte) (err error) {
		switch name {
		case "ANMF":
			var frame []byte
			frame, err = t.webpChunks(body[frameHeaderSize:], webpPoint(body[6:]).Add(image.Pt(1, 1)))
			body = slices.Concat(body[:frameHeaderSize], frame)
		case "ALPH":
			body, err = t.alpha(body, size)
		case "VP8L":
			body, err = t.lossless(body)
		case "VP8 ":
			body, err = t.lossy(body)
		}
		if err != nil || t.ctx.Err() != nil {
			return ErrUndecodable
		}
		out = appendRIFFChunk(out, name, body)
		return nil
	})
	return out, err
}

func (t trimmer) alpha(body []byte, size image.Point) ([]byte, error) {
	if len(body) == 0 {
		return nil, errTruncated
	}
	if compressed := body[0]&3 != 0; compressed {
		// It is a lossless picture that lacks its header.
		header := binary.LittleEndian.AppendUint32([]byte{0x2f}, uint32(size.X-1|(size.Y-1)<<14))
		stream, err := t.lossless(slices.Concat(header, body[1:]))
		if err != nil {
			return nil, err
		}
		return body[:1+len(stream)-len(header)], nil
	}
	end := 1 + size.X*size.Y
	if len(body) < end {
		return nil, errTruncated
	}
	t.Removed |= meta.Trailer(body[end:])
	return body[:end], nil
}

func (t trimmer) lossless(stream []byte) ([]byte, error) {
	src := bytes.NewReader(stream) // an io.ByteReader, so the decoder adds no buffer
	if _, err := vp8l.Decode(src); err != nil || len(bytes.TrimRight(stream, "\x00")) <= len(stream)-src.Len() {
		return stream, err // some encoders pad with zeros
	}
	// The decoder may have looked one byte ahead.
	end := len(stream) - src.Len()
	if _, err := vp8l.Decode(bytes.NewReader(stream[:end-1])); err == nil {
		end--
	}
	t.Removed |= meta.Trailer(stream[end:])
	return stream[:end], nil
}

// lossy cuts each partition of a VP8 frame (RFC 6386, section 9) to what its arithmetic decoder read.
func (t trimmer) lossy(frame []byte) ([]byte, error) {
	d := vp8.NewDecoder()
	d.Init(bytes.NewReader(frame), len(frame))
	if _, err := d.DecodeFrameHeader(); err != nil {
		return nil, err
	}
	if _, err := d.DecodeFrame(); err != nil {
		return nil, err
	}
	// The decoder has no call that says how far it read, so its fields are looked at.
	state := reflect.ValueOf(d).Elem()
	const tagSize, headerSize, lengthSize = 3, 10, 3
	rest := frame[headerSize:]
	take := func(partition reflect.Value) []byte {
		part := rest[:partition.FieldByName("buf").Len()]
		rest = rest[len(part):]
		// Encoders end a partition with a few spare bytes, since decoders read ahead.
		const flush = 4
		used := int(partition.FieldByName("r").Int())
		if len(part) <= used+flush {
			return part
		}
		t.Removed |= meta.Trailer(part[used:])
		return slices.Concat(part[:used], make([]byte, flush))
	}
	first, count := take(state.FieldByName("fp")), int(state.FieldByName("nOP").Int())
	rest = rest[lengthSize*(count-1):]
	var lengths, others []byte
	for i := range count {
		part := take(state.FieldByName("op").Index(i))
		if others = append(others, part...); i < count-1 {
			lengths = append(lengths, uint24(len(part))...)
		}
	}
	return slices.Concat(uint24(int(frame[0]&0x1f)|len(first)<<5), frame[tagSize:headerSize], first, lengths, others), nil
}
