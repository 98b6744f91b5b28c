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

// limits holds what one person may ask of uploads. The rate and what is arriving
// are counted on each node; the quota and maxUnsent in the database.
type limits struct {
	rate                   *httpx.Limiter
	maxArriving, maxUnsent int
	quota                  ByteSize // 0 for none

	mu       sync.Mutex
	arriving map[string]*arrivals
}

// arrivals is one person's requests that bring bytes, and those of their bytes
// that no row counts yet.
type arrivals struct {
	requests int
	bytes    int64
}

func newLimits(env httpx.Env, quota ByteSize) *limits {
	l := &limits{
		rate:        env.Limiter("uploads", 500*time.Millisecond, 200),
		maxArriving: 64,
		maxUnsent:   500,
		quota:       quota,
		arriving:    map[string]*arrivals{},
	}
	if env.NoRateLimit {
		l.maxArriving, l.maxUnsent = math.MaxInt, math.MaxInt
	}
	return l
}

// arrival is one request among a person's arrivals.
type arrival struct {
	*limits
	actorID string
	all     *arrivals
	// used is the person's storage when the request began, and bytes its own share of all.
	used, bytes int64
}

// begin counts a request as arriving until end is called.
func (l *limits) begin(actorID string) (*arrival, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := l.arriving[actorID]
	if all == nil {
		all = &arrivals{}
		l.arriving[actorID] = all
	}
	if all.requests >= l.maxArriving {
		return nil, api.Errorf(api.CodeRateLimited, "A person may have %d uploads under way at once. Try again when one has finished.", l.maxArriving).
			Because("too_many_uploads").WithLimit(int64(l.maxArriving))
	}
	all.requests++
	return &arrival{limits: l, actorID: actorID, all: all}, nil
}

// beginUpload is begin for a request that makes a new upload.
func (l *limits) beginUpload(q db.Querier, actorID string) (*arrival, error) {
	a, err := l.begin(actorID)
	if err != nil {
		return nil, err
	}
	if err = l.rate.Allow(actorID); err == nil {
		err = l.admitOneMore(q, actorID)
	}
	if err == nil && l.quota > 0 {
		a.used, err = storageOf(q, actorID)
	}
	if err != nil {
		a.end()
		return nil, err
	}
	return a, nil
}

// growTo counts at least that many bytes of this request against the quota.
func (a *arrival) growTo(bytes int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if bytes <= a.bytes {
		return nil
	}
	others := a.all.bytes - a.bytes
	if err := a.withinQuota(a.used+others, bytes); err != nil {
		return err
	}
	a.bytes, a.all.bytes = bytes, others+bytes
	return nil
}

// handOver stops counting the bytes, as a row is about to.
func (a *arrival) handOver() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bytes, a.all.bytes = 0, a.all.bytes-a.bytes
}

func (a *arrival) end() {
	a.handOver()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all.requests--; a.all.requests == 0 {
		delete(a.arriving, a.actorID)
	}
}

// charge refuses more bytes, and with isNew one more unsent upload, if the person
// has no room. It makes their other transactions wait, so the answer is final.
func (l *limits) charge(tx *db.Tx, actorID string, bytes int64, isNew bool) error {
	tx.Queue(`INSERT INTO media_uploaders (actor_id) VALUES ($1) ON CONFLICT (actor_id) DO UPDATE SET actor_id = excluded.actor_id`, actorID)
	if isNew {
		if err := l.admitOneMore(tx, actorID); err != nil {
			return err
		}
	}
	if l.quota == 0 {
		return nil
	}
	used, err := storageOf(tx, actorID)
	if err != nil {
		return err
	}
	return l.withinQuota(used, bytes)
}

