package auth

import "github.com/hagaki/hagaki/internal/db"

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		{Name: "accounts", Kept: db.EveryRow},
		{Name: "devices", Kept: db.EveryRow},
		{Name: "passkeys", Kept: db.EveryRow},
		{Name: "identities", Kept: db.EveryRow},
		{Name: "password_resets", Kept: db.EveryRow},
		// A token or a link that was revoked or used after the backup must not work again.
		{Name: "sessions", Kept: db.NoRow},
		{Name: "device_codes", Kept: db.NoRow},
		{Name: "tickets", Kept: db.NoRow},
	}
}
