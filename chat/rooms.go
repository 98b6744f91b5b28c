package chat

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

const (
	maxRoomName = 100
	// maxRetention is a hundred years, in seconds.
	maxRetention = 100 * 365 * 24 * 60 * 60
)

func (s *Service) createRoom(w http.ResponseWriter, r *http.Request) error {
	asked := api.NewRoom{ClientRoomID: IdempotencyKey(r)}
	if err := httpx.Decode(w, r, &asked); err != nil {
		return err
	}
	caller := auth.From(r.Context())
	if caller.Bot {
		return forbidden("bot_cannot", "A bot cannot make rooms. Add it to one instead.")
	}
	roomID, made, err := s.MakeRoom(r.Context(), caller.ActorID, asked)
	if err != nil {
		return err
	}
	if made {
		return s.answerRoom(w, r, http.StatusCreated, roomID)
	}
	return s.answerRoom(w, r, http.StatusOK, roomID)
}

// roomPlan is a room to make. A direct room has a pair, and no name or owner.
type roomPlan struct {
	name, owner string
	// Each is a string that no two rooms share, or nil.
	pair, retryKey any
	members        []string
}

func planRoom(creator string, asked api.NewRoom) (plan roomPlan, err error) {
	if asked.Direct != "" && (asked.Name != "" || len(asked.Members) > 0) {
		return plan, invalid("A direct room has no name and no other members.")
	}
	if utf8.RuneCountInString(asked.ClientRoomID) > maxKey || !httpx.Storable(asked.ClientRoomID) {
		return plan, invalid("clientRoomId must be at most %d characters of text.", maxKey)
	}
	plan.members = []string{creator, strings.ToLower(cmp.Or(asked.Direct, creator))}
	for _, actorID := range asked.Members {
		plan.members = append(plan.members, strings.ToLower(actorID))
	}
	slices.Sort(plan.members)
	plan.members = slices.Compact(plan.members)
	switch {
	case asked.Direct == "":
		plan.owner = creator
		plan.name, err = httpx.Name("A room's name", asked.Name, maxRoomName)
		if asked.ClientRoomID != "" {
			plan.retryKey = creator + " " + asked.ClientRoomID
		}
	case len(plan.members) == 1:
		err = invalid("A direct room needs another person.")
	default:
		plan.pair = strings.Join(plan.members, " ")
	}
	return plan, err
}

