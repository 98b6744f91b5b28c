package jpegscale

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"math"
	"math/bits"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// Encode returns m as a baseline 4:2:0 JPEG. m starts at the origin, has at most 65,535 pixels a
// side, and has its colour at full or half size each way.
//
// The headers and tables are image/jpeg's. Only the blocks are coded here, straight from the
// planes, which takes less than half of that package's time.
func Encode(m *image.YCbCr, quality int) ([]byte, error) {
	var sample bytes.Buffer
	if err := jpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), &jpeg.Options{Quality: quality}); err != nil {
		return nil, err
	}
	d, _, err := readHeaders(sample.Bytes(), 1)
	if err != nil {
		return nil, err
	}
	size := m.Rect.Size()
	w := &bitWriter{bytes: append(make([]byte, 0, size.X*size.Y/4), d.out.bytes...)}
	frame := w.bytes[bytes.LastIndex(w.bytes, []byte{0xff, markerSOF0}):]
	binary.BigEndian.PutUint32(frame[5:], uint32(size.Y)<<16|uint32(size.X))

	var coders [3]*planeCoder
	for i, plane := range raster.Of(m).Planes {
		tables := min(i, 1)
		coders[i] = newPlaneCoder(plane, d.quant[tables], d.huffman[0][tables].definition, d.huffman[1][tables].definition)
		if i > 0 {
			coders[i].step = image.Pt(int(2*plane.Right)/size.X, int(2*plane.Bottom)/size.Y)
		}
	}
	for y := 0; y < size.Y; y += 16 {
		for x := 0; x < size.X; x += 16 {
			for block := range 4 {
				coders[0].code(w, x+block%2*8, y+block/2*8)
			}
			coders[1].code(w, x/2, y/2)
			coders[2].code(w, x/2, y/2)
		}
	}
	w.pad()
	return append(w.bytes, 0xff, markerEOI), nil
}

// planeCoder codes the blocks of one plane.
type planeCoder struct {
	plane     raster.Plane
	size      image.Point
	step      image.Point   // the plane's samples for each of the file's
	scale     [8][8]float32 // undoes forward8's gains, and quantizes
	dc, ac    [256]code
	predicted int32
}

func newPlaneCoder(plane raster.Plane, quant *[64]uint16, dc, ac []byte) *planeCoder {
	c := &planeCoder{plane: plane, size: plane.Size(), step: image.Pt(1, 1), dc: codesOf(dc), ac: codesOf(ac)}
	gain := [8]float64{0: 1}
	for u := 1; u < 8; u++ {
		gain[u] = math.Sqrt2 * math.Cos(float64(u)*math.Pi/16)
	}
	for v, row := range zigzag {
		for u, k := range row {
			c.scale[v][u] = float32(1 / (8 * gain[u] * gain[v] * float64(quant[k])))
		}
	}
	return c
}

// code writes the block at a position among the file's samples (F.1.2).
func (c *planeCoder) code(w *bitWriter, left, top int) {
	var samples, across [8][8]float32
	c.load(&samples, left, top)
	forward8(&across, &samples)
	forward8(&samples, &across)
	samples[0][0] -= 64 * 128 // the level shift

	var coefficients [64]int32
	var nonzero uint64
	for v := range samples {
		for u, f := range &samples[v] {
			const offset = 1 << 12 // makes truncation round, whatever the sign
			k, quantized := zigzag[v][u]%64, int32(f*c.scale[v][u]+(offset+0.5))-offset
			coefficients[k] = quantized
			nonzero |= uint64(uint32(quantized|-quantized)>>31) << k
		}
	}
	writeValue(w, &c.dc, 0, coefficients[0]-c.predicted)
	c.predicted = coefficients[0]

	const sixteenZeros, end = 0xf0, 0
	next := 1
	for nonzero &^= 1; nonzero != 0; nonzero &= nonzero - 1 {
		k := bits.TrailingZeros64(nonzero)
		for ; k-next >= 16; next += 16 {
			w.write(c.ac[sixteenZeros].bits, c.ac[sixteenZeros].length)
		}
		writeValue(w, &c.ac, k-next, coefficients[k%64])
		next = k + 1
	}
	if next < 64 {
		w.write(c.ac[end].bits, c.ac[end].length)
	}
}

func writeValue(w *bitWriter, codes *[256]code, run int, v int32) {
	sign := v >> 31
	size := uint(bits.Len32(uint32(v ^ sign - sign)))
	symbol := codes[byte(run<<4)|byte(size)]
	w.write(symbol.bits<<size|uint(v+sign)&(1<<size-1), symbol.length+size)
}

// load reads a block. Past the plane's edge, the last samples repeat.
func (c *planeCoder) load(block *[8][8]float32, left, top int) {
	pix, stride := c.plane.Pix, c.plane.Stride
	if c.step == image.Pt(1, 1) && left+8 <= c.size.X {
		for y := range block {
			for x, sample := range (*[8]byte)(pix[min(top+y, c.size.Y-1)*stride+left:]) {
				block[y][x] = float32(sample)
			}
		}
		return
	}
	for y := range block {
		upper, lower := pix[min((top+y)*c.step.Y, c.size.Y-1)*stride:], pix[min((top+y+1)*c.step.Y-1, c.size.Y-1)*stride:]
		for x := range 8 {
			a, b := min((left+x)*c.step.X, c.size.X-1), min((left+x+1)*c.step.X-1, c.size.X-1)
			block[y][x] = float32(int(upper[a])+int(upper[b])+int(lower[a])+int(lower[b])) / 4
		}
	}
}

// forward8 writes the DCT of each row of src to a column of dst, by the method of Arai, Agui and
// Nakajima, which leaves each frequency with a gain of its own.
func forward8(dst, src *[8][8]float32) {
	for i := range src {
		f := &src[i]
		s0, s1, s2, s3 := f[0]+f[7], f[1]+f[6], f[2]+f[5], f[3]+f[4]
		d0, d1, d2, d3 := f[0]-f[7], f[1]-f[6], f[2]-f[5], f[3]-f[4]

		outer, inner, slope := s0+s3, s1+s2, s0-s3
		bend := (s1 - s2 + slope) * cos4
		dst[0][i], dst[4][i], dst[2][i], dst[6][i] = outer+inner, outer-inner, slope+bend, slope-bend

		low, middle, high := d3+d2, (d2+d1)*cos4, d1+d0
		shared := (low - high) * cos6
		low, high = low*(cos2-cos6)+shared, high*(cos2+cos6)+shared
		dst[1][i], dst[7][i], dst[5][i], dst[3][i] = d0+middle+high, d0+middle-high, d0-middle+low, d0-middle-low
	}
}
