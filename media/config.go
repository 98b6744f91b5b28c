package media

import (
	"bytes"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/hagaki/hagaki/media/shelf"
)

const (
	defaultDecodeMemory = 2 << 30
	defaultMaxUpload    = 64 << 20
)

// Config holds the flags for images. Its zero value is the defaults.
type Config struct {
	shelf.Config `embed:""`

	DecodeMemory ByteSize `name:"decode-memory" default:"2GiB" help:"Most memory that decoding images may take. An image that needs more is refused."`
	MaxUpload    ByteSize `name:"max-upload" default:"64MiB" help:"Largest file that may be uploaded."`
	Quota        ByteSize `name:"quota" default:"0" help:"Storage for each person's images, such as 5GiB. 0 is no limit."`
}

// ByteSize is a number of bytes, written like 64MiB or 1.5 GB.
type ByteSize int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *ByteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	// ParseBytes drops commas, and so would take 1,5GB for 15GB.
	if err != nil || n >= math.MaxInt64 || bytes.ContainsRune(text, ',') {
		return fmt.Errorf("%q is not a size such as 64MiB or 1.5GB", text)
	}
	*b = ByteSize(n)
	return nil
}

func (b ByteSize) String() string { return humanize.IBytes(uint64(b)) }
