package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// The columns of both tables. The administrator is not in the room, and a
// further member, the author, sent the message and owns the device and upload.
var roles = []string{"stranger", "outsider", "removed", "member", "owner", "admin"}

const (
	anyone    = "200 200 200 200 200 200"
	signedIn  = "401 200 200 200 200 200"
	inTheRoom = "401 404 404 200 200 404"
	owners    = "401 404 404 403 200 404"
	admins    = "401 403 403 403 403 200"
	authors   = "401 404 404 404 404 404"
)

// In these answers, 200 stands for any success. A body that is refused with 400
// or 401 after the permission check spares the test a password hash.
type call struct{ route, query, body, want string }

var calls = slices.Concat(accountCalls, roomCalls, mediaCalls, notificationCalls, hookCalls, movingCalls, []call{
	{route: "GET /healthz", want: anyone},
	{route: "GET /readyz", want: anyone},
	{route: "GET /api/v1/openapi.yaml", want: anyone},
	{route: "GET /events", want: signedIn},
	{route: "GET /api/v1/events", want: signedIn},
})

// A stranger's socket is closed before any command, so these lack that column.
var commands = []struct{ command, want string }{
	{`"type":"ping"`, "ok ok ok ok ok"},
	{`"type":"unsubscribe"`, "ok ok ok ok ok"},
	{`"type":"join"`, "not_found not_found ok ok not_found"},
	{`"type":"resume","epoch":"{epoch}","after":0`, "not_found not_found ok ok not_found"},
	{`"type":"typing"`, "not_found not_found ok ok not_found"},
	{`"type":"receipt","state":"read","seq":1`, "not_found not_found ok ok not_found"},
	{`"type":"send","text":"x"`, "not_found not_found ok ok not_found"},
	{`"type":"react","target":"{messageId}","emoji":"👍"`, "not_found not_found ok ok not_found"},
	{`"type":"edit","target":"{messageId}","text":"x"`, "not_found not_found forbidden forbidden not_found"},
	{`"type":"delete","target":"{messageId}"`, "not_found not_found forbidden ok not_found"},
}

// cast makes a new room with a photo in it, and one person for each role. The
// first replacer fills in its real IDs, and the second ones that do not exist.
func (s *Server) cast(t *testing.T) (people []*rig.Client, real, unreal *strings.Replacer) {
	suffix := db.NewID()[14:]
	people = []*rig.Client{s.stranger(t)}
	for _, role := range roles[1:5] {
		people = append(people, s.signIn(t, role+suffix, authtest.Person))
	}
	people = append(people, s.signIn(t, "admin"+suffix, authtest.Admin))
	removed, member, owner, admin := people[2], people[3], people[4], people[5]
	author, bot := s.signIn(t, "author"+suffix, authtest.Person), s.signIn(t, "bot"+suffix, authtest.Bot)

	room := owner.CreateRoom("private", removed, member, author)
	ref := author.Upload(rig.Noise(4, 1)).Ref
	message := author.Send(room, "k", "private caption", ref).MessageID
	owner.Call(http.MethodDelete, "/rooms/"+room+"/members/"+removed.ActorID, nil, nil)
	var invitation struct{ InvitationID string }
	admin.Call(http.MethodPost, "/admin/invitations", nil, &invitation)
	named := []string{
		"bots/{actorId}", "bots/" + bot.ActorID, "{bot}", bot.ActorID, "{actorId}", author.ActorID,
		"{invitationId}", invitation.InvitationID, "{epoch}", owner.Messages(room)[0].Epoch,
	}
	ids := func(room, message, ref, device string) *strings.Replacer {
		return strings.NewReplacer(append(named, "{roomId}", room, "{messageId}", message, "{ref}", ref, "{deviceId}", device)...)
	}
	return people, ids(room, message, ref, author.DeviceID), ids(db.NewID(), db.NewID(), strings.Repeat("a", len(ref)), db.NewID())
}

// answer returns a call's status, and the refusal in its body, which a stream
// would never finish.
func answer(t *testing.T, who *rig.Client, route, body string) (status int, refusal api.Error) {
	method, path, _ := strings.Cut(route, " ")
	req, err := who.Request(t.Context(), method, path, []byte(body))
	require.NoError(t, err)
	resp, err := who.HTTP.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	if resp.StatusCode < 300 {
		return http.StatusOK, refusal
	}
	if method != http.MethodHead {
		require.NoError(t, json.NewDecoder(resp.Body).Decode(&struct{ Error *api.Error }{&refusal}))
	}
	return resp.StatusCode, refusal
}

func TestEveryRouteAsEveryRole(t *testing.T) {
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		t.Parallel()
		s := start(t, cfg, "")
		covered := map[string]bool{"GET /chat": true}
		for _, call := range calls {
			covered[call.route] = true
			people, real, unreal := s.cast(t)
			got := make([]string, len(people))
			// The owner goes last, since only what they do can change the others' answers.
			for _, i := range []int{0, 1, 2, 3, 5, 4} {
				status, refusal := answer(t, people[i], real.Replace(call.route+call.query), real.Replace(call.body))
				if got[i] = strconv.Itoa(status); status == http.StatusNotFound {
					_, absent := answer(t, people[i], unreal.Replace(call.route+call.query), unreal.Replace(call.body))
					assert.Equal(t, absent, refusal, "%s tells the %s that it exists", call.route, roles[i])
				}
			}
			assert.Equal(t, call.want, strings.Join(got, " "), "%s%s %.60q as %v", call.route, call.query, call.body, roles)
		}
		for _, route := range s.Routes() {
			assert.True(t, covered[route], "%s is missing from the table", route)
			delete(covered, route)
		}
		assert.Empty(t, covered, "these are no longer routes")
	})
}

func TestEveryCommandAsEveryRole(t *testing.T) {
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		t.Parallel()
		s := start(t, cfg, "")
		for _, row := range commands {
			people, real, _ := s.cast(t)
			command := []byte(real.Replace(fmt.Sprintf(`{"version":1,"roomId":"{roomId}","clientMessageId":"k",%s}`, row.command)))
			stranger := people[0].Dial()
			stranger.Send(command)
			_, err := stranger.Read(t.Context())
			assert.Equal(t, websocket.StatusPolicyViolation, websocket.CloseStatus(err))

			var got []string
			for _, who := range people[1:] {
				got = append(got, outcome(t, who, command))
			}
			assert.Equal(t, row.want, strings.Join(got, " "), "%s as %v", row.command, roles[1:])
		}
	})
}

// outcome returns a command's error code, or "ok".
func outcome(t *testing.T, who *rig.Client, command []byte) string {
	socket := who.Dial()
	defer socket.Close()
	socket.Send(command)
	socket.Send(api.Command{Version: api.Version, Type: "unsubscribe", RoomID: "end"})
	socket.AwaitFunc("the end", func(f rig.Frame) bool { return f.RoomID == "end" })
	frames := socket.Drain()
	for _, frame := range frames {
		if frame.Type == "error" {
			assert.NotContains(t, fmt.Sprint(frames), "private")
			return string(frame.Code)
		}
	}
	return "ok"
}
