package chat

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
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
	var body struct {
		Name    string   `json:"name"`
		Members []string `json:"members"`
		Direct  string   `json:"direct"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	caller := auth.From(r.Context())
	if caller.Bot {
		return forbidden("A bot cannot make rooms. Add it to one instead.")
	}
	if err := s.changes.Allow(caller.ActorID); err != nil {
		return err
	}
	plan, err := planRoom(caller.ActorID, body.Name, body.Members, body.Direct)
	if err != nil {
		return err
	}
	roomID, made, err := s.makeRoom(r.Context(), plan)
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
	pair        any
	members     []string
}

func planRoom(creator, name string, members []string, direct string) (plan roomPlan, err error) {
	if direct != "" && (name != "" || len(members) > 0) {
		return plan, invalid("A direct room has no name and no other members.")
	}
	plan.members = []string{creator}
	for _, actorID := range append(members, cmp.Or(direct, creator)) {
		plan.members = append(plan.members, strings.ToLower(actorID))
	}
	slices.Sort(plan.members)
	plan.members = slices.Compact(plan.members)
	switch {
	case direct == "":
		plan.owner = creator
		plan.name, err = httpx.Name("A room's name", name, maxRoomName)
	case len(plan.members) == 1:
		err = invalid("A direct room needs another person.")
	default:
		plan.pair = strings.Join(plan.members, " ")
	}
	return plan, err
}

// makeRoom returns the direct room that a pair already has, if there is one.
func (s *Service) makeRoom(ctx context.Context, plan roomPlan) (roomID string, made bool, err error) {
	roomID = db.NewID()
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		added, err := tx.Exec(`INSERT INTO rooms (id, name, pair, epoch, last_time) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (pair) DO NOTHING`, roomID, plan.name, plan.pair, db.NewID(), time.Now().UnixMilli())
		if err != nil {
			return err
		}
		if made = added > 0; !made {
			return tx.QueryRow(`SELECT id FROM rooms WHERE pair = $1`, plan.pair).Scan(&roomID)
		}
		if err := checkPeople(tx, plan.members...); err != nil {
			return err
		}
		room := &roomLog{tx: tx, id: roomID}
		for _, actorID := range plan.members {
			role := roleMember
			if actorID == plan.owner {
				role = roleOwner
			}
			room.admit(actorID, role)
		}
		tx.Signal(topicRoom, roomID)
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
	err := s.asMember(r, func(room *roomLog, caller member) error {
		if err := room.needOwner(caller); err != nil {
			return err
		}
		if err := change.check(); err != nil {
			return err
		}
		room.tx.Queue(`UPDATE rooms SET name = COALESCE($2, name), max_level = COALESCE($3, max_level),
			retention = COALESCE($4, retention) WHERE id = $1`, room.id, change.Name, change.MaxLevel, change.RetentionSeconds)
		room.tx.Signal(topicRoom, room.id)
		return nil
	})
	if err != nil {
		return err
	}
	return s.answerRoom(w, r, http.StatusOK, httpx.Param(r, "roomId"))
}

func (s *Service) deleteRoom(w http.ResponseWriter, r *http.Request) error {
	err := s.asMember(r, func(room *roomLog, caller member) error {
		if err := room.needOwner(caller); err != nil {
			return err
		}
		return room.close()
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// close shuts everyone out of a room and its images at once. Its events may be
// many, so they are erased in the background.
func (room *roomLog) close() error {
	tx := room.tx
	members, err := db.Column[string](tx, `DELETE FROM members WHERE room_id = $1 RETURNING actor_id`, room.id)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(members, namesInHint) {
		tx.Signal(topicPerson, strings.Join(some, " "))
	}
	tx.Queue(`UPDATE rooms SET deleted = TRUE, name = '', expired_seq = 0 WHERE id = $1`, room.id)
	tx.Signal(topicClosed, room.id)
	if err := media.ReleaseRoom(tx, room.id); err != nil {
		return err
	}
	return notify.ForgetRoom(tx, room.id)
}
