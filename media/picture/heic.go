//go:build !noheic

package picture

import "github.com/gen2brain/heic"

const (
	heicBuiltIn = true
	accepted    = "JPEG, PNG, GIF, WebP, HEIC and AVIF"
)

// decodeHEVC is libheif and libde265, which are under the LGPL.
var decodeHEVC = heic.Decode
