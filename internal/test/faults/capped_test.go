//go:build !race

package faults

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// A crowd loads one node. Its room holds 200 of the longest messages.
type crowd struct {
	*testing.T
	node   *rig.Node
	people []*rig.Client
	room   string
}

var cappedLoads = []struct {
	name string
	load func(crowd)
}{
	{"25 pages at once", func(c crowd) { c.atOnce(25, http.MethodGet, c.page(), nil, true) }},
	{"200 pages at once", func(c crowd) { c.atOnce(200, http.MethodGet, c.page(), nil, false) }},
	{"50 unread pages", func(c crowd) { c.leave(50, c.head("GET "+c.page(), c.people[0])+"\r\n") }},
	{"300 unread pages", func(c crowd) { c.leave(300, c.head("GET "+c.page(), c.people[0])+"\r\n") }},
	{"3,000 sign-ins that stop at 127 KiB", func(c crowd) { c.stallBodies("/api/v1/sessions", nil, 127<<10) }},
	{"3,000 sign-ins that stop at 15 KiB", func(c crowd) { c.stallBodies("/api/v1/sessions", nil, 15<<10) }},
	{"3,000 signed-in bodies that stop at 127 KiB", func(c crowd) { c.stallBodies("/api/v1/rooms", c.people[0], 127<<10) }},
	{"6,000 heads that stop at 60 KiB", func(c crowd) { c.leave(6000, c.head("GET /", nil)+"Cookie: "+strings.Repeat("a", 60<<10)) }},
	{"96 unread sockets that join 5 times", crowd.unreadSockets},
	{"ten 12 MP HEICs at once", func(c crowd) {
		c.atOnce(10, http.MethodPost, "/api/v1/media", rig.Photo(c, "heic_12mp_gps_display_p3.heic"), true)
	}},
}

// Each load meets a fresh process with default flags, which believes that it has four cores.
func TestA512MiBMachineOutlivesEachLoad(t *testing.T) {
	const limit = 512 << 20
	newCgroup(t, limit) // This skips before the work of setting up.
	node := rig.Start(t)
	people := []*rig.Client{node.Person("ana"), node.Person("ben"), node.Person("cleo")}
	bystander := node.Person("dara")
	room, quiet := people[0].CreateRoom("long", people[1:]...), bystander.CreateRoom("quiet")
	for i := range 200 {
		people[0].Send(room, fmt.Sprint(i), strings.Repeat("😀", 8000))
	}
	node.Stop()
	plain := node.Spec
	plain.Env = []string{"GOMAXPROCS=4"}

	for i, capped := range cappedLoads {
		group := newCgroup(t, limit)
		node.Spec = group.wrap(plain)
		node.Start()
		t.Run(capped.name, func(t *testing.T) {
			peak := group.watch()
			capped.load(crowd{t, node, people, room})
			// The load's connections are still open.
			persist(t, rig.Stranger(t, node.URL), "/sessions", map[string]string{"username": "dara", "password": rig.Password})
			for n := range 20 {
				persist(t, bystander, "/rooms/"+quiet+"/events", rig.SendCommand(quiet, fmt.Sprint(i, "-", n), "still here"))
			}
			assert.Zero(t, group.kills())
			t.Logf("peak: %d MiB of processes' own memory, %d MiB with the kernel's and the file cache", peak()>>20, group.read(group.peak, "")>>20)
		})
		node.Kill()
	}
}

// persist posts until the answer is no retryable refusal, and requires a success.
func persist(t *testing.T, who *rig.Client, path string, body any) {
	rig.Until(t, "the node answers "+path, func() bool {
		answer, err := who.Fetch(t.Context(), http.MethodPost, "/api/v1"+path, body)
		require.NoError(t, err)
		refusal := answer.Failure()
		require.True(t, refusal == nil || refusal.Retryable, "%s", answer.Body)
		return refusal == nil
	})
}

func (c crowd) page() string { return "/api/v1/rooms/" + c.room + "/messages?limit=200" }

// atOnce makes many of one request. Unless all must succeed, some may be refused for now, or cut off.
func (c crowd) atOnce(count int, method, path string, body any, all bool) {
	var asking sync.WaitGroup
	for range count {
		asking.Go(func() {
			answer, err := c.people[0].Fetch(c.Context(), method, path, body)
			if answer.Status >= http.StatusMultipleChoices {
				assert.True(c, !all && answer.Failure().Retryable, "%s", answer.Body)
			} else if all {
				assert.NoError(c, err)
			}
		})
	}
	asking.Wait()
}

// head is the start of a request, without the empty line that ends it.
func (c crowd) head(line string, who *rig.Client) string {
	head := line + " HTTP/1.1\r\nHost: " + c.node.Addr + "\r\n"
	if who != nil {
		head += "Authorization: Bearer " + who.Token + "\r\n"
	}
	return head
}

// leave sends the same bytes on many connections, and neither reads nor closes them.
func (c crowd) leave(count int, sent string) {
	data := []byte(sent)
	for range count {
		conn, err := net.Dial("tcp", c.node.Addr)
		require.NoError(c, err)
		c.Cleanup(func() { _ = conn.Close() })
		_, _ = conn.Write(data) // The node may hang up first.
	}
}

func (c crowd) stallBodies(path string, who *rig.Client, size int) {
	c.leave(3000, fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", c.head("POST "+path, who), size+1, strings.Repeat(" ", size)))
}

func (c crowd) unreadSockets() {
	join, err := json.Marshal(api.Command{Version: api.Version, Type: "join", RoomID: c.room})
	require.NoError(c, err)
	var sockets []*rig.Socket
	for _, who := range c.people {
		for range 32 {
			socket, err := who.Connect(c.Context())
			require.NoError(c, err)
			c.Cleanup(socket.Close)
			sockets = append(sockets, socket)
		}
	}
	for range 5 {
		for _, socket := range sockets {
			_ = socket.Write(c.Context(), join) // The node may hang up first.
		}
		// A page of the same room waits its turn behind the joins' pages.
		c.atOnce(1, http.MethodGet, c.page(), nil, false)
	}
}
