//go:build !race

package clip_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

// run returns what a program prints, and what it complains of.
func run(t *testing.T, program string, args ...string) (out []byte, complaints string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return out, stderr.String()
}

func runFFmpeg(t *testing.T, args ...string) ([]byte, string) {
	t.Helper()
	return run(t, "ffmpeg", append([]string{"-nostdin", "-loglevel", "error", "-y"}, args...)...)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func save(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// decoded lists, for each stream, the time, size and checksum of every upright frame that ffmpeg decodes.
func decoded(t *testing.T, path string) (frames map[string][]string, complaints string) {
	t.Helper()
	out, complaints := runFFmpeg(t, "-i", path, "-map", "0:V?", "-map", "0:a?", "-fps_mode", "passthrough", "-enc_time_base:v", "1/1000", "-f", "framecrc", "-")
	frames = map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); line[0] != '#' {
			frames[f[0]] = append(frames[f[0]], f[2]+f[4]+f[5])
		}
	}
	require.NotEmpty(t, frames)
	return frames, complaints
}

func assertSameFrames(t *testing.T, source, cleaned string) {
	t.Helper()
	want, known := decoded(t, source)
	got, complaints := decoded(t, cleaned)
	assert.Equal(t, want, got)
	if known == "" {
		assert.Empty(t, complaints)
	}
}

// telltale matches what cameras, phones and encoders write. Its words are too long to occur in coded frames by chance.
var telltale = regexp.MustCompile(`(?i)apple|iphone|android|samsung|gopro|core media|chrome|handler|lav[cf]\d|lame\d|x26[45] |libopus|xiph\.org|` +
	`xmpmeta|location|latitude|ISO6709|[+-]\d\d\.\d{3,}[+-]\d|20\d\d[-:]\d\d[-:]\d\d|` + secret)

func assertNoTelltale(t *testing.T, data []byte) {
	t.Helper()
	// A regular expression is slow on megabytes, so it gets only the runs of text.
	for text := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r < ' ' || r > '~' }) {
		if len(text) >= 5 {
			assert.False(t, telltale.Match(text), "%q", text)
		}
	}
}

// harmless are the tags that describe how to play a file.
var harmless = strings.Fields(`
	SourceFile ExifToolVersion FileType FileTypeExtension MIMEType MajorBrand MinorVersion CompatibleBrands MovieHeaderVersion
	TimeScale Duration PreferredRate PreferredVolume MatrixStructure PreviewTime PreviewDuration PosterTime SelectionTime
	SelectionDuration CurrentTime NextTrackID TrackHeaderVersion TrackID TrackDuration TrackLayer TrackVolume ImageWidth ImageHeight
	MediaHeaderVersion MediaTimeScale MediaDuration HandlerClass HandlerType GraphicsMode OpColor CompressorID SourceImageWidth
	SourceImageHeight XResolution YResolution BitDepth VideoFrameRate Balance AudioFormat AudioChannels AudioBitsPerSample AudioSampleRate
	MediaDataSize MediaDataOffset ImageSize Megapixels AvgBitrate Rotation PixelAspectRatio ColorRepresentation ColorProfiles ColorPrimaries
	TransferCharacteristics MatrixCoefficients VideoFullRangeFlag VideoFieldOrder CleanAperture PurchaseFileFormat LayoutFlags AudioChannelTypes
	NumChannelDescriptions SampleTime SampleDuration
	DocType DocTypeVersion DocTypeReadVersion TimecodeScale TrackNumber TrackUID TrackType CodecID VideoCodecID AudioCodecID VideoScanType
	TrackDefault DisplayWidth DisplayHeight DisplayUnit DefaultDuration
	MPEGAudioVersion AudioLayer AudioBitrate SampleRate ChannelMode MSStereo IntensityStereo CopyrightFlag OriginalMedia Emphasis VBRFrames
	VBRBytes VBRScale LameVBRQuality LameQuality OpusVersion OutputGain Encoding NumChannels AvgBytesPerSec BitsPerSample NumberOfSamples`)

// blank are the values that say nothing, under any tag.
var blank = []any{"", "und", "0000:00:00 00:00:00", "LAME", 0.0}

// assertNothingIdentifying has exiftool read every file in a folder, timed metadata included.
func assertNothingIdentifying(t *testing.T, dir string) {
	t.Helper()
	out, _ := run(t, "exiftool", "-json", "-ee", "-a", "-G4", "--System:all", "-ext", "*", dir)
	var files []map[string]any
	require.NoError(t, json.Unmarshal(out, &files))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, len(entries))
	for _, tags := range files {
		for key, value := range tags {
			name := key[strings.LastIndex(key, ":")+1:]
			assert.True(t, slices.Contains(harmless, name) || slices.Contains(blank, value), "%s has %s: %v", tags["SourceFile"], name, value)
		}
	}
}
