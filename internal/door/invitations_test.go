package door_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

const toServer = "/admin/invitations"

func (h house) setupLink() link {
	url, err := h.SetupLink(h.t.Context())
	require.NoError(h.t, err)
	return link{URL: url}
}

func (h house) isAdmin(who *rig.Client) bool {
	return h.read(who.Do("GET", "/me", nil))["admin"] == true
}

func TestSetupLinksOfSeveralNodesMakeOneAdministrator(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		h.person("early")
		links := []link{h.setupLink(), h.setupLink(), h.setupLink()}
		var race []func() rig.Response
		for i := range 12 {
			race = append(race, posting(h.stranger, "/accounts", h.form(links[i%3], fmt.Sprint("admin", i))))
		}
		assert.Equal(t, map[int]int{201: 1, 404: 11}, atOnce(race))
		var admins int
		require.NoError(t, h.DB().QueryRow(t.Context(), `SELECT COUNT(*) FROM accounts WHERE admin`).Scan(&admins))
		assert.Equal(t, 1, admins)
		assert.Empty(t, h.setupLink().URL)
	})
}

func TestAnAdministratorFromTheCommandLineEndsTheSetupLink(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		setup := h.setupLink()
		h.admin("ana")
		h.refused("invitation_spent", h.check(setup))
		h.refused("invitation_spent", h.tryPassword(setup, "ben"))
	})
}

func TestAnInvitationToTheServerMakesOneAccount(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana := h.admin("ana")
		made := invite(ana, toServer, nil)
		h.refused("username_taken", h.tryPassword(made, "Ana"))
		h.refused("username_invalid", h.tryPassword(made, "аня"))
		h.refused("invitation_has_no_room", ana.Do("POST", "/invitations/accept", made.body()))
		form := made.body()
		form["username"], form["displayName"] = "ben", "Ана"
		h.refused("password_short", h.stranger.Do("POST", "/accounts", form))
		assert.Equal(t, fields{"username": "ana2"}, h.read(h.stranger.Do("POST", "/invitations/username", form)))

		assert.False(t, h.isAdmin(h.signUp(made, "ben")))
		h.refused("invitation_spent", h.tryPassword(made, "ana")) // A spent link tells no names.
		assert.True(t, h.isAdmin(h.signUp(invite(ana, toServer, fields{"admin": true}), "cho")))
		h.refused("admin_link_once", ana.Do("POST", toServer, fields{"admin": true, "uses": 2}))
	})
}

func TestAnInvitationEndsWithItsTimeOrItsMaker(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.admin("ana"), h.admin("ben")
		for _, terms := range []fields{{"expiresInSeconds": 0}, {"expiresInSeconds": 1 << 62}, {"uses": 0}, {"uses": 1001}, {"label": "a\nb"}} {
			assert.Equal(t, 400, ana.Do("POST", toServer, terms).Status, terms)
		}
		kept, withdrawn, orphan := invite(ana, toServer, fields{"label": " Mum "}), invite(ana, toServer, nil), invite(ben, toServer, nil)
		brief := invite(ana, toServer, fields{"expiresInSeconds": 1})
		ana.Call("DELETE", toServer+"/"+withdrawn.InvitationID, nil, nil)
		ana.Call("PATCH", "/admin/people/ben", fields{"admin": false}, nil)
		ana.Call("PATCH", "/admin/people/ben", fields{"admin": true}, nil)
		rig.Until(t, "the brief one expires", func() bool { return h.check(brief).Status == 404 })
		for _, ended := range []link{brief, withdrawn, orphan} {
			h.refused("invitation_spent", h.tryPassword(ended, "guest"))
		}
		assert.Equal(t, []link{{InvitationID: kept.InvitationID, Label: "Mum", Uses: 1}}, listed(ana, toServer))
	})
}

func TestTheCountOfARoomsLinkHoldsUnderARace(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana := h.admin("ana")
		room := ana.CreateRoom("家族")
		made := invite(ana, "/rooms/"+room+"/invitations", fields{"uses": 5})
		assert.Subset(t, h.read(h.check(made)), fields{"inviterName": "ana", "roomName": "家族", "newcomers": true, "admin": false})

		eager := h.person("eager")
		again := posting(eager, "/invitations/accept", made.body())
		assert.Equal(t, map[int]int{200: 4}, atOnce([]func() rig.Response{again, again, again, again}))
		assert.Equal(t, 1, listed(ana, "/rooms/"+room+"/invitations")[0].Used, "a member costs nothing")

		var race []func() rig.Response
		for i := range 6 {
			race = append(race, posting(h.stranger, "/accounts", h.form(made, fmt.Sprint("new", i))),
				posting(h.person(fmt.Sprint("old", i)), "/invitations/accept", made.body()))
		}
		statuses := atOnce(race)
		assert.Equal(t, 8, statuses[404], statuses)
		assert.Len(t, roles(ana, room), 6)
		var accounts int
		require.NoError(t, h.DB().QueryRow(t.Context(), `SELECT COUNT(*) FROM accounts WHERE id LIKE 'new%'`).Scan(&accounts))
		assert.Equal(t, statuses[201], accounts, "a refusal makes no account")
		assert.Equal(t, fields{"roomId": room}, h.read(again()), "a lost answer can be asked for again")
		assert.Empty(t, listed(ana, "/rooms/"+room+"/invitations"))
	})
}

