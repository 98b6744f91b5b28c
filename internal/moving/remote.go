package moving

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/archive"
)

const (
	blockSize = 1 << 20
	// keptBlocks holds the text of most chats, which is read three times.
	keptBlocks = 16
)

var errAppGone = errors.New("the app has closed the import's socket")

// span is a part of one of the app's files, which it answers with a binary frame.
type span struct {
	File   int   `json:"file"`
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// remote reads the files that the app holds. It is for one goroutine.
type remote struct {
	ctx  context.Context
	conn *websocket.Conn
	// blocks has the one that was last used at its end.
	blocks []block
}

type block struct {
	span
	data []byte
}

func (r *remote) bundle(asked importRequest) (*archive.Bundle, error) {
	if len(asked.Files) > archive.MaxFiles {
		return nil, archive.TooManyFiles()
	}
	var files []archive.File
	for i, f := range asked.Files {
		if f.Size < 0 || f.Size > 1<<44 {
			return nil, api.Errorf(api.CodeInvalid, "A file's size is a number of bytes.")
		}
		if asked.Folder == "" && len(asked.Files) == 1 {
			return archive.FromFile(f.Path, remoteFile{r, i, f.Size}, f.Size)
		}
		files = append(files, archive.Whole(f.Path, remoteFile{r, i, f.Size}, f.Size))
	}
	return archive.FromFiles(asked.Folder, files), nil
}

func (r *remote) fetch(wanted span) ([]byte, error) {
	if i := slices.IndexFunc(r.blocks, func(b block) bool { return b.span == wanted }); i >= 0 {
		found := r.blocks[i]
		r.blocks = append(slices.Delete(r.blocks, i, i+1), found)
		return found.data, nil
	}
	if err := send(r.ctx, r.conn, frame{Type: "read", span: &wanted}); err != nil {
		return nil, err
	}
	data, err := receive(r.ctx, r.conn, blockSize)
	if err != nil || int64(len(data)) != wanted.Length {
		return nil, errAppGone
	}
	if len(r.blocks) == keptBlocks {
		r.blocks = slices.Delete(r.blocks, 0, 1)
	}
	r.blocks = append(r.blocks, block{wanted, data})
	return data, nil
}

type remoteFile struct {
	*remote
	index int
	size  int64
}

func (f remoteFile) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= f.size {
			return n, io.EOF
		}
		start := at - at%blockSize
		data, err := f.fetch(span{f.index, start, min(blockSize, f.size-start)})
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data[at-start:])
	}
	return n, nil
}
