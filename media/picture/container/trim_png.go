package container

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"io"

	"github.com/hagaki/hagaki/media/picture/meta"
)

// sequenceSize is the number that an animation's fcTL and fdAT chunks begin with.
const sequenceSize = 4

func (t trimmer) png() ([]byte, error) {
	out, sequence := append(make([]byte, 0, len(t.Data)), pngSignature...), uint32(0)
	write := func(name string, body []byte) {
		if name == "IDAT" {
			out = appendChunk(out, name, body)
			return
		}
		out = appendChunk(out, name, append(binary.BigEndian.AppendUint32(nil, sequence), body...))
		sequence++
	}
	due, size := "IDAT", t.Size // the stream that must come next, if any
	for rest := t.Data[len(pngSignature):]; len(rest) > 0; {
		chunk, _ := nextChunk(rest)
		switch chunk.name {
		case "IDAT", "fdAT":
			run, stream := chunkRun(rest, chunk.name)
			rest = rest[len(run):]
			if chunk.name != due {
				t.Removed |= meta.Trailer(stream)
				continue
			}
			used, rewritten, err := t.zlibEnd(stream, t.filteredSize(size))
			if err != nil {
				return nil, err
			}
			if rewritten != nil {
				write(due, rewritten)
			}
			for ; used > 0; run = run[len(chunk.raw):] {
				chunk, _ = nextChunk(run)
				part := chunk.stream()
				write(due, part[:min(used, len(part))])
				used -= len(part)
			}
			due = ""
			continue
		case "fcTL":
			if due == "fdAT" {
				return nil, damaged("a frame has no picture data")
			}
			if due == "" {
				due, size = "fdAT", frameSize(chunk.body)
			}
			write(chunk.name, chunk.body[sequenceSize:])
		default:
			out = append(out, chunk.raw...)
		}
		rest = rest[len(chunk.raw):]
	}
	if due != "" {
		return nil, errTruncated
	}
	return out, nil
}

// stream returns an IDAT or fdAT chunk's part of the compressed stream.
func (c pngChunk) stream() []byte {
	if c.name == "fdAT" {
		return c.body[min(sequenceSize, len(c.body)):]
	}
	return c.body
}

// chunkRun returns the chunks of one name that data starts with, and the stream that they hold.
func chunkRun(data []byte, name string) (run, stream []byte) {
	for {
		chunk, _ := nextChunk(data[len(run):])
		if chunk.name != name {
			return run, stream
		}
		run, stream = data[:len(run)+len(chunk.raw)], append(stream, chunk.stream()...)
	}
}

// filteredSize returns how many bytes a frame's stream expands to.
func (t trimmer) filteredSize(size image.Point) int64 {
	const depthAt, colourTypeAt = 24, 25
	channels := [7]int64{0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[t.Data[colourTypeAt]]
	passes := []struct{ left, top, across, down int }{{0, 0, 1, 1}}
	if t.Interlaced {
		passes = []struct{ left, top, across, down int }{
			{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2},
		}
	}
	var total int64
	for _, p := range passes {
		width, height := int64((size.X-p.left+p.across-1)/p.across), int64((size.Y-p.top+p.down-1)/p.down)
		if width > 0 {
			total += height * (1 + (width*channels*int64(t.Data[depthAt])+7)/8) // each row names its filter
		}
	}
	return total
}

// zlibEnd returns how much of stream is a whole zlib stream of size bytes. If
// those bytes are there but the stream goes on or ends badly, as browsers
// forgive, it returns them compressed afresh instead.
func (t trimmer) zlibEnd(stream []byte, size int64) (used int, rewritten []byte, err error) {
	src := bytes.NewReader(stream) // an io.ByteReader, so zlib reads no further than it must
	plain, err := zlib.NewReader(src)
	if err != nil {
		return 0, nil, ErrUndecodable
	}
	if err := t.pour(io.Discard, plain, size, func() bool { return true }); err != nil {
		return 0, nil, err
	}
	spare, err := io.CopyN(io.Discard, plain, 1)
	if err == io.EOF { //nolint:errorlint // Only a bare EOF means that the checksum was right.
		t.Removed |= meta.Trailer(stream[len(stream)-src.Len():])
		return len(stream) - src.Len(), nil, nil
	}
	if spare > 0 || src.Len() > 0 {
		t.Removed |= meta.TrailingData
	}

	var out bytes.Buffer
	packer := zlib.NewWriter(&out)
	plain, _ = zlib.NewReader(bytes.NewReader(stream)) // it opened above
	// A stream can be built to compress far worse the second time.
	modest := func() bool { return out.Len() < 2*len(stream)+1<<20 }
	if err := t.pour(packer, plain, size, modest); err != nil {
		return 0, nil, err
	}
	err = packer.Close()
	return 0, out.Bytes(), err
}

// pour copies size bytes, for as long as ctx lasts and goOn holds.
func (t trimmer) pour(dst io.Writer, src io.Reader, size int64, goOn func() bool) error {
	const step = 1 << 20
	for ; size > 0; size -= step {
		if _, err := io.CopyN(dst, src, min(size, step)); err != nil || !goOn() || t.ctx.Err() != nil {
			return ErrUndecodable
		}
	}
	return nil
}
