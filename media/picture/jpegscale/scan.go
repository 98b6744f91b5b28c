package jpegscale

import "slices"

// scan is one pass over the blocks of one or more components.
type scan struct {
	bits  *bitReader
	parts []scanPart
	// decodeBlock reports false on a code that has no meaning.
	decodeBlock func(s *scan, p *scanPart, column, row int) bool

	first, last uint // the coefficients it carries, in zigzag order
	shift       uint // the lowest bit of them that it carries
	refines     bool // earlier scans carried the higher bits

	emptyBlocks uint64 // how many more blocks an end-of-band run covers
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

func (d *decoder) decodeScan(header []byte) error {
	s, err := d.newScan(header)
	if err != nil {
		return err
	}
	columns, rows := d.mcuColumns, d.mcuRows
	if p := &s.parts[0]; len(s.parts) == 1 {
		if s.first > 0 && p.keep == 1 {
			return nil // nothing in it reaches a block of one pixel
		}
		columns, rows, p.across, p.down = p.codedColumns, p.codedRows, 1, 1
	}
	d.bits.start(d.rest)
	sinceRestart, restarts := 0, byte(0)
	for row := range rows {
		for column := range columns {
			if sinceRestart == d.restartInterval && sinceRestart > 0 {
				if err := s.restart(markerRST0 + restarts%8); err != nil {
					return err
				}
				sinceRestart = 0
				restarts++
			}
			sinceRestart++
			if !s.decodeMCU(column, row) {
				return s.fault()
			}
		}
	}
	d.rest = d.bits.src
	return nil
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

// restart moves on to the next restart interval (E.2.4).
func (s *scan) restart(want byte) error {
	marker, rest, err := nextMarker(s.bits.src)
	if err != nil || marker == markerEOI {
		return ErrTruncated
	}
	if marker != want {
		return corrupt("a restart marker is missing")
	}
	s.bits.start(rest)
	s.emptyBlocks = 0
	for i := range s.parts {
		s.parts[i].predicted = 0
	}
	return nil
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
	}
	for i := range s.parts {
		if err := d.bindPart(s, i, header[1+2*i], header[2+2*i]); err != nil {
			return nil, err
		}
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
