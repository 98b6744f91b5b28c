package hooks

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/webpush"
)

// administerBot runs work for an administrator, on the bot that the path names.
// The members of its rooms then hear of a change.
func (s *Service) administerBot(r *http.Request, work func(tx *db.Tx, actorID string)) error {
	return s.accounts.Administer(r, func(tx *db.Tx) error {
		bot, err := auth.Find(tx, httpx.Param(r, "actorId"))
		if err != nil {
			return err
		}
		if !bot.Bot {
			return api.Errorf(api.CodeNotFound, "There is no bot named %q.", bot.ActorID).Because("no_account")
		}
		work(tx, bot.ActorID)
		auth.Changed(tx, bot.ActorID)
		return nil
	})
}

// putWebhook starts from now. A new address for a webhook that exists takes over
// what has not been delivered.
func (s *Service) putWebhook(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		URL string `json:"url"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	address := strings.TrimSpace(body.URL)
	if _, err := s.client.Check(address); err != nil {
		return api.Errorf(api.CodeInvalid, "This address cannot be used: %s.", err).Because("bad_webhook_url")
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	secret := "whsec_" + base64.StdEncoding.EncodeToString(key)
	err := s.administerBot(r, func(tx *db.Tx, actorID string) {
		if added, _ := tx.Exec(`INSERT INTO webhooks (actor_id, url, secret) VALUES ($1, '', '') ON CONFLICT DO NOTHING`, actorID); added > 0 {
			tx.Queue(`INSERT INTO webhook_cursors (actor_id, room_id, seq)
				SELECT m.actor_id, r.id, r.last_seq FROM members m JOIN rooms r ON r.id = m.room_id WHERE m.actor_id = $1`, actorID)
		}
		tx.Queue(`UPDATE webhooks SET url = $2, secret = $3 WHERE actor_id = $1`, actorID, address, secret)
		tx.Queue(`UPDATE webhook_cursors SET failures = 0, failure = '', due_at = 0 WHERE actor_id = $1 AND failures > 0`, actorID)
		tx.AfterCommit(s.due.Ring)
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]string{"secret": secret})
}

func (s *Service) deleteWebhook(w http.ResponseWriter, r *http.Request) error {
	err := s.administerBot(r, func(tx *db.Tx, actorID string) { tx.Queue(`DELETE FROM webhooks WHERE actor_id = $1`, actorID) })
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// webhookStatus names no room, since an administrator may not be in them.
type webhookStatus struct {
	ActorID string `json:"actorId"`
	// Origin leaves out the path, which may hold a secret.
	Origin string `json:"origin"`
	// Waiting counts the events that have yet to be delivered.
	Waiting int64 `json:"waiting"`
	// The latest failure, if a room is held up by one.
	Failure  string    `json:"failure,omitempty"`
	Failures int64     `json:"failures,omitempty"`
	FailedAt *api.Time `json:"failedAt,omitempty"`
}

func (s *Service) listWebhooks(w http.ResponseWriter, r *http.Request) error {
	all := []webhookStatus{}
	err := s.db.With(r.Context()).Each(`SELECT w.actor_id, w.url, COALESCE(r.last_seq - `+told+`, 0),
			COALESCE(c.failures, 0), COALESCE(c.failure, ''), COALESCE(c.failed_at, 0)
		FROM webhooks w LEFT JOIN members m ON m.actor_id = w.actor_id LEFT JOIN rooms r ON r.id = m.room_id `+withCursor+`
		ORDER BY 1, 6`, nil,
		func(row db.Row) error {
			var room webhookStatus
			var address string
			var failedAt int64
			if err := row.Scan(&room.ActorID, &address, &room.Waiting, &room.Failures, &room.Failure, &failedAt); err != nil {
				return err
			}
			if len(all) == 0 || all[len(all)-1].ActorID != room.ActorID {
				all = append(all, webhookStatus{ActorID: room.ActorID, Origin: originOf(address)})
			}
			bot := &all[len(all)-1]
			if bot.Waiting += room.Waiting; room.Failures > 0 {
				bot.Failure, bot.Failures, bot.FailedAt = room.Failure, room.Failures, new(api.UnixMilli(failedAt))
			}
			return nil
		})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"webhooks": all})
}

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return webpush.Origin(u)
}
