package jpegscale

// sequential decodes one block of a sequential scan (F.2.2) and paints it.
func (s *scan) sequential(p *scanPart, column, row int) bool {
	r, ac := s.bits, p.ac
	kept := s.block[:p.keep]
	clear(kept)

	pos := r.pos
	next := r.at(pos)
	e := p.dc.lookup(next)
	if e == badCode {
		return false
	}
	p.predicted += e.value(next)
	s.block[0] = int16(p.predicted) // only damaged data overflows, into wrong pixels
	next <<= e.length()
	pos += e.length()

	// Each step shifts bits loaded from the position before it, so that the load need not wait
	// for the look-up. That leaves 30 good bits or more, and a symbol takes at most 27.
	k := uint(1)
	for k < uint(len(kept)) {
		e := ac.lookup(next)
		k += e.advance()
		s.block[(k-1)%256] = int16(e.value(next))
		next = r.at(pos) << e.length()
		pos += e.length()
	}
	r.pos = pos
	if k < 64 {
		k = r.skipBlock(ac, next, k)
	}
	p.paint(p.pixelsAt(column, row), kept)
	return k < badAdvance
}

// skipBlock passes over a block's coefficients from k on, and returns the position it reached.
// next holds the coming bits.
func (r *bitReader) skipBlock(ac *huffmanTable, next uint64, k uint) uint {
	pos := r.pos
	for k < 64 {
		e := entry(ac.skip[next>>(64-skipBits)])
		if k+e.advance()%endOfBlock > 63 {
			// A full block has no end symbol, so some of these may be the next block's.
			e = ac.lookup(next)
		}
		k += e.advance()
		next = r.at(pos) << e.length()
		pos += e.length()
	}
	r.pos = pos
	return k
}
