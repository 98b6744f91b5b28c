package picture

import (
	"context"
	"image"
	"math"

	"github.com/disintegration/imaging"

	"github.com/hagaki/hagaki/media/picture/container"
)

const (
	thumbSide = 800
	tinySide  = 256

	// A display made here is within what phones' browsers decode at full size.
	displayPixels = 4096 * 4096
	displaySide   = 16_383
	// Past these an original is too much to ask of a browser.
	browserPixels = 64 * megapixel
	browserSide   = 32_767
)

type renditions struct{ Display, Thumb, Tiny Rendition }

// undecodable is a fault of the file, as opposed to one of the server.
type undecodable struct{ reason string }

func (e undecodable) Error() string { return e.reason }

// errDamaged leaves out the decoder's own words, which can quote the file.
var errDamaged = undecodable{"is damaged or cut short: its picture data cannot be decoded"}

// showsAsItIs reports whether every browser shows the cleaned original rightly.
func showsAsItIs(f *container.File) bool {
	switch {
	case f.Frames > 1:
		return !reanimates(f)
	case f.HEIF != nil:
		return false
	case pixels(f.Size) > browserPixels || max(f.Size.X, f.Size.Y) > browserSide:
		return false
	case f.MediaType == container.JPEG:
		return f.Channels != cmykChannels
	default:
		return f.Orientation == 1 // browsers agree on EXIF orientation only in a JPEG
	}
}

// largestSize returns the size of the largest still rendition, before it is turned upright.
func largestSize(f *container.File) image.Point {
	if showsAsItIs(f) || f.Frames > 1 {
		return fit(f.Size, thumbSide)
	}
	return displaySize(f.Size)
}

func displaySize(size image.Point) image.Point {
	side := float64(max(size.X, size.Y)) * math.Sqrt(displayPixels/float64(pixels(size)))
	return fit(size, int(min(side, displaySide)))
}

// fit scales size down, never up, until it fits a square.
func fit(size image.Point, side int) image.Point {
	long := max(size.X, size.Y)
	if long <= side {
		return size
	}
	return image.Pt(max(1, (size.X*side+long/2)/long), max(1, (size.Y*side+long/2)/long))
}

// renderMemory returns what render allocates for f, from its headers.
func renderMemory(f *container.File) int64 {
	const rgba, slack = 4, 4 << 20
	largest := largestSize(f)
	// A resize passes through a picture of the new width and the old height.
	between := pixels(image.Pt(largest.X, f.Size.Y/jpegShrink(f)))
	const copies = 3 // resized, upright, encoded
	return animationMemory(f) + decodeMemory(f) + rgba*(between+copies*pixels(largest)) + slack
}

// render makes each rendition from the one before it, and turns it upright
// last, when there are fewest pixels to move.
func render(ctx context.Context, f *container.File) (made renditions, err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	current, err := decode(ctx, f)
	if err != nil {
		return made, err
	}
	step := func(size image.Point) (Rendition, error) {
		resized := resize(current, size)
		current = resized
		return encode(upright(resized, f.Orientation), f)
	}
	if reanimates(f) {
		made.Display, err = reanimate(f)
	} else if !showsAsItIs(f) {
		made.Display, err = step(displaySize(f.Size))
	}
	if err != nil {
		return made, err
	}
	if made.Thumb, err = step(fit(f.Size, thumbSide)); err != nil {
		return made, err
	}
	made.Tiny, err = step(fit(f.Size, tinySide))
	return made, err
}

func resize(src image.Image, size image.Point) *image.NRGBA {
	if same, ok := src.(*image.NRGBA); ok && same.Rect.Size() == size {
		return same
	}
	return imaging.Resize(src, size.X, size.Y, imaging.CatmullRom)
}

func upright(src *image.NRGBA, orientation int) *image.NRGBA {
	turn := map[int]func(image.Image) *image.NRGBA{
		2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
		5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
	}[orientation]
	if turn == nil {
		return src
	}
	return turn(src)
}
