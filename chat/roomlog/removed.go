package roomlog

import "github.com/hagaki/hagaki/internal/db"

// RemovedAt returns when an owner removed an outsider from the room, in Unix
// milliseconds. It is 0 for one who left, or was never in it.
func RemovedAt(q db.Querier, roomID, actorID string) (at int64, err error) {
	err = q.QueryRow(`SELECT COALESCE(MAX(ended_at), 0) FROM former_members WHERE room_id = $1 AND actor_id = $2 AND reason = $3`,
		roomID, actorID, Removed).Scan(&at)
	return at, err
}