func TestAnOwnersLinkMakesAccountsOnlyWhileAdministratorsAllow(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.admin("ana"), h.person("ben")
		room := ben.CreateRoom("Secret")
		links := "/rooms/" + room + "/invitations"
		early := invite(ben, links, nil)
		h.refused("invitation_needs_account", h.tryPassword(early, "guest"))
		assert.Empty(t, listed(ana, toServer))

		ana.Call("PATCH", "/admin/settings", fields{"ownersInviteNewcomers": true}, nil)
		h.refused("invitation_needs_account", h.tryPassword(early, "guest"))
		late := invite(ben, links, nil)
		assert.Equal(t, "member", roles(h.signUp(late, "guest"), room)["guest"])
		assert.Len(t, listed(ana, toServer), 1)
		assert.NotContains(t, string(ana.Do("GET", toServer, nil).Body), "Secret")

		ana.Call("PATCH", "/admin/settings", fields{"ownersInviteNewcomers": false}, nil)
		h.refused("invitation_needs_account", h.tryPassword(late, "another"))
		h.person("cho").Call("POST", "/invitations/accept", late.body(), nil)
	})
}

func TestARoomsLinkEndsForGoodWithItsMakersRight(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben, guest := h.admin("ana"), h.person("ben"), h.person("guest")
		for how, lose := range map[string]func(room string, made link){
			"demoted":   func(room string, _ link) { ana.Call("PUT", room+"/members/ben", fields{"role": "member"}, nil) },
			"removed":   func(room string, _ link) { ana.Call("DELETE", room+"/members/ben", nil, nil) },
			"withdrawn": func(room string, made link) { ana.Call("DELETE", room+"/invitations/"+made.InvitationID, nil, nil) },
			"disabled": func(string, link) {
				ana.Call("PATCH", "/admin/people/ben", fields{"disabled": true}, nil)
				ana.Call("PATCH", "/admin/people/ben", fields{"disabled": false}, nil)
				ben = h.person("ben")
			},
		} {
			room := "/rooms/" + ben.CreateRoom(how, ana)
			ben.Call("PUT", room+"/members/ana", fields{"role": "owner"}, nil)
			made := invite(ben, room+"/invitations", nil)
			require.Equal(t, 200, h.check(made).Status)
			lose(room, made)
			ana.Call("PUT", room+"/members/ben", fields{"role": "owner"}, nil)
			assert.Equal(t, 404, h.check(made).Status, how)
			assert.Equal(t, 404, guest.Do("POST", "/invitations/accept", made.body()).Status, how)
			assert.Empty(t, listed(ana, room+"/invitations"), how)
		}
		room := "/rooms/" + ben.CreateRoom("deleted")
		made := invite(ben, room+"/invitations", nil)
		ben.Call("DELETE", room, nil, nil)
		h.refused("invitation_spent", guest.Do("POST", "/invitations/accept", made.body()))
	})
}

func TestSomeoneWhoWasRemovedNeedsANewerLink(t *testing.T) {
	onEach(t, func(t *testing.T, h house) {
		ana, ben := h.person("ana"), h.person("ben")
		room := "/rooms/" + ana.CreateRoom("Garden", ben)
		made := invite(ana, room+"/invitations", nil)
		ben.Call("DELETE", room+"/members/ben", nil, nil)
		ben.Call("POST", "/invitations/accept", made.body(), nil)
		ana.Call("DELETE", room+"/members/ben", nil, nil)
		h.refused("invitation_spent", ben.Do("POST", "/invitations/accept", made.body()))
		rig.Until(t, "a newer link admits him", func() bool {
			return ben.Do("POST", "/invitations/accept", invite(ana, room+"/invitations", nil).body()).Status == 200
		})
	})
}

func TestAnAdministratorIsToldWhatKeepsPhonesOut(t *testing.T) {
	t.Parallel()
	for public, want := range map[string]string{
		"": "loopback", "https://localhost": "loopback", "http://[::1]:4310": "loopback", "http://nas.lan": "no_https", "https://example.org/chat": "",
	} {
		s := servertest.Start(t, func(cfg *server.Config) { cfg.PublicURL = public })
		var settings struct{ Problems []struct{ Kind string } }
		s.SignIn(t, "ana", authtest.Admin).Call("GET", "/admin/settings", nil, &settings)
		got := ""
		for _, problem := range settings.Problems {
			got += problem.Kind
		}
		assert.Equal(t, want, got, public)
	}
}
