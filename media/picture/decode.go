package picture

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/gif"
	"image/png"
	"io"

	"github.com/disintegration/imaging"
	"golang.org/x/image/webp"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/jpegscale"
	"github.com/hagaki/hagaki/media/picture/raster"
)

const cmykChannels = 4

// decode returns the first frame, upright and at the given size. Each decoder is called
// by name: image.Decode would also take whatever other formats the imported packages register.
func (j *job) decode(ctx context.Context, size image.Point) (image.Image, error) {
	var (
		still image.Image
		err   error
	)
	switch j.MediaType {
	case container.JPEG:
		return j.decodeJPEG(size)
	case container.HEIC, container.AVIF:
		return j.decodeHEIF(ctx, size)
	case container.PNG:
		still, err = png.Decode(cancellable(ctx, j.Still))
	case container.GIF:
		still, err = gif.Decode(cancellable(ctx, j.Still))
	case container.WebP:
		still, err = decodeWebP(cancellable(ctx, j.Still))
	}
	if err != nil {
		return nil, errDamaged
	}
	if paletted, ok := still.(*image.Paletted); ok {
		// imaging would index the palette in goroutines of its own, where a panic ends the process.
		converted := image.NewNRGBA(paletted.Rect)
		draw.Draw(converted, converted.Rect, paletted, image.Point{}, draw.Src)
		still = converted
	}
	if still.Bounds().Size() != j.Size {
		still = imaging.Paste(image.NewNRGBA(image.Rectangle{Max: j.Size}), still, j.StillAt)
	}
	return resize(still, size, raster.Orientation(j.Orientation)), nil
}

// decodeMemory returns what decode allocates beside its result.
func (j *job) decodeMemory() int64 {
	perPixel := int64(14) // decoded, converted, and twice more to place a partial frame
	switch j.MediaType {
	case container.JPEG:
		memory, _ := jpegscale.Memory(j.Still, j.jpegShrink()) // a fault stops the decoder as early
		return memory
	case container.HEIC, container.AVIF:
		return j.heifMemory()
	case container.PNG:
		perPixel = 5
		if j.Deep {
			perPixel = 8
		}
		if j.Interlaced {
			perPixel *= 2
		}
	}
	// imaging resizes through a picture of the new width and the old height.
	between := image.Pt(raster.Orientation(j.Orientation).Size(j.drawnSize()).X, j.Size.Y)
	return perPixel*pixels(j.Size) + 4*pixels(between)
}

// jpegShrink returns by how much the decoder may shrink the picture and still leave enough pixels.
func (j *job) jpegShrink() int {
	drawn, shrink := j.drawnSize(), 8
	for shrink > 1 && max(j.Size.X, j.Size.Y)/shrink < max(drawn.X, drawn.Y) {
		shrink /= 2
	}
	return shrink
}

func (j *job) decodeJPEG(size image.Point) (image.Image, error) {
	planes, err := j.DecodeJPEG(j.jpegShrink())
	if err != nil {
		return nil, undecodable{err.Error()}
	}
	picture := resizePlanes(planes, size, raster.Orientation(j.Orientation))
	if inks, ok := picture.(*image.CMYK); ok {
		return icc.ToSRGB(inks, j.Profile), nil
	}
	return picture, nil
}

// decodeWebP widens a lossy picture's samples from 16 to 235, as they are
// coded, to the 0 to 255 that Go's YCbCr types stand for.
func decodeWebP(r io.Reader) (image.Image, error) {
	decoded, err := webp.Decode(r)
	switch lossy := decoded.(type) {
	case *image.YCbCr:
		raster.Of(lossy).Recode(raster.VP8)
	case *image.NYCbCrA:
		raster.Of(&lossy.YCbCr).Recode(raster.VP8)
		return withAlpha(&lossy.YCbCr, raster.Plane{Pix: lossy.A, Stride: lossy.AStride}), nil
	}
	return decoded, err
}

func withAlpha(colour image.Image, alpha raster.Plane) *image.NRGBA {
	picture := imaging.Clone(colour)
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			picture.Pix[y*picture.Stride+4*x+3] = alpha.Pix[y*alpha.Stride+x]
		}
	}
	return picture
}

// cancellable returns a reader that stops its decoder once ctx has ended.
func cancellable(ctx context.Context, data []byte) io.Reader {
	r := bytes.NewReader(data)
	return readFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}

type readFunc func(p []byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }
