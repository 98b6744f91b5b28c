// Package jpegscale decodes a JPEG at its full size or at a half, a quarter or an eighth of it.
//
// It shrinks in the DCT domain: a block's lowest frequencies go through a smaller inverse
// transform and the rest are passed over, so the full-size picture never exists. It reads the
// 8-bit Huffman processes of ITU-T T.81, sequential and progressive, in gray or YCbCr. Section
// and figure numbers in comments are that standard's.
package jpegscale

import (
	"errors"
	"fmt"
	"image"
)

var (
	// ErrUnusual reports a JPEG that may be valid but is of a kind that this package leaves to
	// image/jpeg: CMYK, RGB, rare sampling factors, or another coding process.
	ErrUnusual = errors.New("unusual kind of JPEG")
	// ErrTruncated reports that the data ends before the picture does.
	ErrTruncated = errors.New("the JPEG is cut short")
	// ErrCorrupt reports data that breaks the format.
	ErrCorrupt = errors.New("the JPEG is damaged")
	// ErrTooManyScans reports a file past the limit on scans. It takes precedence over ErrUnusual,
	// because image/jpeg has no such limit.
	ErrTooManyScans = fmt.Errorf("the JPEG has more than %d scans", maxScans)
)

// maxScans bounds the work: a scan of a few bytes can visit every block of the picture.
// Encoders write about ten.
const maxScans = 100

// workingMemory covers the decoder's tables and window, and the allocator's rounding.
const workingMemory = 512 << 10

// Decode returns the picture at 1/shrink of its size, rounded up, as an *image.YCbCr or an
// *image.Gray. shrink is 1, 2, 4 or 8. Colour stored at half size both ways is shrunk one step
// less than brightness, so a shrunk 4:2:0 file comes out as 4:4:4.
//
// Decode sets no limit on the picture's size: ask Memory first.
func Decode(data []byte, shrink int) (image.Image, error) {
	if countScans(data) > maxScans {
		return nil, ErrTooManyScans
	}
	d, scanHeader, err := readHeaders(data, shrink)
	if err != nil {
		return nil, err
	}
	// Every block takes at least one bit, so a few bytes cannot claim gigabytes.
	if d.codedBlocks() > 8*int64(len(d.rest)) {
		return nil, ErrTruncated
	}
	d.allocate()
	for scanHeader != nil {
		if err := d.decodeScan(scanHeader); err != nil {
			return nil, err
		}
		scanHeader, err = d.nextScan()
		// Some writers leave out the end marker. A sequential picture can be seen to be whole without it.
		if err != nil && (d.progressive || !errors.Is(err, ErrTruncated)) {
			return nil, err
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
	return d.image(), nil
}

// Memory returns an upper bound on the bytes that Decode allocates for the same arguments.
// data need only reach the end of the first scan's header.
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
			perBlock += 2 * c.keep
			if c.keep > 1 {
				perBlock += 8
			}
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
	jfif, adobeRGB  bool

	bits bitReader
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
	d := &decoder{rest: data[2:], frame: frame{shrink: shrink}}
	scanHeader, err := d.nextScan()
	switch {
	case err != nil:
		return nil, nil, err
	case scanHeader == nil || d.components == nil:
		return nil, nil, corrupt("no picture")
	case d.storesRGB():
		return nil, nil, unusual("RGB")
	}
	return d, scanHeader, nil
}

// storesRGB follows the convention of libjpeg and image/jpeg; T.81 is silent on colour.
func (d *decoder) storesRGB() bool {
	c := d.components
	return len(c) == 3 && !d.jfif && (d.adobeRGB || c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B')
}

func corrupt(what string) error { return fmt.Errorf("%w: %s", ErrCorrupt, what) }
func unusual(what string) error { return fmt.Errorf("%w: %s", ErrUnusual, what) }
