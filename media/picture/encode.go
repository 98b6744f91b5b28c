package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
)

const (
	renditionQuality = 85
	originalQuality  = 95
)

// encode writes a rendition of f. Its pixels stay in f's colour space and take
// the profile along, which costs nothing and loses none of a wide gamut.
func encode(picture image.Image, f *container.File, jpegQuality int) (Rendition, error) {
	var out bytes.Buffer
	profile := icc.ForRGB(f.Profile)
	// JPEG's artefacts would swamp an icon or a sprite.
	small := f.MediaType != container.JPEG && max(f.Size.X, f.Size.Y) <= tinySide
	rgba, _ := picture.(*image.NRGBA)
	if small || f.Gamma != nil || rgba != nil && !rgba.Opaque() {
		if rgba == nil {
			rgba = imaging.Clone(picture) // which would otherwise be written in 16 bits
		}
		if err := png.Encode(&out, rgba); err != nil {
			return Rendition{}, fmt.Errorf("encoding a PNG: %w", err)
		}
		colour := append(container.AppendPNGProfile(nil, profile), f.Gamma...)
		return Rendition{container.PNG, slices.Insert(out.Bytes(), container.PNGHeaderSize, colour...)}, nil
	}
	if rgba != nil {
		picture = (*image.RGBA)(rgba) // opaque pixels are the same in both types, and only this has a fast path
	}
	if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: jpegQuality}); err != nil {
		return Rendition{}, fmt.Errorf("encoding a JPEG: %w", err)
	}
	const afterStartMarker = 2
	return Rendition{container.JPEG, slices.Insert(out.Bytes(), afterStartMarker, container.AppendJPEGProfile(nil, profile)...)}, nil
}
