package media

import (
	"bytes"
	"io"
	"io/fs"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

// unread fails an upload that looks at its body.
var unread = iotest.ErrReader(errDown)

func (f *fixture) receive(size int64, body io.Reader) (reason string) {
	_, err := f.Receive(f.t.Context(), Incoming{ActorID: "ana", Body: body, Size: size, AsFile: true})
	if err == nil {
		return "stored"
	}
	var refusal *api.Error
	assert.ErrorAs(f.t, err, &refusal)
	return refusal.Reason
}

// stall starts an upload that stops after some bytes, until end is called.
func (f *fixture) stall(size int64, sent int) (end func()) {
	body, sender := io.Pipe()
	done := make(chan string)
	go func() { done <- f.receive(size, body) }()
	for _, data := range [][]byte{noise(sent), {}} { // The second write returns once the first is spooled.
		_, err := sender.Write(data)
		require.NoError(f.t, err)
	}
	return func() {
		sender.CloseWithError(errDown)
		<-done
	}
}

func (f *fixture) limitsNow() (limits api.MediaLimits) {
	f.as("ana").Call("GET", "/media/limits", nil, &limits)
	return limits
}

func TestALimitIsRefusedBeforeTheBytes(t *testing.T) {
	f := onSQLite(t, Config{MaxUpload: 2000, MaxFile: 10_000, Quota: 8000})
	assert.Equal(t, api.MediaLimits{MaxUpload: 2000, MaxFile: 10_000, MaxAttachments: 20, Quota: 8000, Room: 8000}, f.limitsNow())
	assert.Equal(t, "file_too_large", f.receive(10_001, unread))
	assert.Equal(t, "quota_full", f.receive(8001, unread))
	head := append(small[:100:100], make([]byte, 1000)...)
	assert.Equal(t, "picture_too_large", f.receive(2001, io.MultiReader(bytes.NewReader(head), unread)))

	f = start(t, f.db, f.dir, Config{MaxFile: 100}) // less than a picture may be
	assert.Equal(t, "file_too_large", f.receive(101, unread))
	refusedFor(t, f.tryToBegin(101, "x"), 413, "file_too_large", 100)
	f.upload("ana")
}

func TestUnfinishedUploadsCountAgainstTheQuota(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.limits.quota = 10_000
		for _, declared := range []int64{6000, 0} {
			end := f.stall(declared, 6000)
			assert.Equal(t, "quota_full", f.receive(5000, unread))
			assert.Equal(t, "quota_full", f.receive(0, bytes.NewReader(noise(5000))))
			refusedFor(t, f.tryToBegin(5000, "x"), 413, "quota_full", 10_000)
			end()
		}

		path := f.begin(10_000, "x")
		assert.Equal(t, "quota_full", f.receive(1, unread))
		assert.Zero(t, f.limitsNow().Room)
		f.patch(path, 0, noise(10_000))
		uploaded(t, f.finishing(path)) // It is not counted twice.
		assert.EqualValues(t, 10_000, f.limitsNow().Used)
		assert.Empty(t, f.limits.arriving)
	})
}

func TestUploadsLeaveTheDatabaseItsReserve(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const total, reserve = 48 << 20, 16 << 20
		var free atomic.Int64
		free.Store(reserve + 100_000)
		f.space.spool.measure = func(string) (int64, int64, error) { return free.Load(), total, nil }

		// An upload is on the disk twice for a moment.
		assert.EqualValues(t, 50_000, f.limitsNow().Room)
		assert.Equal(t, "disk_full", f.receive(50_001, unread))
		refused(t, f.tryToBegin(50_001, "x"), 413, api.CodeQuotaExceeded, "disk is full")

		end := f.stall(50_000, 2000)
		assert.Equal(t, "disk_full", f.receive(30_000, unread), "it is promised to the first")
		end()
		path := f.begin(40_000, "x")
		refusedFor(t, f.tryToBegin(30_000, "x"), 413, "disk_full", 0)
		var storage storageReport
		f.as("admin").Call("GET", "/admin/storage", nil, &storage)
		assert.Equal(t, diskReport{Total: total, Free: free.Load(), Reserve: reserve, Room: 20_000, Low: true}, storage.Disk)
		assert.Equal(t, []int64{40_000, 0}, []int64{storage.Unfinished, storage.Images})

		// Something else fills the disk.
		f.patch(path, 0, noise(30_000))
		free.Store(reserve)
		refusedFor(t, f.patch(path, 30_000, noise(10_000)), 413, "disk_full", 0)
		assert.Equal(t, "disk_full", f.receive(0, bytes.NewReader(noise(5000))))
		free.Store(total)
		f.patch(path, 30_000, noise(10_000))
		free.Store(reserve)
		refusedFor(t, f.finishing(path), 413, "disk_full", 0)
		free.Store(total)
		f.failPuts(&fs.PathError{Op: "write", Err: syscall.ENOSPC})
		refusedFor(t, f.finishing(path), 413, "disk_full", 0)
		f.faulty.mend()

		ref := uploaded(t, f.finishing(path)).Ref
		f.settle()
		f.holdsOnly(ref)
		assert.Zero(t, f.space.spool.promised)
	})
}
