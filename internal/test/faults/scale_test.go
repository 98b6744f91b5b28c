package faults

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

const sendsPerSecond = 3000

// A largeRoom is filled with messages of ten words, from a vocabulary of 50,000 with Zipf's frequencies.
type largeRoom struct {
	*testing.B
	node       *rig.Node
	metrics    *rig.Client
	ana        *rig.Client
	id         string
	vocabulary []string
	words      *mathrand.Zipf
	sent       []string
}

// BenchmarkALargeRoom takes some minutes. It measures the index's lag under
// sustained sends, what a search and a deletion cost at two sizes, and erasing
// the room beside another person's sends.
func BenchmarkALargeRoom(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { measureLargeRoom(b, "") })
	b.Run("postgres", func(b *testing.B) { measureLargeRoom(b, testenv.Postgres(b)) })
}

func measureLargeRoom(b *testing.B, database string) {
	metrics, random := testenv.FreeAddress(b), mathrand.New(mathrand.NewPCG(1, 2))
	r := &largeRoom{B: b, metrics: rig.Stranger(b, "http://"+metrics), words: mathrand.NewZipf(random, 1.1, 3, 49_999)}
	r.node = rig.Start(b, "--metrics-listen", metrics, "--database", database)
	r.ana = r.node.Person("ana")
	r.id = r.ana.CreateRoom("large")
	for range 50_000 {
		r.vocabulary = append(r.vocabulary, strings.ToLower(rand.Text()[:3+random.IntN(6)]))
	}
	ben := r.node.Person("ben")
	ben.HTTP = &http.Client{Transport: &http.Transport{}}
	defer ben.HTTP.CloseIdleConnections()
	other := ben.CreateRoom("other")
	ben.Send(other, "k", r.vocabulary[0])

	for _, size := range []int{20_000, 200_000} {
		lag, rate := r.fill(size)
		b.Logf("to %d messages at %.0f a second: the index was at most %.1f s behind; CPU for a deletion %s", size, rate, lag, r.deletion(random))
		b.Logf("  CPU for a search: common word %s, absent word %s, from another room %s",
			r.search(r.ana, r.vocabulary[0]), r.search(r.ana, "nowhere"), r.search(ben, r.vocabulary[0]))
	}

	// sendsUntil sends a message every 20 ms, and describes the times to their acks.
	sendsUntil := func(done func() bool) string {
		var times []time.Duration
		var sum time.Duration
		for ; !done(); time.Sleep(20 * time.Millisecond) {
			start := time.Now()
			ben.Send(other, rand.Text(), "meanwhile")
			times, sum = append(times, time.Since(start)), sum+time.Since(start)
		}
		slices.Sort(times)
		return fmt.Sprint("median ", times[len(times)/2], ", mean ", sum/time.Duration(len(times)), ", 99th percentile ", times[len(times)*99/100])
	}
	d, start := dbtest.Open(b, db.Config{URL: database, Dir: r.node.Data}), time.Now()
	b.Log("sends at rest:", sendsUntil(func() bool { return time.Since(start) > 10*time.Second }))
	start, spent := time.Now(), r.cpu()
	r.ana.Call(http.MethodDelete, "/rooms/"+r.id, nil, nil)
	b.Log("sends while erasing:", sendsUntil(func() bool {
		return d.QueryRow(b.Context(), `SELECT 1 FROM rooms WHERE id = $1`, r.id).Scan(new(int)) != nil
	}))
	b.Logf("erased in %s, with %s of CPU", time.Since(start), r.cpu()-spent)
}

// cpu is the time for which the node's threads have run.
func (r *largeRoom) cpu() (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", r.node.PID()))
	require.NoError(r, err)
	for _, thread := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(thread) // The thread may have ended.
		_, _ = fmt.Sscan(string(text), &ran)
		total += ran
	}
	return total
}

func (r *largeRoom) unindexed() float64 {
	found := regexp.MustCompile(`\nhagaki_search_unindexed_events (\S+)`).FindSubmatch(r.metrics.Get("/metrics").Body)
	events, err := strconv.ParseFloat(string(found[1]), 64)
	require.NoError(r, err)
	return events
}

// fill returns the index's greatest lag in seconds, and the rate that it kept up.
func (r *largeRoom) fill(size int) (lag, rate float64) {
	const burst = 100
	socket, start, had := r.ana.Dial(), time.Now(), len(r.sent)
	defer socket.Close()
	for bursts := 0; len(r.sent) < size; bursts++ {
		time.Sleep(time.Until(start.Add(time.Duration(bursts*burst) * time.Second / sendsPerSecond)))
		for range burst {
			var words []string
			for range 10 {
				words = append(words, r.vocabulary[r.words.Uint64()])
			}
			socket.Send(rig.SendCommand(r.id, rand.Text(), strings.Join(words, " ")))
		}
		for range burst {
			r.sent = append(r.sent, socket.Await("ack").MessageID)
		}
		if bursts%6 == 0 {
			lag = max(lag, r.unindexed())
		}
	}
	rate = float64(len(r.sent)-had) / time.Since(start).Seconds()
	rig.Until(r, "the index is current", func() bool { return r.unindexed() == 0 })
	return lag / rate, rate
}

// deletion returns the median CPU for deleting one message, with the index's step and the scrub that follow.
// What the node spends in as long a time at rest is taken off.
func (r *largeRoom) deletion(random *mathrand.Rand) time.Duration {
	const settle = 3 * time.Second
	var costs []time.Duration
	for range 5 {
		spent := r.cpu()
		r.ana.Call(http.MethodPost, "/rooms/"+r.id+"/events", api.Command{
			Version: api.Version, Type: "delete", ClientMessageID: rand.Text(), Target: r.sent[random.IntN(len(r.sent))],
		}, nil)
		time.Sleep(settle)
		done := r.cpu()
		time.Sleep(settle)
		costs = append(costs, done-spent-(r.cpu()-done))
	}
	slices.Sort(costs)
	return costs[len(costs)/2]
}

func (r *largeRoom) search(who *rig.Client, word string) time.Duration {
	const count = 200
	spent := r.cpu()
	for range count {
		who.Call(http.MethodGet, "/search?q="+word, nil, nil)
	}
	return (r.cpu() - spent) / count
}
