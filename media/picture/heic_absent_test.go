//go:build noheic && !race

package picture

import (
	"testing"

	"github.com/hagaki/hagaki/api"
)

func TestNoHEICBuildSaysSo(t *testing.T) {
	d := newStudio(t)
	d.script("heif-enc -o out.heic card.png", avifenc+"card.png out.avif")
	_, err := process(t, New(defaultBudget, nil), d.read("out.heic"))
	requireRefusal(t, err, api.CodeUnsupportedMedia, "built without. The accepted formats are JPEG, PNG, GIF, WebP and AVIF.")
	d.assertLooksLike(d.look("card.png", thumbSide), accept(t, d.read("out.avif")).Thumb)
}
