package chat

import (
	"context"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

func (s *Service) LimitEvents(l *httpx.Limiter) { s.events = l }

func (s *Service) ExpireSome(ctx context.Context) (bool, error) { return s.expireSome(ctx, time.Now()) }

// AppendSilently commits a message of which no socket is told.
func AppendSilently(tx *db.Tx, roomID, text string) error {
	rooms, err := lockRooms(tx, roomID)
	room := rooms[roomID]
	room.note(api.Event{Type: roomlog.TypeMessage, ActorID: "ana", Text: text})
	room.save()
	return err
}
