// Package jpegscale decodes a JPEG at its full size or at a half, a quarter or an eighth of it,
// and writes it out again with nothing but what the decoding used. It also encodes the result.
//
// It shrinks in the DCT domain: a block's lowest frequencies go through a smaller inverse
// transform and the rest are passed over, so the full-size picture never exists. It reads the
// 8-bit Huffman processes of ITU-T T.81, sequential and progressive, with any sampling factors.
// Section and figure numbers in comments are that standard's.
package jpegscale

import (
	"errors"
	"fmt"

	"github.com/hagaki/hagaki/media/picture/raster"
)

var (
	// ErrTruncated reports that the data ends before the picture's last row of blocks.
	ErrTruncated = errors.New("the JPEG is cut short")
	// ErrCorrupt reports data that breaks the format, or is of another coding process.
	ErrCorrupt = errors.New("the JPEG is damaged")
)

// workingMemory covers the decoder's tables and window, and the allocator's rounding.
const workingMemory = 512 << 10

// Result is a decoded JPEG.
type Result struct {
	// Picture has 1/shrink of the size. A plane that is stored at half size both ways is shrunk
	// one step less than the others.
	Picture raster.Picture
	// Trimmed is the file in good form: each restart interval ends with its last block, restart
	// markers count up, blocks missing from the last row are filled in, and an end marker follows.
	Trimmed []byte
	// Spare is what stood after the last block of any interval, and is not in Trimmed.
	Spare []byte
}

// Decode decodes data at 1/shrink of its size, where shrink is 1, 2, 4 or 8.
//
// It sets no limits. The caller asks Memory first, and bounds the number of scans, since a scan
// of a few bytes can visit every block.
func Decode(data []byte, shrink int) (*Result, error) {
	d, err := decode(data, shrink)
	if err != nil {
		return nil, err
	}
	trimmed, spare := d.out.bytes, d.spare
	if d.filled {
		// The pixels must be those of the file that is kept.
		if d, err = decode(trimmed, shrink); err != nil {
			return nil, err
		}
	}
	return &Result{Picture: d.picture(), Trimmed: trimmed, Spare: spare}, nil
}

func decode(data []byte, shrink int) (*decoder, error) {
	d, scanHeader, err := readHeaders(data, shrink)
	if err != nil {
		return nil, err
	}
	// Every block takes at least one bit, so a few bytes cannot claim gigabytes.
	if d.codedBlocks() > 8*int64(len(d.rest)) {
		return nil, ErrTruncated
	}
	d.colour = d.guessColour()
	d.allocate()
	d.out.bytes = append(make([]byte, 0, len(data)+2), d.out.bytes...)
	for scanHeader != nil {
		if d.filled {
			return nil, corrupt("a scan ends early")
		}
		if err := d.decodeScan(scanHeader); err != nil {
			return nil, err
		}
		end := len(d.out.bytes)
		if scanHeader, err = d.nextScan(); err != nil {
			return nil, err
		}
		if scanHeader == nil {
			d.out.bytes = append(d.out.bytes[:end], 0xff, markerEOI) // without tables that no scan follows
		}
	}
	for i := range d.components {
		c := &d.components[i]
		if !c.started {
			return nil, ErrTruncated
		}
		if d.progressive {
			c.paintStored()
		}
	}
	return d, nil
}

// Memory returns an upper bound on the bytes that Decode needs for the same arguments, beside
// Trimmed and Spare. data need only reach the end of the first scan's header.
func Memory(data []byte, shrink int) (int64, error) {
	d, _, err := readHeaders(data, shrink)
	if err != nil {
		return 0, err
	}
	total := int64(workingMemory)
	for i := range d.components {
		c := &d.components[i]
		perBlock := c.size * c.size
		if d.progressive {
			perBlock += 2*c.keep + 8
		}
		total += int64(c.columns) * int64(c.rows) * int64(perBlock)
	}
	return total, nil
}

// decoder holds what the segments read so far have defined.
type decoder struct {
	frame
	rest []byte // the input not yet read

	quant           [4]*[64]uint16 // in zigzag order
	huffman         [2][4]huffmanSlot
	restartInterval int
	jfif            bool
	adobe           []byte // the colour transform, if one is named

	bits       bitReader
	out        bitWriter
	spare      []byte
	renumbered bool // a restart marker had the wrong number
	filled     bool // out has blocks that the input lacks
}

// readHeaders reads as far as the first scan, and returns that scan's header.
func readHeaders(data []byte, shrink int) (*decoder, []byte, error) {
	if shrink != 1 && shrink != 2 && shrink != 4 && shrink != 8 {
		return nil, nil, fmt.Errorf("shrink is %d, and must be 1, 2, 4 or 8", shrink)
	}
	if len(data) < 2 {
		return nil, nil, ErrTruncated
	}
	if data[0] != 0xff || data[1] != markerSOI {
		return nil, nil, corrupt("no start marker")
	}
	d := &decoder{rest: data[2:], frame: frame{shrink: shrink}, out: bitWriter{bytes: []byte{0xff, markerSOI}}}
	scanHeader, err := d.nextScan()
	switch {
	case err != nil:
		return nil, nil, err
	case scanHeader == nil || d.components == nil:
		return nil, nil, corrupt("no picture")
	}
	return d, scanHeader, nil
}

// guessColour follows the convention of libjpeg; T.81 is silent on colour.
func (d *decoder) guessColour() raster.Colour {
	c := d.components
	transformed := d.adobe != nil && d.adobe[0] != 0
	switch {
	case len(c) == 1:
		return raster.Gray
	case len(c) == 4 && transformed:
		return raster.YCCK
	case len(c) == 4:
		return raster.CMYK
	case d.jfif || transformed:
		return raster.YCbCr
	case d.adobe != nil || c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B':
		return raster.RGB
	}
	return raster.YCbCr
}

func corrupt(what string) error { return fmt.Errorf("%w: %s", ErrCorrupt, what) }
