package auth

import (
	"net/http"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const selectAdmins = `SELECT id FROM accounts WHERE admin AND NOT disabled ORDER BY id`

// lockAdmins comes before any other lock in a transaction that may cost the
// server an administrator.
func lockAdmins(tx *db.Tx) ([]string, error) {
	return db.Column[string](tx, selectAdmins+tx.ForUpdate())
}

// Administer runs work with every administrator locked, so administrators act
// one at a time, and one who has just lost the role does not act at all.
func (s *Service) Administer(r *http.Request, work func(tx *db.Tx) error) error {
	return s.db.Write(r.Context(), func(tx *db.Tx) error {
		admins, err := lockAdmins(tx)
		if err != nil {
			return err
		}
		if !slices.Contains(admins, From(r.Context()).ActorID) {
			return errAdminsOnly()
		}
		return work(tx)
	})
}

func errAdminsOnly() error { return forbidden("admins_only", "Only an administrator may do this.") }

// HasAdmin reports whether the server has an administrator who is not disabled.
func HasAdmin(q db.Querier) (has bool, err error) {
	err = q.QueryRow(`SELECT EXISTS (` + selectAdmins + `)`).Scan(&has)
	return has, err
}

func (s *Service) listAccounts(w http.ResponseWriter, r *http.Request) error {
	accounts, err := db.All(s.db.With(r.Context()), (*Account).fields, selectAccounts+`ORDER BY id`)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"people": accounts})
}

// Change is what an administrator may set of an account. What is nil stays as it is.
type Change struct {
	Admin    *bool `json:"admin"`
	Disabled *bool `json:"disabled"`
	// DisplayName is for bots. People name themselves.
	DisplayName *string `json:"displayName"`
}

// Apply changes an account inside Administer, and returns it as it was and as it is.
func (s *Service) Apply(tx *db.Tx, username string, change Change) (was, is Account, err error) {
	if was, err = lockAccount(tx, username); err != nil {
		return was, is, err
	}
	is = was
	if change.Admin != nil {
		is.Admin = *change.Admin
	}
	if change.Disabled != nil {
		is.Disabled = *change.Disabled
	}
	switch {
	case is.Admin && is.Bot:
		err = api.Errorf(api.CodeInvalid, "A bot cannot be an administrator.").Because("bot_admin")
	case change.DisplayName != nil && !is.Bot:
		err = api.Errorf(api.CodeInvalid, "Only a bot's name can be set here. People name themselves.")
	case change.DisplayName != nil:
		err = rename(tx, &is, *change.DisplayName)
	}
	if err != nil {
		return was, is, err
	}
	is.SignedIn = is.SignedIn && !is.Disabled
	return was, is, s.saveStanding(tx, was, is)
}

// saveStanding stores Admin and Disabled, and takes away what they no longer allow.
func (s *Service) saveStanding(tx *db.Tx, was, is Account) error {
	tx.Queue(`UPDATE accounts SET admin = $2, disabled = $3 WHERE id = $1`, is.ActorID, is.Admin, is.Disabled)
	Changed(tx, is.ActorID)
	if was.Admin && (!is.Admin || is.Disabled) {
		if has, err := HasAdmin(tx); err != nil {
			return err
		} else if !has {
			return api.Errorf(api.CodeConflict, "This is the last administrator. Make someone else one first.").Because("last_admin")
		}
		// A reset link that they kept would let them back in.
		tx.Queue(`DELETE FROM tickets WHERE made_by = $1`, is.ActorID)
	}
	if is.Disabled || (is.Admin && !was.Admin) {
		// A link that was given out for a member must not open an administrator's account.
		tx.Queue(`DELETE FROM tickets WHERE actor_id = $1`, is.ActorID)
	}
	if !is.Disabled {
		return nil
	}
	return s.endAccountSessions(tx, is.ActorID, "")
}

// Delete empties an account for good, and returns its ID. Only the username
// stays, so that nobody else can take it.
func (s *Service) Delete(tx *db.Tx, username string) (actorID string, err error) {
	if _, err := lockAdmins(tx); err != nil {
		return "", err
	}
	a, err := lockAccount(tx, username)
	if err != nil {
		return "", err
	}
	if err := s.saveStanding(tx, a, Account{ActorID: a.ActorID, Disabled: true}); err != nil {
		return "", err
	}
	tx.Queue(`UPDATE accounts SET deleted = TRUE, display_name = id, password = '' WHERE id = $1`, a.ActorID)
	for _, table := range []string{"passkeys", "identities", "password_resets", "devices"} {
		tx.Queue(`DELETE FROM `+table+` WHERE actor_id = $1`, a.ActorID)
	}
	return a.ActorID, nil
}

// DeleteOwn is Delete for the caller, who must have a fresh proof.
func (s *Service) DeleteOwn(tx *db.Tx, caller Session) error {
	if _, err := lockAdmins(tx); err != nil {
		return err
	}
	if _, err := s.lockProved(tx, caller); err != nil {
		return err
	}
	_, err := s.Delete(tx, caller.ActorID)
	return err
}
