package disclosure

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestGraceIsOnlyForThoseOnline(t *testing.T) {
	s := Schedule{Grace: 10 * time.Second}
	assert.Equal(t, noon, s.First(noon, noon, false, seeded()))
	assert.Equal(t, noon.Add(10*time.Second), s.First(noon, noon, true, seeded()))
}

func TestDelayIsUniformAndFollowsTheGrace(t *testing.T) {
	s, random := Schedule{Grace: time.Minute, Delay: 10 * time.Second}, seeded()
	var seconds [10]int
	for range 10_000 {
		seconds[s.First(noon, noon, true, random).Sub(noon.Add(time.Minute))/time.Second]++
	}
	for _, count := range seconds {
		assert.InDelta(t, 1000, count, 120)
	}
	late := noon.Add(time.Hour)
	assert.True(t, s.First(noon, late, false, random).After(late), "a backlog leaves all at once")
}

func TestSlotsAreOneGridForFirstAttemptsAndRetries(t *testing.T) {
	s := Schedule{Slot: time.Minute}
	for after, want := range map[time.Duration]time.Duration{
		0: time.Minute, 59 * time.Second: time.Minute, time.Minute - time.Millisecond: 2 * time.Minute,
	} {
		assert.Equal(t, want, s.First(noon.Add(after), noon.Add(after), false, seeded()).Sub(noon))
	}
	assert.Equal(t, time.Minute, s.Retry(noon, 1, 0, seeded()).Sub(noon))
	assert.Equal(t, 2*time.Minute, s.Retry(noon, 1, 61*time.Second, seeded()).Sub(noon))
}

func TestRetriesBackOffAndHonourRetryAfter(t *testing.T) {
	for failures, most := range map[int]time.Duration{
		1: 500 * time.Millisecond, 2: time.Second, 5: 8 * time.Second, 12: 10 * time.Minute, 1000: 10 * time.Minute,
	} {
		wait := Schedule{}.Retry(noon, failures, 0, seeded()).Sub(noon)
		require.LessOrEqual(t, wait, most)
		require.Greater(t, wait, most*3/4)
	}
	assert.Equal(t, noon.Add(time.Hour), Schedule{}.Retry(noon, 1, time.Hour, seeded()))
}
