package door

import (
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// dropInvitations takes away links that would let their maker back in.
func dropInvitations(tx *db.Tx, actorID string) {
	tx.Queue(`DELETE FROM invitations WHERE created_by = $1`, actorID)
}

func (s *Service) changeAccount(w http.ResponseWriter, r *http.Request) error {
	var change auth.Change
	if err := httpx.Decode(w, r, &change); err != nil {
		return err
	}
	var was, is auth.Account
	err := s.Accounts.Administer(r, func(tx *db.Tx) (err error) {
		if was, is, err = s.Accounts.Apply(tx, httpx.Param(r, "actorId"), change); err != nil {
			return err
		}
		if is.Disabled || (was.Admin && !is.Admin) {
			dropInvitations(tx, is.ActorID)
		}
		if is.Disabled == was.Disabled {
			return nil
		}
		return chat.EnsureOwners(tx, is.ActorID)
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, is)
}

// download needs a proof, since it reaches rooms that the session could not open.
func (s *Service) download(w http.ResponseWriter, r *http.Request) error {
	if err := s.Accounts.Prove(r, auth.Proof{}); err != nil {
		return err
	}
	return s.ExportOwn(w, r)
}

// readDeletion checks the caller's proof, and says whether messages go too.
func (s *Service) readDeletion(w http.ResponseWriter, r *http.Request) (withMessages bool, err error) {
	var body struct {
		Messages string `json:"messages"`
		auth.Proof
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return false, err
	}
	if body.Messages != "keep" && body.Messages != "delete" {
		return false, api.Errorf(api.CodeInvalid, `The field messages must be "keep" or "delete".`)
	}
	return body.Messages == "delete", s.Accounts.Prove(r, body.Proof)
}

func (s *Service) deleteOwnAccount(w http.ResponseWriter, r *http.Request) error {
	withMessages, err := s.readDeletion(w, r)
	if err != nil {
		return err
	}
	caller := auth.From(r.Context())
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		if err := s.Accounts.DeleteOwn(tx, caller); err != nil {
			return err
		}
		return s.clearAfter(tx, caller.ActorID, withMessages)
	})
	if err != nil {
		return err
	}
	s.Accounts.DropOwnCookie(w, r)
	return httpx.NoContent(w)
}

func (s *Service) deleteAccount(w http.ResponseWriter, r *http.Request) error {
	withMessages, err := s.readDeletion(w, r)
	if err != nil {
		return err
	}
	err = s.Accounts.Administer(r, func(tx *db.Tx) error {
		actorID, err := s.Accounts.Delete(tx, httpx.Param(r, "actorId"))
		if err != nil {
			return err
		}
		return s.clearAfter(tx, actorID, withMessages)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// clearAfter removes a deleted account from everything but auth.
func (s *Service) clearAfter(tx *db.Tx, actorID string, withMessages bool) error {
	tx.AfterCommit(s.db.Erased)
	dropInvitations(tx, actorID)
	if err := chat.Retire(tx, actorID, withMessages); err != nil {
		return err
	}
	for _, forget := range s.Forget {
		if err := forget(tx, actorID); err != nil {
			return err
		}
	}
	return nil
}
