package clip_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesThatDifferOnlyInASecretCleanAlike(t *testing.T) {
	for name, specimen := range specimens {
		t.Run(name, func(t *testing.T) {
			_, want := clean(t, specimen(repeated))
			assert.NotContains(t, string(want), secret[:4])
			for seed := range uint64(20) {
				random := rand.New(rand.NewPCG(seed, 0))
				_, got := clean(t, specimen(func(n int) string {
					text := make([]byte, n)
					for i := range text {
						text[i] = byte('a' + random.IntN(26))
					}
					return string(text)
				}))
				require.Equal(t, want, got, "seed %d", seed)
			}
		})
	}
}

func TestWhatStaysAndWhatIsReported(t *testing.T) {
	hdr := lightSEI + hdr10Plus
	tagged := []string{"location", "device", "owner", "time", "comments", "thumbnail", "trailing-data", "other"}
	for name, want := range map[string]struct {
		mediaType      string
		duration       time.Duration
		stays, removed []string
	}{
		"mp4":        {"video/mp4", time.Second, []string{slice, coded, hdr, "nclx\x00\x09\x00\x12", "mp4v"}, tagged},
		"mov":        {"video/quicktime", time.Second, []string{slice, coded, hdr, dolbyRPU, "dvvC\x01\x00\x10\x35\x40", "av01", "jpeg"}, tagged},
		"fragmented": {"video/mp4", time.Second, []string{slice, coded, hdr}, []string{"location", "device", "owner", "time", "comments", "thumbnail", "other"}},
		"webm": {"video/x-matroska", 4 * time.Second, []string{slice, "coded sound", hdr, "\x1c\x53\xbb\x6b"},
			[]string{"location", "device", "time", "comments", "thumbnail", "trailing-data", "other"}},
		"mp3": {"audio/mpeg", 144 * time.Millisecond, []string{"coded soun\x00", "\x00code\xff\xfb", "\x00d soun\x00"},
			[]string{"owner", "time", "comments", "thumbnail", "other"}},
		"ogg": {"audio/ogg", (256*960 - 100 - 312) * time.Second / 48_000, []string{"coded sound"}, []string{"location", "device", "trailing-data", "other"}},
		"wav": {"audio/wav", 30 * time.Millisecond, []string{"coded sound"}, []string{"location", "device", "owner", "time", "trailing-data"}},
	} {
		t.Run(name, func(t *testing.T) {
			c, cleaned := clean(t, specimens[name](repeated))
			assert.Equal(t, want.mediaType, c.MediaType)
			assert.InDelta(t, want.duration, c.Duration, 1)
			assert.Equal(t, want.removed, c.Removed)
			for _, part := range want.stays {
				assert.Contains(t, string(cleaned), part)
			}
		})
	}
}

// A file that is cut anywhere is refused, or else is still cleaned.
func TestNoCutLetsASecretThrough(t *testing.T) {
	for name, specimen := range specimens {
		t.Run(name, func(t *testing.T) {
			data := specimen(repeated)
			for size := 0; size < len(data); size += 1 + size/500 {
				// The closing tags of an MP3 are known only by their ends, and it has a frame that runs into them.
				if name == "mp3" && size > len(data)-128-72 {
					break
				}
				if c, err := open(data[:size]); err != nil {
					_ = requireRefusal(t, err)
				} else {
					require.NotContains(t, string(written(t, c)), secret[:4], "cut at %d", size)
				}
			}
		})
	}
}

func fuzz(f *testing.F, names ...string) {
	for _, name := range names {
		f.Add(specimens[name](repeated))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := open(data)
		if err != nil {
			_ = requireRefusal(t, err)
			return
		}
		require.Positive(t, c.Duration+1)
		require.Less(t, len(written(t, c)), 4096+32*len(data))
	})
}

func FuzzMP4(f *testing.F)   { fuzz(f, "mp4", "fragmented", "mov") }
func FuzzWebM(f *testing.F)  { fuzz(f, "webm") }
func FuzzAudio(f *testing.F) { fuzz(f, "mp3", "ogg", "wav") }
