package picture

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/disintegration/imaging"
	anyjpeg "github.com/kovidgoyal/imaging/jpeg"
	"golang.org/x/image/webp"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/jpegscale"
)

const cmykChannels = 4

// decode returns f's first frame, not yet upright, and no smaller than its
// largest rendition. Each decoder is called by name: image.Decode would also
// take whatever other formats the imported packages register.
func decode(ctx context.Context, f *container.File) (image.Image, error) {
	var (
		still image.Image
		err   error
	)
	switch f.MediaType {
	case container.JPEG:
		still, err = decodeJPEG(ctx, f)
	case container.PNG:
		still, err = png.Decode(cancellable(ctx, f.Still))
	case container.GIF:
		still, err = gif.Decode(cancellable(ctx, f.Still))
	case container.WebP:
		still, err = webp.Decode(cancellable(ctx, f.Still))
		still = expandVideoRange(still)
	default:
		still, err = decodeHEIF(f.HEIF.Primary, nil)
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
	if f.MediaType != container.JPEG && still.Bounds().Size() != f.Size {
		still = imaging.Paste(image.NewNRGBA(image.Rectangle{Max: f.Size}), still, f.StillAt)
	}
	return still, nil
}

// decodeMemory returns what decode allocates.
func decodeMemory(f *container.File) int64 {
	var perPixel int64
	switch f.MediaType {
	case container.JPEG:
		if memory, err := jpegscale.Memory(f.Still, jpegShrink(f)); err == nil {
			return memory
		}
		perPixel = int64(f.Channels) + 4 // planes, then interleaved
		if f.Interlaced {
			perPixel += 4 * int64(f.Channels) // coefficients
		}
	case container.PNG:
		perPixel = 5
		if f.Deep {
			perPixel = 8
		}
		if f.Interlaced {
			perPixel *= 2
		}
	case container.HEIC, container.AVIF:
		return heifMemory(f.HEIF.Primary)
	default:
		perPixel = 14 // decoded, converted, and twice more to place a partial frame
	}
	return perPixel * pixels(f.Size)
}

// jpegShrink returns by how much the decoder may shrink f and still leave enough pixels.
func jpegShrink(f *container.File) int {
	if f.MediaType != container.JPEG || f.Channels == cmykChannels {
		return 1
	}
	largest, shrink := largestSize(f), 8
	for shrink > 1 && max(f.Size.X, f.Size.Y)/shrink < max(largest.X, largest.Y) {
		shrink /= 2
	}
	return shrink
}

func decodeJPEG(ctx context.Context, f *container.File) (image.Image, error) {
	decoded, err := jpegscale.Decode(f.Still, jpegShrink(f))
	if errors.Is(err, jpegscale.ErrUnusual) {
		decoded, err = jpeg.Decode(cancellable(ctx, f.Still))
	}
	if errors.As(err, new(jpeg.UnsupportedError)) {
		decoded, err = anyjpeg.Decode(cancellable(ctx, f.Still)) // takes every valid sampling factor
	}
	if inks, ok := decoded.(*image.CMYK); ok && err == nil {
		return icc.ToSRGB(inks, f.Profile), nil
	}
	return decoded, err
}

// expandVideoRange converts lossy WebP to RGB. Its samples span 16 to 235, but
// Go's YCbCr types stand for JPEG's 0 to 255, which would look washed out.
func expandVideoRange(decoded image.Image) image.Image {
	var src *image.NYCbCrA
	switch decoded := decoded.(type) {
	case *image.NYCbCrA:
		src = decoded
	case *image.YCbCr:
		src = &image.NYCbCrA{YCbCr: *decoded}
	default:
		return decoded
	}
	clamp := func(v int32) uint8 { return uint8(min(max(v>>16, 0), 255)) }
	dst := image.NewNRGBA(src.Rect)
	for y := range src.Rect.Dy() {
		for x := range src.Rect.Dx() {
			// ITU-R BT.601, in 16.16 fixed point.
			luma, chroma := 76309*(int32(src.Y[src.YOffset(x, y)])-16)+1<<15, src.COffset(x, y)
			cb, cr := int32(src.Cb[chroma])-128, int32(src.Cr[chroma])-128
			pixel := dst.Pix[dst.PixOffset(x, y):][:4]
			pixel[0], pixel[1], pixel[2], pixel[3] = clamp(luma+104597*cr), clamp(luma-25675*cb-53279*cr), clamp(luma+132201*cb), 0xff
			if src.A != nil {
				pixel[3] = src.A[src.AOffset(x, y)]
			}
		}
	}
	return dst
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
