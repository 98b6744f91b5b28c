package auth_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func from(address string) func(*http.Request) {
	return func(r *http.Request) { r.RemoteAddr = address + ":1234" }
}

func TestSignInGivesATokenThatIsStoredOnlyAsADigest(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		n.add("Ana", false)
		ana := n.signIn("ANA ")
		assert.JSONEq(t,
			fmt.Sprintf(`{"actorId":"ana","displayName":"Ana","admin":false,"bot":false,"receipts":true,"deviceId":%q}`, ana.DeviceID),
			string(n.call(ana.Token, "GET /me", nil).Body))
		assert.ErrorIs(t, n.AddUser(t.Context(), "aNa", "", password, false), &api.Error{Code: api.CodeConflict})

		stored, err := db.Column[string](n.db.With(t.Context()), `SELECT id FROM sessions`)
		require.NoError(t, err)
		require.Len(t, stored, 2)
		for _, id := range stored {
			assert.NotContains(t, id, ana.Token)
			n.expect(401, id, "GET /me", nil)
		}
	})
}

func TestAWrongNameLooksLikeAWrongPassword(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		admin := n.add("ana", true)
		n.expect(201, admin.Token, "POST /admin/bots", fields{"username": "camera"})
		wrong := n.trySignIn("ana", "not the password")
		require.Equal(t, 401, wrong.Status)
		for _, name := range []string{"nobody", "no body", "camera"} {
			assert.Equal(t, wrong, n.trySignIn(name, password), name)
		}
	})
}

func TestTheCookieFollowsThePublicURL(t *testing.T) {
	for _, c := range []struct {
		public, origin, path string
		secure               bool
	}{
		{"http://localhost:4310/", "", "/", false},
		{"https://example.org/chat/", "https://example.org", "/chat/", true},
		{"https://example.org/写真/", "", "/%E5%86%99%E7%9C%9F/", true},
		{"https://example.org/", "http://nas.lan:4310", "/", false},
	} {
		public, err := url.Parse(c.public)
		require.NoError(t, err)
		n := onSQLite(t, httpx.Env{PublicURL: public})
		other := n.add("ana", false)
		cookie, err := http.ParseSetCookie(n.trySignIn("ana", password, header("Origin", c.origin)).Header.Get("Set-Cookie"))
		require.NoError(t, err)
		assert.Equal(t, c.path, cookie.Path)
		assert.Equal(t, c.secure, cookie.Secure, c)
		assert.True(t, cookie.HttpOnly)
		assert.Equal(t, http.SameSiteStrictMode, cookie.SameSite)

		jar := header("Cookie", cookie.Name+"="+cookie.Value)
		assert.Equal(t, 200, n.call("", "GET /me", nil, jar, header("Authorization", "Basic dXNlcjpwYXNz")).Status)
		assert.Equal(t, 401, n.call("wrong", "GET /me", nil, jar).Status, "a bearer token goes before the cookie")
		assert.Empty(t, n.call(other.Token, "DELETE /sessions/current", nil, jar).Header.Get("Set-Cookie"))
		assert.Contains(t, n.call("", "DELETE /sessions/current", nil, jar).Header.Get("Set-Cookie"), "Path="+c.path+"; Max-Age=0")
		assert.Equal(t, 401, n.call("", "GET /me", nil, jar).Status)
	}
}

func (n *node) continueDevice(username, deviceID string) rig.Response {
	return n.call("", "POST /sessions", fields{"username": username, "password": password, "deviceId": deviceID})
}

