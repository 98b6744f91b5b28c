package media

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A portrait is a picture that a person or a room has claimed, as a message
// would. A person's is for everyone who is signed in, and a room's for its members.

const (
	ofPerson = "person"
	ofRoom   = "room"
)

// subject is whose portrait a request is about.
type subject struct {
	kind, id string
	roomID   *string // nil for a person
}

func (s *Service) portraitRoutes(r chi.Router) {
	r.Get("/pictures", httpx.Handle(s.listPortraits))
	for path, allow := range map[string]func(*db.Tx, *http.Request) (subject, error){
		"/people/{actorId}/picture": personToPortray, "/rooms/{roomId}/picture": roomToPortray,
	} {
		r.Put(path, httpx.Handle(s.changePortrait(allow)))
		r.Delete(path, httpx.Handle(s.changePortrait(allow)))
	}
}

func personToPortray(tx *db.Tx, r *http.Request) (subject, error) {
	caller, id := auth.From(r.Context()), httpx.Param(r, "actorId")
	if id != caller.ActorID && !caller.Admin {
		return subject{}, api.Errorf(api.CodeForbidden, "Only an administrator may change another person's picture.").Because("admins_only")
	}
	account, err := auth.Find(tx, id)
	auth.Changed(tx, account.ActorID)
	return subject{kind: ofPerson, id: account.ActorID}, err
}

func roomToPortray(tx *db.Tx, r *http.Request) (subject, error) {
	id := httpx.Param(r, "roomId")
	standing, err := roomlog.LockStanding(tx, id, auth.From(r.Context()).ActorID)
	switch {
	case err != nil:
	case standing.Direct:
		err = api.Errorf(api.CodeInvalid, "A direct room shows the other person's picture, and has none of its own.").Because("direct_room")
	case standing.Role != roomlog.Owner:
		err = api.Errorf(api.CodeForbidden, "Only an owner may change the room's picture.").Because("not_owner")
	}
	roomlog.Changed(tx, id)
	return subject{ofRoom, id, &id}, err
}

// changePortrait serves a PUT and a DELETE.
func (s *Service) changePortrait(allow func(*db.Tx, *http.Request) (subject, error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body struct {
			Ref string `json:"ref"`
		}
		if err := httpx.Decode(w, r, &body); err != nil {
			return err
		}
		err := s.db.Write(r.Context(), func(tx *db.Tx) error {
			of, err := allow(tx, r)
			if err != nil {
				return err
			}
			if r.Method == http.MethodDelete {
				return dropPortrait(tx, of.kind, of.id)
			}
			return claimPortrait(tx, of, auth.From(r.Context()).ActorID, body.Ref)
		})
		if err != nil {
			return err
		}
		return httpx.NoContent(w)
	}
}

func claimPortrait(tx *db.Tx, of subject, actorID, ref string) error {
	var mediaType, state string
	err := tx.QueryRow(`SELECT media_type, state FROM media_items i WHERE ref = $1
		AND (`+string(ownUnsent)+` OR portrait = $4 AND portrait_of = $5)`+tx.ForUpdate(), ref, actorID, after(0), of.kind, of.id).Scan(&mediaType, &state)
	switch {
	case errors.Is(err, db.ErrNoRows):
		return api.Errorf(api.CodeAttachmentUnavailable, `The field "ref" must name an unsent upload of yours. Upload the picture again.`).Because("attachment_expired")
	case err != nil || state == "claimed": // A repeat changes nothing.
		return err
	case api.KindOf(mediaType) != api.KindImage:
		return api.Errorf(api.CodeInvalid, "Only a picture can stand for a person or a room.").Because("not_a_picture")
	}
	err = dropPortrait(tx, of.kind, of.id)
	tx.Queue(`UPDATE media_items SET state = 'claimed', portrait = $2, portrait_of = $3, room_id = $4, due_at = NULL WHERE ref = $1`,
		ref, of.kind, of.id, of.roomID)
	return err
}

func dropPortrait(tx *db.Tx, kind, id string) error {
	_, err := condemn(tx, `portrait = $1 AND portrait_of = $2`, kind, id)
	return err
}

func (s *Service) listPortraits(w http.ResponseWriter, r *http.Request) error {
	refs := map[string]map[string]string{ofPerson: {}, ofRoom: {}}
	err := s.db.With(r.Context()).Each(`SELECT i.portrait, i.portrait_of, i.ref FROM media_items i
		WHERE i.portrait IS NOT NULL AND (i.portrait = $1 OR `+roomlog.HasMember("i.room_id", "$2")+`)`,
		[]any{ofPerson, auth.From(r.Context()).ActorID}, func(row db.Row) error {
			var kind, id, ref string
			if err := row.Scan(&kind, &id, &ref); err != nil {
				return err
			}
			refs[kind][id] = ref
			return nil
		})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"people": refs[ofPerson], "rooms": refs[ofRoom]})
}