// MakeRoom makes a room for a person, unless they are in one of the same pair or
// the same ClientRoomID, which it then returns.
func (s *Service) MakeRoom(ctx context.Context, actorID string, asked api.NewRoom) (roomID string, made bool, err error) {
	plan, err := planRoom(actorID, asked)
	if err := cmp.Or(s.changes.Allow(actorID), err); err != nil {
		return "", false, err
	}
	roomID = db.NewID()
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		tx.Queue(`UPDATE rooms SET retry_key = NULL WHERE retry_key = $1 AND NOT `+roomlog.HasMember("rooms.id", "$2"), plan.retryKey, actorID)
		added, err := tx.Exec(`INSERT INTO rooms (id, name, pair, retry_key, epoch, last_time) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, roomID, plan.name, plan.pair, plan.retryKey, db.NewID(), time.Now().UnixMilli())
		if err != nil {
			return err
		}
		if made = added > 0; !made {
			return tx.QueryRow(`SELECT id FROM rooms WHERE pair = $1 OR retry_key = $2`, plan.pair, plan.retryKey).Scan(&roomID)
		}
		if err := checkPeople(tx, plan.members...); err != nil {
			return err
		}
		room := &lockedRoom{tx: tx, id: roomID}
		for _, actorID := range plan.members {
			role := roomlog.Member
			if actorID == plan.owner {
				role = roomlog.Owner
			}
			room.enrol(actorID, role)
		}
		roomlog.Changed(tx, roomID)
		return nil
	})
	return roomID, made, err
}

// roomChange is what an owner may set. What is nil stays as it is.
type roomChange struct {
	Name             *string    `json:"name"`
	MaxLevel         *api.Level `json:"maxLevel"`
	RetentionSeconds *int64     `json:"retentionSeconds"`
}

func (c *roomChange) check() (err error) {
	switch {
	case c.MaxLevel != nil && c.MaxLevel.Rank() < 0:
		err = invalid(`maxLevel is "none", "content-free", "sender" or "preview".`)
	case c.RetentionSeconds != nil && (*c.RetentionSeconds < 0 || *c.RetentionSeconds > maxRetention):
		err = invalid("retentionSeconds must be from 0 (keep for good) to %d.", int64(maxRetention))
	case c.Name != nil:
		*c.Name, err = httpx.Name("A room's name", *c.Name, maxRoomName)
	}
	return err
}

func (s *Service) changeRoom(w http.ResponseWriter, r *http.Request) error {
	var change roomChange
	if err := httpx.Decode(w, r, &change); err != nil {
		return err
	}
	err := s.asMember(r, func(room *lockedRoom, caller member) error {
		if err := room.needOwner(caller); err != nil {
			return err
		}
		if err := change.check(); err != nil {
			return err
		}
		return room.change(caller.actorID, change, confirmed(r))
	})
	if err != nil {
		return err
	}
	return s.answerRoom(w, r, http.StatusOK, httpx.Param(r, "roomId"))
}

// change applies c. A new name or limit leaves a line in the room.
func (room *lockedRoom) change(by string, c roomChange, mayErase bool) error {
	var name string
	var retention int64
	if err := room.tx.QueryRow(`SELECT name, retention FROM rooms WHERE id = $1`, room.id).Scan(&name, &retention); err != nil {
		return err
	}
	if c.Name != nil && *c.Name != name {
		room.note(api.Event{Type: roomlog.TypeRoom, ActorID: by, Change: "renamed", Name: *c.Name})
	}
	if limit := c.RetentionSeconds; limit != nil && *limit != retention {
		if shorter := *limit != 0 && (retention == 0 || *limit < retention); shorter && !mayErase {
			return api.Errorf(api.CodeConflict, "This limit is shorter than the room's, so older messages would be deleted.").
				Because("would_erase_history")
		}
		room.note(api.Event{Type: roomlog.TypeRoom, ActorID: by, Change: "retention", RetentionSeconds: limit})
		room.tx.Signal(topicTidy, "")
	}
	room.tx.Queue(`UPDATE rooms SET name = COALESCE($2, name), max_level = COALESCE($3, max_level),
		retention = COALESCE($4, retention) WHERE id = $1`, room.id, c.Name, c.MaxLevel, c.RetentionSeconds)
	roomlog.Changed(room.tx, room.id)
	return nil
}

func (s *Service) deleteRoom(w http.ResponseWriter, r *http.Request) error {
	err := s.asMember(r, func(room *lockedRoom, caller member) error {
		if err := room.needOwner(caller); err != nil {
			return err
		}
		return room.close(caller.actorID)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// close shuts everyone out of a room and its attachments at once. Its events may be
// many, so they are erased in the background.
func (room *lockedRoom) close(by string) error {
	tx := room.tx
	tx.Queue(`DELETE FROM withdrawals WHERE room_id = $1`, room.id)
	tx.Queue(`DELETE FROM former_members WHERE room_id = $1`, room.id)
	room.remember("", "deleted", by)
	members, err := db.Column[string](tx, `DELETE FROM members WHERE room_id = $1 RETURNING actor_id`, room.id)
	if err != nil {
		return err
	}
	room.relist(members...)
	tx.Queue(`UPDATE rooms SET deleted = TRUE, name = '', retry_key = NULL, expired_seq = 0 WHERE id = $1`, room.id)
	tx.Signal(roomlog.TopicClosed, room.id)
	if err := media.ReleaseRoom(tx, room.id); err != nil {
		return err
	}
	return notify.ForgetRoom(tx, room.id)
}
