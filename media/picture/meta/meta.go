// Package meta reads the metadata that cleaning throws away (EXIF, XMP, IPTC),
// to tell the sender what went and to rescue the two facts that affect how a
// picture looks. Nothing here decides what is kept, so a block that it
// misreads is misreported but never leaked.
package meta

// Kinds is a set of the kinds of information found in a file.
type Kinds uint16

// The kinds, in the order in which they are reported.
const (
	Location Kinds = 1 << iota
	Device
	Owner
	Time
	Comments
	Thumbnail
	DepthMap
	GainMap
	MotionVideo
	TrailingData
	Other
)

var names = [...]string{
	"location", "device", "owner", "time", "comments", "thumbnail",
	"depth-map", "gain-map", "motion-video", "trailing-data", "other",
}

// Names returns the kinds as the upload's answer spells them. It is never nil.
func (k Kinds) Names() []string {
	found := []string{}
	for i, name := range names {
		if k&(1<<i) != 0 {
			found = append(found, name)
		}
	}
	return found
}

// OrOther returns k, or Other for a block in which nothing was recognised.
func (k Kinds) OrOther() Kinds {
	if k == 0 {
		return Other
	}
	return k
}
