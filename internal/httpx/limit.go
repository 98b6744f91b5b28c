package httpx

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hagaki/hagaki/api"
)

// Limiter keeps one token bucket for each key, on this node.
type Limiter struct {
	what  string
	every time.Duration
	burst int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	swept   time.Time
}

// Limiter allows each key a burst, then one in every period. What is the plural
// that the refusal names. With NoRateLimit it is nil, which allows everything.
func (e Env) Limiter(what string, every time.Duration, burst int) *Limiter {
	if e.NoRateLimit {
		return nil
	}
	return &Limiter{what: what, every: every, burst: burst, buckets: map[string]*rate.Limiter{}}
}

// Allow spends one of key's tokens, or returns a rate_limited error.
func (l *Limiter) Allow(key string) error {
	if l == nil {
		return nil
	}
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.swept) > time.Minute {
		l.swept = now
		for k, bucket := range l.buckets {
			if bucket.TokensAt(now) >= float64(l.burst) {
				delete(l.buckets, k)
			}
		}
	}
	bucket := l.buckets[key]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Every(l.every), l.burst)
		l.buckets[key] = bucket
	}
	if bucket.AllowN(now, 1) {
		return nil
	}
	err := api.Errorf(api.CodeRateLimited, "Too many %s: the limit is %d at once, then one every %s.", l.what, l.burst, l.every)
	err.RetryAfter = time.Duration((1 - bucket.TokensAt(now)) * float64(l.every))
	return err
}
