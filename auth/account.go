package auth

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// account is a row of accounts, in the form that administrators see.
type account struct {
	ActorID     string    `json:"actorId"`
	DisplayName string    `json:"displayName"`
	Admin       bool      `json:"admin"`
	Bot         bool      `json:"bot"`
	Disabled    bool      `json:"disabled"`
	CreatedAt   timestamp `json:"createdAt"`
	// SignedIn says, of a bot, that it has a token.
	SignedIn bool `json:"signedIn"`

	password string
}

const selectAccounts = `
	SELECT id, display_name, admin, bot, disabled, created_at, password,
		EXISTS (SELECT 1 FROM devices d JOIN sessions s ON s.device_id = d.id WHERE d.actor_id = accounts.id)
	FROM accounts `

func (a *account) fields() []any {
	return []any{&a.ActorID, &a.DisplayName, &a.Admin, &a.Bot, &a.Disabled, &a.CreatedAt.ms, &a.password, &a.SignedIn}
}

// lockAccount comes before any change to an account's password or sessions, so
// that no session can start under credentials that have just been withdrawn.
func lockAccount(tx *db.Tx, username string) (account, error) {
	actorID, _ := parseUsername(username) // A malformed name is just one that nobody has.
	var a account
	err := tx.QueryRow(selectAccounts+`WHERE id = $1`+tx.ForUpdate(), actorID).Scan(a.fields()...)
	if errors.Is(err, db.ErrNoRows) {
		return a, api.Errorf(api.CodeNotFound, "There is no account named %.80q.", username)
	}
	return a, err
}

// newAccount checks the names. The display name defaults to the username as typed.
func newAccount(username, displayName string) (a account, err error) {
	if a.ActorID, err = parseUsername(username); err != nil {
		return a, err
	}
	a.DisplayName, err = parseDisplayName(cmp.Or(strings.TrimSpace(displayName), username))
	return a, err
}

func (s *Service) newPerson(ctx context.Context, username, displayName, password string) (account, error) {
	a, err := newAccount(username, displayName)
	if err != nil {
		return a, err
	}
	a.password, err = s.passwords.hash(ctx, password)
	return a, err
}

func (s *Service) insertAccount(tx *db.Tx, a account) error {
	added, err := tx.Exec(`
		INSERT INTO accounts (id, display_name, password, admin, bot, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO NOTHING`, a.ActorID, a.DisplayName, a.password, a.Admin, a.Bot, s.now().UnixMilli())
	if err == nil && added == 0 {
		return api.Errorf(api.CodeConflict, "The username %q is taken.", a.ActorID)
	}
	return err
}

// AddUser makes an account. An empty displayName stands for the username.
func (s *Service) AddUser(ctx context.Context, username, displayName, password string, admin bool) error {
	a, err := s.newPerson(ctx, username, displayName, password)
	if err != nil {
		return err
	}
	a.Admin = admin
	return s.db.Write(ctx, func(tx *db.Tx) error {
		if admin {
			tx.Queue(deleteSetupLinks)
		}
		return s.insertAccount(tx, a)
	})
}

// SetPassword replaces a person's password and signs out all their devices.
func (s *Service) SetPassword(ctx context.Context, username, password string) error {
	hash, err := s.passwords.hash(ctx, password)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *db.Tx) error { return s.replacePassword(tx, username, hash, "") })
}

// replacePassword ends every session of the account but keep.
func (s *Service) replacePassword(tx *db.Tx, username, hash, keep string) error {
	a, err := lockAccount(tx, username)
	if err != nil {
		return err
	}
	if a.Bot {
		return api.Errorf(api.CodeInvalid, "A bot has a token, not a password.")
	}
	tx.Queue(`UPDATE accounts SET password = $2 WHERE id = $1`, a.ActorID, hash)
	return s.endAccountSessions(tx, a.ActorID, keep)
}
