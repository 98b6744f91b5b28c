// Package sketch draws the demo's pictures, so that the repository holds no
// photographs and the demo needs no network.
package sketch

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/vector"
)

type point struct{ x, y float64 }

// canvas paints anti-aliased shapes, later ones over earlier ones.
type canvas struct{ *image.RGBA }

func newCanvas(width, height int) canvas {
	return canvas{image.NewRGBA(image.Rect(0, 0, width, height))}
}

// rgb reads a colour written as in CSS: 0xRRGGBB.
func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16 & 0xff), G: uint8(hex >> 8 & 0xff), B: uint8(hex & 0xff), A: 0xff}
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(opacity * 0xff)
	return c
}

// mix is a at share 0 and b at share 1.
func mix(a, b color.NRGBA, share float64) color.NRGBA {
	between := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*share) }
	return color.NRGBA{R: between(a.R, b.R), G: between(a.G, b.G), B: between(a.B, b.B), A: 0xff}
}

// gradient fills the rows from top to bottom.
func (c canvas) gradient(top, bottom int, from, to color.NRGBA) {
	for y := top; y < bottom; y++ {
		shade := image.NewUniform(mix(from, to, float64(y-top)/float64(bottom-top)))
		draw.Draw(c.RGBA, image.Rect(0, y, c.Rect.Dx(), y+1), shade, image.Point{}, draw.Src)
	}
}

// polygon rasterizes only its bounding box, which keeps a sky of stars cheap.
func (c canvas) polygon(fill color.Color, corners ...point) {
	var box image.Rectangle
	for _, p := range corners {
		box = box.Union(image.Rect(int(p.x)-1, int(p.y)-1, int(p.x)+2, int(p.y)+2))
	}
	box = box.Intersect(c.Rect)
	if box.Empty() {
		return
	}
	outline := vector.NewRasterizer(box.Dx(), box.Dy())
	step := outline.MoveTo
	for _, p := range corners {
		step(float32(p.x)-float32(box.Min.X), float32(p.y)-float32(box.Min.Y))
		step = outline.LineTo
	}
	outline.ClosePath()
	outline.Draw(c.RGBA, box, image.NewUniform(fill), image.Point{})
}

// quarter is a fourth of a circle, clockwise from the given angle.
func quarter(centre point, radius, from float64) []point {
	points := make([]point, 25)
	for i := range points {
		sin, cos := math.Sincos(from + math.Pi/2*float64(i)/float64(len(points)-1))
		points[i] = point{centre.x + radius*cos, centre.y + radius*sin}
	}
	return points
}

// box is a rectangle with rounded corners.
func (c canvas) box(fill color.Color, x, y, width, height, radius float64) {
	left, right, top, bottom := x+radius, x+width-radius, y+radius, y+height-radius
	var corners []point
	for i, centre := range []point{{right, bottom}, {left, bottom}, {left, top}, {right, top}} {
		corners = append(corners, quarter(centre, radius, float64(i)*math.Pi/2)...)
	}
	c.polygon(fill, corners...)
}

func (c canvas) disc(fill color.Color, centre point, radius float64) {
	c.box(fill, centre.x-radius, centre.y-radius, 2*radius, 2*radius, radius)
}
