package live

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/internal/tool/lab/virtual"
	"github.com/hagaki/hagaki/notify"
)

const (
	// A message takes half a second, most of it spent waiting, so several servers share long traffic.
	messagesPerServer, maxServers = 100, 8
	shortSlot                     = 100 * time.Millisecond
)

// Play is a virtual.Player.
func Play(ctx context.Context, s *scenario.Scenario, cover bool, messages []scenario.Message, step func()) ([][]virtual.Ring, error) {
	configure := func(c *notify.Config) {
		if c.Cover = cover; cover {
			c.Slot = shortSlot
		}
	}
	rings, each := make([][]virtual.Ring, len(messages)), max(messagesPerServer, len(messages)/maxServers+1)
	group, ctx := errgroup.WithContext(ctx)
	for first := 0; first < len(messages); first += each {
		group.Go(func() error {
			return perform(ctx, configure, func(st *stage) error {
				people, rooms, err := st.cast(ctx, s)
				for i := first; i < min(first+each, len(messages)) && err == nil; i++ {
					m := messages[i]
					rings[i], err = st.ring(ctx, people[m.Sender], rooms[m.Room], m.Text)
					step()
				}
				return err
			})
		})
	}
	return rings, group.Wait()
}

// cast gives the server a scenario's people, devices and rooms. The stage's devices are then its Targets.
func (st *stage) cast(ctx context.Context, s *scenario.Scenario) (people []*client.Client, rooms []string, err error) {
	username := func(person int) string { return fmt.Sprint("person", person) }
	people = make([]*client.Client, len(s.People))
	for i := range people {
		if err := st.node.Auth().AddUser(ctx, username(i), username(i), st.password, false); err != nil {
			return nil, nil, err
		}
	}
	for _, t := range s.Targets() {
		d := &device{transport: t.Transport, chosen: t.Level, uncovered: !t.Cover}
		if err := st.add(ctx, username(t.Owner), d); err != nil {
			return nil, nil, err
		}
		people[t.Owner] = d.Client
	}
	for i := range people {
		if people[i] == nil {
			if people[i], err = st.signIn(ctx, username(i)); err != nil {
				return nil, nil, err
			}
		}
	}
	for i, room := range s.Rooms {
		var others []string
		for _, m := range room.Members[1:] {
			others = append(others, username(m.Person))
		}
		owner := people[room.Members[0].Person]
		made, err := owner.CreateRoom(ctx, fmt.Sprint("room ", i), others...)
		if err == nil {
			err = set(ctx, owner, http.MethodPatch, "/rooms/"+made.RoomID, "maxLevel", room.MaxLevel)
		}
		for _, m := range room.Members {
			if m.Muted && err == nil {
				err = set(ctx, people[m.Person], http.MethodPut, "/rooms/"+made.RoomID+"/notifications", "level", api.LevelNone)
			}
		}
		if err != nil {
			return nil, nil, err
		}
		rooms = append(rooms, made.RoomID)
	}
	return people, rooms, nil
}

// ring sends one message, and returns its pushes in the order of their arrival.
func (st *stage) ring(ctx context.Context, from *client.Client, roomID, text string) (rings []virtual.Ring, err error) {
	const longest = 1000 // More than fits in a push, and less than the server refuses.
	if _, err := from.Send(ctx, roomID, client.Message{Text: fmt.Sprintf("%.*s", longest, cmp.Or(text, "…"))}); err != nil {
		return nil, err
	}
	pushes, err := st.settle(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range pushes {
		if err := p.open(); err != nil {
			return nil, err
		}
		cover := bytes.HasSuffix(p.screen, []byte(`"silent":true}}`))
		rings = append(rings, virtual.Ring{Device: slices.Index(st.devices, p.device), After: p.at.Sub(pushes[0].at), Real: !cover})
	}
	return rings, nil
}
