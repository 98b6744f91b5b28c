package load

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/bench/internal/report"
)

// Both stores have the same rooms and people, so it is each room that grows tenfold.
const (
	growthRooms = 20
	// The writers are the first people. The reader has read nothing, the worst case for unread counts.
	growthWriters = 4
	reader        = growthWriters
	pageSize      = 50

	// rareWord is in the first message of each room, so a search for it has to reach the oldest.
	rareWord = "kingfisher"
)

// archive is a seeded store.
type archive struct {
	store
	perRoom int // messages
}

// operation is something to time. Each call is given a number that no earlier one on its store had.
type operation struct {
	name    string
	prepare func(h *hagaki, a archive) (func(n int) error, error)
}

func (o operation) time() metric { return metric{o.name, "ms"} }
func (o operation) cpu() metric  { return metric{o.name + ", server CPU", "µs"} }

func growthRow() Row {
	const large, small = "1,000,000 messages", "100,000 messages"
	operations := []operation{
		{"Join", joinLatest},
		{"History page", readPage},
		{"Room list", listRooms},
		{"Search for a common word", searchFor(word(0), pageSize)},
		{"Search for a rare word", searchFor(rareWord, growthRooms)},
		{"Send", sendOne},
	}
	row := Row{ID: "growth", Work: "Ten times the stored messages"}
	row.prepare = func(s *stage) ([]side, error) {
		first, second, err := seedArchives(s)
		return []side{{large, second.timeEach(operations)}, {small, first.timeEach(operations)}}, err
	}
	for _, o := range operations {
		row.figures = append(row.figures, figure{o.time(), large, small, atMost(1.5)})
	}
	for _, o := range operations {
		row.figures = append(row.figures, figure{o.cpu(), large, small, nil})
	}
	return row
}

// seedArchives fills the smaller store, then goes on from a copy of it.
func seedArchives(s *stage) (small, large archive, err error) {
	h, err := populate(s, reader+1, reader+1)
	for err == nil && len(h.rooms) < growthRooms {
		err = h.addRoom(0, reader+1)
	}
	if err != nil {
		return small, large, err
	}
	h.Stop()
	small = archive{store: h.store}
	if err := small.grow(s, max(s.count(100_000/growthRooms), 2*pageSize)); err != nil {
		return small, large, err
	}
	large = small
	if large.store, err = small.clone(s); err == nil {
		err = large.grow(s, 10*small.perRoom)
	}
	return small, large, err
}

// grow fills each room up to this many messages.
func (a *archive) grow(row *stage, perRoom int) error {
	row.Progress("%s: storing messages up to %d", row.name, perRoom*growthRooms)
	first := a.perRoom
	a.perRoom = perRoom
	return perform(row.ctx, row.Config, row.name, rowLimit, func(s *stage) error {
		h, err := a.serve(s)
		if err != nil {
			return err
		}
		return h.seed(first, perRoom)
	})
}

// seed sends each room its messages from first up to end, and waits until search has them.
func (h *hagaki) seed(first, end int) error {
	s, lastWord := h.stage, fmt.Sprintf("last%dmessage", end)
	err := s.each(growthWriters, growthWriters, func(writer int) error {
		p, err := newPipeline(s, h, writer)
		if err != nil {
			return err
		}
		words := rand.NewZipf(rand.New(rand.NewPCG(uint64(writer), uint64(first))), 1.1, 1, 20_000)
		for n := first; n < end; n++ {
			for room := writer; room < growthRooms; room += growthWriters {
				text := sentence(words)
				switch n {
				case 0:
					text += rareWord
				case end - 1:
					text += lastWord
				}
				if err := p.send(room, n, text); err != nil {
					return err
				}
			}
		}
		return p.flush()
	})
	if err == nil {
		_, err = s.settle(h.server)
	}
	if err == nil {
		err = h.expectMessages("/search?limit=50&q="+lastWord, growthRooms)
	}
	return err
}

