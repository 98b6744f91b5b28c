//go:build !race

package clip_test

import (
	"bytes"
	"encoding/csv"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/clip"
)

func TestSampleClips(t *testing.T) {
	dir, out := testenv.Samples(t, "clips"), t.TempDir()
	table := csv.NewReader(bytes.NewReader(read(t, filepath.Join(dir, "manifest.tsv"))))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	require.NoError(t, err)
	require.Greater(t, len(rows), 1)

	for _, row := range rows[1:] {
		column := func(name string) string { return row[slices.Index(rows[0], name)] }
		number := func(name string) int {
			n, _ := strconv.Atoi(column(name)) // sound has "-" for its size
			return n
		}
		t.Run(column("file"), func(t *testing.T) {
			path := filepath.Join(dir, column("file"))
			c, cleaned := clean(t, read(t, path))
			stored := save(t, out, column("file"), cleaned)

			assert.Equal(t, column("kind") == "video", c.Video)
			assert.True(t, strings.HasPrefix(c.MediaType, column("kind")+"/"), c.MediaType)
			assert.NotEmpty(t, clip.Extension(c.MediaType))
			assert.Equal(t, [2]int{number("upright_width"), number("upright_height")}, [2]int{c.Width, c.Height})
			// ffprobe counts an encoder's delay, or the wait for a first frame, in some formats.
			assert.InDelta(t, number("duration_ms"), c.Duration.Milliseconds(), 70)
			assert.Equal(t, column("has_gps") == "yes", slices.Contains(c.Removed, "location"), c.Removed)
			common := slices.Contains([]string{"h264,aac", "h264", "aac", "mp3", "pcm_s16le"}, column("codecs"))
			assert.Equal(t, !common, c.NeedsDisplay)
			assertNoTelltale(t, cleaned)
			assertSameFrames(t, path, stored)
		})
	}
	assertNothingIdentifying(t, out)
}