func TestOnlyOnesOwnDeviceIsContinued(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana, ben := n.add("ana", false), n.add("ben", false)
		for _, id := range []string{ben.DeviceID, "made-up"} {
			assert.NotEqual(t, id, read[api.Session](t, 201, n.continueDevice("ana", id)).DeviceID)
		}
		assert.True(t, n.works(ben))

		assert.Equal(t, map[int]int{201: 8}, atOnce(8, func(int) rig.Response { return n.continueDevice("ana", ana.DeviceID) }))
		assert.False(t, n.works(ana))
		assert.Len(t, n.ended, 8, "each session ended the one before it")

		_, err := n.db.Exec(t.Context(), `DELETE FROM sessions`) // As a restore does.
		require.NoError(t, err)
		assert.Equal(t, ana.DeviceID, read[api.Session](t, 201, n.continueDevice("ana", ana.DeviceID)).DeviceID)
	})
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	n := onSQLite(t, httpx.Env{})
	n.add("ana", false)
	n.add("ben", false)
	for range 40 {
		n.signIn("ana")
	}
	guess := func(count int, name, address string) map[int]int {
		return atOnce(count, func(int) rig.Response { return n.trySignIn(name, "a guess", from(address)) })
	}

	assert.InDelta(t, 11, guess(50, "Ana", "192.0.2.1")[401], 2, "ten, and those being hashed beside the tenth")
	refused := n.trySignIn("ana", password, from("192.0.2.1"))
	assert.Equal(t, api.CodeRateLimited, refused.Failure().Code)
	assert.Equal(t, "60", refused.Header.Get("Retry-After"))
	assert.Equal(t, 201, n.trySignIn("ben", password, from("192.0.2.1")).Status, "a neighbour is not locked out")
	assert.Equal(t, 201, n.trySignIn("ana", password, from("192.0.2.2")).Status, "nor is the owner, elsewhere")

	guess(10, "ana", "192.0.2.3")
	guess(10, "ana", "192.0.2.4")
	assert.Equal(t, map[int]int{429: 1}, guess(1, "ana", "192.0.2.5"), "many addresses, one account")

	for i := range 30 {
		require.Equal(t, map[int]int{401: 1}, guess(1, fmt.Sprint("name", i), fmt.Sprintf("[2001:db8::%d]", i)))
	}
	assert.Equal(t, map[int]int{429: 1}, guess(1, "ben", "[2001:db8::ffff]"), "one network, many accounts")

	n.pass(2 * time.Minute)
	assert.Equal(t, 201, n.trySignIn("ana", password, from("192.0.2.1")).Status)
}

// cookiesOf sends back what an answer set, as a browser would.
func cookiesOf(answer rig.Response) func(*http.Request) {
	return func(r *http.Request) {
		for _, c := range (&http.Response{Header: answer.Header}).Cookies() {
			r.AddCookie(c)
		}
	}
}

func TestOthersGuessesNeverLockOutADeviceThatHasSignedIn(t *testing.T) {
	var log bytes.Buffer
	n := onSQLite(t, httpx.Env{Log: slog.New(slog.NewTextHandler(&log, nil))})
	script, ben := n.add("ana", false), n.add("ben", false)
	browser := n.trySignIn("ana", password)
	n.expect(204, read[api.Session](t, 201, browser).Token, "DELETE /sessions/current", nil)
	added := n.addByCode(script)

	// Every limit that a stranger can reach: the account's, and those of the owner's own address.
	for i := range 40 {
		n.trySignIn("ana", "a guess", from(fmt.Sprint("192.0.2.", 1+i%4)))
		n.trySignIn(fmt.Sprint("secret", i), "a guess")
	}
	n.refused("too_many_guesses", n.trySignIn("ana", password, from("198.51.100.1")))
	n.refused("too_many_guesses", n.trySignIn("ben", password))
	n.refused("too_many_guesses", n.continueDevice("ana", ben.DeviceID))
	assert.Equal(t, 201, n.trySignIn("ana", password, cookiesOf(browser)).Status, "even after signing out")
	n.prove(added)
	script = read[api.Session](t, 201, n.continueDevice("ana", script.DeviceID))

	// A thief with a session learns every device's ID and can add devices, but has no browser's cookie.
	for _, thief := range []api.Session{script, added} {
		for range 10 {
			n.refused("wrong_password", n.call(thief.Token, "POST /me/proof", fields{"password": "a guess"}))
		}
		n.refused("too_many_guesses", n.continueDevice("ana", thief.DeviceID))
	}
	n.refused("too_many_guesses", n.continueDevice("ana", n.addByCode(script).DeviceID))
	asBrowser := fields{"username": "ana", "password": "a guess", "deviceId": read[api.Session](t, 201, browser).DeviceID}
	for range 10 {
		n.refused("wrong_credentials", n.call("", "POST /sessions", asBrowser))
	}
	n.refused("too_many_guesses", n.call("", "POST /sessions", asBrowser))
	assert.Equal(t, 201, n.trySignIn("ana", password, cookiesOf(browser)).Status)

	assert.Equal(t, 1, strings.Count(log.String(), "per=account limit=30 account=ana"), "once, however many were refused:\n%s", &log)
	assert.Equal(t, 1, strings.Count(log.String(), "per=address limit=30"))
	assert.NotContains(t, log.String(), "secret", "a name that nobody has may be a password")
}

