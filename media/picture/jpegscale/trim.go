package jpegscale

import (
	"bytes"
	"math/bits"
)

// bitWriter builds a file.
type bitWriter struct {
	bytes   []byte
	pending uint64 // its lowest count bits are not in bytes yet
	count   uint
}

// write appends the lowest n bits of v, at most 32, with a zero after each 0xff (B.1.1.5).
func (w *bitWriter) write(v, n uint) {
	w.pending, w.count = w.pending<<(n%64)|uint64(v)&(1<<(n%64)-1), w.count+n
	for w.count >= 8 {
		w.count -= 8
		b := byte(w.pending >> (w.count % 64))
		if w.bytes = append(w.bytes, b); b == 0xff {
			w.bytes = append(w.bytes, 0)
		}
	}
}

// copyFrom appends the first n coded bits of src at the start of an interval, and returns the
// bytes after them.
func (w *bitWriter) copyFrom(src []byte, n uint) []byte {
	end := 0
	for whole := int(n / 8); whole > 0; {
		i := bytes.IndexByte(src[end:][:whole], 0xff)
		if i < 0 {
			end += whole
			break
		}
		end, whole = end+i+2, whole-i-1
	}
	w.bytes = append(w.bytes, src[:end]...)
	if n %= 8; n > 0 {
		w.write(uint(src[end])>>(8-n), n)
		if end++; src[end-1] == 0xff {
			end++
		}
	}
	return src[end:]
}

// pad ends an interval (F.1.2.3).
func (w *bitWriter) pad() { w.write(0xff, -w.count%8) }

// skipSpare moves on to the next marker, and notes what stood before it.
func (d *decoder) skipSpare() {
	gap := d.rest
	if _, after, err := nextMarker(d.rest); err == nil {
		gap = d.rest[:len(d.rest)-len(after)-2]
	}
	d.rest = d.rest[len(gap):]
	for len(gap) > 0 && gap[len(gap)-1] == 0xff { // any marker may be preceded by fill (B.1.1.2)
		gap = gap[:len(gap)-1]
	}
	d.spare = append(d.spare, gap...)
}

// restart moves past a restart marker (E.2.4). As in libjpeg, a wrong number is forgiven, and a
// stray marker before the wanted one is passed over. With no marker, the interval finds no data.
func (d *decoder) restart(want byte) {
	marker, rest, err := nextMarker(d.rest)
	if err != nil || !isRestart(marker) {
		return
	}
	d.rest = rest
	if marker == want {
		return
	}
	if next, after, err := nextMarker(rest); err == nil && next == want {
		d.skipSpare()
		d.rest = after
		return
	}
	d.renumbered = true
}

// fillMCU writes an MCU that adds nothing: its blocks keep the last mean, and get no more detail.
// It reports false if the scan's tables have no code for that.
func (s *scan) fillMCU(w *bitWriter, column, row int) bool {
	for i := range s.parts {
		p := &s.parts[i]
		for range p.across * p.down {
			switch {
			case p.dc != nil:
				size, _ := p.dc.writeLeast(w, func(symbol byte) bool { return symbol <= maxValueBits })
				w.write(0, uint(size))
			case s.first == 0:
				w.write(0, 1)
			}
			if p.ac != nil && !s.fillBand(w, p, column, row) {
				return false
			}
		}
	}
	return true
}

func (s *scan) fillBand(w *bitWriter, p *scanPart, column, row int) bool {
	if s.emptyBlocks == 0 {
		end, ok := p.ac.writeLeast(w, func(symbol byte) bool { return symbol == 0 || s.first > 0 && symbol&15 == 0 && symbol < 0xf0 })
		if !ok {
			return false
		}
		w.write(0, uint(end>>4))
		s.emptyBlocks = 1 << (end >> 4)
	}
	s.emptyBlocks--
	if s.refines {
		for range bits.OnesCount64(p.nonzero[row*p.columns+column] & s.band()) {
			w.write(0, 1)
		}
	}
	return true
}

// writeLeast writes the code of the least symbol that will do, if there is one.
func (t *huffmanTable) writeLeast(w *bitWriter, willDo func(symbol byte) bool) (least byte, found bool) {
	for symbol, c := range codesOf(t.definition) {
		if c.length > 0 && willDo(byte(symbol)) {
			w.write(c.bits, c.length)
			return byte(symbol), true
		}
	}
	return 0, false
}
