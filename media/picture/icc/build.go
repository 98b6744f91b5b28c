package icc

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// gamut is the x and y chromaticity of red, green, blue and white.
type gamut [4][2]float64

var (
	d65   = [2]float64{0.3127, 0.3290}
	bt709 = gamut{{0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}, d65}
)

// gamuts holds the colour primaries of ITU-T H.273 that differ visibly from sRGB's.
var gamuts = map[int]struct {
	name string
	gamut
}{
	9:  {"Rec. 2020", gamut{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, d65}},
	11: {"DCI-P3", gamut{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}}},
	12: {"Display P3", gamut{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, d65}},
}

// FromCICP returns a profile for the H.273 code points that HEIC, AVIF and PNG
// may give instead of one. It returns nil where sRGB will do. peak is the
// brightest pixel of an HDR picture, in nits, or 0 if that is not stated.
func FromCICP(primaries, transfer, peak int) []byte {
	const gamma22, gamma28, linear, pq, cinema, hlg = 4, 5, 8, 16, 17, 18
	space, wideGamut := gamuts[primaries]
	if !wideGamut {
		space.name, space.gamut = unnamed, bt709
	}
	var curve []byte
	switch transfer {
	case gamma22:
		curve = gammaCurve(2.2)
	case gamma28:
		curve = gammaCurve(2.8)
	case linear:
		curve = gammaCurve(1)
	case cinema:
		curve = gammaCurve(2.6)
	case pq:
		curve = hdrCurve(pqNits, cmp.Or(peak, usualPeak))
	case hlg:
		curve = hdrCurve(hlgNits, usualPeak)
	default:
		if !wideGamut {
			return nil
		}
		curve = slices.Concat([]byte("para"), words(0, 3<<16), fixed(2.4, 1/1.055, 0.055/1.055, 1/12.92, 0.04045))
	}
	return matrixProfile(space.name, space.gamut, curve)
}

// AdobeRGB returns a profile for Adobe RGB (1998).
func AdobeRGB() []byte {
	return matrixProfile("Adobe RGB (1998)", gamut{{0.640, 0.330}, {0.210, 0.710}, {0.150, 0.060}, d65}, gammaCurve(563.0/256))
}

// ForRGB returns the profile to embed once a picture's pixels are in RGB: an RGB
// profile as it is, a gray one's curve on all three channels, otherwise nil.
func ForRGB(profile []byte) []byte {
	switch Space(profile) {
	case RGB:
		return profile
	case Gray:
		if curve := readTags(profile)["kTRC"]; curve != nil {
			return matrixProfile(unnamed, bt709, curve)
		}
	}
	return nil
}

func gammaCurve(gamma float64) []byte {
	return slices.Concat([]byte("para"), words(0, 0), fixed(gamma))
}

// usualPeak is the nits that HDR pictures are mostly graded for.
const usualPeak = 1000

// hdrCurve maps high dynamic range to an ordinary screen, by Reinhard's extended
// operator: shadows stay in proportion, and only the peak reaches full brightness.
func hdrCurve(nits func(signal float64) float64, peak int) []byte {
	const points, referenceWhite, brightest = 256, 203, 10_000
	top := float64(min(max(peak, referenceWhite), brightest)) / referenceWhite
	curve := slices.Concat([]byte("curv"), words(0, points))
	for i := range points {
		light := min(nits(float64(i)/(points-1))/referenceWhite, top)
		light *= (1 + light/(top*top)) / (1 + light)
		curve = binary.BigEndian.AppendUint16(curve, uint16(math.Round(light*math.MaxUint16)))
	}
	return curve
}

// pqNits and hlgNits follow ITU-R BT.2100, the second for a screen of 1,000 nits.
func pqNits(signal float64) float64 {
	const m1, m2, c1, c2, c3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
	p := math.Pow(signal, 1/m2)
	return 10000 * math.Pow(max(p-c1, 0)/(c2-c3*p), 1/m1)
}

func hlgNits(signal float64) float64 {
	const a, b, c = 0.17883277, 0.28466892, 0.55991073
	scene := signal * signal / 3
	if signal > 0.5 {
		scene = (math.Exp((signal-c)/a) + b) / 12
	}
	return 1000 * math.Pow(scene, 1.2)
}

func matrixProfile(name string, g gamut, curve []byte) []byte {
	xyz := func(v vector) []byte { return slices.Concat([]byte("XYZ "), words(0), fixed(v[:]...)) }
	primaries := matrix{tristimulus(g[0]), tristimulus(g[1]), tristimulus(g[2])}
	white := tristimulus(g[3])
	strength := primaries.solve(white)

	tags := []tag{{"wtpt", xyz(d50)}}
	for i, channel := range []string{"r", "g", "b"} {
		var full vector
		full[i] = strength[i]
		tags = append(tags, tag{channel + "XYZ", xyz(adapt(primaries.times(full), white))})
	}
	tags = append(tags, tag{"rTRC", curve}, tag{"gTRC", curve}, tag{"bTRC", curve})
	return write(header{version: 4, class: "mntr", space: RGB, connection: "XYZ "}, name, tags)
}

type (
	vector [3]float64
	matrix [3]vector // columns
)

func tristimulus(xy [2]float64) vector {
	return vector{xy[0] / xy[1], 1, (1 - xy[0] - xy[1]) / xy[1]}
}

// adapt moves a colour seen under white to D50, by the Bradford transform.
func adapt(colour, white vector) vector {
	bradford := matrix{{0.8951, -0.7502, 0.0389}, {0.2664, 1.7135, -0.0685}, {-0.1614, 0.0367, 1.0296}}
	cones, from, to := bradford.times(colour), bradford.times(white), bradford.times(d50)
	for i := range cones {
		cones[i] *= to[i] / from[i]
	}
	return bradford.solve(cones)
}

func (m matrix) times(v vector) (product vector) {
	for i := range product {
		product[i] = m[0][i]*v[0] + m[1][i]*v[1] + m[2][i]*v[2]
	}
	return product
}

// solve returns x such that m.times(x) is v, by Cramer's rule.
func (m matrix) solve(v vector) (x vector) {
	for i := range x {
		replaced := m
		replaced[i] = v
		x[i] = replaced.determinant() / m.determinant()
	}
	return x
}

func (m matrix) determinant() float64 {
	return m[0][0]*(m[1][1]*m[2][2]-m[2][1]*m[1][2]) -
		m[1][0]*(m[0][1]*m[2][2]-m[2][1]*m[0][2]) +
		m[2][0]*(m[0][1]*m[1][2]-m[1][1]*m[0][2])
}
