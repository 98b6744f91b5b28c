package auth

import (
	"errors"
	"net/http"
	"time"

	"github.com/go-chi/httprate"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// Wrong passwords allowed in guessWindow, on each node. A device that has
// signed in to the account before has an allowance that no stranger can spend.
// Anyone else counts against their address, the account, and the two together.
const (
	guessWindow       = time.Minute
	guessesPerDevice  = 10
	guessesPerPair    = 10
	guessesPerAccount = 30
	guessesPerAddress = 30
)

type allowance struct {
	scope, key string
	limit      int
}

// guesser is whoever offers a password.
type guesser struct {
	address    string
	allowances []allowance
	// queue is longer for a known device, so that strangers cannot fill it.
	queue int64
	// account is for the log. It is empty for a name that has no password here,
	// which may be a password that was typed in the wrong field.
	account string
}

func clientAddress(r *http.Request) string { return httprate.CanonicalizeIP(httpx.ClientIP(r)) }

// newGuesser knows a browser by its cookie, and a program by its device's ID,
// which has 80 random bits and is told only to the account's own sessions.
func (s *Service) newGuesser(r *http.Request, actorID, deviceID string) (guesser, error) {
	g, mark := guesser{address: clientAddress(r), queue: 2 * maxWaiting}, browserMark(r)
	var byCode, marked bool
	err := s.db.QueryRow(r.Context(), `SELECT by_code, browser = $3 AS marked FROM devices WHERE actor_id = $1 AND (id = $2 OR browser = $3)
		ORDER BY by_code, marked DESC LIMIT 1`, actorID, deviceID, mark).Scan(&byCode, &marked)
	switch {
	case errors.Is(err, db.ErrNoRows):
		g.queue, g.allowances = maxWaiting, []allowance{
			{"address and account", g.address + " " + actorID, guessesPerPair},
			{"account", actorID, guessesPerAccount},
			{"address", g.address, guessesPerAddress},
		}
		return g, nil
	case byCode:
		// A stolen session can add any number of these, so they share one allowance.
		g.allowances = []allowance{{"added devices", actorID, guessesPerDevice}}
	case marked:
		g.allowances = []allowance{{"browser", mark + " " + actorID, guessesPerDevice}}
	default:
		// A stolen session can list the IDs, which must not multiply its guesses.
		g.allowances = []allowance{{"device", deviceID, guessesPerDevice}, {"devices", actorID, guessesPerAccount}}
	}
	return g, err
}

// checkPassword reports whether password matches stored, counting it against
// the caller if not. Right passwords are not counted.
func (s *Service) checkPassword(r *http.Request, actorID, deviceID, stored, password string) (ok bool, err error) {
	g, err := s.newGuesser(r, actorID, deviceID)
	if err != nil {
		return false, err
	}
	if stored != "" {
		g.account = actorID
	}
	if err := s.refuseIfSpent(g); err != nil {
		return false, err
	}
	err = s.passwords.inTurn(r.Context(), g.queue, func() error {
		// Guesses sent at once all pass the check above.
		if err := s.refuseIfSpent(g); err != nil {
			return err
		}
		if ok, err = s.passwords.matches(stored, password); ok || err != nil {
			return err
		}
		for _, a := range g.allowances {
			s.count(a.scope + ": " + a.key)
		}
		return nil
	})
	return ok, err
}

func (s *Service) refuseIfSpent(g guesser) error {
	for _, a := range g.allowances {
		key := a.scope + ": " + a.key
		if s.env.NoRateLimit || s.counted(key) < float64(a.limit) {
			continue
		}
		if s.counted("logged "+key) == 0 {
			s.count("logged " + key)
			s.env.Log.Warn("refusing sign-ins after too many wrong passwords",
				"per", a.scope, "limit", a.limit, "account", g.account, "address", g.address)
		}
		refusal := api.Errorf(api.CodeRateLimited, "Too many wrong passwords: the limit is %d a minute. Wait a minute.", a.limit)
		refusal.RetryAfter = guessWindow
		return refusal.Because("too_many_guesses").WithLimit(int64(a.limit))
	}
	return nil
}

// counted estimates how often key was counted in the last guessWindow.
func (s *Service) counted(key string) float64 {
	now := s.now().UTC()
	window := now.Truncate(guessWindow)
	current, previous, _ := s.guesses.Get(key, window, window.Add(-guessWindow)) // A local counter never fails.
	return float64(current) + float64(previous)*(1-float64(now.Sub(window))/float64(guessWindow))
}

func (s *Service) count(key string) {
	_ = s.guesses.Increment(key, s.now().UTC().Truncate(guessWindow))
}
