//go:build !race

package clip_test

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ffmpeg's arguments for the inputs and codecs of a generated file.
const (
	picture = "-f lavfi -i testsrc2=96x64:10:duration=2 "
	sound   = "-f lavfi -i sine=440:duration=2 "
	film    = picture + sound
	tags    = "-metadata location=+48.8577+002.2950/ -metadata title=" + secret + " -metadata artist=" + secret +
		" -metadata creation_time=2024-05-06T07:08:09Z -metadata:s handler_name=" + secret + " "
	h264 = "-c:v libx264 -preset veryfast -g 5 "
	hevc = "-c:v libx265 -preset ultrafast -tag:v hvc1 -x265-params log-level=none:keyint=8"
	vpx  = "-deadline realtime -cpu-used 8 -g 5 "
	hlg  = " -pix_fmt yuv420p10le -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc "
)

func generate(t *testing.T, name, args string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	runFFmpeg(t, append(strings.Fields(args), path)...)
	return path
}

// Each file imitates a kind of recorder in its container and codecs.
func TestOtherRecorders(t *testing.T) {
	subtitles := save(t, t.TempDir(), "flight.srt", []byte("1\n00:00:00,000 --> 00:00:02,000\n[latitude: 48.8577] [longitude: 2.2950] "+secret+"\n"))
	cover := generate(t, "cover.jpg", picture+"-frames:v 1")
	out := t.TempDir()
	for _, tc := range []struct {
		name, args, mediaType string
		needsDisplay          bool
	}{
		{"drone.mp4", film + "-i " + subtitles + " " + h264 + "-c:s mov_text -timecode 07:08:09:00", "video/mp4", false},
		{"dash-two-lenses.mov", picture + film + "-map 0 -map 1 -map 2 " + h264 + "-c:a adpcm_ima_wav", "video/quicktime", true},
		{"camera-pcm.mov", film + h264 + "-c:a pcm_s16le -ac 2", "video/quicktime", true},
		{"camera-pcm24.mov", film + "-c:v prores -c:a pcm_s24le -ar 96000", "video/quicktime", true},
		{"compact.mov", film + "-c:v mjpeg -c:a adpcm_ima_qt", "video/quicktime", true},
		{"compact-mulaw.mov", film + "-c:v mpeg4 -bf 2 -c:a pcm_mulaw", "video/quicktime", true},
		{"old-phone.3gp", film + "-c:v h263 -s 128x96 -c:a aac", "video/3gpp", true},
		{"hdr10.mp4", film + hevc + ":master-display=G(1,2)B(3,4)R(5,6)WP(7,8)L(1000,1):max-cll=1000,400" + hlg + "-c:a ac3", "video/mp4", true},
		{"negative-shifts.mp4", film + h264 + "-movflags negative_cts_offsets -c:a libmp3lame", "video/mp4", false},
		{"surround.mp4", film + h264 + "-af aformat=channel_layouts=6.1", "video/mp4", false},
		{"av1.mp4", film + "-c:v libaom-av1 -cpu-used 8 -usage realtime -c:a flac -strict -2", "video/mp4", true},
		{"vp9.mp4", picture + "-c:v libvpx-vp9 " + vpx, "video/mp4", true},
		{"safari.mp4", film + h264 + "-bf 0 -movflags frag_keyframe+empty_moov+default_base_moof", "video/mp4", false},
		{"chromium.mp4", film + h264 + "-bf 0 -c:a libopus -frag_duration 300000 -movflags empty_moov", "video/mp4", true},
		{"screen-hybrid.mp4", film + h264 + "-movflags frag_keyframe", "video/mp4", false},
		{"screen-edit.mp4", picture + h264 + "-movflags frag_keyframe+delay_moov", "video/mp4", false},
		{"screen.mkv", film + "-i " + subtitles + " " + h264 + "-c:a aac -attach " + cover + " -metadata:s:t mimetype=image/jpeg", "video/x-matroska", true},
		{"firefox.webm", film + "-c:v libvpx " + vpx + "-c:a libvorbis -live 1", "video/webm", true},
		{"transparent.webm", film + "-c:v libvpx-vp9 -pix_fmt yuva420p " + vpx + "-c:a libopus", "video/webm", true},
		{"av1.webm", picture + "-c:v libaom-av1 -cpu-used 8 -usage realtime", "video/webm", true},
		{"song.m4a", sound + "-i " + cover + " -map 0 -map 1 -c:v copy -disposition:v attached_pic", "audio/mp4", false},
		{"lossless.m4a", sound + "-c:a alac", "audio/mp4", true},
		{"song.mp3", sound + "-i " + cover + " -map 0 -map 1 -c:v copy -q:a 2 -ac 2 -write_id3v1 1", "audio/mpeg", false},
		{"dictation.mp3", sound + "-ar 16000 -b:a 64k -write_xing 0", "audio/mpeg", false},
		{"voice.opus", sound + "-vbr off -frame_duration 60", "audio/ogg", true},
		{"field.wav", sound + "-c:a pcm_s24le -write_bext 1 -rf64 always", "audio/wav", false},
		{"dictation.wav", sound + "-c:a adpcm_ms", "audio/wav", true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := generate(t, tc.name, tc.args+" "+tags)
			c, cleaned := clean(t, read(t, path))
			assert.Equal(t, tc.mediaType, c.MediaType)
			assert.Equal(t, tc.needsDisplay, c.NeedsDisplay)
			assert.InDelta(t, 2000, c.Duration.Milliseconds(), 210)
			assert.Contains(t, c.Removed, "device")
			assertNoTelltale(t, cleaned)
			assertSameFrames(t, path, save(t, out, tc.name, cleaned))
		})
	}
	assertNothingIdentifying(t, out)
}

