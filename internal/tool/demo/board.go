package demo

import (
	"context"
	"sync"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// stage is how far the loss of an ack has got.
type stage string

const (
	stageIdle  stage = "idle"
	stageArmed stage = "armed"
	// stageCut: the ack was thrown away with the connection.
	stageCut stage = "cut"
	// stageRepeated: the server has since answered a retry with duplicate: true.
	stageRepeated stage = "repeated"
)

// state is all that the panel shows.
type state struct {
	// FirstRoom differs at each run, which tells a page left open to reload.
	FirstRoom string    `json:"firstRoom"`
	Level     api.Level `json:"level"`
	// Notes is the lock screen, newest first. It is replaced, never changed in place.
	Notes     []note `json:"notes"`
	SignedOut bool   `json:"signedOut"`
	Stage     stage  `json:"stage"`

	// Each count is taken at a different place: send commands as they pass the
	// relay, message rows in the database, and what arrives on the phone's feed.
	Requests      int `json:"requests"`
	Events        int `json:"events"`
	Notifications int `json:"notifications"`

	eventsBefore int
}

// board holds the state, and wakes those who watch it.
type board struct {
	db *db.DB

	mu      sync.Mutex
	state   state
	changed chan struct{}
}

func newBoard(d *db.DB) *board {
	return &board{db: d, state: state{Stage: stageIdle}, changed: make(chan struct{})}
}

func (b *board) update(change func(*state)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.state)
	close(b.changed)
	b.changed = make(chan struct{})
}

// watch returns the state, and a channel that is closed at its next change.
func (b *board) watch() (state, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state, b.changed
}

func (b *board) await(ctx context.Context, reached func(state) bool) error {
	for {
		now, changed := b.watch()
		if reached(now) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// stored counts the messages in the log, but for the phone's own answers.
func (b *board) stored(ctx context.Context) (count int, err error) {
	err = b.db.QueryRow(ctx, `SELECT COUNT(*) FROM events WHERE type = 'message' AND actor_id <> $1`, phoneOwner).Scan(&count)
	return count, err
}

// restart moves to a stage with every count at zero.
func (b *board) restart(ctx context.Context, at stage) error {
	count, err := b.stored(ctx)
	if err == nil {
		b.update(func(s *state) { s.Stage, s.Requests, s.Notifications, s.eventsBefore = at, 0, 0, count })
	}
	return err
}

// counted is watch with Events filled in.
func (b *board) counted(ctx context.Context) (state, <-chan struct{}, error) {
	now, changed := b.watch()
	count, err := b.stored(ctx)
	now.Events = max(0, count-now.eventsBefore) // A deleted room takes its events along.
	return now, changed, err
}
