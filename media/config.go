package media

import (
	"bytes"
	"cmp"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/hagaki/hagaki/internal/memory"
	"github.com/hagaki/hagaki/media/shelf"
)

const (
	defaultMaxUpload = 64 << 20
	defaultMaxFile   = 2 << 30
)

// Config holds the flags for attachments. Its zero value is the defaults.
type Config struct {
	shelf.Config `embed:""`

	DecodeMemory ByteSize `name:"decode-memory" placeholder:"SIZE" help:"Most memory that decoding pictures may take. One that needs more is refused. Without it, half of what the process may use, up to 2GiB."`
	MaxUpload    ByteSize `name:"max-upload" default:"64MiB" help:"Largest picture that may be uploaded."`
	MaxFile      ByteSize `name:"max-file" default:"2GiB" help:"Largest clip or file that may be uploaded."`
	Quota        ByteSize `name:"quota" default:"0" help:"Storage for each person's attachments, such as 5GiB. 0 is no limit."`
	FFmpeg       string   `name:"ffmpeg" placeholder:"PATH" help:"The optional ffmpeg, which makes posters and converts clips. Without it, one on PATH. The word off uses none."`
}

func (c Config) withDefaults() (Config, error) {
	c.DecodeMemory = cmp.Or(c.DecodeMemory, ByteSize(min(2<<30, memory.Decoders.Bytes())))
	c.MaxUpload, c.MaxFile = cmp.Or(c.MaxUpload, defaultMaxUpload), cmp.Or(c.MaxFile, defaultMaxFile)
	if c.S3Endpoint != "" && c.MaxFile > shelf.MaxS3Object {
		return c, fmt.Errorf("--max-file may be at most %s with an S3 shelf", ByteSize(shelf.MaxS3Object))
	}
	return c, nil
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
