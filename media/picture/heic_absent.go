//go:build noheic

package picture

import (
	"errors"
	"image"
	"io"
)

const (
	heicBuiltIn = false
	accepted    = "JPEG, PNG, GIF, WebP and AVIF"
)

func decodeHEVC(io.Reader) (image.Image, error) { return nil, errors.ErrUnsupported }
