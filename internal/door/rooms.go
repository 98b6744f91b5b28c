package door

import (
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	defaultRoomUses = 10
	maxRoomLinks    = 100
)

// owned returns the caller's standing in the path's room, if they own it.
func owned(q db.Querier, r *http.Request) (roomID string, caller roomlog.Standing, err error) {
	roomID = httpx.Param(r, "roomId")
	caller, err = roomlog.StandingOf(q, roomID, auth.From(r.Context()).ActorID)
	switch {
	case err != nil:
	case caller.Direct:
		err = api.Errorf(api.CodeForbidden, "A direct room has two fixed members.").Because("direct_room")
	case caller.Role != roomlog.Owner:
		err = api.Errorf(api.CodeForbidden, "Only an owner of the room may do this.").Because("not_owner")
	}
	return roomID, caller, err
}

func mayInviteNewcomers(q db.Querier, admin bool) (may bool, err error) {
	err = q.QueryRow(`SELECT ` + ownersInviteNewcomers).Scan(&may)
	return may || admin, err
}

func (s *Service) listRoomInvitations(w http.ResponseWriter, r *http.Request) error {
	reader := s.db.With(r.Context())
	roomID, _, err := owned(reader, r)
	if err != nil {
		return err
	}
	open, err := openInvitations(reader, `i.room_id = $2`, roomID)
	if err != nil {
		return err
	}
	newcomers, err := mayInviteNewcomers(reader, auth.From(r.Context()).Admin)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"invitations": open, "newcomers": newcomers})
}

// inviteToRoom needs no lock on the room: a link whose maker has just lost it never works.
func (s *Service) inviteToRoom(w http.ResponseWriter, r *http.Request) error {
	t := defaultTerms(defaultRoomUses)
	if err := httpx.Decode(w, r, &t); err != nil {
		return err
	}
	var made invitation
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		maker, err := auth.LockEnabled(tx, auth.From(r.Context()).ActorID)
		if err != nil {
			return err
		}
		roomID, standing, err := owned(tx, r)
		if err != nil {
			return err
		}
		if err := t.check(); err != nil {
			return err
		}
		open, err := openInvitations(tx, `i.room_id = $2`, roomID)
		if err != nil {
			return err
		}
		if len(open) >= maxRoomLinks && !s.env.NoRateLimit {
			return api.Errorf(api.CodeConflict, "A room may have %d open invitations. Withdraw one first.", maxRoomLinks).
				Because("too_many_invitations").WithLimit(maxRoomLinks)
		}
		newcomers, err := mayInviteNewcomers(tx, maker.Admin)
		made = s.add(tx, invitation{CreatedBy: maker.ActorID, Newcomers: newcomers, roomID: roomID, ownerSince: standing.Since}, t)
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, made)
}

func (s *Service) withdrawFromRoom(w http.ResponseWriter, r *http.Request) error {
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		roomID, _, err := owned(tx, r)
		tx.Queue(`DELETE FROM invitations WHERE id = $1 AND room_id = $2`, httpx.Param(r, "invitationId"), roomID)
		return err
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
