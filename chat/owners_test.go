package chat_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestARoomIsNeverLeftWithoutAnOwner(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		refused(t, s.Ana.Do(http.MethodPut, s.Path("/members/ana"), object{"role": "member"}), api.CodeConflict)
		s.Say(s.Ana, "before eve")
		for range 2 {
			s.Ana.Call(http.MethodPut, s.Path("/members/eve"), nil, nil)
		}
		s.Ana.Call(http.MethodDelete, s.Path("/members/ana"), nil, nil)
		assert.Equal(t, "ben:owner eve:member", roles(s, s.Eve))
		var changes []string
		for _, e := range s.Eve.Messages(s.Room) {
			changes = append(changes, e.Text+e.Subject+" "+e.Change)
		}
		assert.Equal(t, []string{"before eve ", "eve added", "ana left", "ben promoted"}, changes)

		s.Eve.Call(http.MethodDelete, s.Path("/members/eve?confirmed=false"), nil, nil)
		assert.Equal(t, "would_erase_room", refused(t, s.Ben.Do(http.MethodDelete, s.Path("/members/ben?confirmed=false"), nil), api.CodeConflict))
		s.Ben.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
		rig.Until(t, "the empty room is erased", func() bool { return s.Count(`rooms`)+s.Count(`events`) == 0 })
	})
}

func TestARoomPassesOnWhenItsOwnerIsDisabled(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		setDisabled := func(actorID string, disabled bool) {
			s.Write(func(tx *db.Tx) error {
				tx.Queue(`UPDATE accounts SET disabled = $2 WHERE id = $1`, actorID, disabled)
				return chat.EnsureOwners(tx, actorID)
			})
		}
		setDisabled("ben", true)
		setDisabled("ana", true)
		assert.Equal(t, 1, s.Count(`members WHERE role = 'owner'`), "there is nobody to take over")
		setDisabled("ben", false)
		assert.Equal(t, "ana:owner ben:owner", roles(s, s.Ben))
		assert.True(t, s.SeenAs(s.Ben).Members[0].Disabled)
		stepDown := s.Ben.Do(http.MethodPut, s.Path("/members/ben"), object{"role": "member"})
		assert.Equal(t, "needs_owner", refused(t, stepDown, api.CodeConflict))

		s.Stop()
		s.Exec(`UPDATE members SET role = 'member' WHERE actor_id = 'ben'`)
		chattest.Start(t, s.Config)
		rig.Until(t, "a room that was stranded earlier passes on", func() bool { return s.Count(`members WHERE role = 'owner'`) == 2 })
	})
}

func TestAStandingChangesEachTimeARoleIsGainedAnew(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		var since []int64
		for range 2 {
			s.Write(func(tx *db.Tx) error {
				added, err := chat.Admit(tx, s.Room, "eve", "ana")
				again, _ := chat.Admit(tx, s.Room, "eve", "ana")
				assert.True(t, added && !again)
				standing, _ := roomlog.LockStanding(tx, s.Room, "eve")
				assert.Equal(t, "trip", standing.RoomName)
				since = append(since, standing.Since)
				return err
			})
			s.Eve.Call(http.MethodDelete, s.Path("/members/eve"), nil, nil)
		}
		assert.Equal(t, []int64{1, 3}, since)
	})
}

func TestARetiredAccountLeavesItsRoomsWithOrWithoutItsMessages(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		earlier := s.Eve.CreateRoom("left earlier", s.Ana)
		s.Ana.Send(earlier, "k", "by ana")
		s.Ana.Call(http.MethodDelete, "/rooms/"+earlier+"/members/ana", nil, nil)
		var direct api.Room
		s.Ana.Call(http.MethodPost, "/rooms", object{"direct": "ben"}, &direct)
		s.Ana.Send(s.Ana.CreateRoom("alone"), "k", "by ana")
		s.Fill(s.Ana, 205, "by ana")
		s.Do(s.Ana, api.Command{Type: "react", Target: s.Say(s.Ben, "by ben").MessageID, Emoji: "👍"})
		s.Ana.Call(http.MethodPut, s.Path("/members/eve"), nil, nil)

		s.Write(func(tx *db.Tx) error { return chat.Retire(tx, "ana", true) })
		assert.Equal(t, "ben:owner eve:member", roles(s, s.Ben))
		rig.Until(t, "her messages are gone", func() bool {
			return s.Count(`withdrawals`)+s.Count(`events WHERE text LIKE 'by ana%'`)+s.Count(`reactions`) == 0
		})
		assert.Zero(t, s.SeenAs(s.Ben).Unread)
		assert.Len(t, roomList(s.Ben), 2)

		s.Write(func(tx *db.Tx) error { return chat.Retire(tx, "ben", false) })
		assert.Equal(t, "by ben", s.SeenAs(s.Eve).Last.Text)
		rig.Until(t, "a direct room goes with the second of its people", func() bool { return s.Count(`rooms WHERE id = $1`, direct.RoomID) == 0 })
	})
}
