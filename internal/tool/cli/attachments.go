package cli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/hagaki/hagaki/client"
)

const (
	// maxPiped bounds an attachment that must be held in memory to be sent twice.
	maxPiped = 256 << 20
	// An upload that has not moved for uploadLife has long expired.
	uploadLife = 7 * 24 * time.Hour
)

// attachment is one file of a send. It keeps the ID of its upload under the
// configuration folder, so that the same command goes on after a kill.
type attachment struct {
	io.ReadSeeker
	path string
	// version tells this file, as it is now, from any other. It is empty for a pipe.
	version string
	// record is the path of the file with the upload's ID, or empty.
	record string
}

// Name is what the client calls the attachment in an error.
func (a *attachment) Name() string { return a.path }

func openAttachment(ctx context.Context, t console, flag, path string) (*attachment, error) {
	stream := t.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usagef("%s: %v", flag, err)
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			absolute, _ := filepath.Abs(path) // The file has been opened, so there is a working folder.
			return &attachment{ReadSeeker: file, path: path, version: fmt.Sprintln(flag, absolute, info.Size(), info.ModTime().UnixNano())}, nil
		}
		defer file.Close()
		stream = file
	}
	data, err := unlessInterrupted(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(stream, maxPiped+1)) })
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, usagef("%s: %v", flag, err)
	case len(data) > maxPiped:
		return nil, usagef("%s: a pipe may hold at most %d MiB; name a file", flag, maxPiped>>20)
	}
	return &attachment{ReadSeeker: bytes.NewReader(data), path: path}, nil
}

func (a *attachment) close() {
	if file, ok := a.ReadSeeker.(io.Closer); ok {
		_ = file.Close() // It was only read.
	}
}

// resumeWith ties the attachment's upload to a session and a purpose. Two
// commands that send one file to two rooms at once must not share an upload.
func (a *attachment) resumeWith(c *client.Client, purpose string) {
	if dir, err := os.UserConfigDir(); err == nil && a.version != "" {
		a.record = filepath.Join(dir, "hagaki", "uploads", fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, c.Token(), purpose, a.version))))
	}
}

// Upload implements client.Resumable.
func (a *attachment) Upload() string {
	id, _ := os.ReadFile(a.record) // Without one, the upload starts afresh.
	return string(id)
}

// Remember implements client.Resumable. If it fails, a later run starts afresh.
func (a *attachment) Remember(upload string) {
	if a.record == "" {
		return
	}
	if upload == "" {
		_ = os.Remove(a.record)
		return
	}
	dir := filepath.Dir(a.record)
	others, _ := os.ReadDir(dir)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > uploadLife {
			_ = os.Remove(filepath.Join(dir, other.Name()))
		}
	}
	if os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(a.record, []byte(upload), 0o600)
	}
}
