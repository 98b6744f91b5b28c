// Package roomlog owns the form in which rooms are stored, and reads them:
// who is in a room, and what its log holds. Only package chat writes them. It
// lies below media and notify, so that they can ask it directly.
package roomlog

import (
	"errors"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// The roles in a room.
const (
	Owner  = "owner"
	Member = "member"
)

// The signals that follow a change, with their payloads.
const (
	TopicAppended = "chat.appended" // A room and its last seq.
	TopicChanged  = "chat.room"     // A room whose settings or members changed.
	TopicClosed   = "chat.closed"   // A room that was deleted.
	TopicListed   = "chat.listed"   // A room, then people in whose room lists it changed.
	TopicReceipt  = "chat.receipt"  // A room, a person, a receipt's state and its seq.
)

// Changed has members' open apps fetch a room again, once tx commits.
func Changed(tx *db.Tx, roomID string) { tx.Signal(TopicChanged, roomID) }

// NoRoom is the answer for a room that the caller is not in, whether or not it exists.
func NoRoom() error {
	return api.Errorf(api.CodeNotFound, "There is no such room, or you are not in it.").Because("no_room")
}

func orNoRoom(err error) error {
	if errors.Is(err, db.ErrNoRows) {
		return NoRoom()
	}
	return err
}

// Role returns a person's role in a room, which is empty for an outsider.
func Role(q db.Querier, roomID, actorID string) (role string, err error) {
	err = q.QueryRow(`SELECT role FROM members WHERE room_id = $1 AND actor_id = $2`, roomID, actorID).Scan(&role)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	return role, err
}

// HasMember returns the SQL condition that a person is in a room, given an
// expression for the ID of each.
func HasMember(roomID, actorID string) string {
	return `EXISTS (SELECT 1 FROM members WHERE members.room_id = ` + roomID + ` AND members.actor_id = ` + actorID + `)`
}

// Standing is a member's place in a room.
type Standing struct {
	Role string
	// Since differs each time that the person gains Role anew.
	Since int64
	// RoomName is the other person's name in a direct room.
	RoomName string
	Direct   bool
}

// StandingOf fails with NoRoom for an outsider.
func StandingOf(q db.Querier, roomID, actorID string) (s Standing, err error) {
	err = q.QueryRow(`SELECT m.role, m.role_seq, COALESCE(peer.display_name, r.name), r.pair IS NOT NULL
		FROM `+Memberships+` WHERE m.room_id = $1 AND m.actor_id = $2`, roomID, actorID).Scan(&s.Role, &s.Since, &s.RoomName, &s.Direct)
	return s, orNoRoom(err)
}

// Memberships is SQL that joins members "m" to their rooms "r" and, in a direct
// room, to the other person's account "peer".
const Memberships = `members m JOIN rooms r ON r.id = m.room_id
	LEFT JOIN accounts peer ON peer.id = CASE WHEN r.pair IS NOT NULL THEN
		(SELECT p.actor_id FROM members p WHERE p.room_id = r.id AND p.actor_id <> m.actor_id) END`

// LockStanding is StandingOf that stays true until tx ends.
func LockStanding(tx *db.Tx, roomID, actorID string) (Standing, error) {
	if err := tx.QueryRow(`SELECT 1 FROM rooms WHERE id = $1`+tx.ForUpdate(), roomID).Scan(new(int)); err != nil {
		return Standing{}, orNoRoom(err)
	}
	return StandingOf(tx, roomID, actorID)
}

// NameFor returns what a member calls a room.
func NameFor(q db.Querier, roomID, actorID string) (string, error) {
	s, err := StandingOf(q, roomID, actorID)
	return s.RoomName, err
}

// Room is what is the same for all of a room's members. A direct room has no Name.
type Room struct {
	ID, Name string
	Direct   bool
	MaxLevel api.Level
}

// Describe checks no permission. It fails with NoRoom if the room is gone.
func Describe(q db.Querier, roomID string) (Room, error) {
	r := Room{ID: roomID}
	err := q.QueryRow(`SELECT name, pair IS NOT NULL, max_level FROM rooms WHERE id = $1 AND NOT deleted`,
		roomID).Scan(&r.Name, &r.Direct, &r.MaxLevel)
	return r, orNoRoom(err)
}

// EverIn lists, by ID, the rooms still there that a person is or has been in.
func EverIn(q db.Querier, actorID string) ([]string, error) {
	return db.Column[string](q, `SELECT room_id FROM members WHERE actor_id = $1
		UNION SELECT room_id FROM former_members WHERE actor_id = $1 AND reason <> 'deleted' ORDER BY 1`, actorID)
}

// Marks is how far one person has got in a room.
type Marks struct {
	ActorID   string `json:"actorId"`
	Delivered int64  `json:"delivered"`
	Read      int64  `json:"read"`
}

// MarksIn returns the marks that viewer may see: their own, and those of people
// who share theirs. What someone read stays read after they have gone.
func MarksIn(q db.Querier, roomID, viewer string) ([]Marks, error) {
	return db.All(q, func(m *Marks) []any { return []any{&m.ActorID, &m.Delivered, &m.Read} },
		`SELECT a.id, MAX(m.delivered_seq), MAX(m.read_seq) FROM (
			SELECT actor_id, delivered_seq, read_seq FROM members WHERE room_id = $1 AND delivered_seq > 0
			UNION ALL SELECT actor_id, delivered_seq, read_seq FROM former_members WHERE room_id = $1 AND delivered_seq > 0
		) m JOIN accounts a ON a.id = m.actor_id WHERE a.receipts OR a.id = $2 GROUP BY a.id`, roomID, viewer)
}