// sentence is eight words, which are as unevenly common as a language's.
func sentence(words *rand.Zipf) string {
	var b strings.Builder
	for range 8 {
		b.WriteString(word(words.Uint64()) + " ")
	}
	return b.String()
}

// word spells a number in two syllables or more.
func word(n uint64) string {
	const consonants, vowels = "kstnhmrgbp", "aiueo"
	var letters []byte
	for ; n > 0 || len(letters) < 4; n /= 50 {
		letters = append(letters, consonants[n%10], vowels[n/10%5])
	}
	return string(letters)
}

// timeEach returns a round that runs each operation by itself, one call at a time.
func (a archive) timeEach(operations []operation) func(*stage) (sample, error) {
	calls := 0
	return func(s *stage) (sample, error) {
		h, err := a.serve(s)
		if err != nil {
			return nil, err
		}
		taken := sample{}
		for _, o := range operations {
			call, err := o.prepare(h, a)
			if err != nil {
				return nil, err
			}
			var times []float64
			c, err := s.measure(func() error {
				for end := time.Now().Add(s.duration(200 * time.Millisecond)); len(times) < 5 || time.Now().Before(end); {
					calls++
					start := time.Now()
					if err := call(calls); err != nil {
						return fmt.Errorf("%s: %w", o.name, err)
					}
					times = append(times, milliseconds(time.Since(start)))
				}
				return nil
			}, h.server)
			if err != nil {
				return nil, err
			}
			taken[o.time()], taken[o.cpu()] = report.Quantile(times, 0.5), microsecondsEach(c.cpu, len(times))
		}
		return taken, nil
	}
}

// expectMessages has the reader fetch a path, and fails unless the answer has that many messages.
func (h *hagaki) expectMessages(path string, want int) error {
	return h.expect(path, `"messageId":`, want)
}

// expect counts without decoding, which would add the same time to both stores and hide a difference.
func (h *hagaki) expect(path, field string, want int) error {
	answer, err := h.fetch(http.MethodGet, h.url(path), h.tokens[reader], nil)
	if got := bytes.Count(answer, []byte(field)); err == nil && got != want {
		return fmt.Errorf("%s has %s %d times in place of %d", path, field, got, want)
	}
	return err
}

func joinLatest(h *hagaki, _ archive) (func(int) error, error) {
	c, err := h.dial(reader, largeBuffer)
	if err != nil {
		return nil, err
	}
	// It leaves each room again, or the sends that follow would pile up unread on its socket.
	return func(n int) error {
		if err := h.join(c, n%growthRooms); err != nil {
			return err
		}
		return c.Write(fmt.Appendf(nil, `{"version":1,"type":"unsubscribe","roomId":%q}`, h.rooms[n%growthRooms]))
	}, nil
}

// readPage reads from anywhere in a room's history.
func readPage(h *hagaki, a archive) (func(int) error, error) {
	return func(n int) error {
		before := pageSize + 1 + rand.IntN(a.perRoom-pageSize)
		return h.expectMessages(fmt.Sprintf("/rooms/%s/messages?limit=%d&before=%d", h.rooms[n%growthRooms], pageSize, before), pageSize)
	}, nil
}

func listRooms(h *hagaki, _ archive) (func(int) error, error) {
	return func(int) error { return h.expect("/rooms", `"readSeq":`, growthRooms) }, nil
}

func searchFor(word string, hits int) func(*hagaki, archive) (func(int) error, error) {
	return func(h *hagaki, _ archive) (func(int) error, error) {
		return func(int) error { return h.expectMessages(fmt.Sprintf("/search?limit=%d&q=%s", pageSize, word), hits) }, nil
	}
}

func sendOne(h *hagaki, a archive) (func(int) error, error) {
	send, err := h.sender(0, 0)
	return func(n int) error {
		got, err := send(a.perRoom+n, filler)
		if err == nil && got.Duplicate {
			err = fmt.Errorf("a new message was acked with %+v", got)
		}
		return err
	}, err
}
