package jpegscale

import (
	"encoding/binary"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// frame is the picture's geometry and its planes.
type frame struct {
	shrink              int
	width, height       int
	mcuColumns, mcuRows int
	progressive         bool
	maxH, maxV          int // the largest sampling factors
	colour              raster.Colour
	components          []component
}

// component is one plane, such as Y, Cb or Cr.
type component struct {
	id, quantID             byte
	h, v                    int // blocks across and down in an MCU
	columns, rows           int // blocks, padded to whole MCUs
	codedColumns, codedRows int // blocks in a scan of this component alone (A.2.3)
	transform                   // turns a block into pixels
	pix                     []byte
	started                 bool // a scan has named it

	// A progressive picture is painted after its last scan. Until then each block has its first
	// keep coefficients in stored, and a bit in nonzero for every coefficient that is not zero,
	// which is all that a refining scan needs to know about the others.
	stored  []int16
	nonzero []uint64
}

// defineFrame reads an SOF segment (B.2.2).
func (f *frame) defineFrame(body []byte, progressive bool) error {
	if f.components != nil {
		return corrupt("a second frame")
	}
	if len(body) < 6 || len(body) != 6+3*int(body[5]) {
		return corrupt("bad frame header")
	}
	f.progressive = progressive
	f.height, f.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	switch {
	case f.width == 0 || f.height == 0:
		return corrupt("no width or height")
	case body[0] != 8:
		return corrupt("not 8 bits a sample")
	case body[5] != 1 && body[5] != 3 && body[5] != 4:
		return corrupt("neither one, three nor four components")
	}
	f.components = make([]component, body[5])
	for i := range f.components {
		c, spec := &f.components[i], body[6+3*i:]
		c.id, c.h, c.v, c.quantID = spec[0], int(spec[1]>>4), int(spec[1]&15), spec[2]
		if c.h < 1 || c.h > 4 || c.v < 1 || c.v > 4 || c.quantID > 3 {
			return corrupt("bad component")
		}
		if len(f.components) == 1 {
			c.h, c.v = 1, 1 // a lone component is never interleaved, whatever it declares (A.2.2)
		}
		f.maxH, f.maxV = max(f.maxH, c.h), max(f.maxV, c.v)
	}
	f.layOut()
	return nil
}

func (f *frame) layOut() {
	f.mcuColumns, f.mcuRows = ceilDiv(f.width, 8*f.maxH), ceilDiv(f.height, 8*f.maxV)
	for i := range f.components {
		c := &f.components[i]
		c.columns, c.rows = f.mcuColumns*c.h, f.mcuRows*c.v
		c.codedColumns, c.codedRows = ceilDiv(f.width*c.h, 8*f.maxH), ceilDiv(f.height*c.v, 8*f.maxV)
		size := 8 / f.shrink
		if size < 8 && 2*c.h <= f.maxH && 2*c.v <= f.maxV {
			size *= 2
		}
		c.setSize(size)
	}
}

func (f *frame) codedBlocks() int64 {
	var blocks int64
	for i := range f.components {
		blocks += int64(f.components[i].codedColumns) * int64(f.components[i].codedRows)
	}
	return blocks
}

// allocate and Memory must agree.
func (f *frame) allocate() {
	for i := range f.components {
		c := &f.components[i]
		blocks := c.columns * c.rows
		c.stride = c.columns * c.size
		c.pix = make([]byte, blocks*c.size*c.size)
		if f.progressive {
			c.stored = make([]int16, blocks*c.keep)
			c.nonzero = make([]uint64, blocks)
		}
	}
}

func (f *frame) picture() raster.Picture {
	picture := raster.Picture{Colour: f.colour}
	for i := range f.components {
		c := &f.components[i]
		picture.Planes = append(picture.Planes, raster.Plane{Pix: c.pix, Stride: c.stride, Window: raster.Window{
			Right:  float64(f.width*c.h*c.size) / float64(8*f.maxH),
			Bottom: float64(f.height*c.v*c.size) / float64(8*f.maxV),
		}})
	}
	return picture
}

// pixelsAt returns the plane from the top left pixel of a block onwards.
func (c *component) pixelsAt(column, row int) []byte {
	return c.pix[(row*c.stride+column)*c.size:]
}

// storedAt returns the kept coefficients of a progressive picture's block.
func (c *component) storedAt(column, row int) []int16 {
	return c.stored[(row*c.columns+column)*c.keep:][:c.keep]
}

func (c *component) paintStored() {
	for row := range c.codedRows {
		for column := range c.codedColumns {
			c.paint(c.pixelsAt(column, row), c.storedAt(column, row))
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
