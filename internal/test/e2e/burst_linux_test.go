//go:build !race

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestFiftyPhotosAtOnceStayUnder512MiB(t *testing.T) {
	eachStorage(t, func(t *testing.T, s storage) {
		node := rig.Start(t, s.flags("--no-rate-limit=false")...)
		ana := node.Person("ana")
		room := ana.CreateRoom("trip")
		photos := [][]byte{
			rig.Photo(t, "jpeg_12mp_gps_422_samsung_trailer.jpg"),
			rig.Photo(t, "jpeg_12mp_ultrahdr_mpf_display_p3.jpg"),
			rig.Photo(t, "jpeg_12mp_orientation_6_extended_xmp.jpg"),
		}
		var uploading sync.WaitGroup
		var done atomic.Int64
		for i := range 50 {
			uploading.Go(func() {
				defer done.Add(1)
				response, err := ana.Fetch(t.Context(), "POST", "/api/v1/media", photos[i%len(photos)])
				assert.NoError(t, err)
				assert.Equal(t, 201, response.Status, "%s", response.Body)
			})
		}
		rig.Until(t, "the first upload is done", func() bool { return done.Load() > 0 })
		for i := range 3 {
			ana.Send(room, fmt.Sprint(i), "still here")
		}
		tooTall := ana.Do("POST", "/media", tallPNG(t))
		assert.Equal(t, 413, tooTall.Status)
		assert.Less(t, done.Load(), int64(50), "neither chat nor a refusal queues behind the photos")
		uploading.Wait()

		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", node.PID()))
		require.NoError(t, err)
		peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
		require.NoError(t, err)
		t.Logf("peak resident memory: %d MiB", peak>>10)
		assert.Less(t, peak>>10, 512)
	})
}

func tallPNG(t *testing.T) []byte {
	var out bytes.Buffer
	require.NoError(t, png.Encode(&out, image.NewGray(image.Rect(0, 0, 1, 100_000))))
	return out.Bytes()
}
