package moving

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
)

// member does for one person, inside the server, what the Go client does from
// outside. It is an importer.Target.
type member struct {
	*Service
	actorID string
}

// History asks at every page whether the person is still in the room.
func (m member) History(ctx context.Context, roomID string) iter.Seq2[api.Event, error] {
	return m.runs(ctx, func(q db.Querier, after int64) ([]api.Event, error) {
		head, err := roomlog.MemberHead(q, roomID, m.actorID)
		if err != nil {
			return nil, err
		}
		page, err := head.Page(q, roomlog.Window{Seq: after, Limit: roomlog.MaxPage, Forward: true}, "")
		return page.Messages, err
	})
}

// runs yields what next reads after the last seq, until that is nothing. No
// transaction is open while it yields.
func (m member) runs(ctx context.Context, next func(q db.Querier, after int64) ([]api.Event, error)) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for after := int64(0); ; {
			var run []api.Event
			err := m.db.Read(ctx, func(tx *db.Tx) (err error) {
				run, err = next(tx, after)
				return err
			})
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			if len(run) == 0 {
				return
			}
			for _, event := range run {
				if after = event.Seq; !yield(event, nil) {
					return
				}
			}
		}
	}
}

func (m member) MakeRoom(ctx context.Context, asked api.NewRoom) (room api.Room, err error) {
	room.RoomID, _, err = m.chat.MakeRoom(ctx, m.actorID, asked)
	return room, err
}

func (m member) ImportProgress(ctx context.Context, roomID string) (api.ImportProgress, error) {
	return m.chat.ImportProgress(ctx, m.actorID, roomID)
}

func (m member) Import(ctx context.Context, roomID string, batch api.Import) (api.ImportProgress, error) {
	return m.chat.Import(ctx, m.actorID, roomID, batch)
}

func (m member) Upload(ctx context.Context, content io.ReadSeeker) (api.Upload, error) {
	return m.receive(ctx, media.Incoming{}, content)
}

func (m member) UploadFile(ctx context.Context, name string, content io.ReadSeeker) (api.Upload, error) {
	return m.receive(ctx, media.Incoming{AsFile: true, Name: name}, content)
}

// receive waits out the rate limit, which an import of many small pictures meets.
func (m member) receive(ctx context.Context, in media.Incoming, content io.ReadSeeker) (upload api.Upload, err error) {
	in.ActorID, in.Body = m.actorID, content
	if in.Size, err = content.Seek(0, io.SeekEnd); err != nil {
		return upload, err
	}
	for {
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return upload, err
		}
		upload, err = m.media.Receive(ctx, in)
		refusal, refused := errors.AsType[*api.Error](err)
		if !refused || refusal.Code != api.CodeRateLimited || !bell.Sleep(ctx, max(refusal.RetryAfter, 100*time.Millisecond)) {
			return upload, err
		}
	}
}

func (m member) Discard(ctx context.Context, refs ...string) {
	for _, ref := range refs {
		_ = m.media.Discard(ctx, m.actorID, ref) // Or else it expires.
	}
}
