package auth

import (
	"context"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// seenPrecision is how stale last_seen_at may get, which keeps writes rare.
const seenPrecision = 5 * time.Minute

type device struct {
	DeviceID   string    `json:"deviceId"`
	Name       string    `json:"name"`
	CreatedAt  Timestamp `json:"createdAt"`
	LastSeenAt Timestamp `json:"lastSeenAt"`
	Current    bool      `json:"current"`
}

// Timestamp is a column of Unix milliseconds that travels as an api.Time.
type Timestamp struct{ Millis int64 }

// MarshalJSON implements json.Marshaler.
func (t Timestamp) MarshalJSON() ([]byte, error) { return api.UnixMilli(t.Millis).MarshalJSON() }

func (s *Service) addDevice(tx *db.Tx, actorID, name string) (deviceID string) {
	deviceID = db.NewID()
	tx.Queue(`INSERT INTO devices (id, actor_id, name, created_at, last_seen_at) VALUES ($1, $2, $3, $4, $4)`,
		deviceID, actorID, name, s.now().UnixMilli())
	return deviceID
}

func (s *Service) listDevices(w http.ResponseWriter, r *http.Request) error {
	caller := From(r.Context())
	devices, err := db.All(s.db.With(r.Context()),
		func(d *device) []any {
			return []any{&d.DeviceID, &d.Name, &d.CreatedAt.Millis, &d.LastSeenAt.Millis, &d.Current}
		}, `
		SELECT d.id, d.name, d.created_at, d.last_seen_at, d.id = $2 AS is_current
		FROM devices d JOIN sessions s ON s.device_id = d.id
		WHERE d.actor_id = $1 ORDER BY is_current DESC, d.last_seen_at DESC, d.id DESC`, caller.ActorID, caller.DeviceID)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"devices": devices})
}

func (s *Service) renameDevice(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Name string `json:"name"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	name, err := httpx.Name("A device's name", body.Name, maxDeviceName)
	if err != nil {
		return err
	}
	renamed, err := s.db.Exec(r.Context(), `UPDATE devices SET name = $3, renamed = TRUE WHERE id = $1 AND actor_id = $2`,
		httpx.Param(r, "deviceId"), From(r.Context()).ActorID, name)
	if err != nil {
		return err
	}
	if renamed == 0 {
		return errNoDevice()
	}
	return httpx.NoContent(w)
}

func errNoDevice() error {
	return api.Errorf(api.CodeNotFound, "You have no such device signed in.").Because("no_device")
}

func (s *Service) revokeDevice(w http.ResponseWriter, r *http.Request) error {
	caller, deviceID := From(r.Context()), httpx.Param(r, "deviceId")
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		// Without the lock, a sign-in that is replacing the session would outlive this.
		if _, err := lockAccount(tx, caller.ActorID); err != nil {
			return err
		}
		ended, err := s.endSessions(tx, ofAccount+" AND device_id = $2", caller.ActorID, deviceID)
		if err == nil && ended == 0 {
			return errNoDevice()
		}
		return err
	})
	if err != nil {
		return err
	}
	if deviceID == caller.DeviceID {
		s.DropOwnCookie(w, r)
	}
	return httpx.NoContent(w)
}

// recordSeen passes over a locked row; the device's next request notes it again.
func (s *Service) recordSeen(ctx context.Context) error {
	ids := s.seen.take()
	if len(ids) == 0 {
		return nil
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		tx.Queue(`UPDATE devices SET last_seen_at = $1 WHERE id IN (SELECT id FROM devices WHERE id`+tx.In("$2")+tx.SkipLocked()+`)`,
			s.now().UnixMilli(), db.List(ids))
		return nil
	})
}
