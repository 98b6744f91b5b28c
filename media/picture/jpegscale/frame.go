package jpegscale

import (
	"encoding/binary"
	"image"
)

// frame is the picture's geometry and its planes.
type frame struct {
	shrink              int
	width, height       int
	mcuColumns, mcuRows int
	progressive         bool
	ratio               image.YCbCrSubsampleRatio // of the result
	components          []component
}

// component is one plane: Y, Cb or Cr.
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

// subsampleRatios is keyed by how many brightness samples share a colour sample, across and down.
var subsampleRatios = map[image.Point]image.YCbCrSubsampleRatio{
	{1, 1}: image.YCbCrSubsampleRatio444,
	{1, 2}: image.YCbCrSubsampleRatio440,
	{2, 1}: image.YCbCrSubsampleRatio422,
	{2, 2}: image.YCbCrSubsampleRatio420,
	{4, 1}: image.YCbCrSubsampleRatio411,
	{4, 2}: image.YCbCrSubsampleRatio410,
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
	case f.width == 0:
		return corrupt("no width")
	case f.height == 0:
		return unusual("the height follows the picture")
	case body[0] != 8:
		return unusual("not 8 bits a sample")
	case body[5] != 1 && body[5] != 3:
		return unusual("neither gray nor three colours")
	}
	f.components = make([]component, body[5])
	for i := range f.components {
		c, spec := &f.components[i], body[6+3*i:]
		c.id, c.h, c.v, c.quantID = spec[0], int(spec[1]>>4), int(spec[1]&15), spec[2]
		if c.h < 1 || c.h > 4 || c.v < 1 || c.v > 4 || c.quantID > 3 {
			return corrupt("bad component")
		}
	}
	return f.layOut()
}

func (f *frame) layOut() error {
	y := &f.components[0]
	y.setSize(8 / f.shrink)
	if len(f.components) == 1 {
		y.h, y.v = 1, 1 // a lone component is never interleaved, whatever it declares (A.2.2)
	} else if err := f.sizeColour(); err != nil {
		return err
	}
	f.mcuColumns, f.mcuRows = ceilDiv(f.width, 8*y.h), ceilDiv(f.height, 8*y.v)
	for i := range f.components {
		c := &f.components[i]
		c.columns, c.rows = f.mcuColumns*c.h, f.mcuRows*c.v
		c.codedColumns, c.codedRows = ceilDiv(f.width*c.h, 8*y.h), ceilDiv(f.height*c.v, 8*y.v)
	}
	return nil
}

// sizeColour picks the colour planes' block size, and with it the result's subsampling.
func (f *frame) sizeColour() error {
	y, cb, cr := &f.components[0], &f.components[1], &f.components[2]
	share, size := image.Pt(y.h/cb.h, y.v/cb.v), y.size
	if _, ok := subsampleRatios[share]; !ok || y.h%cb.h != 0 || y.v%cb.v != 0 || cb.h != cr.h || cb.v != cr.v {
		return unusual("rare sampling factors")
	}
	if size < 8 && share.X > 1 && share.Y > 1 {
		share, size = share.Div(2), 2*size
	}
	f.ratio = subsampleRatios[share]
	cb.setSize(size)
	cr.setSize(size)
	return nil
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
			if c.keep > 1 {
				c.nonzero = make([]uint64, blocks)
			}
		}
	}
}

func (f *frame) image() image.Image {
	bounds := image.Rect(0, 0, ceilDiv(f.width, f.shrink), ceilDiv(f.height, f.shrink))
	c := f.components
	if len(c) == 1 {
		return &image.Gray{Pix: c[0].pix, Stride: c[0].stride, Rect: bounds}
	}
	return &image.YCbCr{
		Y: c[0].pix, Cb: c[1].pix, Cr: c[2].pix,
		YStride: c[0].stride, CStride: c[1].stride,
		SubsampleRatio: f.ratio, Rect: bounds,
	}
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
