package virtual

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

func watchOf(t *testing.T, text string) *watch {
	path := filepath.Join(t.TempDir(), "s.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	s, err := scenario.Load(path)
	require.NoError(t, err)
	return newWatch(s, 1)
}

func armsOf(r *finding.Result) map[string]finding.Arm {
	arms := map[string]finding.Arm{}
	for _, arm := range r.Arms {
		arms[arm.Name] = arm
	}
	return arms
}

// heard lists, for each second with pushes, the people rung. Cover is marked with a question mark.
func (w *watch) heard(l log) map[time.Duration][]string {
	heard := map[time.Duration][]string{}
	for i, a := range l.arrivals {
		name, at := w.People[w.devices[a.Device].Owner].Name, a.At.Truncate(time.Second)
		if len(l.carried(i)) == 0 {
			name += "?"
		}
		heard[at] = append(heard[at], name)
		slices.Sort(heard[at])
	}
	return heard
}

func TestTheVirtualNotifierSkipsHoldsAndFoldsAsTheServerDoes(t *testing.T) {
	w := watchOf(t, `
people: [{name: a, devices: [{level: preview}]}, {name: b, devices: [{level: preview}]}]
rooms: [{name: open, members: [a, b]}, {name: capped, members: [a, b], max-level: content-free}]`)
	world := scenario.World{Messages: []scenario.Message{{At: time.Second, Room: 1}, {At: 5 * time.Second, Sender: 1}, {At: 20 * time.Second, Text: "secret"}}}
	n := w.under(scenario.Setting{Grace: 10 * time.Second}, flaws{})
	assert.Equal(t, map[time.Duration][]string{time.Second: {"b"}, 15 * time.Second: {"a"}, 30 * time.Second: {"b"}},
		w.heard(n.run(world, stream(1))), "whoever has just written gets the grace")

	n.schedule.Slot = time.Minute
	l := n.run(world, stream(1))
	require.Equal(t, map[time.Duration][]string{time.Minute: {"b"}}, w.heard(l), "a answered before the slot, so has read b's message")
	assert.Len(t, l.carried(0), 2)
	decision, shown := n.render(l, 0)
	assert.Equal(t, api.LevelContentFree, decision.Level)
	assert.Equal(t, "New message", shown.Body)
}

func TestWhoMakesARoundAndWhoGetsIt(t *testing.T) {
	w := watchOf(t, `
people: [a, {name: sleeper, quiet-hours: 22:00-07:00}, muter, {name: bare, devices: [{cover: no}]}, {name: late, joins: 4m}]
rooms:
  - {name: quiet, members: [a, sleeper]}
  - {name: muted, members: [a, {name: muter, muted: yes}, bare]}
  - {name: uncovered, members: [a, bare]}
  - {name: changing, members: [a, late, {name: bare, leaves: 4m}]}`)
	world := scenario.World{Clock: 23 * time.Hour}
	for i, room := range []int{0, 1, 2, 3, 3} {
		world.Messages = append(world.Messages, scenario.Message{At: time.Duration(i) * time.Minute, Room: room})
	}
	l := w.under(fullCover, flaws{}).run(world, stream(1))
	assert.Equal(t, map[time.Duration][]string{
		30 * time.Second: {"a?", "muter?", "sleeper?"}, 90 * time.Second: {"a?", "bare", "muter?", "sleeper?"},
		150 * time.Second: {"bare"}, 210 * time.Second: {"bare"}, 270 * time.Second: {"a?", "late", "muter?", "sleeper?"},
	}, w.heard(l))
	assert.Equal(t, 3, l.arrivals[6].Device, "a device without cover follows the round")

	since := map[[2]int]time.Duration{}
	for _, p := range w.scored {
		since[[2]int{p.A, p.B}] = p.since
	}
	assert.Equal(t, 4*time.Minute, since[[2]int{4, 0}])
	assert.Equal(t, scenario.Never, since[[2]int{4, 3}], "one left as the other joined")
}

func TestACrowdIsScoredOnASampleOfItsPairs(t *testing.T) {
	w := watchOf(t, "{crowd: {people: 300, rooms: 1, members: 20}, traffic: {days: 1}}")
	assert.Equal(t, []int{190, 300*299/2 - 190, 190 + scenario.MaxPairs}, []int{w.sharing, w.strangers, len(w.scored)})
	late := slices.IndexFunc(w.scored, func(p pair) bool { return p.A >= 212 })
	assert.InDelta(t, 0.5, float64(late)/float64(len(w.scored)), 0.02, "half of all pairs are among the first 212 devices")
}

func TestTheAttackerGainsFromPatienceAndLosesToDelay(t *testing.T) {
	t.Parallel()
	w := watchOf(t, "{traffic: {days: 2}, worlds: 8, settings: [{name: none, grace: 0s}, {name: slow, delay: 2h, slot: 1h}]}")
	r, err := Timing(t.Context(), w.Scenario, 1, func(int) {})
	require.NoError(t, err)
	arms := armsOf(r)
	assert.Greater(t, arms["none, watched 2 days"].Low, 0.98)
	assert.Less(t, arms["slow, watched 2 days"].High, arms["none, watched 2 days"].Low)
	assert.Less(t, arms["slow, watched 6 h"].High, arms["slow, watched 2 days"].Low)
	assert.Empty(t, r.Failures())
	assert.Contains(t, r.Conclusions[0], "“none”, gives the rooms away within 1 day")
	assert.Contains(t, r.Conclusions[0], "only slows the attacker")
}

// If the truth reached the attacker by any way but arrival times, it would beat chance here.
func TestTheAttackerIsAtChanceWhenArrivalsComeFromOtherRooms(t *testing.T) {
	s := watchOf(t, "{traffic: {days: 1}, watch: 1d, worlds: 5, settings: [{name: none}]}").Scenario
	var scores []float64
	for seed := range int64(8) {
		w, other := newWatch(s, seed), stream(seed, "other").Perm(len(s.Targets()))
		unrelated := w.trials()[0]
		unrelated.devices = nil
		for _, i := range other {
			unrelated.devices = append(unrelated.devices, w.devices[i])
		}
		require.NoError(t, w.attack(t.Context(), unrelated))
		scores = append(scores, unrelated.end().Score)
	}
	assert.InDelta(t, 0.5, finding.Mean(scores).Score, 0.06)
}

func TestOneRoomForEverybodyCannotBeScored(t *testing.T) {
	s := watchOf(t, "rooms: [{name: all, members: [a, b, c]}]").Scenario
	r, err := Timing(t.Context(), s, 1, func(int) {})
	require.NoError(t, err)
	assert.Empty(t, r.Arms)
	assert.Contains(t, r.Conclusions[0], "Not measured")
}

func TestSizeHoldsOutWholeConversations(t *testing.T) {
	s := watchOf(t, "traffic: {days: 2}").Scenario
	s.Trace = new(s.Generate(stream(1)))
	both := halves(s, 1)
	require.Len(t, slices.Concat(both[0], both[1]), len(s.Trace.Messages))
	for _, m := range both[1] {
		assert.False(t, slices.ContainsFunc(both[0], func(other scenario.Message) bool { return other.Conversation == m.Conversation }))
	}
}
