package media

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media/format"
)

func (f *fixture) jobsLeft() []string {
	f.t.Helper()
	tasks, err := db.Column[string](f.db.With(f.t.Context()), `SELECT task FROM media_jobs`)
	require.NoError(f.t, err)
	return tasks
}

func (f *fixture) work(task format.Task) error {
	f.pass(time.Hour.Milliseconds())
	j, err := f.workOnce(f.t.Context(), task)
	assert.NotEmpty(f.t, j.ref, "a job was due")
	return err
}

func (f *fixture) failPuts(with error) {
	f.faulty.on(func(call, _ string) error {
		if call == "put" {
			return with
		}
		return nil
	})
}

// storeAsBefore stores data uncleaned, with the job that the upgrade gives it.
func (f *fixture) storeAsBefore(mediaType string, data []byte) string {
	f.t.Helper()
	upload, err := f.create(f.t.Context(), draft{actorID: "ana", Result: &format.Result{Later: format.Reclean, Forms: []format.Form{
		format.FormOf(format.Original, mediaType, format.InMemory(data)), format.FormOf(format.Thumb, "image/png", format.InMemory(small)),
	}}})
	require.NoError(f.t, err)
	return upload.Ref
}

func TestEarlierPicturesAreCleanedAgain(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		clean := f.get("GET", f.upload("ana")).Body
		f.pass(unsentLife.Milliseconds())
		ref := f.storeAsBefore("image/png", slices.Concat(clean, []byte("trailer")))

		f.failPuts(errDown)
		require.ErrorIs(t, f.work(format.Reclean), errDown)
		assert.Equal(t, clean, f.get("GET", ref).Body, "clean even while it cannot be stored so")
		f.faulty.mend()

		// A node takes the job and dies.
		f.pass(time.Hour.Milliseconds())
		_, err := f.leaseJob(t.Context(), []format.Task{format.Reclean})
		require.NoError(t, err)
		taken, err := f.workOnce(t.Context(), format.Reclean)
		require.NoError(t, err)
		require.Empty(t, taken.ref, "it is leased")

		require.NoError(t, f.work(format.Reclean))
		assert.Empty(t, f.jobsLeft())
		f.settle()
		f.holdsOnly(ref)
		for _, key := range f.objects() {
			stored, err := os.ReadFile(filepath.Join(f.dir, "shelf", key))
			require.NoError(t, err)
			assert.NotContains(t, string(stored), "trailer")
		}
		assert.Equal(t, clean, f.get("GET", ref).Body)
		assert.EqualValues(t, len(clean)+len(small), f.limitsNow().Used)

		// What is clean already, or can never be read, stays as it is.
		for _, data := range [][]byte{clean, clean[:200]} {
			assert.Equal(t, data, f.get("GET", f.storeAsBefore("image/png", data)).Body)
			assert.Empty(t, f.jobsLeft())
		}
	})
}

func TestAskingForADisplayEarlyWaitsForIt(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ref := f.as("ana").Upload(rig.Photo(t, "jpeg_cmyk_icc_swop.jpg")).Ref
		original := f.get("GET", ref).Body
		f.get("GET", ref+"?size=thumb")
		require.Equal(t, []string{"display"}, f.jobsLeft())

		f.failPuts(errDown)
		unstored := f.get("GET", ref+"?size=display")
		require.Equal(t, 200, unstored.Status)
		assert.False(t, bytes.Equal(original, unstored.Body))
		f.faulty.mend()

		var asking sync.WaitGroup
		for _, node := range []*fixture{f, f, start(t, f.db, f.dir, Config{})} {
			asking.Go(func() { assert.True(t, bytes.Equal(unstored.Body, node.get("GET", ref+"?size=display").Body)) })
		}
		asking.Wait()
		assert.Empty(t, f.jobsLeft())
		f.settle()
		f.holdsOnly(ref)
	})
}
