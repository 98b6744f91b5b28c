package chat

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// member is a person's standing in a room. The role is empty for an outsider.
type member struct{ actorID, role string }

func (room *lockedRoom) member(actorID string) (m member, err error) {
	m.actorID = actorID
	m.role, err = roomlog.Role(room.tx, room.id, actorID)
	return m, err
}

// asMember runs work on the request's room, locked, if the caller is in it.
func (s *Service) asMember(r *http.Request, work func(*lockedRoom, member) error) error {
	actorID := auth.From(r.Context()).ActorID
	if err := s.changes.Allow(actorID); err != nil {
		return err
	}
	return s.inRoom(r.Context(), httpx.Param(r, "roomId"), func(room *lockedRoom) error {
		caller, err := room.member(actorID)
		if err != nil {
			return err
		}
		if caller.role == "" {
			return roomlog.NoRoom()
		}
		return work(room, caller)
	})
}

func (room *lockedRoom) needOwner(caller member) error {
	switch {
	case caller.role == "":
		return roomlog.NoRoom()
	case room.direct:
		return directIsFixed()
	case caller.role != roomlog.Owner:
		return forbidden("not_owner", "Only an owner of the room may do this.")
	}
	return nil
}

func directIsFixed() error {
	return forbidden("direct_room", "A direct room has two fixed members, and no owner to change it.")
}

// checkPeople refuses a name that has no account in use.
func checkPeople(tx *db.Tx, actorIDs ...string) error {
	known, err := db.Column[string](tx, `SELECT id FROM accounts WHERE NOT disabled AND id`+tx.In("$1"), db.List(actorIDs))
	if err != nil {
		return err
	}
	slices.Sort(known)
	for _, actorID := range actorIDs {
		if _, found := slices.BinarySearch(known, actorID); !found {
			return api.Errorf(api.CodeNotFound, "Nobody here has the username %.64q, or that account is disabled.", actorID).
				Because("unknown_person")
		}
	}
	return nil
}

// Admit adds a person to a room on the word of by, whose right the caller has
// checked. It reports false for one who is in it already.
func Admit(tx *db.Tx, roomID, actorID, by string) (added bool, err error) {
	err = withRoom(tx, roomID, func(room *lockedRoom) error {
		if room.direct {
			return directIsFixed()
		}
		err := room.put(by, actorID, "")
		added = len(room.appended) > 0
		return err
	})
	return added, err
}

// enrol writes a member's row. Nothing earlier counts as unread for them.
func (room *lockedRoom) enrol(actorID, role string) {
	room.tx.Queue(`INSERT INTO members (room_id, actor_id, role, joined_seq, seen) VALUES ($1, $2, $3, $4, $5)`,
		room.id, actorID, role, room.lastSeq, room.messages)
}

func (room *lockedRoom) setRole(by, subject, role string) {
	room.tx.Queue(`UPDATE members SET role = $3 WHERE room_id = $1 AND actor_id = $2`, room.id, subject, role)
	change := roomlog.Demoted
	if role == roomlog.Owner {
		change = roomlog.Promoted
	}
	room.report(by, subject, change)
}

func (room *lockedRoom) report(by, subject, change string) {
	room.note(api.Event{Type: roomlog.TypeMember, ActorID: by, Subject: subject, Change: change})
	room.tx.Queue(`UPDATE members SET role_seq = $3 WHERE room_id = $1 AND actor_id = $2`, room.id, subject, room.lastSeq)
	roomlog.Changed(room.tx, room.id)
	room.relist(subject)
}

// relist has some people's apps fetch this room's entry in their list again.
func (room *lockedRoom) relist(actorIDs ...string) {
	const namesInSignal = 64 // So many usernames fit db.MaxPayload.
	for some := range slices.Chunk(actorIDs, namesInSignal) {
		room.tx.Signal(roomlog.TopicListed, room.id+" "+strings.Join(some, " "))
	}
}

func subjectOf(r *http.Request) string { return strings.ToLower(httpx.Param(r, "actorId")) }

