package hooks

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

const (
	maxName  = 64
	maxHooks = 20
)

func (s *Service) listHooks(w http.ResponseWriter, r *http.Request) error {
	roomID := httpx.Param(r, "roomId")
	list := api.RoomHooks{Hooks: []api.HookInfo{}}
	err := s.db.Read(r.Context(), func(tx *db.Tx) error {
		if _, err := roomlog.StandingOf(tx, roomID, auth.From(r.Context()).ActorID); err != nil {
			return err
		}
		bots, err := db.Column[string](tx, `SELECT w.actor_id FROM webhooks w WHERE `+roomlog.HasMember("$1", "w.actor_id")+` ORDER BY 1`, roomID)
		list.Webhooks = append([]string{}, bots...)
		return cmp.Or(err, tx.Each(`SELECT id, name, created_by, created_at FROM hooks WHERE room_id = $1 ORDER BY id`, []any{roomID},
			func(row db.Row) error {
				var hook api.HookInfo
				var created int64
				err := row.Scan(&hook.HookID, &hook.Name, &hook.CreatedBy, &created)
				hook.CreatedAt = api.UnixMilli(created)
				list.Hooks = append(list.Hooks, hook)
				return err
			}))
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, list)
}

// asOwner runs work on the request's room, locked, if the caller owns it.
func (s *Service) asOwner(r *http.Request, work func(tx *db.Tx, roomID string) error) error {
	roomID := httpx.Param(r, "roomId")
	return s.db.Write(r.Context(), func(tx *db.Tx) error {
		standing, err := roomlog.LockStanding(tx, roomID, auth.From(r.Context()).ActorID)
		if err != nil {
			return err
		}
		if standing.Role != roomlog.Owner {
			return api.Errorf(api.CodeForbidden, "Only an owner of the room may do this.").Because("not_owner")
		}
		roomlog.Changed(tx, roomID)
		return work(tx, roomID)
	})
}

func (s *Service) addHook(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Name string `json:"name"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	token, digest := secret.New()
	made := api.NewHook{HookID: db.NewID(), URL: s.env.Link("hooks/" + token)}
	err := s.asOwner(r, func(tx *db.Tx, roomID string) error {
		name, err := httpx.Name("A hook's name", body.Name, maxName)
		var others int
		if err := cmp.Or(err, tx.QueryRow(`SELECT COUNT(*) FROM hooks WHERE room_id = $1`, roomID).Scan(&others)); err != nil {
			return err
		}
		if others >= maxHooks {
			return api.Errorf(api.CodeTooLarge, "A room may have at most %d hooks.", maxHooks).Because("too_many_hooks").WithLimit(maxHooks)
		}
		tx.Queue(`INSERT INTO hooks (id, room_id, name, digest, created_by, created_at) VALUES ($1, $2, $3, $4, $5, $6)`,
			made.HookID, roomID, name, digest, auth.From(r.Context()).ActorID, time.Now().UnixMilli())
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, made)
}

func (s *Service) revokeHook(w http.ResponseWriter, r *http.Request) error {
	err := s.asOwner(r, func(tx *db.Tx, roomID string) error {
		tx.Queue(`DELETE FROM hooks WHERE room_id = $1 AND id = $2`, roomID, httpx.Param(r, "hookId"))
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
