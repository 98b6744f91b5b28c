//go:build !race

package virtual

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

func TestCoverHidesTheRoomsAndItsFlawsAreCaught(t *testing.T) {
	t.Parallel()
	w := watchOf(t, "{crowd: {people: 16, members: 3}, traffic: {days: 2}, watch: 2d, worlds: 8, settings: [{cover: yes}, {cover: 50%}]}")
	r, err := Timing(t.Context(), w.Scenario, 1, func(int) {})
	require.NoError(t, err)
	arms := armsOf(r)
	assert.InDelta(t, 0.5, arms["cover, watched 2 days"].Score, 0.05)
	assert.Greater(t, arms["cover 50%, watched 2 days"].Low, 0.7, "a quarter of the pairs are in plain sight")
	for _, flawed := range flawedCovers[:3] {
		assert.Greater(t, arms[flawed.name+", watched 2 days"].Low, 0.6, flawed.name)
	}
	assert.Empty(t, r.Failures())
}

func TestFlawsOfOrderAreCaughtWhereOnlyOneDeviceRingsAtATime(t *testing.T) {
	t.Parallel()
	w := watchOf(t, "{rooms: [{name: x, members: [a, b]}, {name: y, members: [c, d]}], traffic: {days: 3}, watch: 3d, settings: [{cover: yes}]}")
	for _, trial := range w.trials() {
		if trial.role == control {
			require.NoError(t, w.attack(t.Context(), trial))
			assert.Greater(t, trial.end().Low, 0.6, trial.name)
		}
	}
}

func TestReplaySeesAServerThatIsNotAsModelled(t *testing.T) {
	t.Parallel()
	w := watchOf(t, "{crowd: {people: 16, members: 3}, traffic: {days: 3}}")
	replayWith := func(f flaws) *finding.Result {
		play := func(_ context.Context, _ *scenario.Scenario, cover bool, messages []scenario.Message, _ func()) (rings [][]Ring, _ error) {
			for i, m := range messages {
				l := w.under(map[bool]scenario.Setting{true: fullCover}[cover], f).run(scenario.World{Messages: []scenario.Message{m}}, stream(2, i))
				rings = append(rings, nil)
				for push, a := range l.arrivals {
					rings[i] = append(rings[i], Ring{a.Device, a.At - l.arrivals[0].At, len(l.carried(push)) > 0})
				}
			}
			return rings, nil
		}
		r, err := Replay(t.Context(), w.Scenario, 1, play, func(int) {})
		require.NoError(t, err)
		return r
	}
	r := replayWith(flaws{realFirst: 1})
	assert.InDelta(t, 1, armsOf(r)["server: a real push comes earlier"].Score, 0)
	assert.Greater(t, armsOf(r)["server: cover, against one who expects that cover follows the real pushes"].Low, 0.6)
	assert.Len(t, r.Broken, 1)
	assert.Contains(t, replayWith(flaws{skipsSender: true}).Broken[0], "With cover, the server and the model differ in")
}
