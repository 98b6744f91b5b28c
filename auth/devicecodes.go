package auth

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

// A signed-in device shows a code. The first device to claim it gets a secret
// in its place, and a number that both then show. Once the signed-in device has
// confirmed that number, the secret collects a session. So someone who reads
// the code over a shoulder gains nothing. A code ends with its session.

const deviceCodeLife = 5 * time.Minute

func (s *Service) makeDeviceCode(w http.ResponseWriter, r *http.Request) error {
	token, digest := secret.New()
	expires := Timestamp{s.now().Add(deviceCodeLife).UnixMilli()}
	_, err := s.db.Exec(r.Context(), `INSERT INTO device_codes (session_id, digest, state, expires_at) VALUES ($1, $2, 'open', $3)
		ON CONFLICT (session_id) DO UPDATE SET digest = $2, state = 'open', device_name = '', number = '', expires_at = $3`,
		From(r.Context()).ID, digest, expires.Millis)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, map[string]any{"url": s.env.Link("#device=" + token), "expiresAt": expires})
}

func (s *Service) getDeviceCode(w http.ResponseWriter, r *http.Request) error {
	code := struct {
		State      string `json:"state"`
		DeviceName string `json:"deviceName,omitempty"`
		Number     string `json:"number,omitempty"`
	}{State: "none"}
	err := s.db.QueryRow(r.Context(), `SELECT state, device_name, number FROM device_codes WHERE session_id = $1 AND expires_at > $2`,
		From(r.Context()).ID, s.now().UnixMilli()).Scan(&code.State, &code.DeviceName, &code.Number)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	return httpx.JSON(w, http.StatusOK, code)
}

func (s *Service) withdrawDeviceCode(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.db.Exec(r.Context(), `DELETE FROM device_codes WHERE session_id = $1`, From(r.Context()).ID); err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// deviceCode is a code as the device that holds its secret sees it.
type deviceCode struct{ digest, state, deviceName, actorID, displayName string }

func (s *Service) findDeviceCode(r *http.Request, token string) (deviceCode, error) {
	c := deviceCode{digest: secret.Digest(strings.TrimSpace(token))}
	err := s.db.QueryRow(r.Context(), `
		SELECT c.state, c.device_name, a.id, a.display_name
		FROM device_codes c JOIN sessions s ON s.id = c.session_id JOIN devices d ON d.id = s.device_id JOIN accounts a ON a.id = d.actor_id
		WHERE c.digest = $1 AND c.expires_at > $2`, c.digest, s.now().UnixMilli()).Scan(&c.state, &c.deviceName, &c.actorID, &c.displayName)
	if errors.Is(err, db.ErrNoRows) {
		return c, errCodeSpent()
	}
	return c, err
}

func (s *Service) claimDeviceCode(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Code string `json:"code"`
		newDevice
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if err := body.check(); err != nil {
		return err
	}
	code, err := s.findDeviceCode(r, body.Code)
	if err != nil {
		return err
	}
	drawn, err := rand.Int(rand.Reader, big.NewInt(10000))
	if err != nil {
		return err
	}
	number := fmt.Sprintf("%04d", drawn)
	claim, digest := secret.New()
	err = oneCode(s.db.Exec(r.Context(), `UPDATE device_codes SET digest = $2, state = 'claimed', device_name = $3, number = $4
		WHERE digest = $1 AND state = 'open'`, code.digest, digest, cmp.Or(body.DeviceName, unnamedDevice), number))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"claim": claim, "number": number, "actorId": code.actorID, "displayName": code.displayName})
}

func (s *Service) confirmDeviceCode(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Number string `json:"number"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	err := oneCode(s.db.Exec(r.Context(), `UPDATE device_codes SET state = 'confirmed'
		WHERE session_id = $1 AND state <> 'open' AND number = $2 AND expires_at > $3`, From(r.Context()).ID, body.Number, s.now().UnixMilli()))
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// collectDeviceCode answers 204 until the claim is confirmed.
func (s *Service) collectDeviceCode(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Claim    string `json:"claim"`
		DeviceID string `json:"deviceId"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	code, err := s.findDeviceCode(r, body.Claim)
	if err != nil {
		return err
	}
	if code.state != "confirmed" {
		return httpx.NoContent(w)
	}
	var session api.Session
	err = s.db.Write(r.Context(), func(tx *db.Tx) (err error) {
		if _, err := LockEnabled(tx, code.actorID); err != nil {
			return err
		}
		if err := oneCode(tx.Exec(`DELETE FROM device_codes WHERE digest = $1`, code.digest)); err != nil {
			return err
		}
		session, err = s.signInDevice(tx, code.actorID, newDevice{DeviceName: code.deviceName, DeviceID: body.DeviceID, byCode: true})
		return err
	})
	if err != nil {
		return err
	}
	return s.answerSignIn(w, r, session)
}

// oneCode takes the result of a statement that must have changed a code.
func oneCode(changed int64, err error) error {
	if err == nil && changed == 0 {
		return errCodeSpent()
	}
	return err
}

func errCodeSpent() error {
	return api.Errorf(api.CodeNotFound, "This code has been used, has expired or was refused. Show a new one.").Because("code_spent")
}
