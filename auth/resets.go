package auth

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

const (
	resetLinkLife = 24 * time.Hour
	// noticeLife is how long new sessions are still told of a reset once one
	// session has dismissed it, since that one may be the resetter's own.
	noticeLife = 30 * 24 * time.Hour
)

// reset says that someone other than an account's owner replaced its password,
// or made the link that did. By is empty for the command line.
type reset struct {
	By     string    `json:"by"`
	ByName string    `json:"byName"`
	At     Timestamp `json:"at"`
}

// SetPassword resets a person's password on behalf of whoever runs the server.
func (s *Service) SetPassword(ctx context.Context, username, password string) error {
	hash, err := s.passwords.hash(ctx, password)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *db.Tx) error { return s.reset(tx, username, hash, Session{}) })
}

func (s *Service) resetPassword(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Password string `json:"password"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	hash, err := s.passwords.hash(r.Context(), body.Password)
	if err != nil {
		return err
	}
	err = s.Administer(r, func(tx *db.Tx) error { return s.reset(tx, httpx.Param(r, "actorId"), hash, From(r.Context())) })
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// reset also removes the credentials that an intruder could have added.
func (s *Service) reset(tx *db.Tx, username, hash string, by Session) error {
	a, err := lockPerson(tx, username)
	if err != nil {
		return err
	}
	tx.Queue(`DELETE FROM passkeys WHERE actor_id = $1`, a.ActorID)
	tx.Queue(`DELETE FROM identities WHERE actor_id = $1 AND NOT founding`, a.ActorID)
	tx.Queue(`INSERT INTO password_resets (id, actor_id, made_by, created_at) VALUES ($1, $2, $3, $4)`,
		db.NewID(), a.ActorID, by.ActorID, s.now().UnixMilli())
	return s.replacePassword(tx, a.ActorID, hash, by.ID)
}

func lockPerson(tx *db.Tx, username string) (Account, error) {
	a, err := lockAccount(tx, username)
	if err == nil && a.Bot {
		return a, api.Errorf(api.CodeInvalid, "A bot has a token, not a password.").Because("bot_password")
	}
	return a, err
}

func dropResetLinks(tx *db.Tx, actorID string) {
	tx.Queue(`DELETE FROM tickets WHERE kind = $1 AND actor_id = $2`, resetTicket, actorID)
}

// makeResetLink changes nothing about the account until the link is used.
func (s *Service) makeResetLink(w http.ResponseWriter, r *http.Request) error {
	token, _ := secret.New()
	err := s.Administer(r, func(tx *db.Tx) error {
		a, err := lockPerson(tx, httpx.Param(r, "actorId"))
		if err != nil {
			return err
		}
		if a.Disabled {
			return api.Errorf(api.CodeConflict, "This account is disabled. Enable it first.").Because("account_disabled")
		}
		dropResetLinks(tx, a.ActorID)
		return s.issue(tx, token, ticket{kind: resetTicket, actorID: a.ActorID, madeBy: From(r.Context()).ActorID}, resetLinkLife)
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, map[string]any{
		"url": s.env.Link("#reset=" + token), "expiresAt": Timestamp{s.now().Add(resetLinkLife).UnixMilli()},
	})
}

// resetForm is the body of both calls that take a reset link.
type resetForm struct {
	Reset    string `json:"reset"`
	Password string `json:"password"`
	newDevice
}

func (s *Service) readResetForm(w http.ResponseWriter, r *http.Request) (form resetForm, link ticket, err error) {
	if err := httpx.Decode(w, r, &form); err != nil {
		return form, link, err
	}
	form.Reset, link.kind = strings.TrimSpace(form.Reset), resetTicket
	if err := s.peek(s.db.With(r.Context()), form.Reset, &link, errLinkSpent()); err != nil {
		return form, link, err
	}
	err = form.check()
	return form, link, err
}

func (s *Service) checkResetLink(w http.ResponseWriter, r *http.Request) error {
	_, link, err := s.readResetForm(w, r)
	if err != nil {
		return err
	}
	a, err := Find(s.db.With(r.Context()), link.actorID)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"actorId": a.ActorID, "displayName": a.DisplayName})
}

func (s *Service) useResetLink(w http.ResponseWriter, r *http.Request) error {
	form, link, err := s.readResetForm(w, r)
	if err != nil {
		return err
	}
	hash, err := s.passwords.hash(r.Context(), form.Password)
	if err != nil {
		return err
	}
	var session api.Session
	err = s.db.Write(r.Context(), func(tx *db.Tx) (err error) {
		if _, err := LockEnabled(tx, link.actorID); err != nil {
			return err
		}
		if err := s.redeem(tx, form.Reset, &link, errLinkSpent()); err != nil {
			return err
		}
		if err := s.reset(tx, link.actorID, hash, Session{ActorID: link.madeBy}); err != nil {
			return err
		}
		session, err = s.signInDevice(tx, link.actorID, form.newDevice)
		return err
	})
	if err != nil {
		return err
	}
	return s.answerSignIn(w, r, session)
}

func errLinkSpent() error {
	return api.Errorf(api.CodeNotFound, "This link has been used, has expired or was replaced.").Because("link_spent")
}

// untoldResets lists what a device's session has yet to dismiss, newest first.
func (s *Service) untoldResets(ctx context.Context, actorID, deviceID string) ([]reset, error) {
	return db.All(s.db.With(ctx), func(r *reset) []any { return []any{&r.By, &r.ByName, &r.At.Millis} }, `
		SELECT r.made_by, COALESCE(a.display_name, ''), r.created_at
		FROM password_resets r JOIN sessions s ON s.device_id = $2 LEFT JOIN accounts a ON a.id = r.made_by
		WHERE r.actor_id = $1 AND r.created_at > s.told_through AND (r.seen_at = 0 OR r.seen_at > $3)
		ORDER BY r.created_at DESC, r.id DESC`, actorID, deviceID, s.now().Add(-noticeLife).UnixMilli())
}

func (s *Service) dismissResets(w http.ResponseWriter, r *http.Request) error {
	caller := From(r.Context())
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		tx.Queue(`UPDATE sessions SET told_through = (SELECT COALESCE(MAX(created_at), 0) FROM password_resets WHERE actor_id = $2) WHERE id = $1`,
			caller.ID, caller.ActorID)
		tx.Queue(`UPDATE password_resets SET seen_at = $2 WHERE actor_id = $1 AND seen_at = 0`, caller.ActorID, s.now().UnixMilli())
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
