package door_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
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

func TestADownloadHasAllThatOneSentAndNothingElse(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.person("ana"), h.withPassword("ben", false)
		kept, left := ana.CreateRoom("Garden", ben), ana.CreateRoom("Left", ben)
		ben.Send(kept, "k", "his first")
		reply := rig.SendCommand(left, "k", "his second", ben.Upload(rig.Noise(4, 1)).Ref)
		reply.ReplyTo = ana.Send(left, "k", "her secret", ana.Upload(rig.Noise(4, 2)).Ref).MessageID
		ben.Call("POST", "/rooms/"+left+"/events", reply, nil)
		ana.Call("DELETE", "/rooms/"+left+"/members/ben", nil, nil)
		ana.Call("PATCH", "/rooms/"+left, fields{"name": "a later secret"}, nil)

		h.refused("proof_needed", ben.Do("GET", "/me/export", nil))
		ben.Call("POST", "/me/proof", fields{"password": rig.Password}, nil)
		data := ben.Do("GET", "/me/export", nil).Body
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		require.NoError(t, err)
		everything, pictures := "", 0
		for _, file := range archive.File {
			content, err := fs.ReadFile(archive, file.Name)
			require.NoError(t, err)
			everything += file.Name + string(content)
			if strings.Contains(file.Name, "/images/") {
				pictures++
			}
		}
		assert.Equal(t, 1, pictures)
		for text, wanted := range map[string]bool{"his first": true, "his second": true, "Real Name": true, "secret": false} {
			assert.Equal(t, wanted, strings.Contains(everything, text), text)
		}
	})
}

func TestNoTableKeepsADeletedPersonsSettings(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.admin("ana"), h.withPassword("ben", false)
		room := ana.CreateRoom("Garden", ben)
		ben.Call("PATCH", "/device", fields{"level": "preview"}, nil)
		ben.Call("PUT", "/rooms/"+room+"/notifications", fields{"level": "sender", "mentionsOnly": true}, nil)
		ben.Call("PUT", "/me/quiet-hours", fields{"timeZone": "Asia/Tokyo", "spans": []fields{{"days": []string{"mon"}, "from": "22:00", "to": "07:00"}}}, nil)
		ben.Call("PUT", "/people/ben/picture", fields{"ref": ben.Upload(rig.Noise(4, 1)).Ref}, nil)
		ben.Call("DELETE", "/me", deletion("keep"), nil)

		assert.Empty(t, h.read(ana.Do("GET", "/pictures", nil))["people"])
		for _, table := range []string{"devices", "push_devices", "push_rooms", "push_quiet_hours"} {
			left, err := db.Column[string](h.DB().With(t.Context()), `SELECT actor_id FROM `+table+` WHERE actor_id = 'ben'`)
			require.NoError(t, err)
			assert.Empty(t, left, table)
		}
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
