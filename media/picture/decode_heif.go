package picture

import (
	"bytes"
	"image"
	"image/draw"

	"github.com/disintegration/imaging"
	"github.com/gen2brain/avif"

	"github.com/hagaki/hagaki/media/picture/heif"
)

// decodeHEIF assembles an image as it is shown. The codecs see one tile at a
// time, so a phone's photo needs memory for little more than its pixels.
func decodeHEIF(m, parent *heif.Image) (*image.NRGBA, error) {
	canvas, err := assemble(m, parent)
	if err != nil {
		return nil, err
	}
	if m.Alpha != nil {
		alpha, err := assemble(m.Alpha, nil)
		if err != nil {
			return nil, err
		}
		alpha = resize(alpha, m.Size)
		for i := 0; i < len(canvas.Pix); i += 4 {
			canvas.Pix[i+3] = alpha.Pix[i]
		}
		if m.Premultiplied {
			canvas = imaging.Clone((*image.RGBA)(canvas))
		}
	}
	return transform(canvas, m.Transforms), nil
}

// assemble returns an image's pixels before its alpha and its transforms.
func assemble(m, parent *heif.Image) (*image.NRGBA, error) {
	if len(m.Inputs) == 0 {
		return decodeTile(m, parent)
	}
	canvas := image.NewNRGBA(image.Rectangle{Max: m.Size})
	for i, input := range m.Inputs {
		tile, err := decodeHEIF(input, m)
		if err != nil {
			return nil, err
		}
		at := image.Pt(i%m.Columns*tile.Rect.Dx(), i/m.Columns*tile.Rect.Dy())
		// Between two RGBA images, draw copies rows and leaves the values alone.
		draw.Draw((*image.RGBA)(canvas), tile.Rect.Add(at), (*image.RGBA)(tile), image.Point{}, draw.Src)
	}
	return canvas, nil
}

func decodeTile(m, parent *heif.Image) (*image.NRGBA, error) {
	codec := decodeHEVC
	if m.Kind == heif.AV1 {
		codec = avif.Decode
	}
	decoded, err := codec(bytes.NewReader(m.Bare(parent)))
	if err != nil {
		return nil, err
	}
	tile := imaging.Crop(decoded, image.Rectangle{Max: m.Size})
	// The AVIF binding reports no error for a stream that fails, but leaves every pixel zero.
	if tile.Rect.Size() != m.Size || !tile.Opaque() {
		return nil, errDamaged
	}
	if m.Kind == heif.HEVC {
		mendCorners(tile)
	}
	return tile, nil
}

// mendCorners hides a fault of the HEIC binding: it returns WebAssembly memory
// after freeing it, so the allocator's notes lie over the first 24 and last 4
// samples. Those pixels are taken from the neighbouring row.
func mendCorners(tile *image.NRGBA) {
	const first, last = 24 * 4, 4 * 4
	if end := len(tile.Pix); tile.Rect.Dy() > 1 {
		copy(tile.Pix[:min(first, tile.Stride)], tile.Pix[tile.Stride:])
		n := min(last, tile.Stride)
		copy(tile.Pix[end-n:], tile.Pix[end-n-tile.Stride:])
	}
}

func transform(picture *image.NRGBA, transforms []heif.Transform) *image.NRGBA {
	for _, t := range transforms {
		if t.Crop.Empty() {
			picture = upright(picture, t.Orientation)
		} else {
			picture = imaging.Crop(picture, t.Crop)
		}
	}
	return picture
}

// heifWithinLimits applies the limits to what is decoded, which a crop can hide from the picture's own size.
func heifWithinLimits(primary *heif.Image) bool {
	var total int64
	within := true
	primary.Walk(func(m *heif.Image) {
		within = within && max(m.Size.X, m.Size.Y) <= maxSide && pixels(m.Size) <= maxPixels
		total += pixels(m.Size)
	})
	const layers = 5 // a grid and its tiles, for colour and alpha, and the tiles' overhang
	return within && total <= layers*maxPixels
}

const (
	// childMemory is a child process with a codec compiled and nothing decoded.
	childMemory = 160 << 20
	// The peaks for each pixel of a compressed picture, of 8 bits and of more. They
	// are high because WebAssembly's memory is copied whenever it grows.
	codecMemory     = 35
	deepCodecMemory = 65
)

func heifMemory(primary *heif.Image) int64 {
	var codec, canvas int64
	primary.Walk(func(m *heif.Image) {
		canvas = max(canvas, pixels(m.Size))
		switch {
		case len(m.Inputs) > 0:
		case m.Deep():
			codec = max(codec, deepCodecMemory*pixels(m.Size))
		default:
			codec = max(codec, codecMemory*pixels(m.Size))
		}
	})
	const canvases = 3 * 4 // colour, alpha, and a turned or cropped copy
	return childMemory + codec + canvases*canvas
}
