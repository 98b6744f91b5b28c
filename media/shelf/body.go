package shelf

import (
	"context"
	"errors"
	"io"
)

var errWrongSize = errors.New("an object's body does not have its stated size")

// exactBody gives out its last bytes only once it has seen the body end there.
// An S3 server stores an object as soon as it has the stated size, so a failure
// after that would come too late.
type exactBody struct {
	ctx  context.Context
	body io.Reader
	left int64
}

func (b *exactBody) Read(p []byte) (int, error) {
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := b.body.Read(p[:min(int64(len(p)), b.left)])
	if b.left -= int64(n); b.left == 0 && err == nil {
		if _, err = io.ReadFull(b.body, make([]byte, 1)); err == nil {
			err = errWrongSize
		}
	}
	switch {
	case err == io.EOF && b.left > 0:
		return 0, errWrongSize
	case err == nil || err == io.EOF:
		return n, err
	default:
		return 0, err
	}
}

// rewindableBody lets minio-go start a request again.
type rewindableBody struct {
	*exactBody
	seeker      io.Seeker
	start, size int64
}

func (b rewindableBody) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekStart {
		return 0, errors.ErrUnsupported
	}
	b.left = b.size
	_, err := b.seeker.Seek(b.start, io.SeekStart)
	return 0, err
}
