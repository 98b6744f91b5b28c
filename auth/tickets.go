package auth

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/secret"
)

// ceremonyLife is how long a person has to answer their device or their provider.
const ceremonyLife = 10 * time.Minute

// The kinds of ticket.
const (
	resetTicket        = "reset"
	registrationTicket = "passkey registration"
	assertionTicket    = "passkey assertion"
	providerTicket     = "provider"
)

// A ticket is what the server keeps about a secret that works once, on any node.
type ticket struct {
	kind            string
	actorID, madeBy string
	// data points to what the kind needs besides, and is kept as JSON.
	data any
}

func (s *Service) issue(tx *db.Tx, token string, t ticket, life time.Duration) error {
	data, err := json.Marshal(t.data)
	tx.Queue(`INSERT INTO tickets (digest, kind, actor_id, made_by, data, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		secret.Digest(token), t.kind, t.actorID, t.madeBy, string(data), s.now().Add(life).UnixMilli())
	return err
}

// beginCeremony issues a ticket to someone who may be a stranger, so it is
// limited by address. A browser that has signed in here has a limit of its own.
func (s *Service) beginCeremony(r *http.Request, token string, t ticket) error {
	var caller string
	err := s.db.QueryRow(r.Context(), `SELECT actor_id FROM devices WHERE browser = $1 LIMIT 1`, browserMark(r)).Scan(&caller)
	if errors.Is(err, db.ErrNoRows) {
		caller, err = "address "+clientAddress(r), nil
	}
	if err != nil {
		return err
	}
	if err := s.starts.Allow(caller); err != nil {
		if s.counted("logged starts: "+caller) == 0 {
			s.count("logged starts: " + caller)
			s.env.Log.Warn("refusing to begin more sign-ins by passkey or provider", "address", clientAddress(r))
		}
		return err
	}
	return s.db.Write(r.Context(), func(tx *db.Tx) error { return s.issue(tx, token, t, ceremonyLife) })
}

// peek fills in t, whose kind is set, or returns gone.
func (s *Service) peek(q db.Querier, token string, t *ticket, gone error) error {
	var data string
	err := q.QueryRow(`SELECT actor_id, made_by, data FROM tickets WHERE digest = $1 AND kind = $2 AND expires_at > $3`,
		secret.Digest(token), t.kind, s.now().UnixMilli()).Scan(&t.actorID, &t.madeBy, &data)
	if errors.Is(err, db.ErrNoRows) {
		return gone
	}
	if err != nil || t.data == nil {
		return err
	}
	return json.Unmarshal([]byte(data), t.data)
}

// redeem is peek that spends the ticket. Of several racing callers, one succeeds.
func (s *Service) redeem(tx *db.Tx, token string, t *ticket, gone error) error {
	if err := s.peek(tx, token, t, gone); err != nil {
		return err
	}
	spent, err := tx.Exec(`DELETE FROM tickets WHERE digest = $1`, secret.Digest(token))
	if err == nil && spent == 0 {
		return gone
	}
	return err
}
