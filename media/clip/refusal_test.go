package clip_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/clip"
)

func requireRefusal(t *testing.T, err error) *api.Error {
	t.Helper()
	var refusal *api.Error
	require.ErrorAs(t, err, &refusal)
	return refusal
}

func replaced(data []byte, old, with string) []byte {
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}

// withTables is a sound file with the given tables, whose mdat has 1,000 bytes at offset 24.
func withTables(tables ...any) []byte {
	return join(box("ftyp", "M4A ", 0), box("mdat", zeros(1000)), moov(repeated, trak(1, "soun", repeated, aacEntry(repeated), tables...)))
}

// allocated returns how many bytes a function asks for in all.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestRefusalsNameTheCause(t *testing.T) {
	const huge = 1<<31 - 1
	mp4, webm, ogg, wav := plainMP4(repeated), liveWebM(repeated), taggedOgg(repeated), taggedWAV(repeated)
	film := func(entry, frame []byte) []byte { return movie("mp42", repeated, specimenTrack{"vide", entry, frame}) }
	avc := videoEntry("avc1", repeated, box("avcC", avcC(repeated)))
	for name, tc := range map[string]struct {
		data          []byte
		reason, cause string
	}{
		"no index":              {mp4[:bytes.Index(mp4, []byte("moov"))-4], "clip_cut_short", "its index is missing"},
		"frames missing":        {withTables(twoFrames(24, 100_000)), "clip_cut_short", "a part of it is missing"},
		"short sound":           {wav[:200], "clip_cut_short", "a part of it is missing"},
		"frames in the index":   {withTables(twoFrames(1030, 100)), "clip_damaged", "tables of frames"},
		"frames used again":     {withTables(box("stts", 0, 1, 2, 1), box("stsz", 0, 900, 2), box("stsc", 0, 1, 1, 1, 1), box("stco", 0, 2, 24, 24)), "clip_damaged", "tables of frames"},
		"rows that are missing": {withTables(box("stsz", 0, 1, 1), box("stco", 0, huge)), "clip_damaged", "tables of frames"},
		"not a frame":           {film(avc, []byte(secret)), "clip_damaged", "a frame is not what its track says"},
		"bad page":              {replaced(ogg, "coded", "C0ded"), "clip_damaged", "checksum"},
		"hole in a recording":   {replaced(webm, "\xe7\x10", "\x00\x00"), "clip_damaged", "a block of frames"},
		"unknown codec":         {film(videoEntry("xd5\x1b", repeated), []byte(slice)), "clip_codec", `video in the codec "xd5\x1b"`},
		"encrypted":             {film(videoEntry("encv", repeated), []byte(slice)), "clip_codec", "encrypted video"},
		"in another file":       {replaced(mp4, "url \x00\x00\x00\x01", "url \x00\x00\x00\x00"), "clip_codec", "another file"},
		"unknown in WebM":       {replaced(webm, "A_OPUS", "A_COOK"), "clip_codec", `"A_COOK"`},
		"two recordings":        {join(webm[:len(webm)-16], webm), "clip_codec", "several recordings"},
		"Vorbis":                {oggPage(2, 0, "1234", []byte{7}, []byte("\x01vorbis")), "clip_codec", "other than Opus"},
		"tag alone":             {join("ID3\x04\x00\x00", 0, "fLaC"), "clip_codec", "no MP3 frames"},
		"metadata alone":        {movie("mp42", repeated, specimenTrack{"meta", box("gpmd"), zeros(8)}), "clip_empty", "neither video nor sound"},
		"absurd table":          {withTables(box("stsz", 0, 1, huge)), "clip_too_complex", "2,000,000 frames"},
		"absurd fragment":       {replaced(fragmentedMP4(repeated), "trun\x00\x00\x02\x01\x00", "trun\x00\x00\x00\x01\x7f"), "clip_too_complex", "2,000,000 frames"},
		"absurd nesting":        {join(box("ftyp", "mp42"), box("moov", bytes.Repeat(box("free"), 5000))), "clip_too_complex", "4,096 boxes"},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			assert.Less(t, allocated(func() { _, err = open(tc.data) }), uint64(4<<20))
			refusal := requireRefusal(t, err)
			assert.Equal(t, tc.reason, refusal.Reason)
			assert.Contains(t, refusal.Message, tc.cause)
			assert.Equal(t, tc.reason == "clip_too_complex", refusal.Code == api.CodeTooLarge && refusal.Limit > 0)
		})
	}
}

