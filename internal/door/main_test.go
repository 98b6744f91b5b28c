package door_test

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/credential"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

const origin = "http://localhost"

type fields = map[string]any

// house is a whole server, and someone outside it.
type house struct {
	servertest.Server
	t        *testing.T
	stranger *rig.Client
}

func onEach(t *testing.T, test func(t *testing.T, h house)) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, store db.Config) {
		s := servertest.Start(t, func(cfg *server.Config) { cfg.Database, cfg.PublicURL = store.URL, origin })
		test(t, house{s, t, rig.Stranger(t, "http://"+s.Addr().String())})
	})
}

func (h house) person(name string) *rig.Client { return h.SignIn(h.t, name, authtest.Person) }
func (h house) admin(name string) *rig.Client  { return h.SignIn(h.t, name, authtest.Admin) }

type link struct {
	InvitationID, URL, Label string
	Uses, Used               int
}

func (l link) body() fields {
	return fields{"invitation": strings.TrimPrefix(l.URL, origin+"/#invite=")}
}

func invite(by *rig.Client, path string, terms fields) (made link) {
	by.Call("POST", path, terms, &made)
	return made
}

func listed(by *rig.Client, path string) []link {
	var list struct{ Invitations []link }
	by.Call("GET", path, nil, &list)
	return list.Invitations
}

func (h house) check(l link) rig.Response {
	return h.stranger.Do("POST", "/invitations/check", l.body())
}

// form fills in the sign-up form with a passkey, which costs no hash.
func (h house) form(l link, username string) fields {
	form := l.body()
	form["username"], form["admin"] = username, true
	var options credential.Options
	h.stranger.Call("POST", "/invitations/passkey", form, &options)
	_, form["passkey"] = credential.Create(h.t, origin, options)
	return form
}

func (h house) signUp(l link, username string) *rig.Client {
	guest := h.stranger.On(h.stranger.URL)
	guest.Call("POST", "/accounts", h.form(l, username), &guest.Session)
	return guest
}

// tryPassword signs up with a password.
func (h house) tryPassword(l link, username string) rig.Response {
	form := l.body()
	form["username"], form["password"] = username, rig.Password
	return h.stranger.Do("POST", "/accounts", form)
}

func (h house) refused(reason string, answer rig.Response) {
	h.t.Helper()
	require.NotNil(h.t, answer.Failure(), "%d %s", answer.Status, answer.Body)
	require.Equal(h.t, reason, answer.Failure().Reason, "%s", answer.Body)
}

func (h house) read(answer rig.Response) (value fields) {
	h.t.Helper()
	require.Less(h.t, answer.Status, 300, "%s", answer.Body)
	require.NoError(h.t, json.Unmarshal(answer.Body, &value))
	return value
}

func roles(viewer *rig.Client, roomID string) map[string]string {
	var room api.Room
	viewer.Call("GET", "/rooms/"+roomID, nil, &room)
	all := map[string]string{}
	for _, member := range room.Members {
		all[member.ActorID] = member.Role
	}
	return all
}

// atOnce makes the calls together, and counts their statuses.
func atOnce(calls []func() rig.Response) map[int]int {
	statuses := make([]int, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		running.Go(func() { statuses[i] = call().Status })
	}
	running.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

func posting(who *rig.Client, path string, body fields) func() rig.Response {
	return func() rig.Response { return who.Do("POST", path, body) }
}
