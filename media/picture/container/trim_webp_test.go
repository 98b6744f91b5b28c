//go:build !race

package container

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gen2brain/webp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

// plantInWebP puts a secret at the end of every stream, and of a lossy one's first partition.
func plantInWebP(chunks []byte, secret string) (out []byte) {
	_ = eachRIFFChunk(chunks, func(name string, body []byte) error {
		switch name {
		case "ANMF":
			body = slices.Concat(body[:frameHeaderSize], plantInWebP(body[frameHeaderSize:], secret))
		case "VP8 ":
			tag := int(body[0]) | int(body[1])<<8 | int(body[2])<<16
			end := 10 + tag>>5
			body = slices.Concat(uint24(tag+len(secret)<<5), body[3:end], []byte(secret), body[end:], []byte(secret))
		case "VP8L", "ALPH":
			body = slices.Concat(body, []byte(secret))
		}
		out = appendRIFFChunk(out, name, body)
		return nil
	})
	return out
}

func TestNothingSurvivesAfterAWebPsStreams(t *testing.T) {
	shown := func(data []byte) []image.Image {
		all, err := webp.DecodeAll(bytes.NewReader(data)) // libwebp, which trimming does not use
		require.NoError(t, err)
		return all.Image
	}
	for _, name := range []string{"animated", "lossless_alpha", "lossy_alpha", "lossy_plain"} {
		sound, err := os.ReadFile(filepath.Join(testenv.Photos(t), "webp_"+name+".webp"))
		require.NoError(t, err)
		assert.Equal(t, mustClean(t, sound).Data, mustTrim(t, sound).Data, "%s: a sound file was changed", name)
		f := requireNoTrace(t, func(secret string) []byte {
			return appendRIFFChunk(nil, "RIFF", []byte("WEBP"), plantInWebP(sound[riffHeaderSize:], secret))
		})
		assert.Contains(t, f.Removed.Names(), "trailing-data", name)
		assert.True(t, assert.ObjectsAreEqual(shown(sound), shown(f.Data)), name)
	}
}
