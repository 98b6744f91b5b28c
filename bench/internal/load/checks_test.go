package load

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func frameOf(numbers ...int) []byte {
	var frame []byte
	for _, n := range numbers {
		frame = append(frame, `{"text":"`+numbered(n)+"\"}\n"...)
	}
	return frame
}

func TestAWatcherCountsOnlyWholeMessagesInOrder(t *testing.T) {
	require.Len(t, numbered(12), 200)
	next := cursor(9)
	require.NoError(t, next.advance(frameOf(9, 10, 11)))
	require.NoError(t, next.advance([]byte(`{"type":"presence"}`)))
	assert.Equal(t, cursor(12), next)
	require.ErrorContains(t, next.advance(frameOf(13)), "message 13 in place of 12")
	require.ErrorContains(t, next.advance(frameOf(12, 12)), "message 12 in place of 13")
	require.ErrorContains(t, next.advance(frameOf(13)[:100]), "not whole")
}

func TestAcksMustBeGaplessAndDeduplicated(t *testing.T) {
	answering := func(a ack) []sender {
		return []sender{func(int, string) (ack, error) { return a, nil }}
	}
	deduplicating := answering(ack{Seq: 1, Duplicate: true})
	require.NoError(t, checkAcks(deduplicating, [][]ack{{{Seq: 1}, {Seq: 3}}, {{Seq: 2}}}))
	require.ErrorContains(t, checkAcks(deduplicating, [][]ack{{{Seq: 1}, {Seq: 3}}}), "ack 2 of the room")
	require.ErrorContains(t, checkAcks(deduplicating, [][]ack{{{Seq: 1}}, {{Seq: 1}}}), "ack 2 of the room")
	require.ErrorContains(t, checkAcks(answering(ack{Seq: 2}), [][]ack{{{Seq: 1}}}), "a retry")
}

func TestEachDeviceGetsOneFullPush(t *testing.T) {
	p := &pushService{waiting: map[string]bool{devicePath(0): true, devicePath(1): true}, done: make(chan struct{}, 1)}
	push := func(device, size int) error {
		return p.accept(httptest.NewRequest(http.MethodPost, devicePath(device), strings.NewReader(strings.Repeat("x", size))))
	}
	require.ErrorContains(t, push(0, 100), "100 bytes")
	require.NoError(t, push(0, pushBodySize))
	require.ErrorContains(t, push(0, pushBodySize), "too many")
	assert.Empty(t, p.done)
	require.NoError(t, push(1, pushBodySize))
	assert.Len(t, p.done, 1)
}

func TestABackgroundFailureFailsTheStage(t *testing.T) {
	dropped := errors.New("a socket was dropped")
	var dir string
	err := perform(context.Background(), Config{Dir: t.TempDir()}, "", time.Minute, func(s *stage) error {
		dir = s.Dir
		s.background(func() error { return dropped })
		<-s.ctx.Done()
		return nil
	})
	require.ErrorIs(t, err, dropped)
	assert.NoDirExists(t, dir)
}

func TestSidesTakeTurnsAndKeepTheirOwnRounds(t *testing.T) {
	turn := 0.0
	count := func(*stage) (sample, error) {
		turn++
		return sample{sendRate: turn}, nil
	}
	row := Row{
		prepare: func(*stage) ([]side, error) { return []side{{"a", count}, {"b", count}}, nil },
		figures: []figure{{sendRate, "a", "b", nil}},
	}
	got := row.Run(context.Background(), Config{Dir: t.TempDir(), Rounds: 3, Progress: t.Logf})
	require.Empty(t, got.Error)
	assert.Equal(t, []float64{1, 4, 5}, got.Figures[0].Subject.Rounds)
	assert.Equal(t, []float64{2, 3, 6}, got.Figures[0].Baseline.Rounds)
}
