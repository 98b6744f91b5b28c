package media

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media/format"
)

func TestUnsentUploadsGoAfterADay(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		sent, unsent := f.send("room", "m"), f.upload("ana")
		f.pass((23 * time.Hour).Milliseconds())
		f.sweepNow()
		f.holdsOnly(sent, unsent)

		f.pass(time.Hour.Milliseconds())
		assert.Equal(t, 404, f.as("ana").Do("GET", "/media/"+unsent, nil).Status)
		f.sweepNow()
		f.holdsOnly(sent)
	})
}

func TestReleaseTakesOnlyItsOwnImages(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.send("trip", "m1")
		second, other, unsent := f.send("trip", "m2"), f.send("home", "m3"), f.upload("ana")
		f.release("m1")
		f.sweepNow()
		f.holdsOnly(second, other, unsent)

		for range sweepBatch {
			f.send("trip", db.NewID())
		}
		require.NoError(t, f.db.Write(t.Context(), func(tx *db.Tx) error { return ReleaseRoom(tx, "trip") }))
		f.sweepNow()
		f.holdsOnly(other, unsent)
	})
}

func TestADeletionWakesTheSweeper(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.sweepEvery = time.Hour
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { f.Run(ctx) })
		for range 2 { // The first may go in the sweep with which Run starts.
			f.send("room", "m")
			f.release("m")
			rig.Until(t, "the image is gone", func() bool { return len(f.rows()) == 0 })
		}
		f.holdsOnly()
	})
}

func TestAnObjectThatWillNotGoHoldsUpNoOther(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.sweepEvery = time.Hour
		stuck := f.send("room", "m")
		f.send("room", "m")
		f.send("room", "m")
		f.release("m")
		f.exec(`UPDATE media_items SET due_at = -1 WHERE ref = $1`, stuck)
		f.faulty.on(func(_, key string) error {
			if strings.Contains(key, stuck) {
				return errDown
			}
			return nil
		})
		require.ErrorIs(t, f.sweep(t.Context()), errDown)
		f.sweepNow()
		f.holdsOnly(stuck)

		f.faulty.mend()
		f.pass(f.sweepEvery.Milliseconds())
		f.sweepNow()
		f.holdsOnly()
	})
}

func TestAWriteThatLandsAfterItsUploadFailedIsRemovedToo(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		late := make(chan string, 4)
		f.faulty.on(func(_, key string) error { late <- key; return errDown })
		_, err := f.Upload(t.Context(), "ana", bytes.NewReader(small))
		require.ErrorIs(t, err, errDown)
		f.faulty.mend()
		f.sweepNow()

		require.NoError(t, f.shelf.Put(t.Context(), <-late, bytes.NewReader(small), int64(len(small))))
		f.pass(settling.Milliseconds())
		f.sweepNow()
		f.holdsOnly()
	})
}

// Each case stops after one step of an upload or a removal, as a dead node does.
func TestACrashAtAnyStepLeavesNoOrphan(t *testing.T) {
	const ref = "crashed"
	content := format.InMemory(small)
	w := write{ref: "target", payer: "ana", forms: []format.Form{format.FormOf("a", "", content), format.FormOf("b", "", content)}}
	objects := []object{{size: "a", key: "cr/a", bytes: content.Size()}, {size: "b", key: "cr/b", bytes: content.Size()}}
	ctx := t.Context()
	steps := []func(*fixture) error{
		func(f *fixture) error { return f.stage(ctx, ref, w, objects, 1) },
		func(f *fixture) error { return f.put(ctx, w.forms[:1], objects[:1], &promise{}) },
		func(f *fixture) error { return f.put(ctx, w.forms[1:], objects[1:], &promise{}) },
		func(f *fixture) error { f.abandon(ctx, ref); return nil },
		func(f *fixture) error { _, err := f.lease(ctx); return err },
		func(f *fixture) error { return f.shelf.Delete(ctx, objects[0].key) },
		func(f *fixture) error { return f.removeObjects(ctx, leased{ref: ref}) },
	}
	each(t, func(t *testing.T, f *fixture) {
		claimed := f.send("room", "m")
		for last := range steps {
			for _, step := range steps[:last+1] {
				require.NoError(t, step(f))
			}
			require.Len(t, f.rows(), 2)
			for _, wait := range []time.Duration{unsentLife, settling} {
				f.pass(wait.Milliseconds())
				f.sweepNow()
			}
			f.holdsOnly(claimed)
		}
	})
}