func (s *Service) putMember(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Role string `json:"role"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if body.Role != "" && body.Role != roomlog.Owner && body.Role != roomlog.Member {
		return invalid(`A role is "owner" or "member".`)
	}
	err := s.asMember(r, func(room *lockedRoom, caller member) error {
		if err := room.needOwner(caller); err != nil {
			return err
		}
		return room.put(caller.actorID, subjectOf(r), body.Role)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// put adds a person, or changes their role. An empty role changes none.
func (room *lockedRoom) put(by, actorID, role string) error {
	subject, err := room.member(actorID)
	switch {
	case err != nil:
		return err
	case subject.role == "":
		if err := checkPeople(room.tx, actorID); err != nil {
			return err
		}
		room.enrol(actorID, cmp.Or(role, roomlog.Member))
		room.report(by, actorID, roomlog.Added)
		return nil
	case role == "" || role == subject.role:
		return nil
	case role == roomlog.Member:
		heir, err := room.heir(actorID)
		if err != nil {
			return err
		}
		if heir.role != roomlog.Owner || heir.disabled {
			return api.Errorf(api.CodeConflict, "A room needs an owner. Make someone else one first.").Because("needs_owner")
		}
	}
	room.setRole(by, actorID, role)
	return nil
}

func (s *Service) removeMember(w http.ResponseWriter, r *http.Request) error {
	err := s.asMember(r, func(room *lockedRoom, caller member) error {
		if subjectOf(r) == caller.actorID && !room.direct {
			return room.leave(caller.actorID, confirmed(r))
		}
		if err := room.needOwner(caller); err != nil {
			return err
		}
		return room.expel(caller.actorID, subjectOf(r), roomlog.Removed)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// confirmed is false for a caller who wants to ask their person before anything
// is erased. Only the locked room can say whether it would be.
func confirmed(r *http.Request) bool { return r.URL.Query().Get("confirmed") != "false" }

// expel does nothing about a person who is not in the room.
func (room *lockedRoom) expel(by, actorID, change string) error {
	room.remember(actorID, change, by)
	removed, err := room.tx.Exec(`DELETE FROM members WHERE room_id = $1 AND actor_id = $2`, room.id, actorID)
	if removed > 0 {
		room.report(by, actorID, change)
	}
	return err
}

// remember records why a member goes or, with no actorID, why all do. It keeps
// their furthest marks.
func (room *lockedRoom) remember(actorID, reason, by string) {
	room.tx.Queue(`INSERT INTO former_members AS old (room_id, actor_id, reason, by_actor, ended_at, delivered_seq, read_seq)
		SELECT room_id, actor_id, CAST($3 AS TEXT), CAST($4 AS TEXT), CAST($5 AS BIGINT), delivered_seq, read_seq
		FROM members WHERE room_id = $1 AND $2 IN ('', actor_id)
		ON CONFLICT (room_id, actor_id) DO UPDATE SET reason = excluded.reason, by_actor = excluded.by_actor, ended_at = excluded.ended_at,
			delivered_seq = CASE WHEN old.delivered_seq > excluded.delivered_seq THEN old.delivered_seq ELSE excluded.delivered_seq END,
			read_seq = CASE WHEN old.read_seq > excluded.read_seq THEN old.read_seq ELSE excluded.read_seq END`,
		room.id, actorID, reason, by, time.Now().UnixMilli())
}

// leave never strands a room: the last owner's heir takes over, and the last
// member's leaving deletes it.
func (room *lockedRoom) leave(actorID string, mayErase bool) error {
	heir, err := room.heir(actorID)
	switch {
	case err != nil:
		return err
	case heir.role == "" && !mayErase:
		return api.Errorf(api.CodeConflict, "You are the last member, so leaving deletes the room and all that it holds.").
			Because("would_erase_room")
	case heir.role == "":
		return room.close(actorID)
	}
	if err := room.expel(actorID, actorID, roomlog.Left); err != nil {
		return err
	}
	if heir.role != roomlog.Owner {
		room.setRole(actorID, heir.actorID, roomlog.Owner)
	}
	return nil
}
