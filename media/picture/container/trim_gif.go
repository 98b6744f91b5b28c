package container

import (
	"bytes"

	"github.com/hagaki/hagaki/media/picture/meta"
)

func (t trimmer) gif() ([]byte, error) {
	screen := gifScreenSize + paletteSize(t.Data[10])
	out := append(make([]byte, 0, len(t.Data)), t.Data[:screen]...)
	frame := 0
	for rest := t.Data[screen:]; rest[0] != gifTrailer && t.ctx.Err() == nil; {
		size, _ := gifBlockSize(rest) // Clean wrote it
		block := rest[:size]
		if rest = rest[size:]; block[0] != gifImage {
			out = append(out, block...)
			continue
		}
		header := block[:gifFrameHeaderSize(block)]
		literalBits, stream := int(header[len(header)-1]), joinBlocks(block[len(header):])
		if literalBits < 1 || literalBits >= lzwMaxWidth {
			return nil, ErrUndecodable
		}
		area := gifPoint(block[5:])
		trimmed, missing := trimLZW(stream, literalBits, int64(area.X)*int64(area.Y))
		// Browsers draw what there is of a later frame, and some writers rely on that.
		if frame++; missing && (frame == 1 || frame == t.Frames && t.endsInFrame) {
			return nil, errTruncated
		}
		const endCodes = 3 // bytes in which writers differ
		if len(stream) > len(trimmed)+endCodes {
			t.Removed |= meta.Trailer(stream[len(trimmed):])
		}
		if bytes.Equal(trimmed, stream) {
			out = append(out, block...)
		} else {
			out = appendBlocks(append(out, header...), trimmed)
		}
	}
	return append(out, gifTrailer), nil
}

const lzwMaxWidth = 12

// trimLZW returns the codes of stream that give at most so many pixels, and
// then the end code. It only counts the pixels, so its work is linear in the
// stream's size.
func trimLZW(stream []byte, literalBits int, pixels int64) (trimmed []byte, missing bool) {
	// A code stands for the pixels of its prefix and one more.
	var prefix, extra [1 << lzwMaxWidth]uint16
	clearCode := 1 << literalBits
	endCode := clearCode + 1
	width, next, previous, at := literalBits+1, endCode+1, -1, 0

	trimmed = stream
	for pixels > 0 && at+width <= 8*len(stream) {
		code := 0
		for i := (at + width - 1) / 8; i >= at/8; i-- {
			code = code<<8 | int(stream[i])
		}
		code = code >> (at % 8) & (1<<width - 1)
		if code == clearCode {
			width, next, previous, at = literalBits+1, endCode+1, -1, at+width
			continue
		}
		if previous >= 0 && next < len(prefix) {
			prefix[next], extra[next] = uint16(previous), extra[previous]+1
			next++
		}
		if code == endCode || code >= next {
			break
		}
		if int64(extra[code]) >= pixels {
			for int64(extra[code]) >= pixels {
				code = int(prefix[code])
			}
			trimmed = endWithCode(stream, at, code, width)
		}
		pixels, previous, at = pixels-1-int64(extra[code]), code, at+width
		if next >= 1<<width && width < lzwMaxWidth {
			width++
		}
	}
	return endWithCode(trimmed, at, endCode, width), pixels > 0
}

// endWithCode returns a copy of stream's first bits, and then a code.
func endWithCode(stream []byte, bits, code, width int) []byte {
	out := bytes.Clone(stream[:bits/8])
	if used := bits % 8; used > 0 {
		code, width = code<<used|int(stream[bits/8])&(1<<used-1), width+used
	}
	for ; width > 0; code, width = code>>8, width-8 {
		out = append(out, byte(code))
	}
	return out
}
