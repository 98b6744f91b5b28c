package auth

import "github.com/hagaki/hagaki/internal/db"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		{Name: "accounts", Kept: db.EveryRow},
		{Name: "devices", Kept: db.EveryRow},
		// A token or a link that was revoked or used after the backup must not work again.
		{Name: "sessions", Kept: db.NoRow},
		{Name: "invitations", Kept: db.NoRow},
	}
}
