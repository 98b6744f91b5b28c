package auth

import "github.com/hagaki/hagaki/internal/db"

// TopicChanged carries the actorId of an account that Changed was called for.
const TopicChanged = "auth.changed"

// Changed tells open apps, once tx commits, that something they show of a
// person is new: the name, the picture, the rights, or that they exist.
func Changed(tx *db.Tx, actorID string) { tx.Signal(TopicChanged, actorID) }
