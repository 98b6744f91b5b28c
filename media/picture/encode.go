package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
)

const jpegQuality = 85

// encode writes a rendition of f. Its pixels stay in f's colour space and take
// the profile along, which costs nothing and loses none of a wide gamut.
func encode(picture *image.NRGBA, f *container.File) (Rendition, error) {
	var out bytes.Buffer
	profile := icc.ForRGB(f.Profile)
	// JPEG's artefacts would swamp an icon or a sprite.
	small := f.MediaType != container.JPEG && max(f.Size.X, f.Size.Y) <= tinySide
	if small || f.Gamma != nil || !picture.Opaque() {
		if err := png.Encode(&out, picture); err != nil {
			return Rendition{}, fmt.Errorf("encoding a PNG: %w", err)
		}
		colour := append(container.AppendPNGProfile(nil, profile), f.Gamma...)
		return Rendition{container.PNG, slices.Insert(out.Bytes(), container.PNGHeaderSize, colour...)}, nil
	}
	// Opaque pixels are the same in both types, and the encoder has a fast path for this one only.
	opaque := &image.RGBA{Pix: picture.Pix, Stride: picture.Stride, Rect: picture.Rect}
	if err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: jpegQuality}); err != nil {
		return Rendition{}, fmt.Errorf("encoding a JPEG: %w", err)
	}
	const afterStartMarker = 2
	return Rendition{container.JPEG, slices.Insert(out.Bytes(), afterStartMarker, container.AppendJPEGProfile(nil, profile)...)}, nil
}
