package chat

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// roomsOf reads the caller's rooms, or just one, the most recently active first.
func roomsOf(tx *db.Tx, caller auth.Session, only ...string) ([]api.Room, error) {
	where, args := `m.actor_id = $1`, []any{caller.ActorID}
	if len(only) > 0 {
		where, args = where+` AND m.room_id = $2`, append(args, only[0])
	}
	type row struct {
		api.Room
		joined, active int64
	}
	rows, err := db.All(tx, func(r *row) []any {
		return []any{
			&r.RoomID, &r.Name, &r.Peer, &r.Epoch, &r.LastSeq, &r.Unread, &r.ReadSeq, &r.joined,
			&r.Role, &r.MaxLevel, &r.RetentionSeconds, &r.active,
		}
	}, `SELECT r.id, COALESCE(a.display_name, r.name), COALESCE(a.id, ''), r.epoch, r.last_seq, r.messages - m.seen,
			m.read_seq, m.joined_seq, m.role, r.max_level, r.retention, r.last_time
		FROM members m JOIN rooms r ON r.id = m.room_id
		LEFT JOIN accounts a ON a.id = CASE WHEN r.pair IS NOT NULL THEN
			(SELECT p.actor_id FROM members p WHERE p.room_id = r.id AND p.actor_id <> m.actor_id) END
		WHERE `+where, args...)
	if err != nil {
		return nil, err
	}
	newest, err := records(tx, `JOIN rooms r ON e.room_id = r.id AND e.seq = r.last_message
		JOIN members m ON m.room_id = r.id WHERE `+where, args...)
	if err != nil {
		return nil, err
	}
	last := make(map[string]api.Event, len(newest))
	for i := range newest {
		last[newest[i].RoomID] = newest[i].seenBy(caller.DeviceID)
	}
	for i := range rows {
		r := &rows[i]
		r.Direct, r.ReadSeq = r.Peer != "", max(r.ReadSeq, r.joined)
		if event, ok := last[r.RoomID]; ok {
			event.Epoch = r.Epoch
			r.Last, r.active = &event, event.Time.UnixMilli()
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.active, a.active), strings.Compare(b.RoomID, a.RoomID))
	})
	rooms := make([]api.Room, len(rows))
	for i := range rows {
		rooms[i] = rows[i].Room
	}
	return rooms, nil
}

func (s *Service) listRooms(w http.ResponseWriter, r *http.Request) error {
	var rooms []api.Room
	err := s.db.Read(r.Context(), func(tx *db.Tx) (err error) {
		rooms, err = roomsOf(tx, auth.From(r.Context()))
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"rooms": rooms})
}

func (s *Service) getRoom(w http.ResponseWriter, r *http.Request) error {
	return s.answerRoom(w, r, http.StatusOK, httpx.Param(r, "roomId"))
}

// answerRoom answers with one of the caller's rooms, and its members.
func (s *Service) answerRoom(w http.ResponseWriter, r *http.Request, status int, roomID string) error {
	var room api.Room
	err := s.db.Read(r.Context(), func(tx *db.Tx) error {
		rooms, err := roomsOf(tx, auth.From(r.Context()), roomID)
		if err != nil {
			return err
		}
		if len(rooms) == 0 {
			return noRoom()
		}
		room = rooms[0]
		room.Members, err = db.All(tx, func(m *api.Member) []any { return []any{&m.ActorID, &m.DisplayName, &m.Role} },
			`SELECT m.actor_id, a.display_name, m.role FROM members m JOIN accounts a ON a.id = m.actor_id
			WHERE m.room_id = $1 ORDER BY m.actor_id`, roomID)
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, status, room)
}
