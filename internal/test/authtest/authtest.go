// Package authtest makes accounts and sessions for other packages' tests,
// without the cost of hashing a password.
package authtest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/secret"
)

// Person signs in a new device of the account name, which is made, with name
// as its display name too, unless it exists. Name must be in lower case.
func Person(t testing.TB, d *db.DB, name string) (token string, session auth.Session) {
	t.Helper()
	return signIn(t, d, auth.Session{ActorID: name})
}

// Admin is Person for an administrator.
func Admin(t testing.TB, d *db.DB, name string) (token string, session auth.Session) {
	t.Helper()
	return signIn(t, d, auth.Session{ActorID: name, Admin: true})
}

// Bot is Person for a bot.
func Bot(t testing.TB, d *db.DB, name string) (token string, session auth.Session) {
	t.Helper()
	return signIn(t, d, auth.Session{ActorID: name, Bot: true})
}

func signIn(t testing.TB, d *db.DB, s auth.Session) (token string, session auth.Session) {
	t.Helper()
	token, s.ID = secret.New()
	s.DeviceID = db.NewID()
	now := time.Now().UnixMilli()
	require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error {
		tx.Queue(`INSERT INTO accounts (id, display_name, admin, bot, created_at) VALUES ($1, $1, $2, $3, $4) ON CONFLICT (id) DO NOTHING`,
			s.ActorID, s.Admin, s.Bot, now)
		tx.Queue(`INSERT INTO devices (id, actor_id, name, created_at, last_seen_at) VALUES ($1, $2, 'Test device', $3, $3)`,
			s.DeviceID, s.ActorID, now)
		tx.Queue(`INSERT INTO sessions (id, device_id, created_at) VALUES ($1, $2, $3)`, s.ID, s.DeviceID, now)
		return tx.QueryRow(`SELECT admin, bot FROM accounts WHERE id = $1`, s.ActorID).Scan(&s.Admin, &s.Bot)
	}))
	return token, s
}
