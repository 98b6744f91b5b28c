package auth

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// Account is a row of accounts, in the form that administrators see.
type Account struct {
	ActorID     string    `json:"actorId"`
	DisplayName string    `json:"displayName"`
	Admin       bool      `json:"admin"`
	Bot         bool      `json:"bot"`
	Disabled    bool      `json:"disabled"`
	CreatedAt   Timestamp `json:"createdAt"`
	// SignedIn says, of a bot, that it has a token.
	SignedIn bool `json:"signedIn"`

	password string
}

const selectAccounts = `
	SELECT id, display_name, admin, bot, disabled, created_at, password,
		EXISTS (SELECT 1 FROM devices d JOIN sessions s ON s.device_id = d.id WHERE d.actor_id = accounts.id)
	FROM accounts WHERE NOT deleted `

func (a *Account) fields() []any {
	return []any{&a.ActorID, &a.DisplayName, &a.Admin, &a.Bot, &a.Disabled, &a.CreatedAt.Millis, &a.password, &a.SignedIn}
}

// Find returns the account that has a username.
func Find(q db.Querier, username string) (Account, error) { return findAccount(q, username, "") }

// lockAccount comes before any change to an account's credentials or sessions,
// so that no session can start under credentials that have just been withdrawn.
func lockAccount(tx *db.Tx, username string) (Account, error) {
	return findAccount(tx, username, tx.ForUpdate())
}

func findAccount(q db.Querier, username, lock string) (Account, error) {
	actorID, _ := parseUsername(username) // A malformed name is just one that nobody has.
	var a Account
	err := q.QueryRow(selectAccounts+`AND id = $1`+lock, actorID).Scan(a.fields()...)
	if errors.Is(err, db.ErrNoRows) {
		return a, api.Errorf(api.CodeNotFound, "There is no account named %.80q.", username).Because("no_account")
	}
	return a, err
}

// LockEnabled locks an account, so that it stays as it is until tx ends, and
// refuses one that is disabled.
func LockEnabled(tx *db.Tx, actorID string) (Account, error) {
	a, err := lockAccount(tx, actorID)
	if err == nil && a.Disabled {
		return a, forbidden("account_disabled", "This account is disabled. Ask an administrator.")
	}
	return a, err
}

// newAccount checks the names. The display name defaults to the username as typed.
func newAccount(username, displayName string) (a Account, err error) {
	if a.ActorID, err = parseUsername(username); err != nil {
		return a, err
	}
	a.DisplayName, err = parseDisplayName(cmp.Or(strings.TrimSpace(displayName), username))
	return a, err
}

func (s *Service) insertAccount(tx *db.Tx, a Account) error {
	added, err := tx.Exec(`
		INSERT INTO accounts (id, display_name, password, admin, bot, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO NOTHING`, a.ActorID, a.DisplayName, a.password, a.Admin, a.Bot, s.now().UnixMilli())
	if err == nil && added == 0 {
		return errTaken(a.ActorID)
	}
	Changed(tx, a.ActorID)
	return err
}

func errTaken(actorID string) error {
	return api.Errorf(api.CodeConflict, "The username %q is taken.", actorID).Because("username_taken")
}

// AddUser makes an account. An empty displayName stands for the username.
func (s *Service) AddUser(ctx context.Context, username, displayName, password string, admin bool) error {
	a, err := s.Prepare(ctx, SignUp{Username: username, DisplayName: displayName, Password: password})
	if err != nil {
		return err
	}
	a.account.Admin = admin
	return s.db.Write(ctx, func(tx *db.Tx) error { return s.insertAccount(tx, a.account) })
}
