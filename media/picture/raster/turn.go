package raster

import (
	"image"
	"slices"
)

// Turn is a swap of rows with columns, or none, and then flips.
type Turn struct{ Transpose, FlipX, FlipY bool }

// Orientation returns the turn that makes a picture upright, given its EXIF orientation from 1 to 8.
func Orientation(exif int) Turn {
	corner := (exif - 1) % 4
	return Turn{Transpose: exif > 4, FlipX: corner == 1 || corner == 2, FlipY: corner >= 2}
}

// Then returns the one turn that does t and then next.
func (t Turn) Then(next Turn) Turn {
	if next.Transpose {
		t = Turn{Transpose: !t.Transpose, FlipX: t.FlipY, FlipY: t.FlipX}
	}
	return Turn{t.Transpose, t.FlipX != next.FlipX, t.FlipY != next.FlipY}
}

// Size returns a size after the turn or, which is the same, before it.
func (t Turn) Size(size image.Point) image.Point {
	if t.Transpose {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// Undo returns where a part of a turned picture of the given size was before the turn.
func (t Turn) Undo(part image.Rectangle, size image.Point) image.Rectangle {
	if t.FlipX {
		part.Min.X, part.Max.X = size.X-part.Max.X, size.X-part.Min.X
	}
	if t.FlipY {
		part.Min.Y, part.Max.Y = size.Y-part.Max.Y, size.Y-part.Min.Y
	}
	return image.Rectangle{Min: t.Size(part.Min), Max: t.Size(part.Max)}
}

// Turn turns a resized picture in place, a plane at a time.
func (p Picture) Turn(t Turn) {
	for i, plane := range p.Planes {
		if t.Transpose {
			plane = transpose(plane)
		}
		if t.FlipY {
			slices.Reverse(plane.Pix) // which flips both ways
		}
		if t.FlipX != t.FlipY {
			for row := range slices.Chunk(plane.Pix, plane.Stride) {
				slices.Reverse(row)
			}
		}
		p.Planes[i] = plane
	}
}

func transpose(src Plane) Plane {
	const band = 32 // rows read together, so that each stays in the cache
	size := src.Size()
	dst := NewPlane(image.Pt(size.Y, size.X))
	for top := 0; top < size.Y; top += band {
		rows := min(band, size.Y-top)
		for x := range size.X {
			out, in := dst.Pix[x*dst.Stride+top:][:rows], src.Pix[top*src.Stride+x:]
			for y := range out {
				out[y] = in[y*src.Stride]
			}
		}
	}
	return dst
}
