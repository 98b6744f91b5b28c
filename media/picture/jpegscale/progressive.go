package jpegscale

import "math/bits"

// setProgression reads the last three bytes of a progressive scan's header (G.1.1.1).
func (s *scan) setProgression(spec []byte) error {
	s.first, s.last = uint(spec[0]), uint(spec[1])
	s.refines, s.shift = spec[2]>>4 != 0, uint(spec[2]&15)
	switch {
	case s.first > s.last || s.last > 63 || s.shift > 13,
		s.first == 0 && s.last > 0,
		s.first > 0 && len(s.parts) > 1:
		return corrupt("bad progressive scan")
	case s.first == 0 && s.refines:
		s.decodeBlock = (*scan).refineDC
	case s.first == 0:
		s.decodeBlock = (*scan).firstDC
	case s.refines:
		s.decodeBlock = (*scan).refineAC
	default:
		s.decodeBlock = (*scan).firstAC
	}
	return nil
}

// band returns a bit for each coefficient that the scan carries.
func (s *scan) band() uint64 { return ^uint64(0) << s.first & (^uint64(0) >> (63 - s.last)) }

// scaled moves a value up to the bits that this scan carries.
func (s *scan) scaled(v int32) int16 {
	return int16(v << (s.shift % 16)) // only damaged data overflows, into wrong pixels
}

func (s *scan) firstDC(p *scanPart, column, row int) bool {
	e, difference := s.bits.symbol(p.dc)
	p.predicted += difference
	p.storedAt(column, row)[0] = s.scaled(p.predicted)
	return e != badCode
}

func (s *scan) refineDC(p *scanPart, column, row int) bool {
	if s.bits.take(1) == 1 {
		p.storedAt(column, row)[0] |= s.scaled(1)
	}
	return true
}

// endBand reads how many blocks after this one have nothing new in the band (table G.1).
func (s *scan) endBand(e entry) {
	s.emptyBlocks = 1<<e.run() + s.bits.take(e.run()) - 1
}

// firstAC decodes the high bits of a band of coefficients (G.1.2.2).
func (s *scan) firstAC(p *scanPart, column, row int) bool {
	if s.emptyBlocks > 0 {
		s.emptyBlocks--
		return true
	}
	kept, nonzero := p.storedAt(column, row), &p.nonzero[row*p.columns+column]
	for k := s.first; k <= s.last; k++ {
		e, v := s.bits.symbol(p.ac)
		if e.advance() >= endOfBlock {
			s.endBand(e)
			return e != badCode
		}
		k += e.run()
		if v == 0 {
			continue
		}
		if k > s.last {
			return false
		}
		*nonzero |= 1 << k
		if k < uint(len(kept)) {
			kept[k] = s.scaled(v)
		}
	}
	return true
}

// refineAC decodes one more bit of a band (G.1.2.3). A run counts only the coefficients that are
// still zero, and each of the others that it passes has a correction bit.
func (s *scan) refineAC(p *scanPart, column, row int) bool {
	nonzero := &p.nonzero[row*p.columns+column]
	ahead := s.band()
	s.nonzeroBefore = *nonzero
	if s.emptyBlocks > 0 {
		s.emptyBlocks--
		if *nonzero&ahead != 0 {
			s.correct(p.storedAt(column, row), *nonzero&ahead)
		}
		return true
	}
	kept := p.storedAt(column, row)
	for ahead != 0 {
		e, sign := s.bits.symbol(p.ac)
		if e == badCode || e.size() > 1 {
			return false
		}
		if e.advance() == endOfBlock {
			s.endBand(e)
			s.correct(kept, *nonzero&ahead)
			break
		}
		zeros := ahead &^ *nonzero
		for range e.run() {
			zeros &= zeros - 1
		}
		target := zeros & -zeros
		passed := ahead & (target - 1)
		s.correct(kept, *nonzero&passed)
		ahead &^= passed | target
		if sign == 0 {
			continue
		}
		if target == 0 {
			return false
		}
		*nonzero |= target
		if k := bits.TrailingZeros64(target); k < len(kept) {
			kept[k] = s.scaled(sign)
		}
	}
	return true
}

// correct reads a correction bit for each coefficient in which, and applies those that are kept.
func (s *scan) correct(kept []int16, which uint64) {
	for ; which != 0; which &= which - 1 {
		k := bits.TrailingZeros64(which)
		if k >= len(kept) {
			s.bits.pos += uint(bits.OnesCount64(which))
			return
		}
		awayFromZero := int32(kept[k]>>15 | 1)
		kept[k] += s.scaled(awayFromZero * int32(s.bits.take(1)))
	}
}
