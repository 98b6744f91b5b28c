package auth

import (
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// credentials are a person's ways of signing in.
type credentials struct {
	Password bool          `json:"password"`
	Passkeys []passkeyInfo `json:"passkeys"`
	Provider bool          `json:"provider"`
}

type passkeyInfo struct {
	PasskeyID string    `json:"passkeyId"`
	Name      string    `json:"name"`
	CreatedAt Timestamp `json:"createdAt"`
	UsedAt    Timestamp `json:"usedAt"`
}

func credentialsOf(q db.Querier, actorID string) (c credentials, err error) {
	err = q.QueryRow(`SELECT password <> '', EXISTS (SELECT 1 FROM identities WHERE actor_id = $1) FROM accounts WHERE id = $1`, actorID).
		Scan(&c.Password, &c.Provider)
	if err != nil {
		return c, err
	}
	c.Passkeys, err = db.All(q, func(p *passkeyInfo) []any { return []any{&p.PasskeyID, &p.Name, &p.CreatedAt.Millis, &p.UsedAt.Millis} },
		`SELECT id, name, created_at, used_at FROM passkeys WHERE actor_id = $1 ORDER BY created_at, id`, actorID)
	return c, err
}

func (s *Service) listCredentials(w http.ResponseWriter, r *http.Request) error {
	caller, reader := From(r.Context()), s.db.With(r.Context())
	c, err := credentialsOf(reader, caller.ActorID)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, struct {
		credentials
		Proved bool `json:"proved"`
	}{c, s.needProof(reader, caller) == nil})
}

func (s *Service) changePassword(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Current  string `json:"current"`
		Password string `json:"password"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	hash, err := s.passwords.hash(r.Context(), body.Password)
	if err != nil {
		return err
	}
	if err := s.Prove(r, Proof{Password: body.Current}); err != nil {
		return err
	}
	caller := From(r.Context())
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		if _, err := s.lockProved(tx, caller); err != nil {
			return err
		}
		// The proof was of a password that no longer holds.
		tx.Queue(`UPDATE sessions SET proved_at = 0 WHERE id = $1`, caller.ID)
		return s.replacePassword(tx, caller.ActorID, hash, caller.ID)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// replacePassword ends any reset link, and every session of the account but
// keep. The caller holds the lock on the account.
func (s *Service) replacePassword(tx *db.Tx, actorID, hash, keep string) error {
	tx.Queue(`UPDATE accounts SET password = $2 WHERE id = $1`, actorID, hash)
	dropResetLinks(tx, actorID)
	return s.endAccountSessions(tx, actorID, keep)
}

func (s *Service) removePassword(w http.ResponseWriter, r *http.Request) error {
	return s.removeCredential(w, r, `UPDATE accounts SET password = '' WHERE id = $1`)
}

func (s *Service) removePasskey(w http.ResponseWriter, r *http.Request) error {
	return s.removeCredential(w, r, `DELETE FROM passkeys WHERE actor_id = $1 AND id = $2`, httpx.Param(r, "passkeyId"))
}

func (s *Service) removeIdentity(w http.ResponseWriter, r *http.Request) error {
	return s.removeCredential(w, r, `DELETE FROM identities WHERE actor_id = $1`)
}

// removeCredential runs a statement on the caller's ID and args, unless that
// would leave them no way to sign in.
func (s *Service) removeCredential(w http.ResponseWriter, r *http.Request, statement string, args ...any) error {
	caller := From(r.Context())
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		if _, err := s.lockProved(tx, caller); err != nil {
			return err
		}
		tx.Queue(statement, append([]any{caller.ActorID}, args...)...)
		left, err := credentialsOf(tx, caller.ActorID)
		if err == nil && !left.Password && !left.Provider && len(left.Passkeys) == 0 {
			return api.Errorf(api.CodeConflict, "This is your only way to sign in. Add another first.").Because("last_way_in")
		}
		return err
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
