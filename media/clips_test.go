package media

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/format"
)

func (f *fixture) info(ref string) (info api.MediaInfo) {
	f.t.Helper()
	f.as("ana").Call("GET", "/media/"+ref+"/info", nil, &info)
	return info
}

func TestClipsWithoutFFmpeg(t *testing.T) {
	f := onSQLite(t, Config{})
	f.partSize = 100_000
	source := sample(t, "clips", "mov_hevc_portrait_gps.mov")
	video := f.as("ana").Upload(source)
	assert.Equal(t, []any{"video", true, false, false}, []any{video.Kind, video.Cleaned, video.Poster, video.Converting})
	assert.Greater(t, video.Height, video.Width)
	assert.Positive(t, video.DurationMs)
	assert.Contains(t, video.Removed, "location")

	original := f.get("GET", video.Ref).Body
	require.Contains(t, string(source), "location.ISO6709")
	assert.NotContains(t, string(original), "location.ISO6709")
	assert.Equal(t, original[5000:6000], f.get("GET", video.Ref+"?size=display", "Range", "bytes=5000-5999").Body)
	path := f.begin(len(source), "holiday.mov")
	f.patch(path, 0, source)
	assert.True(t, bytes.Equal(original, f.get("GET", uploaded(t, f.finishing(path)).Ref).Body), "resumed, and sent as a file")

	assert.Equal(t, 404, f.get("GET", video.Ref+"?size=thumb").Status)
	poster := "/media/" + video.Ref + "/poster"
	assert.Equal(t, 404, f.as("ben").Do("PUT", poster, small).Status)
	assert.Equal(t, 415, f.as("ana").Do("PUT", poster, source).Status)
	for range 2 {
		f.as("ana").Call("PUT", poster, rig.Photo(t, "jpeg_gps_exif_makernote_thumbnail.jpg"), nil)
	}
	assert.True(t, f.info(video.Ref).Poster)
	for _, size := range []string{"thumb", "tiny"} {
		still := f.get("GET", video.Ref+"?size="+size).Body
		assert.Equal(t, "image/jpeg", http.DetectContentType(still))
		assert.NotContains(t, string(still), "COOLPIX")
	}
	attachments, err := f.claim("ana", "room", "m", video.Ref)
	require.NoError(t, err)
	assert.Equal(t, video.Attachment, attachments[0])
	assert.Equal(t, 404, f.as("ana").Do("PUT", poster, small).Status, "once sent")

	voice := f.as("ana").Upload(sample(t, "clips", "ogg_opus_voice_note.ogg"))
	assert.Equal(t, []any{"audio", 0}, []any{voice.Kind, voice.Width})
	assert.Equal(t, 400, f.as("ana").Do("PUT", "/media/"+voice.Ref+"/poster", small).Status)
	assert.Equal(t, 415, f.as("ana").Do("POST", "/media", source[:len(source)/2]).Status)
}

func TestClipsWithFFmpeg(t *testing.T) {
	f := onSQLite(t, Config{FFmpeg: testenv.Program(t, "ffmpeg")})
	assert.True(t, f.limitsNow().Posters)
	video := f.as("ana").Upload(sample(t, "clips", "3gp_mpeg4_amr.3gp"))
	assert.True(t, video.Poster && video.Converting)
	assert.Equal(t, "image/jpeg", f.get("GET", video.Ref+"?size=thumb").Header.Get("Content-Type"))
	assert.Equal(t, "video/3gpp", f.get("GET", video.Ref+"?size=display").Header.Get("Content-Type"), "nobody waits for a conversion")

	_, err := f.leaseJob(t.Context(), []format.Task{format.Convert}) // by a node that is then killed
	require.NoError(t, err)
	restarted := start(t, f.db, f.dir, f.cfg)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { restarted.Run(ctx) })
	rig.Until(t, "it is converted", func() bool { return !f.info(video.Ref).Converting })
	stop()
	running.Wait()
	display := f.get("GET", video.Ref+"?size=display")
	assert.Equal(t, "video/mp4", display.Header.Get("Content-Type"))
	assert.Contains(t, string(display.Body), "avc1")
	f.holdsOnly(video.Ref)
}

// standIn returns an ffmpeg that runs a shell script.
func standIn(t *testing.T, script string) string {
	path := filepath.Join(t.TempDir(), "ffmpeg")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return path
}

func TestAConversionEndsWithItsMessage(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	f := onSQLite(t, Config{FFmpeg: standIn(t, "echo > "+started+"; exec /bin/sleep 600")})
	ref := f.as("ana").Upload(sample(t, "clips", "ogg_opus_voice_note.ogg")).Ref
	_, err := f.claim("ana", "room", "m", ref)
	require.NoError(t, err)
	var working sync.WaitGroup
	working.Go(func() { assert.NoError(t, f.work(format.Convert)) })
	rig.Until(t, "ffmpeg runs", func() bool { _, err := os.Stat(started); return err == nil })
	f.release("m")
	working.Wait()
	f.sweepNow()
	f.holdsOnly()
	assert.Empty(t, f.jobsLeft())
}

func TestAClipThatFFmpegFailsOnIsStillServed(t *testing.T) {
	f := onSQLite(t, Config{FFmpeg: standIn(t, "exit 1")})
	video := f.as("ana").Upload(sample(t, "clips", "3gp_mpeg4_amr.3gp"))
	assert.False(t, video.Poster)
	require.NoError(t, f.work(format.Convert))
	assert.False(t, f.info(video.Ref).Converting)
	assert.Len(t, f.get("GET", video.Ref+"?size=display").Body, int(video.Bytes))
}

func TestAConversionThatIsKilledIsTriedThreeTimes(t *testing.T) {
	f := onSQLite(t, Config{FFmpeg: standIn(t, "kill -KILL $$")})
	ref := f.as("ana").Upload(sample(t, "clips", "ogg_opus_voice_note.ogg")).Ref
	for range killsAllowed - 1 {
		require.ErrorIs(t, f.work(format.Convert), format.ErrKilled)
		assert.True(t, f.info(ref).Converting)
	}
	require.NoError(t, f.work(format.Convert))
	assert.False(t, f.info(ref).Converting)
}
