package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/jpegscale"
	"github.com/hagaki/hagaki/media/picture/raster"
)

const (
	renditionQuality = 85
	originalQuality  = 95
)

// encode writes a rendition of f, from what resize returns. Its pixels stay in f's colour space and take
// the profile along, which costs nothing and loses none of a wide gamut.
func encode(picture image.Image, f *container.File, jpegQuality int) (Rendition, error) {
	profile := icc.ForRGB(f.Profile)
	// JPEG's artefacts would swamp an icon or a sprite.
	small := f.MediaType != container.JPEG && max(f.Size.X, f.Size.Y) <= tinySide
	rgba, _ := picture.(*image.NRGBA)
	if small || f.Gamma != nil || rgba != nil && !rgba.Opaque() {
		if rgba == nil {
			rgba = imaging.Clone(picture) // which would otherwise be written in 16 bits
		}
		var out bytes.Buffer
		if err := png.Encode(&out, rgba); err != nil {
			return Rendition{}, fmt.Errorf("encoding a PNG: %w", err)
		}
		colour := append(container.AppendPNGProfile(nil, profile), f.Gamma...)
		return Rendition{container.PNG, slices.Insert(out.Bytes(), container.PNGHeaderSize, colour...)}, nil
	}
	data, err := encodeJPEG(picture, jpegQuality)
	if err != nil {
		return Rendition{}, fmt.Errorf("encoding a JPEG: %w", err)
	}
	const afterStartMarker = 2
	return Rendition{container.JPEG, slices.Insert(data, afterStartMarker, container.AppendJPEGProfile(nil, profile)...)}, nil
}

func encodeJPEG(picture image.Image, quality int) ([]byte, error) {
	if rgba, ok := picture.(*image.NRGBA); ok {
		picture = raster.OfRGBA(rgba.Pix, rgba.Stride, 1, rgba.Rect.Size()).Image()
	}
	return jpegscale.Encode(picture.(*image.YCbCr), quality)
}
