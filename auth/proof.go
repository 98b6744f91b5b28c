package auth

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A session alone shows only that someone has the device. What would outlast
// the session, or cannot be undone, needs a proof: a credential shown again
// within proofLife. Signing in is not one.
const proofLife = 5 * time.Minute

// Proof holds one of the caller's credentials, or none.
type Proof struct {
	Password string          `json:"password"`
	Passkey  json.RawMessage `json:"passkey"`
}

// Prove checks and records the proof. With an empty one, it checks that the
// caller gave one lately. Its refusals are never unauthenticated, which would
// tell the app that its session is over.
func (s *Service) Prove(r *http.Request, proof Proof) error {
	caller := From(r.Context())
	record := func(tx *db.Tx, actorID string) error {
		if actorID != caller.ActorID {
			return errPasskeyRefused()
		}
		s.recordProof(tx, caller.ID)
		return nil
	}
	switch {
	case given(proof.Passkey):
		return s.withPasskey(r.Context(), proof.Passkey, record)
	case proof.Password != "":
		return s.withPassword(r, caller.ActorID, caller.DeviceID, proof.Password, errWrongPassword(), record)
	}
	return s.needProof(s.db.With(r.Context()), caller)
}

func (s *Service) prove(w http.ResponseWriter, r *http.Request) error {
	var proof Proof
	if err := httpx.Decode(w, r, &proof); err != nil {
		return err
	}
	if err := s.Prove(r, proof); err != nil {
		return err
	}
	return httpx.NoContent(w)
}

func (s *Service) recordProof(tx *db.Tx, sessionID string) {
	tx.Queue(`UPDATE sessions SET proved_at = $2 WHERE id = $1`, sessionID, s.now().UnixMilli())
}

func (s *Service) needProof(q db.Querier, caller Session) error {
	var at int64
	err := q.QueryRow(`SELECT proved_at FROM sessions WHERE id = $1`, caller.ID).Scan(&at)
	if errors.Is(err, db.ErrNoRows) {
		return errSessionEnded()
	}
	if err == nil && s.now().Sub(time.UnixMilli(at)) >= proofLife {
		return forbidden("proof_needed", "This needs your password or passkey again. Give it here, or to POST /me/proof first.")
	}
	return err
}

// lockProved locks the caller's account if they have a fresh proof. A reset
// ends the session, and the proof with it.
func (s *Service) lockProved(tx *db.Tx, caller Session) (Account, error) {
	a, err := lockAccount(tx, caller.ActorID)
	if err != nil {
		return a, err
	}
	return a, s.needProof(tx, caller)
}

func errWrongPassword() error { return forbidden("wrong_password", "The current password is wrong.") }
