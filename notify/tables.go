package notify

import "github.com/hagaki/hagaki/internal/db"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		{Name: "push_keys", Kept: db.EveryRow},
		{Name: "push_devices", Kept: db.EveryRow},
		{Name: "push_rooms", Kept: db.EveryRow},
		{Name: "push_quiet_hours", Kept: db.EveryRow},
		{Name: "push_rounds", Kept: db.NoRow},
		{Name: "push_outbox", Kept: db.NoRow},
		{Name: "push_deliveries", Kept: "lane IS NULL"}, // the record of those that ended
	}
}
