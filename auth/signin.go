package auth

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// maxSessions caps one person's signed-in devices. Past it the one unused for
// longest is signed out, since a refusal would lock the person out.
const maxSessions = 100

const unnamedDevice = "Unnamed device"

func (s *Service) signIn(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Username   string `json:"username"`
		Password   string `json:"password"`
		DeviceName string `json:"deviceName"`
		DeviceID   string `json:"deviceId"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if body.Username == "" || body.Password == "" {
		return api.Errorf(api.CodeInvalid, "Give a username and a password.")
	}
	deviceName, err := parseDeviceName(body.DeviceName)
	if err != nil {
		return err
	}
	actorID, _ := parseUsername(body.Username) // A malformed name is just one that nobody has.
	wrong := api.Errorf(api.CodeUnauthenticated, "The username or the password is wrong.")

	var session api.Session
	err = s.withPassword(r, actorID, body.Password, wrong, func(tx *db.Tx) (err error) {
		session, err = s.signInDevice(tx, actorID, body.DeviceID, deviceName)
		return err
	})
	if err != nil {
		return err
	}
	s.setCookie(w, r, session.Token)
	return httpx.JSON(w, http.StatusCreated, session)
}

// withPassword runs work, with the account locked, if password is the
// account's, and otherwise returns wrong. Hashing is too slow to hold a lock
// for, so the account is read again: a reset or a disabling in between wins.
func (s *Service) withPassword(r *http.Request, actorID, password string, wrong error, work func(*db.Tx) error) error {
	var stored string
	err := s.db.QueryRow(r.Context(), `SELECT password FROM accounts WHERE id = $1`, actorID).Scan(&stored)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	if ok, err := s.checkPassword(r, actorID, stored, password); !ok {
		return cmp.Or(err, wrong)
	}
	return s.db.Write(r.Context(), func(tx *db.Tx) error {
		now, err := lockAccount(tx, actorID)
		switch {
		case err != nil:
			return err
		case now.password != stored:
			return wrong
		case now.Disabled:
			return forbidden("This account is disabled. Ask an administrator.")
		}
		return work(tx)
	})
}

// signInDevice continues deviceID if that is the person's own, and otherwise
// makes a device. The caller holds the lock on the account.
func (s *Service) signInDevice(tx *db.Tx, actorID, deviceID, name string) (api.Session, error) {
	own, err := tx.Exec(`UPDATE devices SET name = COALESCE(NULLIF($3, ''), name), last_seen_at = $4 WHERE id = $1 AND actor_id = $2`,
		deviceID, actorID, name, s.now().UnixMilli())
	if err != nil {
		return api.Session{}, err
	}
	if own == 0 {
		deviceID = s.addDevice(tx, actorID, cmp.Or(name, unnamedDevice))
	}
	if !s.env.NoRateLimit {
		_, err := s.endSessions(tx, ofAccount+` AND device_id <> $2 AND device_id NOT IN (
			SELECT d.id FROM devices d JOIN sessions s ON s.device_id = d.id
			WHERE d.actor_id = $1 AND d.id <> $2 ORDER BY d.last_seen_at DESC, d.id DESC LIMIT $3)`,
			actorID, deviceID, maxSessions-1)
		if err != nil {
			return api.Session{}, err
		}
	}
	return s.startSession(tx, actorID, deviceID)
}

func (s *Service) signOut(w http.ResponseWriter, r *http.Request) error {
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		_, err := s.endSessions(tx, "id = $1", From(r.Context()).ID)
		return err
	})
	if err != nil {
		return err
	}
	s.dropOwnCookie(w, r)
	return httpx.NoContent(w)
}

// dropOwnCookie leaves alone a cookie of a session other than the caller's.
func (s *Service) dropOwnCookie(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(cookieName); err == nil && cookie.Value == presentedToken(r) {
		s.setCookie(w, r, "")
	}
}
