package faults

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// A fault strikes while messages are in flight, lasts until the clients have
// felt it, and is then healed.
type fault struct {
	name   string
	strike func(*world)
}

var killNode = fault{"SIGKILL of a node", func(w *world) {
	node := w.pickNode()
	node.Kill()
	if w.random.IntN(10) == 0 {
		// And once more, somewhere in its recovery.
		node.Launch()
		time.Sleep(time.Duration(w.random.IntN(60)) * time.Millisecond)
		node.Kill()
	}
	node.Start()
}}

// commonFaults can strike any deployment.
var commonFaults = []fault{
	{"SIGTERM of a node", func(w *world) {
		node := w.pickNode()
		node.Stop()
		require.Zero(w.t, node.Wait())
		node.Start()
	}},
	{"connections cut", func(w *world) {
		before := w.reconnections.Load()
		w.loadUntil("watchers reconnect", func() bool {
			w.eachProxy((*rig.Proxy).Cut)
			return w.reconnections.Load() > before
		})
	}},
	{"acks lost", func(w *world) {
		w.eachProxy((*rig.Proxy).StallReplies)
		time.Sleep(time.Duration(20+w.random.IntN(100)) * time.Millisecond)
		w.eachProxy((*rig.Proxy).Cut)
		w.eachProxy((*rig.Proxy).Flow)
	}},
	// What was held arrives late, beside the retries that replaced it.
	{"connections stalled", func(w *world) {
		w.eachProxy((*rig.Proxy).Stall)
		w.feel("senders time out", &w.failedAttempts, 4)
		w.eachProxy((*rig.Proxy).Flow)
	}},
	{"push service failing", func(w *world) {
		before := w.push.Refused()
		w.push.FailWith([]int{429, 500, 503}[w.random.IntN(3)])
		w.loadUntil("a push is refused", func() bool { return w.push.Refused() > before })
		w.carryOn("a failing push service")
		w.push.FailWith(0)
	}},
	{"a reader that never reads", (*world).deafReader},
}

var clusterFaults = []fault{
	{"a node down for long", func(w *world) {
		node := w.pickNode()
		node.Kill()
		w.carryOn("a dead node")
		node.Start()
	}},
	{"a node frozen", func(w *world) {
		node := w.pickNode()
		node.Pause()
		w.feel("senders time out", &w.failedAttempts, 1)
		node.Resume()
	}},
	{"PostgreSQL restarted", func(w *world) {
		w.outage("PostgreSQL", w.postgres.Stop, w.postgres.Start, &w.retryableErrors)
	}},
	// The hang catches commits on their way, so the crash loses any that was acked too soon.
	{"PostgreSQL hung, then crashed", func(w *world) {
		w.postgres.Pause()
		w.feel("senders time out", &w.failedAttempts, 1)
		w.outage("PostgreSQL", w.postgres.Kill, w.postgres.Start, &w.retryableErrors)
	}},
	{"LISTEN connections lost", func(w *world) {
		conn, err := pgx.Connect(w.ctx, w.postgres.URL)
		require.NoError(w.t, err)
		defer conn.Close(w.ctx)
		// A listener that has heard nothing for long shows its ping instead.
		const terminate = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query IN ('LISTEN hagaki', '-- ping')`
		w.loadUntil("a listener is there to terminate", func() bool {
			result, err := conn.Exec(w.ctx, terminate)
			require.NoError(w.t, err)
			return result.RowsAffected() > 0
		})
		w.carryOn("lost hints")
	}},
	{"MinIO stopped", func(w *world) { w.shelfOutage(w.minio.Kill, w.minio.Start) }},
	{"MinIO hung", func(w *world) { w.shelfOutage(w.minio.Pause, w.minio.Resume) }},
}

var diskFaults = []fault{
	{"disk full", func(w *world) { w.fullDisk(); w.disk.free() }},
	{"SIGKILL on a full disk", func(w *world) {
		w.fullDisk()
		w.nodes[0].Kill()
		w.disk.free()
		w.nodes[0].Start()
	}},
}

func (w *world) pickNode() *rig.Node { return w.nodes[w.random.IntN(len(w.nodes))] }

func (w *world) eachProxy(f func(*rig.Proxy)) {
	for _, proxy := range w.proxies {
		f(proxy)
	}
}

func (w *world) outage(of string, begin, end func(), felt *atomic.Int64) {
	begin()
	w.feel("clients miss "+of, felt, 2)
	end()
	for _, node := range w.nodes {
		node.AwaitReady()
	}
}

func (w *world) shelfOutage(begin, end func()) {
	w.photos.Store(true)
	w.outage("the shelf", begin, func() {
		w.photos.Store(false)
		w.carryOn("a shelf that is down")
		end()
	}, &w.failedUploads)
}

// fullDisk returns once both a send and an upload have failed for want of space.
func (w *world) fullDisk() {
	sends, uploads := w.retryableErrors.Load(), w.failedUploads.Load()
	w.photos.Store(true)
	defer w.photos.Store(false)
	w.loadUntil("an upload and a send fail", func() bool {
		w.disk.fill() // Again each time, since a failed write gives space back.
		if w.failedUploads.Load() == uploads {
			w.probeUpload()
		}
		return w.retryableErrors.Load() > sends && w.failedUploads.Load() > uploads
	})
}

// probeUpload uploads for senders that may all be stuck retrying a send.
func (w *world) probeUpload() {
	if resp := w.reader.Do("POST", "/media", rig.Noise(imageSide, 0)); resp.Status != http.StatusCreated {
		require.NotNil(w.t, resp.Failure(), "%s", resp.Body)
		require.True(w.t, resp.Failure().Retryable || resp.Failure().Reason == "disk_full", "%s", resp.Body)
		w.failedUploads.Add(1)
	}
}

// deafReader joins every room, and reads nothing while more is sent than the
// kernel and the server will hold for it. The rooms must go on, the server must
// close the socket, and what did get through must have no hole.
func (w *world) deafReader() {
	w.quiesce()
	deaf := w.newWatcher(fmt.Sprint("deaf reader ", len(w.watchers)))
	device := w.reader.On(w.pickNode().URL)
	device.HTTP = &http.Client{Transport: &http.Transport{DialContext: dialNarrow}}
	socket := device.Dial()
	for room, view := range deaf.views {
		view.Partial = true
		deaf.note(socket.Join(room))
	}

	w.bulky.Store(true)
	w.issue(deafMessages)
	w.quiesce()
	w.bulky.Store(false)

	rooms := w.listRooms()
	if deaf.follow(socket, func() bool { return deaf.reached(rooms) }) {
		w.t.Errorf("the server held %d MB for a reader that did not read", deafMessages*len(padding)>>20)
	}
	socket.Close()
}

const deafMessages = 400

// dialNarrow keeps the kernel from buffering megabytes on the reader's side.
func dialNarrow(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetReadBuffer(128 << 10)
}

func (w *world) listRooms() []api.Room {
	var list struct{ Rooms []api.Room }
	w.reader.Call("GET", "/rooms", nil, &list)
	return list.Rooms
}
