package door_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
)

// withPassword adds a person who can prove who they are.
func (h house) withPassword(name string, admin bool) *rig.Client {
	require.NoError(h.t, h.Auth().AddUser(h.t.Context(), name, "Real Name", rig.Password, admin))
	return h.person(name)
}

func deletion(messages string) fields { return fields{"password": rig.Password, "messages": messages} }

func texts(viewer *rig.Client, room string) (all []string) {
	for _, event := range viewer.Messages(room) {
		if event.Text != "" {
			all = append(all, event.Text)
		}
	}
	return all
}

func TestDeletingAnAccountPassesItsRoomsOnAndKeepsItsName(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.admin("ana"), h.withPassword("ben", false)
		room := ben.CreateRoom("Garden", ana)
		ben.Send(room, "k", "stays")
		made, phone := invite(ben, "/rooms/"+room+"/invitations", nil), h.person("ben")

		h.refused("proof_needed", ben.Do("DELETE", "/me", fields{"messages": "keep"}))
		h.refused("wrong_password", ben.Do("DELETE", "/me", fields{"messages": "keep", "password": "a guess"}))
		assert.Equal(t, 400, ben.Do("DELETE", "/me", deletion("")).Status)
		assert.Equal(t, 204, ben.Do("DELETE", "/me", deletion("keep")).Status)

		assert.Equal(t, 401, phone.Do("GET", "/me", nil).Status)
		h.refused("wrong_credentials", h.stranger.Do("POST", "/sessions", fields{"username": "ben", "password": rig.Password}))
		assert.Equal(t, map[string]string{"ana": "owner"}, roles(ana, room))
		assert.Equal(t, []string{"stays"}, texts(ana, room))
		h.refused("invitation_spent", h.check(made))
		h.refused("username_taken", h.tryPassword(invite(ana, toServer, nil), "Ben"))
		h.refused("no_account", ana.Do("PATCH", "/admin/people/ben", fields{"disabled": false}))
		assert.Equal(t, fields{"actorId": "ben", "displayName": "ben", "bot": false, "disabled": true, "deleted": true},
			h.read(ana.Do("GET", "/people", nil))["people"].([]any)[1])
	})
}

func TestAnAccountsMessagesCanGoWithItAlsoFromRoomsItLeft(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.withPassword("ana", true), h.person("ben")
		rooms := []string{ana.CreateRoom("Garden", ben), ana.CreateRoom("Left", ben)}
		ref := ben.Upload(rig.Noise(4, 1)).Ref
		ben.Send(rooms[0], "k", "goes")
		ben.Send(rooms[1], "k", "goes too", ref)
		ana.Send(rooms[1], "k", "hers")
		ben.Call("DELETE", "/rooms/"+rooms[1]+"/members/ben", nil, nil)

		h.refused("proof_needed", ana.Do("DELETE", "/admin/people/ben", fields{"messages": "delete"}))
		ana.Call("DELETE", "/admin/people/ben", deletion("delete"), nil)
		rig.Until(t, "his messages are gone", func() bool { return len(texts(ana, rooms[0]))+len(texts(ana, rooms[1])) == 1 })
		assert.Equal(t, []string{"hers"}, texts(ana, rooms[1]))
		assert.Equal(t, 404, ana.Do("GET", "/media/"+ref, nil).Status)
	})
}

func TestTheLastAdministratorCannotGo(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana := h.withPassword("ana", true)
		h.refused("last_admin", ana.Do("DELETE", "/me", deletion("keep")))
		h.refused("last_admin", ana.Do("DELETE", "/admin/people/ana", deletion("keep")))

		var race []func() rig.Response
		for _, admin := range []*rig.Client{ana, h.withPassword("ben", true)} {
			admin.Call("POST", "/me/proof", fields{"password": rig.Password}, nil)
			race = append(race, func() rig.Response { return admin.Do("DELETE", "/me", fields{"messages": "keep"}) })
		}
		assert.Equal(t, map[int]int{204: 1, 409: 1}, atOnce(race))
	})
}

func TestDisablingARoomsOnlyOwnerPassesItOn(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben, cho := h.admin("ana"), h.person("ben"), h.person("cho")
		room := ben.CreateRoom("Garden", cho)
		ana.Call("PATCH", "/admin/people/ben", fields{"disabled": true}, nil)
		assert.Equal(t, "owner", roles(cho, room)["cho"])
	})
}
