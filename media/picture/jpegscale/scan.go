package jpegscale

import (
	"cmp"
	"slices"
)

// scan is one pass over the blocks of one or more components.
type scan struct {
	bits  *bitReader
	parts []scanPart
	// decodeBlock reports false on a code that has no meaning.
	decodeBlock func(s *scan, p *scanPart, column, row int) bool

	first, last uint // the coefficients it carries, in zigzag order
	shift       uint // the lowest bit of them that it carries
	refines     bool // earlier scans carried the higher bits

	columns, rows int // of MCUs

	nonzeroBefore uint64 // the present block's nonzero, before this scan refined it
	emptyBlocks   uint64 // how many more blocks an end-of-band run covers
	// block is a sequential scan's present block. It has room for any position that a symbol can
	// reach, valid or not.
	block [256]int16
}

// scanPart is a component's share of a scan.
type scanPart struct {
	*component
	dc, ac       *huffmanTable
	across, down int // its blocks in one of this scan's MCUs
	predicted    int32
}

// decodeScan decodes a scan, and copies to d.out the bits that this took.
func (d *decoder) decodeScan(header []byte) error {
	s, err := d.newScan(header)
	if err != nil {
		return err
	}
	total := s.columns * s.rows
	interval := cmp.Or(d.restartInterval, total)
	for start := 0; start < total; start += interval {
		if start > 0 {
			marker := markerRST0 + byte((start/interval-1)%8)
			d.out.bytes = append(d.out.bytes, 0xff, marker)
			d.restart(marker)
		}
		if err := d.decodeInterval(s, start, min(start+interval, total)); err != nil {
			return err
		}
	}
	for len(d.rest) > 1 && isRestart(d.rest[1]) { // some writers end a scan with one
		d.rest = d.rest[2:]
		d.skipSpare()
	}
	return nil
}

// decodeInterval decodes the MCUs from start up to end, and stops at the next marker.
func (d *decoder) decodeInterval(s *scan, start, end int) error {
	s.bits.start(d.rest)
	reached, used := s.decodeMCUs(start, end)
	d.rest = d.out.copyFrom(d.rest, used)
	if reached < end {
		// Browsers show a picture whose last few blocks are missing, and people take it for whole.
		// After a wrong restart marker, though, those blocks were more likely lost further up.
		total := s.columns * s.rows
		if total-reached > min(s.columns, total/2) || d.renumbered {
			return s.fault()
		}
		for mcu := reached; mcu < end; mcu++ {
			if !s.fillMCU(&d.out, mcu%s.columns, mcu/s.columns) {
				return s.fault()
			}
		}
		d.filled = true
	}
	d.out.pad()
	d.skipSpare()
	return nil
}

// decodeMCUs returns the first MCU that it could not decode, or end, and the bits before that one.
// It leaves the scan as it was at that point.
func (s *scan) decodeMCUs(start, end int) (reached int, used uint) {
	s.emptyBlocks = 0
	for i := range s.parts {
		s.parts[i].predicted = 0
	}
	column, row := start%s.columns, start/s.columns
	for mcu := start; mcu < end; mcu++ {
		emptyBlocks := s.emptyBlocks
		if !s.decodeMCU(column, row) {
			s.emptyBlocks = emptyBlocks
			if p := &s.parts[0]; s.refines && s.first > 0 {
				p.nonzero[row*p.columns+column] = s.nonzeroBefore
			}
			return mcu, used
		}
		used = s.bits.passed + s.bits.pos
		if column++; column == s.columns {
			column, row = 0, row+1
		}
	}
	return end, used
}

func (s *scan) decodeMCU(column, row int) bool {
	for i := range s.parts {
		p := &s.parts[i]
		for y := range p.down {
			for x := range p.across {
				if !s.decodeBlock(s, p, column*p.across+x, row*p.down+y) || !s.bits.ready() {
					return false
				}
			}
		}
	}
	return true
}

// fault names why a block failed. A code cut in two by the end of the data is no code at all.
func (s *scan) fault() error {
	if r := s.bits; r.ended && r.pos+16 > r.limit {
		return ErrTruncated
	}
	return corrupt("bad Huffman code")
}

// newScan reads an SOS segment (B.2.3).
func (d *decoder) newScan(header []byte) (*scan, error) {
	if len(header) < 6 || len(header) != 4+2*int(header[0]) || int(header[0]) > len(d.components) {
		return nil, corrupt("bad scan header")
	}
	s := &scan{bits: &d.bits, parts: make([]scanPart, header[0]), last: 63, decodeBlock: (*scan).sequential}
	if d.progressive {
		if err := s.setProgression(header[len(header)-3:]); err != nil {
			return nil, err
		}
	} else {
		// Some cameras write nonsense here. It means nothing, but strict readers complain.
		copy(d.out.bytes[len(d.out.bytes)-3:], []byte{0, 63, 0})
	}
	for i := range s.parts {
		if err := d.bindPart(s, i, header[1+2*i], header[2+2*i]); err != nil {
			return nil, err
		}
	}
	s.columns, s.rows = d.mcuColumns, d.mcuRows
	if p := &s.parts[0]; len(s.parts) == 1 {
		s.columns, s.rows, p.across, p.down = p.codedColumns, p.codedRows, 1, 1
	}
	return s, nil
}

// bindPart gives the scan's part i its component and tables.
func (d *decoder) bindPart(s *scan, i int, id, tables byte) (err error) {
	c := d.componentFor(id, s.parts[:i])
	if c == nil || tables>>4 > 3 || tables&15 > 3 {
		return corrupt("bad scan header")
	}
	if c.started && !d.progressive {
		return corrupt("a component comes twice")
	}
	if !c.started {
		// The table counts as it is now: its slot may be used again for a later component.
		if d.quant[c.quantID] == nil {
			return corrupt("a quantization table is missing")
		}
		c.setQuantization(d.quant[c.quantID])
		c.started = true
	}
	p := &s.parts[i]
	p.component, p.across, p.down = c, c.h, c.v
	if s.first == 0 && !s.refines {
		if p.dc, err = d.huffman[0][tables>>4].load(false); err != nil {
			return err
		}
	}
	if s.last > 0 {
		p.ac, err = d.huffman[1][tables&15].load(!d.progressive)
	}
	return err
}

// componentFor returns the first component with this ID that is not yet taken, or nil.
func (d *decoder) componentFor(id byte, taken []scanPart) *component {
	for i := range d.components {
		c := &d.components[i]
		if c.id == id && !slices.ContainsFunc(taken, func(p scanPart) bool { return p.component == c }) {
			return c
		}
	}
	return nil
}
