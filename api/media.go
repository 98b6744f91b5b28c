package api

// Attachment is all that a room event knows of an image.
type Attachment struct {
	Ref       string `json:"ref"`
	MediaType string `json:"mediaType"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
}

// Upload answers an upload. Removed names the kinds of metadata that went.
type Upload struct {
	Attachment
	Bytes   int64    `json:"bytes"`
	Removed []string `json:"removed"`
}