func TestAnUploadThatTheSweeperTookNeverBecomesReady(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var once sync.Once
		f.faulty.on(func(call, _ string) (err error) {
			if call == "put" {
				once.Do(func() {
					f.pass(writeLimit(0).Milliseconds())
					err = f.sweep(t.Context())
				})
			}
			return err
		})
		_, err := f.Upload(t.Context(), "ana", bytes.NewReader(small))
		require.ErrorContains(t, err, "the sweeper took")
		f.pass(settling.Milliseconds())
		f.sweepNow()
		f.holdsOnly()
	})
}

func TestExpiryCannotTakeAnImageFromAClaim(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ref := f.upload("ana")
		var sweeping sync.WaitGroup
		expiry := after(time.Second)
		f.exec(`UPDATE media_items SET due_at = $1`, expiry)
		err := f.db.Write(t.Context(), func(tx *db.Tx) error {
			if _, err := Claim(tx, "ana", "room", "m", []string{ref}); err != nil {
				return err
			}
			// The claim is not committed, and to everyone else the image has expired.
			rig.Until(t, "the expiry", func() bool { return after(0) > expiry })
			sweeping.Go(func() { assert.NoError(t, f.sweep(t.Context())) })
			if tx.Postgres() { // On SQLite the sweeper waits for this transaction.
				sweeping.Wait()
			}
			return nil
		})
		sweeping.Wait()
		f.sweepNow()
		if err != nil { // On a slow machine, expiry came first.
			require.ErrorIs(t, err, &api.Error{Code: api.CodeAttachmentUnavailable})
			f.holdsOnly()
			return
		}
		f.holdsOnly(ref)
	})
}

func TestOneNodeSweepsEachImageAndAnotherTakesOver(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		nodes := []*fixture{f, start(t, f.db, f.dir, Config{}), start(t, f.db, f.dir, Config{})}
		orphaned := f.send("room", "m")
		f.release("m")
		_, err := f.lease(t.Context()) // by a node that then dies
		require.NoError(t, err)
		for range 6 {
			f.send("room", "m")
		}
		f.release("m")

		var deleted sync.Map
		var sweeping sync.WaitGroup
		for _, node := range nodes {
			node.faulty.on(func(_, key string) error {
				_, again := deleted.LoadOrStore(key, true)
				assert.False(t, again, "%s was removed twice", key)
				return nil
			})
			sweeping.Go(func() { assert.NoError(t, node.sweep(t.Context())) })
		}
		sweeping.Wait()
		f.holdsOnly(orphaned)

		f.pass(sweepLease.Milliseconds())
		nodes[1].sweepNow()
		f.holdsOnly()
	})
}

func TestAHoldDelaysRemovalButNotRefusal(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ref := f.send("room", "m")
		f.exec(`INSERT INTO media_holds (id, expires_at) VALUES ('backup', $1)`, after(time.Hour))
		f.release("m")
		f.sweepNow()
		f.holdsOnly(ref)
		assert.Equal(t, 404, f.as("ana").Do("GET", "/media/"+ref, nil).Status)

		f.exec(`UPDATE media_holds SET expires_at = $1`, after(0))
		f.sweepNow()
		f.holdsOnly()
	})
}

func TestARestoreLeavesNoOrphan(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		kept := f.send("room", "m")
		f.send("room", "after the backup")
		f.patch(f.begin(10, ""), 0, []byte("half"))
		// The backup knows the attachment, but not its thumbnail.
		backup := dbtest.Open(t, db.Config{Dir: t.TempDir()})
		key := kept[:2] + "/" + kept + ".original"
		restore := func(tx *db.Tx) error {
			tx.Queue(`INSERT INTO media_items (ref, actor_id, state, media_type, width, height, bytes, unfinished)
				VALUES ($1, 'ana', 'claimed', 'image/png', 1, 1, 1, FALSE)`, kept)
			insertObjects(tx, kept, []object{{size: format.Original, key: key}})
			return nil
		}
		require.NoError(t, backup.Write(t.Context(), restore))
		require.NoError(t, f.db.Write(t.Context(), func(tx *db.Tx) error {
			return errors.Join(MakeWay(backup.With(t.Context()), tx), restore(tx))
		}))
		f.sweepNow()
		f.holdsOnly(kept)
		assert.Equal(t, []string{key}, f.objects())
	})
}

func TestADeletedAccountLeavesOnlyWhatItSent(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		sent, others := f.send("room", "m"), f.upload("ben")
		f.upload("ana")
		f.patch(f.begin(10, ""), 0, []byte("half"))
		portrait := f.upload("ana")
		require.NoError(t, f.db.Write(t.Context(), func(tx *db.Tx) error {
			return errors.Join(claimPortrait(tx, subject{kind: ofPerson, id: "ana"}, "ana", portrait), Forget(tx, "ana"))
		}))
		f.sweepNow()
		f.holdsOnly(sent, others)
	})
}
