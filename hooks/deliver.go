package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/semaphore"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/webpush"
)

// A webhook has no queue of its own. An event is owed to a bot from the commit
// that appends it, because it then lies past the bot's cursor in that room. It is
// read from the log at each attempt, so what has been deleted is never sent.

const (
	// told is the seq up to which a bot "m" need not be told, given withCursor.
	told       = `CASE WHEN c.seq > m.joined_seq THEN c.seq ELSE m.joined_seq END`
	withCursor = `LEFT JOIN webhook_cursors c ON c.actor_id = m.actor_id AND c.room_id = m.room_id`
	// owed selects the streams with something to send. A bot that is disabled, or
	// has no token, has no session.
	owed = `SELECT w.actor_id, m.room_id, w.url, w.secret, r.epoch, ` + told + `, COALESCE(c.failures, 0)
		FROM webhooks w JOIN members m ON m.actor_id = w.actor_id JOIN rooms r ON r.id = m.room_id ` + withCursor + `
		WHERE r.last_seq > ` + told + ` AND EXISTS (SELECT 1 FROM devices d JOIN sessions s ON s.device_id = d.id WHERE d.actor_id = w.actor_id)`
	thisCursor = ` WHERE actor_id = $1 AND room_id = $2`
)

const (
	// turn is how long other nodes leave a stream to the one that took it.
	turn = webpush.Timeout + 5*time.Second
	// roomsAtOnce bounds a bot's open requests, so a dead one holds up no other.
	roomsAtOnce = 4

	firstRetry   = time.Second
	longestRetry = 10 * time.Minute
	poll         = time.Second
	// rest gathers a busy server's commits into one look.
	rest = 50 * time.Millisecond
)

// A stream is one room's events on their way to one bot.
type stream struct {
	actorID, roomID, url, secret, epoch string
	seq                                 int64
	failures                            int
}

func (st *stream) columns() []any {
	return []any{&st.actorID, &st.roomID, &st.url, &st.secret, &st.epoch, &st.seq, &st.failures}
}

// Run posts to webhooks until ctx ends. Every node may run it.
func (s *Service) Run(ctx context.Context) {
	defer s.client.Close()
	defer s.db.Subscribe(roomlog.TopicAppended, s.due.Hear)()
	var running sync.WaitGroup
	defer running.Wait()
	places := map[string]*semaphore.Weighted{}
	for s.due.Wait(ctx, poll) {
		bell.Attempt(ctx, s.env.Log, "look for webhooks' events", func(step context.Context) error {
			due, err := db.All(s.db.With(step), (*stream).columns, owed+` AND COALESCE(c.due_at, 0) <= $1 ORDER BY COALESCE(c.due_at, 0)`, time.Now().UnixMilli())
			for _, st := range due {
				if places[st.actorID] == nil {
					places[st.actorID] = semaphore.NewWeighted(roomsAtOnce)
				}
				if place := places[st.actorID]; place.TryAcquire(1) {
					running.Go(func() {
						defer place.Release(1)
						s.serve(ctx, st)
					})
				}
			}
			return err
		})
		bell.Sleep(ctx, rest)
	}
}

// serve takes a turn at a stream, unless another has, and sends until there is
// nothing more, an attempt fails, or the bot's other rooms should have their go.
func (s *Service) serve(ctx context.Context, st stream) {
	now := time.Now()
	taken, err := s.db.Exec(ctx, `INSERT INTO webhook_cursors AS c (actor_id, room_id, seq, due_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (actor_id, room_id) DO UPDATE SET due_at = excluded.due_at WHERE c.due_at <= $5`,
		st.actorID, st.roomID, st.seq, now.Add(turn).UnixMilli(), now.UnixMilli())
	if taken == 0 {
		return
	}
	var wait time.Duration
	for more := true; more && wait == 0 && err == nil && ctx.Err() == nil && time.Since(now) < turn; {
		more, wait, err = s.sendNext(ctx, &st)
	}
	if err != nil && ctx.Err() == nil {
		s.env.Log.Warn("could not serve a webhook; it will be tried again", "bot", st.actorID, "error", err)
		wait = poll
	}
	bell.Attempt(context.WithoutCancel(ctx), s.env.Log, "end a webhook's turn", func(ctx context.Context) error {
		_, err := s.db.Exec(ctx, `UPDATE webhook_cursors SET due_at = $3`+thisCursor, st.actorID, st.roomID, time.Now().Add(wait).UnixMilli())
		return err
	})
	s.due.Ring()
}

// sendNext makes one attempt, if the bot is still owed an event. After a failed
// one it says how long to wait.
func (s *Service) sendNext(ctx context.Context, st *stream) (more bool, wait time.Duration, err error) {
	var next []roomlog.Record
	err = s.db.Read(ctx, func(tx *db.Tx) error {
		err := tx.QueryRow(owed+` AND m.actor_id = $1 AND m.room_id = $2`, st.actorID, st.roomID).Scan(st.columns()...)
		if errors.Is(err, db.ErrNoRows) {
			return nil
		}
		if err == nil {
			next, err = roomlog.Head{RoomID: st.roomID, Epoch: st.epoch}.Replay(tx, st.seq, 1)
		}
		return err
	})
	if err != nil || len(next) == 0 {
		return false, 0, err
	}
	req, err := signedRequest(ctx, st, &next[0].Event)
	if err != nil {
		return false, 0, err
	}
	result, now := s.client.Do(req), time.Now()
	s.attempts.WithLabelValues(string(result.Outcome)).Inc()
	if result.Outcome == webpush.Accepted {
		_, err = s.db.Exec(context.WithoutCancel(ctx), `UPDATE webhook_cursors SET seq = $3, due_at = $4, failures = 0, failure = ''`+thisCursor+` AND seq < $3`,
			st.actorID, st.roomID, next[0].Seq, now.Add(turn).UnixMilli())
		return true, 0, err
	}
	failure := string(result.Outcome)
	if result.Code != 0 {
		failure = "HTTP " + strconv.Itoa(result.Code)
	}
	// When the server is stopping this fails, so an attempt that was cut off does not count.
	_, err = s.db.Exec(ctx, `UPDATE webhook_cursors SET failures = failures + 1, failure = $3, failed_at = $4`+thisCursor,
		st.actorID, st.roomID, failure, now.UnixMilli())
	if err != nil {
		return false, 0, err
	}
	s.env.Log.Warn("a webhook did not accept an event", "bot", st.actorID, "origin", originOf(st.url), "failure", failure)
	return true, min(max(firstRetry<<min(st.failures, 20), result.RetryAfter), longestRetry), nil
}

// signedRequest follows Standard Webhooks. The ID is the same in every attempt.
func signedRequest(ctx context.Context, st *stream, event *api.Event) (*http.Request, error) {
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(st.secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(event.MessageID, now, body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, st.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the address is not a URL") // The cause would quote its path.
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Hagaki")
	req.Header.Set(standardwebhooks.HeaderWebhookID, event.MessageID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return req, nil
}
