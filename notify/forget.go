package notify

import "github.com/hagaki/hagaki/internal/db"

// ForgetPerson removes a deleted account's settings. Its sessions have ended,
// so nothing waits for its devices, and the record of what rang expires by itself.
func ForgetPerson(tx *db.Tx, actorID string) error {
	for _, table := range []string{"push_devices", "push_rooms", "push_quiet_hours"} {
		tx.Queue(`DELETE FROM `+table+` WHERE actor_id = $1`, actorID)
	}
	return tx.Flush()
}
