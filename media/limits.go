package media

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// limits holds what one person may ask of uploads. The rate and maxArriving
// are counted on each node; the quota and maxUnsent in the database.
type limits struct {
	rate                   *httpx.Limiter
	maxArriving, maxUnsent int
	quota                  ByteSize // 0 for none

	mu       sync.Mutex
	arriving map[string]int
}

func newLimits(env httpx.Env, quota ByteSize) *limits {
	l := &limits{
		rate:        env.Limiter("uploads", 500*time.Millisecond, 200),
		maxArriving: 64,
		maxUnsent:   500,
		quota:       quota,
		arriving:    map[string]int{},
	}
	if env.NoRateLimit {
		l.maxArriving, l.maxUnsent = math.MaxInt, math.MaxInt
	}
	return l
}

// begin counts an upload as arriving until end is called.
func (l *limits) begin(actorID string) (end func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.arriving[actorID] >= l.maxArriving {
		return nil, api.Errorf(api.CodeRateLimited, "A person may have %d uploads under way at once. Try again when one has finished.", l.maxArriving)
	}
	if err := l.rate.Allow(actorID); err != nil {
		return nil, err
	}
	l.arriving[actorID]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.arriving[actorID]--; l.arriving[actorID] == 0 {
			delete(l.arriving, actorID)
		}
	}, nil
}

// fits refuses one more image of that many bytes if the person has no room for
// it. The answer is final only while their row in media_uploaders is locked.
func (l *limits) fits(q db.Querier, actorID string, bytes int64) error {
	if l.maxUnsent < math.MaxInt {
		var unsent int
		if err := q.QueryRow(`SELECT COUNT(*) FROM media_images WHERE actor_id = $1 AND state IN ('uploading', 'ready')`,
			actorID).Scan(&unsent); err != nil {
			return err
		}
		if unsent >= l.maxUnsent {
			return api.Errorf(api.CodeQuotaExceeded,
				"A person may hold %d uploads that are not yet sent. Send or discard some, or wait a day for them to expire.", l.maxUnsent)
		}
	}
	if l.quota == 0 {
		return nil
	}
	var used int64
	if err := q.QueryRow(`SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM media_images WHERE actor_id = $1 AND state <> 'deleting'`,
		actorID).Scan(&used); err != nil {
		return err
	}
	if used+bytes > int64(l.quota) {
		return api.Errorf(api.CodeQuotaExceeded,
			"This image does not fit in your storage quota of %s, of which %s is used. Delete some of your images to make room.", l.quota, ByteSize(used))
	}
	return nil
}

type usage struct {
	ActorID string `json:"actorId"`
	Bytes   int64  `json:"bytes"`
	Images  int64  `json:"images"`
}

// storage shows an administrator what counts against each person's quota.
func (s *Service) storage(w http.ResponseWriter, r *http.Request) error {
	if !auth.From(r.Context()).Admin {
		return api.Errorf(api.CodeForbidden, "Only an administrator may see the storage in use.")
	}
	people, err := db.All(s.db.With(r.Context()), func(u *usage) []any { return []any{&u.ActorID, &u.Bytes, &u.Images} },
		`SELECT actor_id, CAST(SUM(bytes) AS BIGINT), COUNT(*) FROM media_images WHERE state <> 'deleting'
		GROUP BY actor_id ORDER BY 2 DESC, 1`)
	if err != nil {
		return err
	}
	var bytes, images int64
	for _, person := range people {
		bytes += person.Bytes
		images += person.Images
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"bytes": bytes, "images": images, "quota": int64(s.limits.quota), "people": people})
}
