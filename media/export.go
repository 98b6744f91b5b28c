package media

import (
	"cmp"
	"context"
	"io"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/format"
)

// mayExport adds to mayRead what the person sent to a room that they have left.
var mayExport = mayRead + ` OR i.state = 'claimed' AND i.actor_id = $2`

// Info describes an attachment that actorID may read or has sent. Any other is not_found.
func (s *Service) Info(ctx context.Context, actorID, ref string) (api.MediaInfo, error) {
	a, err := s.find(ctx, ref, actorID, mayExport)
	if err != nil {
		return api.MediaInfo{}, err
	}
	return s.infoOf(a), nil
}

// Open reads a size of an attachment, or with "" the original, as Info allows.
// An object that the shelf has cut short ends in an error.
func (s *Service) Open(ctx context.Context, actorID, ref, size string) (io.ReadCloser, error) {
	a, err := s.find(ctx, ref, actorID, mayExport)
	if err != nil {
		return nil, err
	}
	c, err := s.contentOf(ctx, a, cmp.Or(size, format.Original))
	if err != nil {
		return nil, err
	}
	body, err := s.open(ctx, c, 0)
	if err != nil {
		return nil, err
	}
	return &whole{body, c.bytes}, nil
}

type whole struct {
	io.ReadCloser
	left int64
}

func (w *whole) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if w.left -= int64(n); err == io.EOF && w.left > 0 { //nolint:errorlint // Only a bare EOF is the end.
		err = shelfFailed(io.ErrUnexpectedEOF)
	}
	return n, err
}
