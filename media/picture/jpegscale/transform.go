package jpegscale

import "math"

// zigzag gives the place in a block's coded order of each frequency, by row and column (figure A.6).
var zigzag = func() (places [8][8]uint8) {
	var k uint8
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i++ {
			if diagonal%2 == 1 {
				places[i][diagonal-i] = k
			} else {
				places[diagonal-i][i] = k
			}
			k++
		}
	}
	return places
}()

// transform turns a block's lowest size×size frequencies into as many pixels. Each pixel is the
// mean, over the square it stands for, of what the inverse DCT (A.3.3) gives for those frequencies.
type transform struct {
	size   int
	keep   int // how many coefficients, in coded order, include those frequencies
	stride int
	scale  [64]float32 // for each coefficient: its quantizer and every constant factor
}

func (t *transform) setSize(size int) {
	t.size, t.keep = size, int(zigzag[size-1][size-1])+1
}

func (t *transform) setQuantization(quant *[64]uint16) {
	// The mean of a cosine over n evenly spaced samples is its value at their middle, damped.
	n := float64(8 / t.size)
	gain := [8]float64{0: math.Sqrt2 / 4}
	for u := 1; u < t.size; u++ {
		halfStep := float64(u) * math.Pi / 16
		gain[u] = math.Sin(n*halfStep) / (n * math.Sin(halfStep)) / 2
	}
	for v := range t.size {
		for u := range t.size {
			k := zigzag[v][u]
			t.scale[k] = float32(float64(quant[k]) * gain[u] * gain[v])
		}
	}
}

// level undoes the level shift (A.3.1), and makes pixel's truncation round.
const level = 128.5

// cosN is the cosine of Nπ/16.
const (
	cos1 = 0.9807852804032304
	cos2 = 0.9238795325112867
	cos3 = 0.8314696123025452
	cos4 = 0.7071067811865476
	cos5 = 0.5555702330196022
	cos6 = 0.3826834323650898
	cos7 = 0.1950903220161283
)

func pixel(v float32) byte {
	i := int64(v)
	if i&^0xff != 0 {
		i = ^(i >> 63)
	}
	return byte(i)
}

// paint writes the block whose first keep coefficients are c to the top left of dst.
func (t *transform) paint(dst []byte, c []int16) {
	switch t.size {
	case 1:
		dst[0] = pixel(float32(c[0])*t.scale[0] + level)
	case 2:
		t.paint2(dst, (*[5]int16)(c))
	case 4:
		t.paint4(dst, (*[25]int16)(c))
	default:
		t.paint8(dst, (*[64]int16)(c))
	}
}

func (t *transform) paint2(dst []byte, c *[5]int16) {
	at := func(k int) float32 { return float32(c[k]) * t.scale[k] }
	mean, across, down, both := at(0)+level, at(1)*cos4, at(2)*cos4, at(4)*(cos4*cos4)
	top, bottom := dst[:2], dst[t.stride:][:2]
	top[0], top[1] = pixel(mean+down+(across+both)), pixel(mean+down-(across+both))
	bottom[0], bottom[1] = pixel(mean-down+(across-both)), pixel(mean-down-(across-both))
}

// inverse4 returns, for x from 0 to 3, the sum over u of fu·cos((2x+1)uπ/8).
func inverse4(f0, f1, f2, f3 float32) (_, _, _, _ float32) {
	f2 *= cos4
	f0, f2 = f0+f2, f0-f2
	f1, f3 = f1*cos2+f3*cos6, f1*cos6-f3*cos2
	return f0 + f1, f2 + f3, f2 - f3, f0 - f1
}

func (t *transform) paint4(dst []byte, c *[25]int16) {
	at := func(k int) float32 { return float32(c[k]) * t.scale[k] }
	// The indexes are zigzag's first four columns, spelled out so that they cost nothing.
	var m [4][4]float32
	m[0][0], m[1][0], m[2][0], m[3][0] = inverse4(at(0)+level, at(2), at(3), at(9))
	m[0][1], m[1][1], m[2][1], m[3][1] = inverse4(at(1), at(4), at(8), at(11))
	m[0][2], m[1][2], m[2][2], m[3][2] = inverse4(at(5), at(7), at(12), at(18))
	m[0][3], m[1][3], m[2][3], m[3][3] = inverse4(at(6), at(13), at(17), at(24))
	for y := range m {
		f, out := &m[y], dst[y*t.stride:][:4]
		p0, p1, p2, p3 := inverse4(f[0], f[1], f[2], f[3])
		out[0], out[1], out[2], out[3] = pixel(p0), pixel(p1), pixel(p2), pixel(p3)
	}
}

// inverse8 replaces f[x] with the sum over u of f[u]·cos((2x+1)uπ/16). The even frequencies are
// symmetric about the middle and the odd ones antisymmetric, so half of each serves for both sides.
func inverse8(f *[8]float32) {
	e0, e1, e2, e3 := inverse4(f[0], f[2], f[4], f[6])
	o0 := f[1]*cos1 + f[3]*cos3 + f[5]*cos5 + f[7]*cos7
	o1 := f[1]*cos3 - f[3]*cos7 - f[5]*cos1 - f[7]*cos5
	o2 := f[1]*cos5 - f[3]*cos1 + f[5]*cos7 + f[7]*cos3
	o3 := f[1]*cos7 - f[3]*cos5 + f[5]*cos3 - f[7]*cos1
	f[0], f[1], f[2], f[3] = e0+o0, e1+o1, e2+o2, e3+o3
	f[7], f[6], f[5], f[4] = e0-o0, e1-o1, e2-o2, e3-o3
}

func (t *transform) paint8(dst []byte, c *[64]int16) {
	var m [8][8]float32
	for v := range m {
		var used int16
		for _, k := range &zigzag[v] {
			used |= c[k%64]
		}
		if used == 0 {
			continue // true of most rows of most blocks
		}
		for u, k := range &zigzag[v] {
			m[v][u] = float32(c[k%64]) * t.scale[k%64]
		}
		inverse8(&m[v])
	}
	for x := range 8 {
		f := [8]float32{m[0][x] + level, m[1][x], m[2][x], m[3][x], m[4][x], m[5][x], m[6][x], m[7][x]}
		inverse8(&f)
		for y, p := range &f {
			dst[y*t.stride+x] = pixel(p)
		}
	}
}