func TestInterruptedRecordingsKeepTheirWholeFrames(t *testing.T) {
	fragments, webm, wav := fragmentedMP4(repeated), liveWebM(repeated), taggedWAV(repeated)
	wav = replaced(wav[:bytes.Index(wav, []byte("LIST"))], "data\xe0\x01\x00\x00", "data\xff\xff\xff\xff")
	for name, tc := range map[string]struct {
		data []byte
		want time.Duration
	}{
		"fragmented": {fragments[:bytes.LastIndex(fragments, []byte(slice))], 500 * time.Millisecond},
		"webm":       {webm[:bytes.LastIndex(webm, []byte(slice))], 40 * time.Millisecond},
		"wav":        {wav, 30 * time.Millisecond},
	} {
		c, _ := clean(t, tc.data)
		assert.Equal(t, tc.want, c.Duration, name)
	}
}

func TestSniff(t *testing.T) {
	for name, specimen := range specimens {
		data := specimen(repeated)
		assert.True(t, clip.Sniff(data[:min(len(data), clip.SniffSize)]), name)
	}
	assert.True(t, clip.Sniff(box("wide")))
	for _, head := range []string{
		"", "The free sample", "ID3 tags explained", "\xff\xfeh\x00i\x00", "\xff\xd8\xff\xe0", "RIFF\x00\x00\x00\x00WEBP", "RIFF\x00\x00\x00\x00AVI ",
		string(box("ftyp", "heic", 0, "mif1")), string(box("ftyp", "MA1B", 0, "avif")), string(box("ftyp", "crx ", 1)), strings.Repeat("\x00", 100),
	} {
		assert.False(t, clip.Sniff([]byte(head)), "%q", head)
	}
}

// hollow is a file of zeros between its head and its tail.
type hollow struct {
	head, tail []byte
	size       int64
	err        error
}

func (h *hollow) ReadAt(p []byte, at int64) (int, error) {
	if h.err != nil {
		return 0, h.err
	}
	clear(p)
	copy(p, h.head[min(at, int64(len(h.head))):])
	if start := h.size - int64(len(h.tail)) - at; start < int64(len(p)) {
		copy(p[max(start, 0):], h.tail[max(-start, 0):])
	}
	return len(p), nil
}

func longFile(frames, frameSize int) *hollow {
	h := &hollow{
		head: join(box("ftyp", "M4A ", 0), 8+frames*frameSize, "mdat"),
		tail: moov(repeated, trak(1, "soun", repeated, aacEntry(repeated),
			box("stts", 0, 1, frames, 20), box("stsz", 0, frameSize, frames), box("stsc", 0, 1, 1, frames, 1), box("stco", 0, 1, 24))),
	}
	h.size = int64(len(h.head) + frames*frameSize + len(h.tail))
	return h
}

func TestMemoryDoesNotGrowWithTheBytes(t *testing.T) {
	h := longFile(1000, 200_000)
	assert.Less(t, allocated(func() {
		c, err := clip.Open(t.Context(), h, h.size)
		require.NoError(t, err)
		require.NoError(t, c.Write(t.Context(), io.Discard))
		assert.Greater(t, c.Size, int64(200_000_000))
	}), uint64(20<<20))
}

func TestTheServersFaultsAreNotRefusals(t *testing.T) {
	h := longFile(10, 10)
	c, err := clip.Open(t.Context(), h, h.size)
	require.NoError(t, err)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = clip.Open(ended, h, h.size)
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, c.Write(ended, io.Discard), context.Canceled)

	_, closed := io.Pipe()
	closed.Close()
	assert.ErrorIs(t, c.Write(t.Context(), closed), io.ErrClosedPipe)

	h.err = errors.New("the disk failed")
	_, err = clip.Open(t.Context(), h, h.size)
	assert.ErrorIs(t, err, h.err)
	assert.ErrorIs(t, c.Write(t.Context(), io.Discard), h.err)
}
