package rig

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Photo reads one of the sample photos.
func Photo(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Photos(t), name))
	require.NoError(t, err)
	return data
}

// Noise returns a square PNG of about side² bytes, whose pixels the seed decides.
func Noise(side int, seed uint64) []byte {
	img, random := image.NewGray(image.Rect(0, 0, side, side)), rand.New(rand.NewPCG(seed, 0))
	for i := range img.Pix {
		img.Pix[i] = byte(random.Uint32())
	}
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, img) // A buffer takes every write.
	return out.Bytes()
}
