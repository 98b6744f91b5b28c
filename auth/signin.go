package auth

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

// maxSessions caps one person's signed-in devices. Past it the one unused for
// longest is signed out, since a refusal would lock the person out.
const maxSessions = 100

const unnamedDevice = "Unnamed device"

// newDevice is what a device says of itself in every way of signing in.
type newDevice struct {
	DeviceName string `json:"deviceName"`
	// DeviceID names the earlier device that this one continues.
	DeviceID string `json:"deviceId"`

	byCode bool
}

func (d *newDevice) check() (err error) {
	d.DeviceName, err = parseDeviceName(d.DeviceName)
	return err
}

func (s *Service) signIn(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Username string          `json:"username"`
		Password string          `json:"password"`
		Passkey  json.RawMessage `json:"passkey"`
		newDevice
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if !given(body.Passkey) && (body.Username == "" || body.Password == "") {
		return api.Errorf(api.CodeInvalid, "Give a username and a password.").Because("credentials_missing")
	}
	if err := body.check(); err != nil {
		return err
	}
	var session api.Session
	enter := func(tx *db.Tx, actorID string) (err error) {
		session, err = s.signInDevice(tx, actorID, body.newDevice)
		return err
	}
	var err error
	if given(body.Passkey) {
		err = s.withPasskey(r.Context(), body.Passkey, enter)
	} else {
		actorID, _ := parseUsername(body.Username) // A malformed name is just one that nobody has.
		wrong := api.Errorf(api.CodeUnauthenticated, "The username or the password is wrong.").Because("wrong_credentials")
		err = s.withPassword(r, actorID, body.DeviceID, body.Password, wrong, enter)
	}
	if err != nil {
		return err
	}
	return s.answerSignIn(w, r, session)
}

// withPassword runs work, with the account locked, if password is the
// account's, and otherwise returns wrong. Hashing is too slow to hold a lock
// for, so the account is read again: a reset or a disabling in between wins.
func (s *Service) withPassword(r *http.Request, actorID, deviceID, password string, wrong error, work func(tx *db.Tx, actorID string) error) error {
	var stored string
	err := s.db.QueryRow(r.Context(), `SELECT password FROM accounts WHERE id = $1`, actorID).Scan(&stored)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	if ok, err := s.checkPassword(r, actorID, deviceID, stored, password); !ok {
		return cmp.Or(err, wrong)
	}
	return s.db.Write(r.Context(), func(tx *db.Tx) error {
		now, err := LockEnabled(tx, actorID)
		if err != nil {
			return err
		}
		if now.password != stored {
			return wrong
		}
		return work(tx, actorID)
	})
}

// signInDevice continues the device if that is the person's own, and otherwise
// makes one. The caller holds the lock on the account.
func (s *Service) signInDevice(tx *db.Tx, actorID string, d newDevice) (api.Session, error) {
	own, err := tx.Exec(`UPDATE devices SET name = CASE WHEN renamed OR $3 = '' THEN name ELSE $3 END, last_seen_at = $4
		WHERE id = $1 AND actor_id = $2`,
		d.DeviceID, actorID, d.DeviceName, s.now().UnixMilli())
	if err != nil {
		return api.Session{}, err
	}
	if own == 0 {
		d.DeviceID = s.addDevice(tx, actorID, cmp.Or(d.DeviceName, unnamedDevice))
	}
	tx.Queue(`UPDATE devices SET by_code = $2 WHERE id = $1`, d.DeviceID, d.byCode)
	if !s.env.NoRateLimit {
		_, err := s.endSessions(tx, ofAccount+` AND device_id <> $2 AND device_id NOT IN (
			SELECT d.id FROM devices d JOIN sessions s ON s.device_id = d.id
			WHERE d.actor_id = $1 AND d.id <> $2 ORDER BY d.last_seen_at DESC, d.id DESC LIMIT $3)`,
			actorID, d.DeviceID, maxSessions-1)
		if err != nil {
			return api.Session{}, err
		}
	}
	return s.startSession(tx, actorID, d.DeviceID)
}

// Welcome gives a browser the cookies of a new session. The session whose
// cookie that replaces ends, or its pushes would go on reaching the browser.
// Programs send no Origin, and may share one cookie jar between their tokens.
func (s *Service) Welcome(w http.ResponseWriter, r *http.Request, session api.Session) error {
	mark := cmp.Or(cookie(r, browserCookie), rand.Text())
	err := s.db.Write(r.Context(), func(tx *db.Tx) (err error) {
		if replaced := cookie(r, sessionCookie); replaced != "" && r.Header.Get("Origin") != "" {
			_, err = s.endSessions(tx, "id = $1", secret.Digest(replaced))
		}
		tx.Queue(`UPDATE devices SET browser = $2 WHERE id = $1`, session.DeviceID, secret.Digest(mark))
		return err
	})
	if err != nil {
		return err
	}
	s.setCookie(w, r, sessionCookie, session.Token)
	s.setCookie(w, r, browserCookie, mark)
	return nil
}

func (s *Service) answerSignIn(w http.ResponseWriter, r *http.Request, session api.Session) error {
	resets, err := s.untoldResets(r.Context(), session.ActorID, session.DeviceID)
	if err != nil {
		return err
	}
	if err := s.Welcome(w, r, session); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, struct {
		api.Session
		PasswordResets []reset `json:"passwordResets,omitempty"`
	}{session, resets})
}

func (s *Service) signOut(w http.ResponseWriter, r *http.Request) error {
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		_, err := s.endSessions(tx, "id = $1", From(r.Context()).ID)
		return err
	})
	if err != nil {
		return err
	}
	s.DropOwnCookie(w, r)
	return httpx.NoContent(w)
}
