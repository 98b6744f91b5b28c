package jpegscale

const (
	shortBits = 10 // codes up to this long take one look-up
	skipBits  = 12
	// longSpan is how many 16-bit patterns the longer codes can cover: there are at most 256,
	// and they are consecutive (annex C).
	longSpan = 256 << (16 - shortBits - 1)
	// maxValueBits is the longest value that 8-bit samples give (table F.1).
	maxValueBits = 11
)

// entry describes a symbol. From the lowest byte up: the bits that it takes with its value, how
// far it moves along the block, the bits of its value, and its run of zeros.
type entry uint32

const (
	// endOfBlock, added to an advance, carries any position past the block's end, so that the
	// symbol loops need no test for it.
	endOfBlock = 128
	// badAdvance carries it further than any valid symbol can.
	badAdvance = 255
	badCode    = entry(badAdvance << 8)
)

func newEntry(codeBits int, symbol byte) entry {
	run, size := entry(symbol>>4), entry(symbol&15)
	if size > maxValueBits {
		return badCode
	}
	advance := run + 1
	if size == 0 && run != 15 {
		advance = endOfBlock
	}
	return entry(codeBits) + size | advance<<8 | size<<16 | run<<24
}

func (e entry) length() uint  { return uint(e & 63) }
func (e entry) advance() uint { return uint(e >> 8 & 0xff) }
func (e entry) size() uint    { return uint(e >> 16 & 15) }
func (e entry) run() uint     { return uint(e >> 24) }

// value returns the signed value of the symbol that next begins with (figure F.12). Signs are
// random, so it is written without a branch.
func (e entry) value(next uint64) int32 {
	ones := int32(1)<<e.size() - 1
	v := int32(next>>(-e&63)) & ones
	return v - ones&((v-ones>>1-1)>>31)
}

// huffmanTable decodes one Huffman code.
type huffmanTable struct {
	definition []byte
	short      [1 << shortBits]entry // by the next bits; 0 where the code is longer
	firstLong  uint64                // the 16-bit pattern that long[0] stands for
	long       [longSpan + 1]entry
	// skip has the summed length and advance of all the symbols whose codes lie within the next
	// bits. Most of a shrunk photo's coefficients are only passed over, and this does two or three a step.
	skip [1 << skipBits]uint16
}

// lookup returns the symbol that next begins with, or badCode.
func (t *huffmanTable) lookup(next uint64) entry {
	e := t.short[next>>(64-shortBits)]
	if e == 0 {
		e = t.long[min(next>>48-t.firstLong, longSpan)]
	}
	return e
}

// build assigns the codes (annex C), given 16 counts of codes by length and then their symbols.
func (t *huffmanTable) build(definition []byte) error {
	t.definition = definition
	clear(t.short[:])
	fill(t.long[:], badCode)
	symbols := definition[16:]
	var pattern uint64 // the next free code, padded with zeros to 16 bits
	for codeBits := 1; codeBits <= 16; codeBits++ {
		if codeBits == shortBits+1 {
			t.firstLong = pattern
		}
		count, span := definition[codeBits-1], uint64(1)<<(16-codeBits)
		for _, symbol := range symbols[:count] {
			if pattern+span > 1<<16 {
				return corrupt("a Huffman table has too many codes")
			}
			if e := newEntry(codeBits, symbol); codeBits <= shortBits {
				fill(t.short[pattern>>(16-shortBits):][:span>>(16-shortBits)], e)
			} else {
				fill(t.long[pattern-t.firstLong:][:span], e)
			}
			pattern += span
		}
		symbols = symbols[count:]
	}
	return nil
}

// code is a symbol as it is written.
type code struct{ bits, length uint }

// codesOf returns the codes that build assigns, by symbol.
func codesOf(definition []byte) (codes [256]code) {
	symbols, next := definition[16:], uint(0)
	for i, count := range definition[:16] {
		for _, symbol := range symbols[:count] {
			codes[symbol] = code{next, uint(i + 1)}
			next++
		}
		symbols, next = symbols[count:], next<<1
	}
	return codes
}

// buildSkip fills skip. Where no whole code fits, the advance is one that no block has room for.
func (t *huffmanTable) buildSkip() {
	for i := range uint64(len(t.skip)) {
		var length, advance uint
		for length < skipBits && advance < 48 {
			e := t.lookup(i << (64 - skipBits) << length)
			if e == badCode || length+e.length()-e.size() > skipBits {
				break
			}
			length += e.length()
			advance += e.advance()
		}
		if length == 0 {
			advance = 64
		}
		t.skip[i] = uint16(length | advance<<8)
	}
}

func fill[T any](s []T, v T) {
	for i := range s {
		s[i] = v
	}
}

// huffmanSlot puts off building a table until a scan uses it, so that a file of nothing but
// definitions costs no more than reading it.
type huffmanSlot struct {
	definition []byte
	built      bool
	table      *huffmanTable
}

func (s *huffmanSlot) load(withSkip bool) (*huffmanTable, error) {
	if s.built {
		return s.table, nil
	}
	if s.definition == nil {
		return nil, corrupt("a Huffman table is missing")
	}
	if s.table == nil {
		s.table = new(huffmanTable)
	}
	if err := s.table.build(s.definition); err != nil {
		return nil, err
	}
	if withSkip {
		s.table.buildSkip()
	}
	s.built = true
	return s.table, nil
}
