package source

// Fields reads big-endian fields of any width in bits. Past the end it gives
// zeros and sets Short, so a caller checks once, and in the condition of any
// loop over a count that it has read.
type Fields struct {
	Data  []byte
	At    int // in bits
	Short bool
}

// Read starts at the beginning of data.
func Read(data []byte) *Fields { return &Fields{Data: data} }

// Left is the number of bits not yet read.
func (f *Fields) Left() int { return 8*len(f.Data) - f.At }

// Skip passes over bits, and reports whether they were there.
func (f *Fields) Skip(bits int) bool {
	if bits < 0 || bits > f.Left() {
		f.Short, f.At = true, 8*len(f.Data)
		return false
	}
	f.At += bits
	return true
}

// Int64 reads up to 64 bits. Only a field of 64 can be negative.
func (f *Fields) Int64(bits int) (n int64) {
	at := f.At
	if !f.Skip(bits) {
		return 0
	}
	for at < f.At {
		take := min(8-at%8, f.At-at)
		n = n<<take | int64(f.Data[at/8]<<(at%8)>>(8-take))
		at += take
	}
	return n
}

// Int reads up to 31 bits.
func (f *Fields) Int(bits int) int { return int(f.Int64(bits)) }

// Flag reads one bit.
func (f *Fields) Flag() bool { return f.Int64(1) == 1 }

// Align skips to the start of a byte.
func (f *Fields) Align() { f.Skip(-f.At & 7) }

// Bytes returns the next n whole bytes, without copying them.
func (f *Fields) Bytes(n int) []byte {
	f.Align()
	start := f.At / 8
	if !f.Skip(8 * min(n, len(f.Data)+1)) {
		return nil
	}
	return f.Data[start : start+n : start+n]
}

// Rest returns the whole bytes not yet read, without copying them.
func (f *Fields) Rest() []byte { return f.Bytes(f.Left() / 8) }

// Blank sets the next bits to zero, and reports whether any was set.
func (f *Fields) Blank(bits int) (changed bool) {
	at := f.At
	for f.Skip(bits); at < f.At; at++ {
		mask := byte(0x80) >> (at % 8)
		changed = changed || f.Data[at/8]&mask != 0
		f.Data[at/8] &^= mask
	}
	return changed
}
