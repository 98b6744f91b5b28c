package chat

import "github.com/hagaki/hagaki/internal/db"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		{Name: "rooms", Kept: db.EveryRow},
		{Name: "members", Kept: db.EveryRow},
		{Name: "former_members", Kept: db.EveryRow},
		{Name: "withdrawals", Kept: db.EveryRow},
		{Name: "events", Kept: db.EveryRow},
		{Name: "reactions", Kept: db.EveryRow},
	}
}
