package chat

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	roleOwner  = "owner"
	roleMember = "member"
)

// The changes that a member event reports.
const (
	changeAdded    = "added"
	changeRemoved  = "removed"
	changeLeft     = "left"
	changePromoted = "promoted"
	changeDemoted  = "demoted"
)

// member is a person's standing in a room. The role is empty for an outsider.
type member struct{ actorID, role string }

func findMember(q db.Querier, roomID, actorID string) (member, error) {
	m := member{actorID: actorID}
	err := q.QueryRow(`SELECT role FROM members WHERE room_id = $1 AND actor_id = $2`, roomID, actorID).Scan(&m.role)
	if errors.Is(err, db.ErrNoRows) {
		return m, nil
	}
	return m, err
}

// asMember runs work on the request's room, locked, if the caller is in it.
func (s *Service) asMember(r *http.Request, work func(*roomLog, member) error) error {
	actorID := auth.From(r.Context()).ActorID
	if err := s.changes.Allow(actorID); err != nil {
		return err
	}
	return s.inRoom(r.Context(), httpx.Param(r, "roomId"), func(room *roomLog) error {
		caller, err := findMember(room.tx, room.id, actorID)
		if err != nil {
			return err
		}
		if caller.role == "" {
			return noRoom()
		}
		return work(room, caller)
	})
}

func (room *roomLog) needOwner(caller member) error {
	switch {
	case room.direct:
		return forbidden("A direct room has two fixed members, and no owner to change it.")
	case caller.role != roleOwner:
		return forbidden("Only an owner of the room may do this.")
	}
	return nil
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
			return api.Errorf(api.CodeNotFound, "Nobody here has the username %.64q, or that account is disabled.", actorID)
		}
	}
	return nil
}

// admit adds a member, for whom nothing earlier counts as unread.
func (room *roomLog) admit(actorID, role string) {
	room.tx.Queue(`INSERT INTO members (room_id, actor_id, role, joined_seq, seen) VALUES ($1, $2, $3, $4, $5)`,
		room.id, actorID, role, room.lastSeq, room.messages)
}

func (room *roomLog) setRole(by, subject, role string) {
	room.tx.Queue(`UPDATE members SET role = $3 WHERE room_id = $1 AND actor_id = $2`, room.id, subject, role)
	change := changeDemoted
	if role == roleOwner {
		change = changePromoted
	}
	room.report(by, subject, change)
}

func (room *roomLog) report(by, subject, change string) {
	room.append(record{Event: api.Event{Type: typeMember, MessageID: db.NewID(), ActorID: by, Subject: subject, Change: change}})
	room.tx.Signal(topicRoom, room.id)
	room.tx.Signal(topicPerson, subject)
}

// heir returns the member with the best claim to own the room, apart from one:
// an owner, or else the longest-standing person. Its role is empty if there is none.
func (room *roomLog) heir(except string) (member, error) {
	var m member
	err := room.tx.QueryRow(`SELECT m.actor_id, m.role FROM members m JOIN accounts a ON a.id = m.actor_id
		WHERE m.room_id = $1 AND m.actor_id <> $2
		ORDER BY a.disabled, m.role = 'owner' DESC, a.bot, m.joined_seq, m.actor_id LIMIT 1`, room.id, except).Scan(&m.actorID, &m.role)
	if errors.Is(err, db.ErrNoRows) {
		return m, nil
	}
	return m, err
}

func subjectOf(r *http.Request) string { return strings.ToLower(httpx.Param(r, "actorId")) }

func (s *Service) putMember(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Role string `json:"role"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if body.Role != "" && body.Role != roleOwner && body.Role != roleMember {
		return invalid(`A role is "owner" or "member".`)
	}
	err := s.asMember(r, func(room *roomLog, caller member) error {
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
func (room *roomLog) put(by, actorID, role string) error {
	subject, err := findMember(room.tx, room.id, actorID)
	switch {
	case err != nil:
		return err
	case subject.role == "":
		if err := checkPeople(room.tx, actorID); err != nil {
			return err
		}
		room.admit(actorID, cmp.Or(role, roleMember))
		room.report(by, actorID, changeAdded)
		return nil
	case role == "" || role == subject.role:
		return nil
	case role == roleMember:
		heir, err := room.heir(actorID)
		if err != nil {
			return err
		}
		if heir.role != roleOwner {
			return api.Errorf(api.CodeConflict, "A room needs an owner. Make someone else one first.")
		}
	}
	room.setRole(by, actorID, role)
	return nil
}

func (s *Service) removeMember(w http.ResponseWriter, r *http.Request) error {
	err := s.asMember(r, func(room *roomLog, caller member) error {
		if subjectOf(r) == caller.actorID && !room.direct {
			return room.leave(caller.actorID)
		}
		if err := room.needOwner(caller); err != nil {
			return err
		}
		return room.expel(caller.actorID, subjectOf(r), changeRemoved)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// expel does nothing about a person who is not in the room.
func (room *roomLog) expel(by, actorID, change string) error {
	removed, err := room.tx.Exec(`DELETE FROM members WHERE room_id = $1 AND actor_id = $2`, room.id, actorID)
	if removed > 0 {
		room.report(by, actorID, change)
	}
	return err
}

// leave never strands a room: the last owner's heir takes over, and the last
// member's leaving deletes it.
func (room *roomLog) leave(actorID string) error {
	heir, err := room.heir(actorID)
	if err != nil {
		return err
	}
	if heir.role == "" {
		return room.close()
	}
	if err := room.expel(actorID, actorID, changeLeft); err != nil {
		return err
	}
	if heir.role != roleOwner {
		room.setRole(actorID, heir.actorID, roleOwner)
	}
	return nil
}
