package api

import "strings"

// The kinds of attachment. A message's kind is that of its first attachment.
const (
	KindImage = "image"
	KindVideo = "video"
	KindAudio = "audio"
	KindFile  = "file"
)

// KindOf returns the kind of an attachment with that media type. A file's is
// always application/octet-stream, whatever it holds.
func KindOf(mediaType string) string {
	switch kind, _, _ := strings.Cut(mediaType, "/"); kind {
	case KindImage, KindVideo, KindAudio:
		return kind
	default:
		return KindFile
	}
}

// Attachment is all that a room event knows of a picture, a clip or a file.
// Audio and files have no width or height.
type Attachment struct {
	Ref        string `json:"ref"`
	MediaType  string `json:"mediaType"`
	Width      int    `json:"width"`
	Height     int    `json:"height"`
	DurationMs int64  `json:"durationMs,omitempty"`
}

// MediaInfo is what the store knows of an attachment.
type MediaInfo struct {
	Attachment
	Bytes int64  `json:"bytes"`
	Kind  string `json:"kind"`
	// Cleaned is false for a file, which is stored as it came.
	Cleaned bool `json:"cleaned"`
	// Name is a file's. A picture or a clip keeps none.
	Name string `json:"name,omitempty"`
	// Poster means that a video has the sizes thumb and tiny.
	Poster bool `json:"poster,omitempty"`
	// Converting means that a clip's size display is still being made. Until
	// then it is the original.
	Converting bool `json:"converting,omitempty"`
}

// Upload answers an upload with the fields of MediaInfo, and with the kinds of
// metadata that were Removed.
type Upload struct {
	Attachment
	Bytes      int64    `json:"bytes"`
	Removed    []string `json:"removed"`
	Kind       string   `json:"kind"`
	Cleaned    bool     `json:"cleaned"`
	Name       string   `json:"name,omitempty"`
	Poster     bool     `json:"poster,omitempty"`
	Converting bool     `json:"converting,omitempty"`
}

// MediaLimits tells a person what they may upload. Sizes are in bytes.
type MediaLimits struct {
	// MaxUpload is the limit for a picture, and MaxFile that for a clip or a file.
	MaxUpload      int64 `json:"maxUpload"`
	MaxFile        int64 `json:"maxFile"`
	MaxAttachments int   `json:"maxAttachments"`
	// Quota is 0 if there is none.
	Quota int64 `json:"quota"`
	Used  int64 `json:"used"`
	// Room is the largest file that the quota and the server's disk allow now.
	Room int64 `json:"room"`
	// Posters means that the server makes the posters of videos.
	Posters bool `json:"posters"`
}
