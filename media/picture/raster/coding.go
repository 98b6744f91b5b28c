package raster

import "math"

// Coding is how a video codec turned RGB into YCbCr.
type Coding struct {
	Matrix    int // a code point of ITU-T H.273
	FullRange bool
}

const bt601 = 6

var (
	// JFIF is the coding of a JPEG, and the one that Go's image types stand for.
	JFIF = Coding{Matrix: bt601, FullRange: true}
	// VP8 is the coding of a lossy WebP.
	VP8 = Coding{Matrix: bt601}
)

// lumaShares holds red's and blue's share of brightness, for each matrix that is
// given by those alone. Number 2 is "unspecified", which readers take for BT.601.
var lumaShares = map[int][2]float64{
	1: {0.2126, 0.0722}, 2: {0.299, 0.114}, 4: {0.30, 0.11}, 5: {0.299, 0.114}, bt601: {0.299, 0.114},
	7: {0.212, 0.087}, 9: {0.2627, 0.0593},
}

// Known reports whether Recode can convert from c.
func (c Coding) Known() bool {
	_, known := lumaShares[c.Matrix]
	return known
}

// Recode converts a Gray or YCbCr picture in place, from a known coding to JFIF.
func (p Picture) Recode(from Coding) {
	if from.FullRange && (p.Colour == Gray || lumaShares[from.Matrix] == lumaShares[bt601]) {
		return
	}
	black, lumaGain, colourGain := int32(0), 1.0, 1.0
	if !from.FullRange {
		black, lumaGain, colourGain = 16, 255.0/219, 255.0/224
	}
	luma, gain := p.Planes[0], fixed(lumaGain)
	if p.Colour == Gray {
		for i, y := range luma.Pix {
			luma.Pix[i] = clamp(((int32(y)-black)*gain + half) >> weightBits)
		}
		return
	}
	perCb, perCr := from.effect(colourGain, 0), from.effect(0, colourGain)
	mix := func(plane int, cb, cr byte) int32 {
		return (int32(cb)-128)*perCb[plane] + (int32(cr)-128)*perCr[plane] + half
	}
	share := p.share()
	for y := range luma.Size().Y {
		row, cb, cr := luma.Row(y), p.Planes[1].Row(y/share.Y), p.Planes[2].Row(y/share.Y)
		for x := range cb {
			offset := mix(0, cb[x], cr[x])
			for i := x * share.X; i < min((x+1)*share.X, len(row)); i++ {
				row[i] = clamp(((int32(row[i])-black)*gain + offset) >> weightBits)
			}
		}
	}
	for y := range p.Planes[1].Size().Y {
		cb, cr := p.Planes[1].Row(y), p.Planes[2].Row(y)
		for x := range cb {
			cb[x], cr[x] = clamp(128+mix(1, cb[x], cr[x])>>weightBits), clamp(128+mix(2, cb[x], cr[x])>>weightBits)
		}
	}
}

// effect returns what a colour difference in c adds to JFIF's Y, Cb and Cr.
func (c Coding) effect(cb, cr float64) [3]int32 {
	from, to := lumaShares[c.Matrix], lumaShares[bt601]
	red, blue := 2*(1-from[0])*cr, 2*(1-from[1])*cb
	green := -(from[0]*red + from[1]*blue) / (1 - from[0] - from[1])
	luma := to[0]*red + (1-to[0]-to[1])*green + to[1]*blue
	return [3]int32{fixed(luma), fixed((blue - luma) / (2 * (1 - to[1]))), fixed((red - luma) / (2 * (1 - to[0])))}
}

func fixed(v float64) int32 { return int32(math.Round(v * one)) }
