package search

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
)

// smallLimit makes a few hundred messages fill many segments of several chunks.
const smallLimit = 3 * chunkPostings

// logs writes rooms' events, and keeps what a search should find in them.
type logs struct {
	t      *testing.T
	db     *db.DB
	random *rand.Rand
	now    int64
	last   map[string]int64
	sent   []place
	texts  map[place]string
}

func newLogs(t *testing.T, d *db.DB, roomIDs ...string) *logs {
	l := &logs{t: t, db: d, random: rand.New(rand.NewPCG(1, 2)), now: 1, last: map[string]int64{}, texts: map[place]string{}}
	for _, id := range roomIDs {
		_, err := d.Exec(t.Context(), `INSERT INTO rooms (id, name, epoch, last_time) VALUES ($1, '', '', 0)`, id)
		require.NoError(t, err)
		l.last[id] = 0
	}
	return l
}

func (l *logs) words() string {
	var words []string
	for range l.random.IntN(12) {
		words = append(words, fmt.Sprintf("%c%dword", 'a'+l.random.IntN(2), l.random.IntN(1+l.random.IntN(60))))
	}
	return strings.Join(words, " ")
}

// write appends events of every kind that bears on the index, many in the same millisecond.
func (l *logs) write(count int) {
	rooms := slices.Sorted(maps.Keys(l.last))
	require.NoError(l.t, l.db.Write(l.t.Context(), func(tx *db.Tx) error {
		for range count {
			l.now += l.random.Int64N(4) / 3
			e := api.Event{Type: roomlog.TypeMessage, RoomID: rooms[l.random.IntN(len(rooms))], Text: l.words(), Time: api.UnixMilli(l.now)}
			if kind := l.random.IntN(10); kind < 3 && len(l.sent) > 0 {
				target := l.sent[l.random.IntN(len(l.sent))]
				e.Type, e.RoomID, e.Target = []string{roomlog.TypeEdit, roomlog.TypeDelete, roomlog.TypeReact}[kind], target.roomID, target.String()
				if e.Type != roomlog.TypeReact {
					l.texts[target] = map[string]string{roomlog.TypeEdit: e.Text}[e.Type]
					tx.Queue(`UPDATE events SET text = $2 WHERE id = $1`, e.Target, l.texts[target])
				}
			}
			l.last[e.RoomID]++
			at := place{time: l.now, seq: l.last[e.RoomID], roomID: e.RoomID}
			if e.Seq, e.MessageID = at.seq, at.String(); e.Type == roomlog.TypeMessage {
				l.sent, l.texts[at] = append(l.sent, at), e.Text
			}
			(&roomlog.Record{Event: e}).Insert(tx)
			tx.Queue(`UPDATE rooms SET last_seq = $2, last_time = $3 WHERE id = $1`, e.RoomID, e.Seq, l.now)
		}
		return nil
	}))
}

// index takes steps until none is left.
func (l *logs) index() {
	for {
		roomIDs, err := behind(l.db.With(l.t.Context()))
		if !assert.NoError(l.t, err) || len(roomIDs) == 0 {
			return
		}
		if _, err = step(l.t.Context(), l.db, roomIDs, smallLimit); !assert.NoError(l.t, err) {
			return
		}
	}
}

func (l *logs) find(req request) (found result) {
	require.NoError(l.t, l.db.Read(l.t.Context(), func(tx *db.Tx) (err error) {
		found, err = find(tx, req)
		return err
	}))
	return found
}

// check compares all the pages of a search with reading every message.
func (l *logs) check(words string, roomIDs ...string) {
	req := request{query: parse(words), roomIDs: roomIDs, before: end, limit: 1 + l.random.IntN(40), deadline: time.Now().Add(time.Hour)}
	var want, got []place
	for at, text := range l.texts {
		if slices.Contains(roomIDs, at.roomID) && req.matches(text) {
			want = append(want, at)
		}
	}
	slices.SortFunc(want, func(a, b place) int { return b.compare(a) })
	for {
		page := l.find(req)
		if got = append(got, page.places...); page.next == nil {
			break
		}
		require.Len(l.t, page.places, req.limit)
		var err error
		req.before, err = parsePlace(page.next.String())
		require.NoError(l.t, err)
	}
	require.Equal(l.t, want, got, words)
}

// requireExact fails if a room's index holds anything but its messages' present terms.
func (l *logs) requireExact(roomID string) (all []segment) {
	var want, got []posting
	for at, text := range l.texts {
		if at.roomID == roomID {
			want = appendPostings(want, at.seq, text)
		}
	}
	q := l.db.With(l.t.Context())
	all, err := segments(q, `room_id = $1 ORDER BY first_seq`, roomID)
	require.NoError(l.t, err)
	for _, s := range all {
		had := len(got)
		require.NoError(l.t, s.eachChunk(q, func(_ int64, postings []posting) { got = append(got, postings...) }))
		require.EqualValues(l.t, s.postings, len(got)-had)
	}
	slices.Sort(got)
	require.True(l.t, slices.Equal(sorted(want), got), "the index of %s differs from its messages", roomID)
	return all
}

func TestASearchFindsWhatReadingEverythingWould(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		l := newLogs(t, d, "a", "b", "c")
		for round := range 12 {
			l.write(1 + l.random.IntN([]int{5, 300}[round%2]))
			for range 2 { // First with events past the index.
				l.check(fmt.Sprintf("a%dword", l.random.IntN(20)), "a", "b")
				l.check("b1 a0word", "a", "b", "c")
				l.index()
			}
			l.requireExact("a")
		}
		all := l.requireExact("b")
		assert.Greater(t, len(all), 3)
		for _, s := range all {
			assert.Less(t, s.postings, int64(2*smallLimit), "a deletion reads a whole segment")
		}
	})
}

func TestNodesMayIndexAtOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		l := newLogs(t, d, "a", "b")
		l.write(400)
		var nodes sync.WaitGroup
		for range 3 {
			nodes.Go(l.index)
		}
		nodes.Wait()
		l.requireExact("a")
		l.requireExact("b")
	})
}

func TestOnlyUnindexedMessagesOfOnesOwnRoomsTakeTime(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		l := newLogs(t, d, "mine")
		l.write(50)
		req := request{query: parse("a0word"), roomIDs: []string{"mine"}, before: end, limit: 50}
		assert.Equal(t, result{partial: true}, l.find(req))
		l.index()
		newLogs(t, d, "theirs").write(50)
		found := l.find(req)
		assert.False(t, found.partial)
		assert.NotEmpty(t, found.places)
	})
}

func TestAStepPlannedBeforeARoomWasErasedAddsNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		l := newLogs(t, d, "a")
		l.write(20)
		var late *plan
		require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) (err error) {
			late, err = planStep(tx, "a", smallLimit)
			tx.Queue(`UPDATE rooms SET deleted = TRUE`)
			return err
		}))
		require.NoError(t, d.Write(t.Context(), late.apply))
		clear(l.texts)
		assert.Empty(t, l.requireExact("a"))
	})
}

func TestAStepIsBoundedByItsWork(t *testing.T) {
	d := dbtest.Open(t, db.Config{Dir: t.TempDir()})
	l := newLogs(t, d, "a")
	l.write(300)
	done, err := step(t.Context(), d, []string{"a"}, smallLimit)
	require.NoError(t, err)
	assert.True(t, done.more)
	made, err := segments(d.With(t.Context()), `TRUE`)
	require.NoError(t, err)
	require.Len(t, made, 1)
	assert.Less(t, made[0].postings, int64(smallLimit/2))
}