func TestColourAndHDRStay(t *testing.T) {
	path := generate(t, "hdr.mp4", picture+hevc+":master-display=G(1,2)B(3,4)R(5,6)WP(7,8)L(1000,1):max-cll=1000,400"+hlg)
	_, cleaned := clean(t, read(t, path))
	out, _ := run(t, "ffprobe", "-v", "error", "-show_frames", "-read_intervals", "%+#1", save(t, t.TempDir(), "hdr.mp4", cleaned))
	for _, want := range []string{"color_transfer=arib-std-b67", "max_luminance=1000/10000", "max_content=1000"} {
		assert.Contains(t, string(out), want)
	}
	assert.NotContains(t, string(out), "Unregistered")
}

// withEdits replaces the two edits of every track, which ffmpeg wrote for a delay, with spans in seconds.
func withEdits(data []byte, spans [2][2]float64) []byte {
	for rest := data; bytes.Contains(rest, []byte("elst")); {
		_, rest, _ = bytes.Cut(rest, []byte("elst"))
		_, header, _ := bytes.Cut(rest, []byte("mdhd"))
		for i, span := range spans {
			binary.BigEndian.PutUint32(rest[8+12*i:], uint32(1000*(span[1]-span[0])))
			binary.BigEndian.PutUint32(rest[12+12*i:], uint32(span[0]*float64(binary.BigEndian.Uint32(header[12:]))))
		}
	}
	return data
}

func TestTrimmedFramesGo(t *testing.T) {
	for name, codecs := range map[string]string{
		"h264.mp4": h264, "open-gop.mp4": hevc + " ", "negative.mp4": h264 + "-movflags negative_cts_offsets ", "pcm.mov": h264 + "-c:a pcm_s16le ",
	} {
		t.Run(name, func(t *testing.T) {
			whole := read(t, generate(t, name, strings.ReplaceAll(film, "duration=2", "duration=12")+codecs+"-output_ts_offset 1"))
			path := save(t, t.TempDir(), name, withEdits(whole, [2][2]float64{{3.3, 4.1}, {8.7, 9.4}}))
			c, cleaned := clean(t, read(t, path))
			stored := save(t, t.TempDir(), name, cleaned)
			assert.InDelta(t, 1500*time.Millisecond, c.Duration, float64(2*time.Millisecond))
			assert.Less(t, len(cleaned), len(whole)/3)

			want, _ := decoded(t, path)
			got, _ := decoded(t, stored)
			require.Len(t, want["0,"], 15)
			assert.Equal(t, want["0,"], got["0,"])
			if name != "pcm.mov" { // ffmpeg cuts raw sound at its own blocks
				assert.Equal(t, want["1,"], got["1,"])
			}
		})
	}
}
