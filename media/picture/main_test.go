package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/ffmpeg"
)

const defaultBudget = 2 << 30

func TestMain(m *testing.M) {
	RunChild()
	goleak.VerifyTestMain(m)
}

func process(t *testing.T, p *Processor, data []byte) (result Result, err error) {
	err = p.Process(t.Context(), bytes.NewReader(data), int64(len(data)), func(r *Result) error {
		result = *r
		return nil
	})
	return result, err
}

// makeDisplay fills in a display that was left for later, with ffmpeg if there is one.
func makeDisplay(t *testing.T, result *Result) {
	t.Helper()
	if !result.DisplayLater {
		return
	}
	ff, err := ffmpeg.Find("")
	require.NoError(t, err)
	stored := result.Original.Data
	require.NoError(t, New(defaultBudget, ff).Display(t.Context(), bytes.NewReader(stored), int64(len(stored)), func(display Rendition) error {
		result.Display = display
		return nil
	}))
}

func accept(t *testing.T, data []byte) Result {
	t.Helper()
	result, err := process(t, New(defaultBudget, nil), data)
	require.NoError(t, err)
	return result
}

func requireRefusal(t *testing.T, err error, code api.Code, words string) {
	t.Helper()
	var refusal *api.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, code, refusal.Code, refusal.Message)
	require.Contains(t, refusal.Message, words)
}

// card returns a picture that looks different under every turn and flip. If
// transparent, its opacity falls from left to right.
func card(width, height int, transparent bool) *image.NRGBA {
	quarters := [4]color.NRGBA{{200, 60, 50, 255}, {60, 180, 70, 255}, {50, 80, 200, 255}, {220, 200, 90, 255}}
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			c := quarters[2*(2*y/height)+2*x/width]
			if transparent {
				c.A = uint8(255 - 255*x/width)
			}
			picture.SetNRGBA(x, y, c)
		}
	}
	return picture
}

func pngOf(t *testing.T, picture image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture))
	return out.Bytes()
}

func decoded(t *testing.T, data []byte) image.Image {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return picture
}
