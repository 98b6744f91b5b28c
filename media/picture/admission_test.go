package picture

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestUploadsWaitForRoom(t *testing.T) {
	data := jpegOf(t, card(32, 32, false))
	const uploads, roomForTwo = 50, 10 << 20
	for budget, most := range map[int64]int{roomForTwo: 2, defaultBudget: maxWorkers * placesPerWorker} {
		synctest.Test(t, func(t *testing.T) {
			p, stored := New(budget, nil), make(chan struct{})
			var kept atomic.Int64
			var group errgroup.Group
			for range uploads {
				group.Go(func() error {
					return p.Process(t.Context(), bytes.NewReader(data), int64(len(data)), func(*Result) error {
						kept.Add(1)
						<-stored
						return nil
					})
				})
			}
			synctest.Wait()
			assert.GreaterOrEqual(t, int(kept.Load()), 2, "storing one result held up the next")
			assert.LessOrEqual(t, int(kept.Load()), most)

			close(stored)
			require.NoError(t, group.Wait())
			assert.EqualValues(t, uploads, kept.Load())
			assert.True(t, p.memory.TryAcquire(budget), "memory was not given back")
		})
	}
}

func TestAnAbandonedUploadLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data, p := jpegOf(t, card(32, 32, false)), New(defaultBudget, nil)
		require.True(t, p.memory.TryAcquire(defaultBudget))
		ctx, abandon := context.WithCancel(t.Context())
		var group errgroup.Group
		for range 2 * maxWorkers * placesPerWorker {
			group.Go(func() error { return p.Process(ctx, bytes.NewReader(data), int64(len(data)), nil) })
		}
		synctest.Wait()
		abandon()
		require.ErrorIs(t, group.Wait(), context.Canceled)

		p.memory.Release(defaultBudget)
		_, err := process(t, p, data)
		require.NoError(t, err)
	})
}

func TestKeepsErrorIsReturned(t *testing.T) {
	data, p, full := jpegOf(t, card(32, 32, false)), New(defaultBudget, nil), errors.New("the shelf is full")
	err := p.Process(t.Context(), bytes.NewReader(data), int64(len(data)), func(*Result) error { return full })
	require.ErrorIs(t, err, full)
	assert.True(t, p.memory.TryAcquire(defaultBudget))
}
