package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// twoNodes has ana on one node and ben on the other, in one room.
type twoNodes struct {
	here, there *rig.Node
	ana, ben    *rig.Client
	room        string
}

func startTwoNodes(t *testing.T, flags ...string) twoNodes {
	t.Parallel()
	nodes := rig.Cluster(t, 2, slices.Concat(rig.Shared(t), flags, []string{"--push-grace", "0s"})...)
	c := twoNodes{here: nodes[0], there: nodes[1], ana: nodes[0].Person("ana"), ben: nodes[1].Person("ben")}
	c.room = c.ana.CreateRoom("trip", c.ben)
	return c
}

func (c twoNodes) joined(device *rig.Client) *rig.Socket {
	socket := device.Dial()
	socket.Join(c.room)
	return socket
}

func awaitPresence(socket *rig.Socket, actors ...string) {
	socket.AwaitFunc(fmt.Sprint("the presence of ", actors), func(f rig.Frame) bool {
		return f.Type == "presence" && slices.Equal(slices.Sorted(slices.Values(f.Actors)), actors)
	})
}

func TestARetryOnAnotherNodeIsADuplicate(t *testing.T) {
	c := startTwoNodes(t)
	sockets := []*rig.Socket{c.ana.Dial(), c.ana.On(c.there.URL).Dial()}
	const keys = 50
	var racing sync.WaitGroup
	for _, socket := range sockets {
		racing.Go(func() {
			for i := range keys {
				assert.NoError(t, socket.Write(t.Context(), rig.SendCommand(c.room, fmt.Sprint(i), "the same text")))
			}
		})
	}
	racing.Wait()
	for i := range keys {
		ofKey := func(f rig.Frame) bool { return f.ClientMessageID == fmt.Sprint(i) }
		a, b := sockets[0].AwaitFunc("an ack", ofKey), sockets[1].AwaitFunc("an ack", ofKey)
		assert.Equal(t, a.MessageID, b.MessageID)
		assert.NotEqual(t, a.Duplicate, b.Duplicate, "exactly one node made it: %s %s", a, b)
	}
	assert.Len(t, c.ben.Messages(c.room), keys)
}

func TestEventsAndImagesCrossNodes(t *testing.T) {
	c := startTwoNodes(t)
	watching, elsewhere := c.joined(c.ben), c.ben.Dial()
	elsewhere.Drain()

	ref := c.ana.On(c.there.URL).Upload(rig.Noise(64, 1)).Ref
	sent := c.ana.Send(c.room, "send", "the view", ref)
	assert.Equal(t, sent.MessageID, watching.Await("message").MessageID)
	elsewhere.Await("rooms")
	assert.Equal(t, http.StatusOK, c.ben.On(c.here.URL).Do("GET", "/media/"+ref, nil).Status)

	for i, command := range []api.Command{{Type: "edit", Text: "the lake"}, {Type: "react", Emoji: "👍"}, {Type: "delete"}} {
		command.Version, command.ClientMessageID, command.Target = api.Version, command.Type, sent.MessageID
		c.ana.Call("POST", "/rooms/"+c.room+"/events", command, nil)
		event := watching.Await(command.Type)
		assert.Equal(t, sent.MessageID, event.Target)
		assert.Equal(t, sent.Seq+int64(i)+1, event.Seq)
	}
	assert.Equal(t, http.StatusNotFound, c.ben.Do("GET", "/media/"+ref, nil).Status)
}

func TestPresenceTypingAndReceiptsCrossNodes(t *testing.T) {
	c := startTwoNodes(t)
	ana := c.joined(c.ana)
	awaitPresence(ana, "ana")
	ben := c.joined(c.ben)
	awaitPresence(ana, "ana", "ben")
	awaitPresence(ben, "ana", "ben")

	ben.Send(api.Command{Version: api.Version, Type: "typing", RoomID: c.room})
	assert.Equal(t, "ben", ana.Await("typing").ActorID)

	sent := c.ana.Send(c.room, "k", "hello")
	ben.Await("message")
	ben.Send(api.Command{Version: api.Version, Type: "receipt", RoomID: c.room, State: "read", Seq: sent.Seq})
	receipt := ana.AwaitFunc("ben's receipt", func(f rig.Frame) bool { return f.Type == "receipt" && f.ActorID == "ben" })
	assert.Equal(t, "read", receipt.State)
	assert.Equal(t, sent.Seq, receipt.Seq)

	ana.Drain()
	ben.Close()
	awaitPresence(ana, "ana")
}

func TestADeadNodesPeopleLeaveThePresenceList(t *testing.T) {
	c := startTwoNodes(t)
	ana := c.joined(c.ana)
	c.joined(c.ben)
	awaitPresence(ana, "ana", "ben")
	ana.Drain()
	c.there.Kill()
	awaitPresence(ana, "ana")
}

func TestRemovalCrossesNodes(t *testing.T) {
	c := startTwoNodes(t)
	ben := c.joined(c.ben)
	c.ana.Call("DELETE", "/rooms/"+c.room+"/members/ben", nil, nil)
	c.ana.Send(c.room, "k", "not for ben")
	assert.Equal(t, "removed", ben.Await("left").Reason)
	for _, frame := range ben.Drain() {
		assert.NotContains(t, frame.Raw, "not for ben")
	}
	assert.Equal(t, http.StatusNotFound, c.ben.Do("GET", "/rooms/"+c.room+"/messages", nil).Status)
}

func TestSignOutCrossesNodes(t *testing.T) {
	c := startTwoNodes(t)
	socket, feed := c.joined(c.ben), c.ben.Feed()
	c.ben.On(c.here.URL).Call("DELETE", "/sessions/current", nil, nil)
	assert.Equal(t, websocket.StatusPolicyViolation, socket.AwaitClose())
	event, _ := feed.Next()
	assert.Empty(t, event, "the feed ends")
	assert.Equal(t, http.StatusUnauthorized, c.ben.Do("GET", "/rooms", nil).Status)
}

func TestOneNodeMakesEachDelivery(t *testing.T) {
	push := rig.StartPushService(t)
	c := startTwoNodes(t, "--push-allow", push.URL)
	c.ben.Call("PATCH", "/device", map[string]string{"level": "preview"}, nil)
	inbox := push.Subscribe(c.ben)
	const count = 40
	for i := range count {
		c.ana.On([]string{c.here.URL, c.there.URL}[i%2]).Send(c.room, fmt.Sprint(i), fmt.Sprint("message ", i))
	}
	inbox.Await(count)
	c.here.Stop()
	c.there.Stop()
	distinct := map[string]bool{}
	for _, p := range inbox.Pushes() {
		distinct[string(p.Payload)] = true
	}
	assert.Len(t, distinct, count)
	assert.Len(t, inbox.Pushes(), count)
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	nodes := rig.Cluster(t, 4, append(testenv.MinIO(t).Flags(), "--database", database)...)

	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var applied, versions int
	require.NoError(t, conn.QueryRow(t.Context(),
		"SELECT count(*), count(DISTINCT version_id) FROM goose_db_version").Scan(&applied, &versions))
	assert.Greater(t, versions, 1)
	assert.Equal(t, versions, applied)

	ana, keys := nodes[0].Person("ana"), map[string]bool{}
	for _, node := range nodes {
		var device struct{ VapidKey string }
		ana.On(node.URL).Call("GET", "/device", nil, &device)
		require.NotEmpty(t, device.VapidKey)
		keys[device.VapidKey] = true
	}
	assert.Len(t, keys, 1, "the nodes share one VAPID key")
}
