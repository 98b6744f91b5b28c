package chat

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A listing picks rooms from one person's list.
type listing struct {
	// only, if set, has the IDs wanted.
	only []string
	// The list goes on after the room with this time of activity and ID.
	active int64
	roomID string
	// limit is 0 for the whole list.
	limit int64
}

func parseListing(r *http.Request) (l listing, err error) {
	query := r.URL.Query()
	l = listing{only: query["roomId"], active: math.MaxInt64}
	if len(l.only) > roomlog.MaxPage {
		return l, api.Errorf(api.CodeTooLarge, "One call may name at most %d rooms.", roomlog.MaxPage)
	}
	if !httpx.Storable(strings.Join(l.only, " ") + query.Get("before")) {
		return l, invalid("The parameters must be UTF-8 text without NUL.")
	}
	if before := query.Get("before"); before != "" {
		var active string
		active, l.roomID, _ = strings.Cut(before, ".")
		if l.active, err = strconv.ParseInt(active, 10, 64); err != nil {
			return l, invalid(`The parameter "before" must be the "next" of an earlier answer.`)
		}
	}
	l.limit, err = httpx.Int(r, "limit", 0, 1, roomlog.MaxPage)
	return l, err
}

func (s *Service) listRooms(w http.ResponseWriter, r *http.Request) error {
	l, err := parseListing(r)
	if err != nil {
		return err
	}
	caller := auth.From(r.Context())
	var list api.RoomList
	err = s.db.Read(r.Context(), func(tx *db.Tx) (err error) {
		if list.Rooms, list.Next, err = l.read(tx, caller); err != nil {
			return err
		}
		if l.only != nil {
			list.Gone, err = goneRooms(tx, caller.ActorID, l.only)
		}
		return cmp.Or(err, tx.QueryRow(`SELECT CAST(COALESCE(SUM(r.messages - m.seen), 0) AS BIGINT)
			FROM members m JOIN rooms r ON r.id = m.room_id WHERE m.actor_id = $1`, caller.ActorID).Scan(&list.Unread))
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, list)
}

// read returns the rooms, the most recently active first, and where the list goes on.
func (l listing) read(tx *db.Tx, caller auth.Session) (rooms []api.Room, next string, err error) {
	const active = `COALESCE(e.created_at, r.last_time)`
	rest, args := ``, []any{caller.ActorID, l.active, l.roomID}
	if l.only != nil {
		rest, args = ` AND m.room_id`+tx.In("$4"), append(args, db.List(l.only))
	}
	if rest += ` ORDER BY ` + active + ` DESC, r.id DESC`; l.limit > 0 {
		rest += ` LIMIT ` + strconv.FormatInt(l.limit+1, 10)
	}
	type row struct {
		api.Room
		active int64
		last   string
	}
	rows, err := db.All(tx, func(r *row) []any {
		return []any{
			&r.RoomID, &r.Name, &r.Peer, &r.Epoch, &r.LastSeq, &r.Unread, &r.ReadSeq, &r.JoinedSeq,
			&r.Role, &r.MaxLevel, &r.RetentionSeconds, &r.active, &r.last,
		}
	}, `SELECT r.id, COALESCE(peer.display_name, r.name), COALESCE(peer.id, ''), r.epoch, r.last_seq, r.messages - m.seen,
			m.read_seq, m.joined_seq, m.role, r.max_level, r.retention, `+active+`, CASE WHEN e.seq > r.expired_seq THEN e.id ELSE '' END
		FROM `+roomlog.Memberships+` LEFT JOIN events e ON e.room_id = r.id AND e.seq = r.last_message
		WHERE m.actor_id = $1 AND (`+active+`, r.id) < ($2, $3)`+rest, args...)
	if err != nil {
		return nil, "", err
	}
	if l.limit > 0 && int64(len(rows)) > l.limit {
		rows = rows[:l.limit]
		next = fmt.Sprintf("%d.%s", rows[l.limit-1].active, rows[l.limit-1].RoomID)
	}
	rooms, lastIDs := make([]api.Room, len(rows)), make([]string, len(rows))
	for i, r := range rows {
		r.Direct, r.ReadSeq = r.Peer != "", max(r.ReadSeq, r.JoinedSeq)
		rooms[i], lastIDs[i] = r.Room, r.last
	}
	return rooms, next, addLast(tx, rooms, lastIDs, caller.DeviceID)
}

// addLast gives rooms their newest messages. Once their text amounts to a page,
// the rest get only its start, so that a long list of long messages stays small.
func addLast(tx *db.Tx, rooms []api.Room, lastIDs []string, deviceID string) error {
	const step, start = 50, 200
	bytes := 0
	for from := 0; from < len(rooms); from += step {
		ids := lastIDs[from:min(from+step, len(rooms))]
		found, err := roomlog.Records(tx, `WHERE e.id`+tx.In("$1"), db.List(ids))
		if err != nil {
			return err
		}
		for i := range found {
			room := &rooms[from+slices.Index(ids, found[i].MessageID)]
			room.Last = new(found[i].SeenBy(deviceID))
			room.Last.Epoch = room.Epoch
			if bytes += len(room.Last.Text); bytes > roomlog.MaxRunBytes {
				room.Last.Text = fmt.Sprintf("%.*s", start, room.Last.Text)
			}
		}
	}
	return nil
}

func goneRooms(tx *db.Tx, actorID string, among []string) ([]api.GoneRoom, error) {
	return db.All(tx, func(g *api.GoneRoom) []any { return []any{&g.RoomID, &g.Reason, &g.By} },
		`SELECT f.room_id, f.reason, f.by_actor FROM former_members f WHERE f.actor_id = $1 AND f.room_id`+tx.In("$2")+`
		AND NOT `+roomlog.HasMember("f.room_id", "f.actor_id"), actorID, db.List(among))
}

func (s *Service) getRoom(w http.ResponseWriter, r *http.Request) error {
	return s.answerRoom(w, r, http.StatusOK, httpx.Param(r, "roomId"))
}

// answerRoom answers with one of the caller's rooms, and its members.
func (s *Service) answerRoom(w http.ResponseWriter, r *http.Request, status int, roomID string) error {
	var room api.Room
	err := s.db.Read(r.Context(), func(tx *db.Tx) error {
		rooms, _, err := listing{only: []string{roomID}, active: math.MaxInt64}.read(tx, auth.From(r.Context()))
		if err != nil {
			return err
		}
		if len(rooms) == 0 {
			return roomlog.NoRoom()
		}
		room = rooms[0]
		room.Members, err = db.All(tx, func(m *api.Member) []any { return []any{&m.ActorID, &m.DisplayName, &m.Role, &m.Bot, &m.Disabled} },
			`SELECT m.actor_id, a.display_name, m.role, a.bot, a.disabled FROM members m JOIN accounts a ON a.id = m.actor_id
			WHERE m.room_id = $1 ORDER BY m.actor_id`, roomID)
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, status, room)
}