func TestASignInEndsTheSessionThatItsBrowserHad(t *testing.T) {
	n := onSQLite(t, httpx.Env{})
	n.add("ana", false)
	n.add("ben", false)
	answer := n.trySignIn("ana", password)
	ana := read[api.Session](t, 201, answer)
	n.trySignIn("ben", password, cookiesOf(answer))
	assert.True(t, n.works(ana), "a program with one cookie jar keeps all its tokens")
	n.trySignIn("ben", "a guess", cookiesOf(answer), header("Origin", "http://localhost"))
	assert.True(t, n.works(ana))
	n.trySignIn("ben", password, cookiesOf(answer), header("Origin", "http://localhost"))
	assert.False(t, n.works(ana))
	assert.Equal(t, []string{ana.DeviceID}, n.ended)
}

func (n *node) queueSignIns(count int) (finish func() map[int]int) {
	return n.queue(count, func(int) rig.Response { return n.trySignIn("ana", password) })
}

func TestTheQueueForHashingIsBounded(t *testing.T) {
	t.Parallel()
	n := onSQLite(t, httpx.Env{})
	known := n.add("ana", false)
	finish := n.queueSignIns(auth.MaxWaiting)
	assert.Equal(t, api.CodeUnavailable, n.trySignIn("ana", password).Failure().Code)
	status := make(chan int)
	go func() { status <- n.continueDevice("ana", known.DeviceID).Status }()
	rig.Until(t, "a known device still gets in line", func() bool { return n.Waiting() > auth.MaxWaiting })
	assert.Equal(t, map[int]int{201: auth.MaxWaiting}, finish())
	assert.Equal(t, 201, <-status)
}

func TestNoRateLimitLiftsEveryCap(t *testing.T) {
	t.Parallel()
	n := onSQLite(t, httpx.Env{NoRateLimit: true})
	first := n.add("ana", false)
	assert.Equal(t, map[int]int{401: 40}, atOnce(40, func(int) rig.Response { return n.trySignIn("ana", "a guess") }))
	assert.Equal(t, map[int]int{201: auth.MaxWaiting + 10}, n.queueSignIns(auth.MaxWaiting+10)())
	assert.True(t, n.works(first))
}

func TestAResetDuringASignInWins(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		n.add("ana", false)
		finish := n.queueSignIns(1)
		_, err := n.db.Exec(t.Context(), `UPDATE accounts SET password = 'another hash'`)
		require.NoError(t, err)
		assert.Equal(t, map[int]int{401: 1}, finish())
	})
}

func TestNoSignInSlipsPastAReset(t *testing.T) {
	onTwo(t, func(t *testing.T, nodes [2]*node) {
		require.NoError(t, nodes[0].AddUser(t.Context(), "ana", "", password, false))
		for range 10 {
			finish := nodes[0].queueSignIns(8)
			var reset sync.WaitGroup
			reset.Go(func() { assert.NoError(t, nodes[1].SetPassword(t.Context(), "ana", password)) })
			finish()
			reset.Wait()
			// Each checked the old hash, so each was either refused or signed out.
			left, err := db.Column[string](nodes[0].db.With(t.Context()), `SELECT id FROM sessions`)
			require.NoError(t, err)
			require.Empty(t, left)
		}
	})
}

func TestTheDeviceUnusedLongestMakesRoom(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		busy := n.add("ana", false)
		n.pass(time.Hour)
		idle := n.signIn("ana")
		n.pass(time.Hour)
		require.True(t, n.works(busy))
		require.NoError(t, n.RecordSeen(t.Context()))
		rig.Until(t, "the use is recorded", func() bool { return n.devices(busy)[0].LastSeenAt.UnixMilli() == n.clock.Load() })
		for range auth.MaxSessions - 1 {
			n.signIn("ana")
		}
		assert.Equal(t, []string{idle.DeviceID}, n.ended)
		assert.Len(t, n.devices(busy), auth.MaxSessions)
	})
}
