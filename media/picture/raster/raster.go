// Package raster resizes and turns pictures that are held as planes of 8-bit
// samples, as JPEG, HEVC, AV1 and VP8 decode them. A photo then stays in YCbCr
// from its decoder to its encoder, with its colour at half size.
package raster

import (
	"bytes"
	"image"
	"image/color"
	"math"
)

// Colour says what a picture's planes hold.
type Colour int

// In CMYK and YCCK, 255 is no ink, as in a JPEG.
const (
	Gray Colour = iota
	YCbCr
	RGB
	CMYK
	YCCK
)

// Window is a part of a plane, in samples. Its edges can cut through samples
// where the plane is smaller than its picture.
type Window struct{ Left, Top, Right, Bottom float64 }

// Plane is one channel of a picture.
type Plane struct {
	Pix    []byte
	Stride int
	Window // what the picture covers
}

// NewPlane returns a black plane.
func NewPlane(size image.Point) Plane {
	return Plane{make([]byte, size.X*size.Y), size.X, Window{Right: float64(size.X), Bottom: float64(size.Y)}}
}

// Size returns the samples up to the window's far edges.
func (w Window) Size() image.Point {
	return image.Pt(int(math.Ceil(w.Right)), int(math.Ceil(w.Bottom)))
}

// Row returns one row of samples.
func (p Plane) Row(y int) []byte { return p.Pix[y*p.Stride:][:p.Size().X] }

// Picture is a set of planes, which need not be of one size.
type Picture struct {
	Colour Colour
	Planes []Plane
}

// shares holds how many pixels share a colour sample, across and down.
var shares = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio440: {1, 2},
	image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
}

// Of returns the planes of an image that starts at the origin, without copying them.
func Of(m *image.YCbCr) Picture {
	width, height, share := float64(m.Rect.Dx()), float64(m.Rect.Dy()), shares[m.SubsampleRatio]
	colour := Window{Right: width / float64(share.X), Bottom: height / float64(share.Y)}
	return Picture{YCbCr, []Plane{
		{m.Y, m.YStride, Window{Right: width, Bottom: height}}, {m.Cb, m.CStride, colour}, {m.Cr, m.CStride, colour},
	}}
}

// OfRGBA converts pixels to YCbCr, and ignores their alpha. Samples of more than
// one byte are big-endian, as in Go's image types.
func OfRGBA(pix []byte, stride, sampleSize int, size image.Point) Picture {
	p := Picture{YCbCr, []Plane{NewPlane(size), NewPlane(size), NewPlane(size)}}
	for y := range size.Y {
		luma, cb, cr := p.Planes[0].Row(y), p.Planes[1].Row(y), p.Planes[2].Row(y)
		for x := range luma {
			pixel := pix[y*stride+4*sampleSize*x:]
			luma[x], cb[x], cr[x] = color.RGBToYCbCr(pixel[0], pixel[sampleSize], pixel[2*sampleSize])
		}
	}
	return p
}

// PlaneSize returns the size of plane i in a picture that is resized to size.
// YCbCr's colour is halved along an even side, where a flip leaves it aligned,
// unless the picture is small enough for that to show.
func (c Colour) PlaneSize(i int, size image.Point) image.Point {
	const small = 256
	if c != YCbCr || i == 0 || max(size.X, size.Y) <= small {
		return size
	}
	return image.Pt(size.X/(2-size.X%2), size.Y/(2-size.Y%2))
}

// Resize returns the picture at another size.
func (p Picture) Resize(size image.Point) Picture {
	resized := Picture{Colour: p.Colour}
	for i, plane := range p.Planes {
		scaler := NewScaler(plane.Window, p.Colour.PlaneSize(i, size))
		for y := range plane.Size().Y {
			scaler.Push(plane.Row(y))
		}
		resized.Planes = append(resized.Planes, scaler.Result)
	}
	return resized
}

// Image returns a resized picture as an *image.YCbCr, an *image.NRGBA or an
// *image.CMYK. The first shares the picture's planes.
func (p Picture) Image() image.Image {
	first := p.Planes[0]
	bounds := image.Rectangle{Max: first.Size()}
	switch p.Colour {
	case Gray:
		colour := image.Pt((bounds.Dx()+1)/2, (bounds.Dy()+1)/2)
		neutral := bytes.Repeat([]byte{128}, colour.X*colour.Y)
		return &image.YCbCr{
			Y: first.Pix, YStride: first.Stride, Cb: neutral, Cr: neutral, CStride: colour.X,
			SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: bounds,
		}
	case YCbCr:
		cb, cr := p.Planes[1], p.Planes[2]
		m := &image.YCbCr{Y: first.Pix, YStride: first.Stride, Cb: cb.Pix, Cr: cr.Pix, CStride: cb.Stride, Rect: bounds}
		for ratio, share := range shares {
			if share == p.share() {
				m.SubsampleRatio = ratio
			}
		}
		return m
	case RGB:
		return &image.NRGBA{Pix: p.interleave(), Stride: 4 * bounds.Dx(), Rect: bounds}
	default:
		return &image.CMYK{Pix: p.interleave(), Stride: 4 * bounds.Dx(), Rect: bounds}
	}
}

func (p Picture) share() image.Point {
	luma, colour := p.Planes[0], p.Planes[1]
	return image.Pt(int(math.Round(luma.Right/colour.Right)), int(math.Round(luma.Bottom/colour.Bottom)))
}

func (p Picture) interleave() []byte {
	a, b, c, last := p.Planes[0].Pix, p.Planes[1].Pix, p.Planes[2].Pix, p.Planes[len(p.Planes)-1].Pix
	out := make([]byte, 0, 4*len(a))
	for i := range a {
		switch p.Colour {
		case RGB:
			out = append(out, a[i], b[i], c[i], 0xff)
		case CMYK:
			out = append(out, ^a[i], ^b[i], ^c[i], ^last[i])
		default:
			cyan, magenta, yellow := color.YCbCrToRGB(a[i], b[i], c[i])
			out = append(out, cyan, magenta, yellow, ^last[i])
		}
	}
	return out
}
