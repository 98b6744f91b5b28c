package auth

import (
	"net/http"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	adminsOnly   = "Only an administrator may do this."
	selectAdmins = `SELECT id FROM accounts WHERE admin AND NOT disabled ORDER BY id`
)

// administer runs work with every administrator locked, so administrators act
// one at a time, and one who has just lost the role does not act at all.
func (s *Service) administer(r *http.Request, work func(tx *db.Tx) error) error {
	return s.db.Write(r.Context(), func(tx *db.Tx) error {
		admins, err := db.Column[string](tx, selectAdmins+tx.ForUpdate())
		if err != nil {
			return err
		}
		if !slices.Contains(admins, From(r.Context()).ActorID) {
			return forbidden(adminsOnly)
		}
		return work(tx)
	})
}

func hasAdmin(tx *db.Tx) (has bool, err error) {
	err = tx.QueryRow(`SELECT EXISTS (` + selectAdmins + `)`).Scan(&has)
	return has, err
}

func (s *Service) listAccounts(w http.ResponseWriter, r *http.Request) error {
	accounts, err := db.All(s.db.With(r.Context()), (*account).fields, selectAccounts+`ORDER BY id`)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"people": accounts})
}

func (s *Service) patchAccount(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Admin    *bool `json:"admin"`
		Disabled *bool `json:"disabled"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	var a account
	err := s.administer(r, func(tx *db.Tx) (err error) {
		if a, err = lockAccount(tx, httpx.Param(r, "actorId")); err != nil {
			return err
		}
		if body.Admin != nil {
			a.Admin = *body.Admin
		}
		if body.Disabled != nil {
			a.Disabled = *body.Disabled
		}
		return s.saveStanding(tx, &a)
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, a)
}

// saveStanding stores Admin and Disabled, and takes away what they no longer allow.
func (s *Service) saveStanding(tx *db.Tx, a *account) error {
	if a.Admin && a.Bot {
		return api.Errorf(api.CodeInvalid, "A bot cannot be an administrator.")
	}
	tx.Queue(`UPDATE accounts SET admin = $2, disabled = $3 WHERE id = $1`, a.ActorID, a.Admin, a.Disabled)
	if has, err := hasAdmin(tx); err != nil {
		return err
	} else if !has {
		return api.Errorf(api.CodeConflict, "This is the last administrator. Make someone else one first.")
	}
	if !a.Admin || a.Disabled {
		// A link that they kept would let them back in.
		tx.Queue(`DELETE FROM invitations WHERE created_by = $1`, a.ActorID)
	}
	if !a.Disabled {
		return nil
	}
	a.SignedIn = false
	return s.endAccountSessions(tx, a.ActorID, "")
}

func (s *Service) resetPassword(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Password string `json:"password"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	hash, err := s.passwords.hash(r.Context(), body.Password)
	if err != nil {
		return err
	}
	err = s.administer(r, func(tx *db.Tx) error {
		return s.replacePassword(tx, httpx.Param(r, "actorId"), hash, From(r.Context()).ID)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