func (l *limits) admitOneMore(q db.Querier, actorID string) error {
	if l.maxUnsent == math.MaxInt {
		return nil
	}
	var unsent int
	err := q.QueryRow(`SELECT COUNT(*) FROM media_items WHERE actor_id = $1 AND state IN ('receiving', 'uploading', 'ready')`, actorID).Scan(&unsent)
	if err == nil && unsent >= l.maxUnsent {
		return api.Errorf(api.CodeQuotaExceeded,
			"A person may hold %d uploads that are not yet sent. Send or discard some, or wait a day for them to expire.", l.maxUnsent).
			Because("too_many_unsent").WithLimit(int64(l.maxUnsent))
	}
	return err
}

func (l *limits) withinQuota(used, more int64) error {
	if l.quota == 0 || used+more <= int64(l.quota) {
		return nil
	}
	return api.Errorf(api.CodeQuotaExceeded,
		"This does not fit in your storage quota of %s, of which %s is used, unfinished uploads included. Delete some attachments to make room.",
		l.quota, ByteSize(used)).Because("quota_full").WithLimit(int64(l.quota))
}

func storageOf(q db.Querier, actorID string) (bytes int64, err error) {
	err = q.QueryRow(`SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM media_items WHERE actor_id = $1 AND state <> 'deleting'`,
		actorID).Scan(&bytes)
	return bytes, err
}

func (s *Service) showLimits(w http.ResponseWriter, r *http.Request) error {
	q := s.db.With(r.Context())
	used, err := storageOf(q, auth.From(r.Context()).ActorID)
	if err != nil {
		return err
	}
	room := s.formats.Largest()
	if s.limits.quota > 0 {
		room = min(room, max(0, int64(s.limits.quota)-used))
	}
	if disk, err := s.space.report(q); err == nil && disk.Total > 0 {
		if s.space.shelf != nil {
			room = min(room, disk.Room/2) // It is there twice for a moment.
		} else if disk.Room < s.partSize {
			room = min(room, disk.Room)
		}
	}
	return httpx.JSON(w, http.StatusOK, api.MediaLimits{
		MaxUpload: int64(s.cfg.MaxUpload), MaxFile: int64(s.cfg.MaxFile), MaxAttachments: MaxAttachments,
		Quota: int64(s.limits.quota), Used: used, Room: room, Posters: s.converts,
	})
}

type usage struct {
	ActorID string `json:"actorId"`
	Bytes   int64  `json:"bytes"`
	Images  int64  `json:"images"`
}

type storageReport struct {
	Bytes      int64      `json:"bytes"`
	Images     int64      `json:"images"`
	Unfinished int64      `json:"unfinished"`
	Quota      int64      `json:"quota"`
	People     []usage    `json:"people"`
	Disk       diskReport `json:"disk"`
}

// storage shows an administrator what counts against each person's quota, and the disk.
func (s *Service) storage(w http.ResponseWriter, r *http.Request) (err error) {
	if !auth.From(r.Context()).Admin {
		return api.Errorf(api.CodeForbidden, "Only an administrator may see the storage in use.").Because("admins_only")
	}
	q, report := s.db.With(r.Context()), storageReport{Quota: int64(s.limits.quota), People: []usage{}}
	err = q.Each(`SELECT actor_id, CAST(SUM(bytes) AS BIGINT), COUNT(*) FILTER (WHERE `+live+`),
			CAST(COALESCE(SUM(bytes) FILTER (WHERE NOT `+live+`), 0) AS BIGINT)
		FROM media_items WHERE state <> 'deleting' AND actor_id <> '' GROUP BY actor_id ORDER BY 2 DESC, 1`, nil, func(row db.Row) error {
		var person usage
		var unfinished int64
		err := row.Scan(&person.ActorID, &person.Bytes, &person.Images, &unfinished)
		report.People = append(report.People, person)
		report.Bytes, report.Images, report.Unfinished = report.Bytes+person.Bytes, report.Images+person.Images, report.Unfinished+unfinished
		return err
	})
	if err != nil {
		return err
	}
	if report.Disk, err = s.space.report(q); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, report)
}
