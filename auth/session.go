package auth

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

// Session says who is calling. Its ID is not its token, and opens nothing.
type Session struct {
	ID, ActorID, DeviceID string
	Admin, Bot            bool
}

type sessionKey struct{}

// With returns a context that carries a session.
func With(ctx context.Context, s Session) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// From returns the session that Require or With put in ctx, or the zero one.
func From(ctx context.Context) Session {
	s, _ := ctx.Value(sessionKey{}).(Session)
	return s
}

// Authenticate returns the session that the request's bearer token, or else
// its cookie, names. Nothing is cached, so a revocation binds at once.
func (s *Service) Authenticate(r *http.Request) (Session, error) {
	token := presentedToken(r)
	if token == "" {
		return Session{}, api.Errorf(api.CodeUnauthenticated, "Sign in, or send the header Authorization: Bearer TOKEN.")
	}
	session := Session{ID: secret.Digest(token)}
	var lastSeen int64
	err := s.db.QueryRow(r.Context(), `
		SELECT a.id, a.admin, a.bot, d.id, d.last_seen_at
		FROM sessions s JOIN devices d ON d.id = s.device_id JOIN accounts a ON a.id = d.actor_id
		WHERE s.id = $1 AND NOT a.disabled`, session.ID,
	).Scan(&session.ActorID, &session.Admin, &session.Bot, &session.DeviceID, &lastSeen)
	if errors.Is(err, db.ErrNoRows) {
		return Session{}, errSessionEnded()
	}
	if err != nil {
		return Session{}, err
	}
	if s.now().Sub(time.UnixMilli(lastSeen)) > seenPrecision {
		s.seen.add(session.DeviceID)
	}
	return session, nil
}

// Require refuses a request with no session, and gives next the session in the
// request's context.
func (s *Service) Require(next http.Handler) http.Handler {
	return httpx.Handle(func(w http.ResponseWriter, r *http.Request) error {
		session, err := s.Authenticate(r)
		if err != nil {
			return err
		}
		next.ServeHTTP(w, r.WithContext(With(r.Context(), session)))
		return nil
	})
}

// presentedToken passes over other schemes: a proxy may ask for Basic itself.
func presentedToken(r *http.Request) string {
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(rest)
	}
	return cookie(r, sessionCookie)
}

// startSession replaces any session of the device. The caller holds the lock
// on the device's account.
func (s *Service) startSession(tx *db.Tx, actorID, deviceID string) (api.Session, error) {
	if _, err := s.endSessions(tx, "device_id = $1", deviceID); err != nil {
		return api.Session{}, err
	}
	token, digest := secret.New()
	tx.Queue(`INSERT INTO sessions (id, device_id, created_at) VALUES ($1, $2, $3)`, digest, deviceID, s.now().UnixMilli())
	return api.Session{Token: token, ActorID: actorID, DeviceID: deviceID}, nil
}

// endSessions is the only way that a session ends. It counts those that did.
func (s *Service) endSessions(tx *db.Tx, where string, args ...any) (int, error) {
	ended, err := db.All(tx, func(e *Session) []any { return []any{&e.ID, &e.DeviceID} },
		`DELETE FROM sessions WHERE `+where+` RETURNING id, device_id`, args...)
	if err != nil {
		return 0, err
	}
	for _, session := range ended {
		if s.onSessionEnd != nil {
			if err := s.onSessionEnd(tx, session.DeviceID); err != nil {
				return 0, err
			}
		}
		tx.Signal(endTopic, session.ID)
	}
	return len(ended), nil
}

// ofAccount selects the sessions of the account in $1, for endSessions.
const ofAccount = "device_id IN (SELECT id FROM devices WHERE actor_id = $1)"

// endAccountSessions ends all of an account's sessions but keep, which may be empty.
func (s *Service) endAccountSessions(tx *db.Tx, actorID, keep string) error {
	_, err := s.endSessions(tx, ofAccount+" AND id <> $2", actorID, keep)
	return err
}

func errSessionEnded() error {
	return api.Errorf(api.CodeUnauthenticated, "This token is unknown, or its session has ended. Sign in again.").Because("session_ended")
}

func forbidden(reason, why string) error {
	return api.Errorf(api.CodeForbidden, "%s", why).Because(reason)
}
