package virtual

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
)

func builtIn(t *testing.T, days, worlds int, settings ...scenario.Setting) *scenario.Scenario {
	s, err := scenario.Load("")
	require.NoError(t, err)
	s.Traffic.Days, s.Worlds, s.Settings = days, worlds, settings
	return s
}

func TestAUCCountsTiesAsAHalf(t *testing.T) {
	sharing, strangers := pair{share: true}, pair{}
	assert.InDelta(t, 3.5/4, ranking{{strangers, 1}, {sharing, 2}, {strangers, 2}, {sharing, 3}}.auc(nil), 1e-12)
	assert.InDelta(t, 0.5, ranking{{strangers, 0}, {strangers, 0}, {sharing, 0}}.auc(nil), 1e-12)
	assert.True(t, math.IsNaN(ranking{{sharing, 1}}.auc(nil)))
}

func TestInverse(t *testing.T) {
	inverse := matrix{{2, 1}, {1, 3}}.inverse()
	assert.InDeltaSlice(t, []float64{0.6, -0.2, -0.2, 0.4}, slices.Concat(inverse...), 1e-12)
}

func TestTheVirtualNotifierSkipsHoldsAndFoldsAsTheServerDoes(t *testing.T) {
	preview := []scenario.Device{{Transport: scenario.WebPush, Level: api.LevelPreview}}
	s := &scenario.Scenario{
		People: []scenario.Person{{Name: "A", Devices: preview}, {Name: "B", Devices: preview}},
		Rooms:  []scenario.Room{{Members: []int{0, 1}, MaxLevel: api.LevelPreview}, {Members: []int{0, 1}, MaxLevel: api.LevelContentFree}},
	}
	messages := []scenario.Message{{At: time.Second, Room: 1}, {At: 5 * time.Second, Sender: 1}, {At: 20 * time.Second, Text: "secret"}}
	n := notifier{Scenario: s, devices: watchedDevices(s), schedule: disclosure.Schedule{Grace: 10 * time.Second}}
	assert.Equal(t, []delivery{{time.Second + queueing, 1, 0}, {15 * time.Second, 0, 1}, {30 * time.Second, 1, 2}},
		n.deliver(messages, stream(1)), "whoever has just written gets the grace")

	n.schedule.Slot = time.Minute
	pushes := n.fold(n.deliver(messages, stream(1)))
	require.Equal(t, []push{{{time.Minute, 1, 0}, {time.Minute, 1, 2}}}, pushes, "A answered before the slot, so has read B's message")
	decision, shown := n.render(pushes[0], messages)
	assert.Equal(t, api.LevelContentFree, decision.Level)
	assert.Equal(t, "New message", shown.Body)
}

func TestTheAttackerGainsFromPatienceAndLosesToDelay(t *testing.T) {
	s := builtIn(t, 2, 8, scenario.Setting{Name: "none"}, scenario.Setting{Name: "slow", Delay: 2 * time.Hour, Slot: time.Hour})
	r, err := Timing(t.Context(), s, 1, func(int) {})
	require.NoError(t, err)
	arms := map[string]finding.Arm{}
	for _, arm := range r.Arms {
		arms[arm.Name] = arm
	}
	assert.Greater(t, arms["none, watched 2 days"].Low, 0.98)
	assert.Less(t, arms["slow, watched 2 days"].High, arms["none, watched 2 days"].Low)
	assert.Less(t, arms["slow, watched 6 h"].High, arms["slow, watched 2 days"].Low)
	assert.Empty(t, r.Failures())
	assert.Contains(t, r.Conclusions[0], "“none”, gives the rooms away within 1 day")
	assert.Contains(t, r.Conclusions[0], "only slows the attacker")
}

// If the truth reached the attacker by any way but arrival times, it would beat chance here.
func TestTheAttackerIsAtChanceWhenArrivalsComeFromOtherRooms(t *testing.T) {
	s := builtIn(t, 1, 5, scenario.Setting{Name: "none"})
	var scores []float64
	for seed := range int64(8) {
		w, other := newWatch(s, seed), stream(seed, "other").Perm(len(watchedDevices(s)))
		w.horizons = w.horizons[len(w.horizons)-1:]
		unrelated := w.trials()[0]
		unrelated.notifier.devices = nil
		for _, i := range other {
			unrelated.notifier.devices = append(unrelated.notifier.devices, w.devices[i])
		}
		require.NoError(t, w.attack(t.Context(), unrelated))
		scores = append(scores, unrelated.scores[0].Score)
	}
	assert.InDelta(t, 0.5, finding.Mean(scores).Score, 0.06)
}

func TestOneRoomForEverybodyCannotBeScored(t *testing.T) {
	s := builtIn(t, 1, 5, scenario.Setting{Name: "none"})
	s.People, s.Rooms = s.People[:4], s.Rooms[:1]
	r, err := Timing(t.Context(), s, 1, func(int) {})
	require.NoError(t, err)
	assert.Empty(t, r.Arms)
	assert.Contains(t, r.Conclusions[0], "Not measured")
}

func TestSizeHoldsOutWholeConversations(t *testing.T) {
	s := builtIn(t, 2, 5)
	s.Trace = s.Generate(stream(1))
	both := halves(s, 1)
	require.Len(t, slices.Concat(both[0], both[1]), len(s.Trace))
	for _, m := range both[1] {
		assert.False(t, slices.ContainsFunc(both[0], func(other scenario.Message) bool { return other.Conversation == m.Conversation }))
	}
}
