package door

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

// joinForm is the body of every call that takes an invitation.
type joinForm struct {
	Invitation string `json:"invitation"`
	auth.SignUp
}

// readInvitation also finds one that is used up, or whose maker has lost the room.
func (s *Service) readInvitation(w http.ResponseWriter, r *http.Request) (form joinForm, i invitation, err error) {
	if err := httpx.Decode(w, r, &form); err != nil {
		return form, i, err
	}
	err = s.db.QueryRow(r.Context(), selectInvitations+`AND i.digest = $2`, time.Now().UnixMilli(), secret.Digest(strings.TrimSpace(form.Invitation))).
		Scan(i.fields()...)
	if errors.Is(err, db.ErrNoRows) {
		err = errSpent()
	}
	return form, i, err
}

// readSignUp comes first, so that a stranger can neither cost a hash nor try usernames.
func (s *Service) readSignUp(w http.ResponseWriter, r *http.Request) (auth.SignUp, invitation, error) {
	form, i, err := s.readInvitation(w, r)
	if err == nil {
		_, err = i.inForce(s.db.With(r.Context()))
	}
	if err == nil && !i.Newcomers {
		err = api.Errorf(api.CodeForbidden, "This invitation is for people who have an account here. Sign in, or ask an administrator for one.").
			Because("invitation_needs_account")
	}
	return form.SignUp, i, err
}

func (s *Service) checkInvitation(w http.ResponseWriter, r *http.Request) error {
	_, i, err := s.readInvitation(w, r)
	if err != nil {
		return err
	}
	roomName, err := i.inForce(s.db.With(r.Context()))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, struct {
		Admin       bool           `json:"admin"`
		ExpiresAt   auth.Timestamp `json:"expiresAt"`
		Newcomers   bool           `json:"newcomers"`
		InviterName string         `json:"inviterName,omitempty"`
		RoomName    string         `json:"roomName,omitempty"`
	}{i.Admin, i.ExpiresAt, i.Newcomers, i.makerName, roomName})
}

func (s *Service) suggestUsername(w http.ResponseWriter, r *http.Request) error {
	form, _, err := s.readSignUp(w, r)
	if err != nil {
		return err
	}
	username, err := auth.SuggestUsername(s.db.With(r.Context()), form.DisplayName)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"username": username})
}

func (s *Service) offerPasskey(w http.ResponseWriter, r *http.Request) error {
	form, _, err := s.readSignUp(w, r)
	if err != nil {
		return err
	}
	return s.Accounts.OfferFirstPasskey(w, r, form)
}

func (s *Service) signUp(w http.ResponseWriter, r *http.Request) error {
	form, i, err := s.readSignUp(w, r)
	if err != nil {
		return err
	}
	applicant, err := s.Accounts.Prepare(r.Context(), form)
	if err != nil {
		return err
	}
	var session api.Session
	err = s.db.Write(r.Context(), func(tx *db.Tx) (err error) {
		if err := spend(tx, i); err != nil {
			return err
		}
		if session, err = s.Accounts.Enrol(tx, applicant, i.Admin); err != nil || !i.ToRoom {
			return err
		}
		_, err = admit(tx, i, session.ActorID)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.Accounts.Welcome(w, r, session); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, struct {
		api.Session
		RoomID string `json:"roomId,omitempty"`
	}{session, i.roomID})
}

// errNothingToDo rolls back the use that a member would have cost.
var errNothingToDo = errors.New("already a member")

// acceptInvitation answers a member without using the link, even one that is
// used up, so it is safe to repeat.
func (s *Service) acceptInvitation(w http.ResponseWriter, r *http.Request) error {
	_, i, err := s.readInvitation(w, r)
	if err != nil {
		return err
	}
	if !i.ToRoom {
		if _, err := i.inForce(s.db.With(r.Context())); err != nil {
			return err
		}
		return api.Errorf(api.CodeInvalid, "This invitation makes a new account, and leads to no room.").Because("invitation_has_no_room")
	}
	actorID := auth.From(r.Context()).ActorID
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		if _, err := auth.LockEnabled(tx, actorID); err != nil {
			return err
		}
		if role, err := roomlog.Role(tx, i.roomID, actorID); err != nil || role != "" {
			return err
		}
		if err := spend(tx, i); err != nil {
			return err
		}
		added, err := admit(tx, i, actorID)
		if err == nil && !added {
			return errNothingToDo
		}
		return err
	})
	if err != nil && !errors.Is(err, errNothingToDo) {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"roomId": i.roomID})
}

// spend takes one use. Racing callers wait on the row, and then count again.
func spend(tx *db.Tx, i invitation) error {
	if i.CreatedBy != "" {
		return oneInvitation(tx.Exec(`UPDATE invitations SET used = used + 1 WHERE id = $1 AND used < uses`, i.InvitationID))
	}
	if err := oneInvitation(tx.Exec(deleteSetupLinks)); err != nil {
		return err
	}
	// A node that started during the first use may have added a link since.
	_, err := i.inForce(tx)
	return err
}

func admit(tx *db.Tx, i invitation, actorID string) (added bool, err error) {
	if err := i.backedBy(roomlog.LockStanding(tx, i.roomID, i.CreatedBy)); err != nil {
		return false, err
	}
	// Whoever was put out of the room must not walk back in with a link that they kept.
	if removed, err := roomlog.RemovedAt(tx, i.roomID, actorID); err != nil || removed >= i.CreatedAt.Millis {
		return false, cmp.Or(err, errSpent())
	}
	return chat.Admit(tx, i.roomID, actorID, i.CreatedBy)
}
