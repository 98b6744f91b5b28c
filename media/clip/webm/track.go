package webm

import (
	"math"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

type track struct {
	source.Track
	index              int
	video, opus, alpha bool
	webm               bool // WebM allows its codec, and not only Matroska
	stream             *codec.Stream
	entry              []byte  // rebuilt
	frameTime, delay   float64 // in nanoseconds, if stated
}

// number is the track's number in the cleaned file.
func (t *track) number() int64 { return int64(t.index + 1) }

const (
	videoType = 1
	audioType = 2
)

var codecs = map[string]struct {
	make codec.Maker
	webm bool
}{
	"V_VP8": {codec.VP9, true}, "V_VP9": {codec.VP9, true}, "V_AV1": {codec.AV1, true},
	"A_OPUS": {codec.Opus, true}, "A_VORBIS": {codec.Vorbis, true},
	"V_MPEG4/ISO/AVC": {make: codec.H264}, "V_MPEGH/ISO/HEVC": {make: codec.HEVC},
	"A_AAC": {make: codec.AAC}, "A_MPEG/L3": {make: codec.MP3}, "A_FLAC": {make: codec.FLAC},
	"A_AC3": {make: codec.Plain}, "A_EAC3": {make: codec.Plain},
	"A_PCM/INT/LIT": {make: codec.Plain}, "A_PCM/FLOAT/IEEE": {make: codec.Plain},
}

// The numeric elements that stay.
var (
	// Whether it is enabled and the default, the length of a frame, additions to blocks, and a decoder's delay and run-up.
	trackNumbers = []id{0xb9, 0x88, idDefaultDuration, 0x55ee, idCodecDelay, 0x56bb}
	// Sample rates, channels and depth.
	audioNumbers = []id{0xb5, 0x78b5, 0x9f, 0x6264}
	// Size, interlacing, stereo, alpha, cropping and shape.
	videoNumbers = []id{idPixelWidth, idPixelHeight, 0x9a, 0x9d, 0x53b8, idAlphaMode, 0x54aa, 0x54bb, 0x54cc, 0x54dd, idDisplayWidth, idDisplayHeight, 0x54b2}
	// From the matrix to the light levels.
	colourNumbers = []id{0x55b1, 0x55b2, 0x55b3, 0x55b4, 0x55b5, 0x55b6, 0x55b7, 0x55b8, 0x55b9, idTransfer, 0x55bb, 0x55bc, 0x55bd}
	// The primaries, white point and luminance of the mastering display.
	masteringNumbers = []id{0x55d1, 0x55d2, 0x55d3, 0x55d4, 0x55d5, 0x55d6, 0x55d7, 0x55d8, 0x55d9, 0x55da}
	// The yaw and roll by which a flat picture is mirrored and turned.
	poseNumbers = []id{0x7673, idRoll}
)

func (s *segment) readTracks(body []byte) error {
	s.byNumber = map[int64]*track{}
	for _, e := range parse(body) {
		if e.id != idTrack {
			continue
		}
		parts := parse(e.body)
		s.removed |= source.Stated(parts.find(idName), meta.Comments)
		if kind := parts.number(idTrackType); kind != videoType && kind != audioType {
			s.removed |= meta.Other
			continue
		}
		if len(s.tracks) == source.MaxTracks {
			return &source.LimitError{What: "tracks", Limit: source.MaxTracks}
		}
		t, err := readTrack(parts, len(s.tracks))
		if err != nil {
			return err
		}
		s.tracks, s.byNumber[parts.number(idTrackNumber)] = append(s.tracks, t), t
	}
	return nil
}

func readTrack(parts elements, index int) (*track, error) {
	name := strings.TrimRight(string(parts.find(idCodecID)), "\x00")
	c, ok := codecs[name]
	switch {
	case !ok:
		return nil, source.Unsupported("a track in the codec %+.30q", name)
	case parts.find(idEncodings) != nil:
		return nil, source.Unsupported("an encrypted or compressed track")
	}
	stream, err := c.make(parts.find(idCodecPrivate))
	if err != nil {
		return nil, err
	}
	t := &track{
		Track: source.Track{Deep: stream.Deep}, index: index,
		video: parts.number(idTrackType) == videoType, opus: name == "A_OPUS", webm: c.webm, stream: stream,
		frameTime: float64(parts.number(idDefaultDuration)), delay: float64(parts.number(idCodecDelay)),
	}
	kept := [][]byte{
		buildNumber(idTrackNumber, t.number()), buildNumber(idTrackUID, t.number()), parts.numbers(idTrackType),
		build(idLanguage, []byte("und")), build(idCodecID, []byte(name)), parts.numbers(trackNumbers...),
	}
	if len(stream.Config) > 0 {
		kept = append(kept, build(idCodecPrivate, stream.Config))
	}
	if t.video {
		kept = append(kept, t.readVideo(parse(parts.find(idVideo))), t.readMappings(parts))
	} else {
		kept = append(kept, build(idAudio, parse(parts.find(idAudio)).numbers(audioNumbers...)))
	}
	t.entry = build(idTrack, kept...)
	return t, nil
}

func (t *track) readVideo(video elements) []byte {
	colour, projection := parse(video.find(idColour)), parse(video.find(idProjection))
	t.alpha, t.Transfer = video.number(idAlphaMode) != 0, int(colour.number(idTransfer))

	width, height := float64(video.number(idPixelWidth)), float64(video.number(idPixelHeight))
	if across, down := video.number(idDisplayWidth), video.number(idDisplayHeight); across > 0 && down > 0 {
		width = math.Ceil(height * float64(across) / float64(down))
	}
	t.Width, t.Height = int(min(width, math.MaxUint16)), int(min(height, math.MaxUint16))
	if math.Abs(projection.float(idRoll)) == 90 {
		t.Width, t.Height = t.Height, t.Width
	}

	mastering := unlessEmpty(idMastering, parse(colour.find(idMastering)).numbers(masteringNumbers...))
	return build(idVideo, video.numbers(videoNumbers...),
		unlessEmpty(idColour, append(colour.numbers(colourNumbers...), mastering...)),
		unlessEmpty(idProjection, projection.numbers(poseNumbers...)))
}

// readMappings keeps the declarations of Dolby Vision and of HDR10+.
func (t *track) readMappings(parts elements) (kept []byte) {
	const idValue, used, size = 0x41f0, 5, 24
	for _, e := range parts {
		if e.id != idAdditionMapping {
			continue
		}
		mapping := parse(e.body)
		switch kind, config := mapping.find(idAdditionType), mapping.find(idAdditionConfig); {
		case slices.Contains([]string{"dvcC", "dvvC", "dvwC"}, string(kind)) && len(config) >= used:
			t.stream.DolbyVision = true
			kept = append(kept, build(e.id, mapping.numbers(idValue, idAdditionType), build(idAdditionConfig, config[:used], make([]byte, size-used)))...)
		case number(kind) == hdrAddition:
			kept = append(kept, build(e.id, mapping.numbers(idValue, idAdditionType))...)
		}
	}
	return kept
}

func unlessEmpty(kind id, body []byte) []byte {
	if len(body) == 0 {
		return nil
	}
	return build(kind, body)
}
