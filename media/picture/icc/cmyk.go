package icc

import (
	"bytes"
	"image"
	"slices"

	engine "github.com/kovidgoyal/imaging/prism/meta/icc"
)

// Running every pixel through a press profile takes seconds for a photo, so the
// profile is sampled on a grid of this many steps for each ink, and interpolated.
const (
	inkSteps = 18
	inkStep  = 255 / (inkSteps - 1)
)

var inkStrides = [4]int{1, inkSteps, inkSteps * inkSteps, inkSteps * inkSteps * inkSteps}

// ToSRGB converts src in place, so src must not be used afterwards. With no
// usable CMYK profile, the inks are taken to be a common coated press's.
func ToSRGB(src *image.CMYK, profile []byte) *image.NRGBA {
	table := sampleInks(pressOf(profile))
	for pixel := range slices.Chunk(src.Pix, 4) {
		interpolate(table, pixel)
	}
	return &image.NRGBA{Pix: src.Pix, Stride: src.Stride, Rect: src.Rect}
}

// A press gives the sRGB colour, from 0 to 1, of four ink coverages.
type press func(inks [4]float64) vector

func pressOf(profile []byte) press {
	if Space(profile) != CMYK {
		return coatedPress
	}
	parsed, err := engine.DecodeProfile(bytes.NewReader(profile))
	if err != nil {
		return coatedPress
	}
	pipeline, err := parsed.CreateTransformerToSRGB(engine.RelativeColorimetricRenderingIntent, true, 4, true, false, true)
	if err != nil {
		return coatedPress
	}
	in, out := make([]float64, 4), make([]float64, 4)
	return func(inks [4]float64) vector {
		copy(in, inks[:])
		pipeline.TransformGeneral(out, in)
		return vector(out)
	}
}

// overprints holds the sRGB colour of each combination of solid inks on coated
// paper, measured from the SWOP v2 profile. Bits 0 to 3 of the index are C, M, Y and K.
var overprints = [16]vector{
	{255, 255, 255}, {0, 174, 239}, {236, 0, 140}, {46, 48, 146},
	{255, 242, 0}, {0, 166, 80}, {237, 28, 36}, {54, 54, 57},
	{35, 31, 32}, {0, 14, 35}, {35, 0, 0}, {0, 0, 1},
	{27, 25, 0}, {0, 18, 0}, {34, 0, 0}, {0, 0, 0},
}

// coatedPress mixes the overprints by the area that each covers (Neugebauer's model).
func coatedPress(inks [4]float64) (colour vector) {
	for combination, solid := range overprints {
		area := 1.0 / 255
		for ink, coverage := range inks {
			if combination&(1<<ink) == 0 {
				coverage = 1 - coverage
			}
			area *= coverage
		}
		for c := range colour {
			colour[c] += area * solid[c]
		}
	}
	return colour
}

func sampleInks(p press) [][3]uint8 {
	table := make([][3]uint8, inkSteps*inkStrides[3])
	for i := range table {
		var inks [4]float64
		for ink, stride := range inkStrides {
			inks[ink] = float64(i/stride%inkSteps) / (inkSteps - 1)
		}
		for c, v := range p(inks) {
			table[i][c] = uint8(min(max(v, 0), 1)*255 + 0.5)
		}
	}
	return table
}

// interpolate replaces a CMYK pixel by RGBA. It walks from the grid point below
// the pixel to the one above, taking first the inks that are furthest along.
func interpolate(table [][3]uint8, pixel []byte) {
	var steps [4]int // how far along, then which ink, in one sortable number
	at := 0
	for ink, stride := range inkStrides {
		cell := min(int(pixel[ink])/inkStep, inkSteps-2)
		at += cell * stride
		steps[ink] = (int(pixel[ink])-cell*inkStep)<<2 | ink
	}
	slices.Sort(steps[:])
	sum := [3]int{inkStep * int(table[at][0]), inkStep * int(table[at][1]), inkStep * int(table[at][2])}
	for _, step := range slices.Backward(steps[:]) {
		next := at + inkStrides[step&3]
		for c := range sum {
			sum[c] += step >> 2 * (int(table[next][c]) - int(table[at][c]))
		}
		at = next
	}
	for c, v := range sum {
		pixel[c] = uint8((v + inkStep/2) / inkStep)
	}
	pixel[3] = 0xff
}
