package auth

import (
	"net/http"
	"time"

	"github.com/go-chi/httprate"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
)

// Wrong passwords allowed in guessWindow, on each node. An address reaches its
// own limit for an account well before the account's, so a stranger at one
// address cannot lock the owner out.
const (
	guessWindow       = time.Minute
	guessesPerPair    = 10
	guessesPerAccount = 30
	guessesPerAddress = 30
)

type allowance struct {
	key   string
	limit int
}

func allowances(r *http.Request, actorID string) []allowance {
	address := httprate.CanonicalizeIP(httpx.ClientIP(r))
	return []allowance{
		{"pair " + address + " " + actorID, guessesPerPair},
		{"account " + actorID, guessesPerAccount},
		{"address " + address, guessesPerAddress},
	}
}

// checkPassword reports whether password matches stored, counting it against
// the caller if not. Right passwords are not counted.
func (s *Service) checkPassword(r *http.Request, actorID, stored, password string) (ok bool, err error) {
	allowed := allowances(r, actorID)
	if err := s.refuseIfSpent(allowed); err != nil {
		return false, err
	}
	err = s.passwords.inTurn(r.Context(), func() error {
		// Guesses sent at once all pass the check above.
		if err := s.refuseIfSpent(allowed); err != nil {
			return err
		}
		if ok, err = s.passwords.matches(stored, password); ok || err != nil {
			return err
		}
		return s.spend(allowed)
	})
	return ok, err
}

func (s *Service) refuseIfSpent(allowed []allowance) error {
	if s.env.NoRateLimit {
		return nil
	}
	now := s.now().UTC()
	window := now.Truncate(guessWindow)
	overlap := 1 - float64(now.Sub(window))/float64(guessWindow)
	for _, a := range allowed {
		current, previous, err := s.guesses.Get(a.key, window, window.Add(-guessWindow))
		if err != nil {
			return err
		}
		if float64(current)+overlap*float64(previous) >= float64(a.limit) {
			refusal := api.Errorf(api.CodeRateLimited, "Too many wrong passwords: the limit is %d a minute. Wait a minute.", a.limit)
			refusal.RetryAfter = guessWindow
			return refusal
		}
	}
	return nil
}

func (s *Service) spend(allowed []allowance) error {
	window := s.now().UTC().Truncate(guessWindow)
	for _, a := range allowed {
		if err := s.guesses.Increment(a.key, window); err != nil {
			return err
		}
	}
	return nil
}
