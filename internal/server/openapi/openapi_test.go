package openapi_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestTheDocumentHasExactlyTheServersRoutes(t *testing.T) {
	assert.Equal(t, servertest.Start(t).Routes(), load(t, "/").routes)
}

func TestTheDocumentSaysWhichCallsNeedASession(t *testing.T) {
	s := load(t, "/")
	stranger := rig.Stranger(t, servertest.Start(t).URL())
	for _, route := range s.routes {
		method, pattern, _ := strings.Cut(route, " ")
		if pattern == "/chat" {
			continue // It refuses with a close code.
		}
		_, public := s.at("paths", pattern, strings.ToLower(method))["security"]
		answer, err := stranger.Fetch(t.Context(), method, regexp.MustCompile(`{\w+}`).ReplaceAllString(pattern, "x"), nil)
		assert.NoError(t, err)
		assert.Equal(t, public, answer.Status != http.StatusUnauthorized, route)
	}
}

func TestTheDocumentNamesTheSubpath(t *testing.T) {
	assert.Equal(t, []any{object{"url": "/"}}, load(t, "/").root["servers"])
	assert.Equal(t, []any{object{"url": "/my/chat"}}, load(t, "/my/chat/").root["servers"])
}

func TestTheCheckRefusesWhatTheDocumentDoesNotSay(t *testing.T) {
	s := load(t, "/")
	const good = `{"type":"message","roomId":"r","epoch":"e","seq":1,"messageId":"m","actorId":"ana","time":"2026-12-25T10:02:14.280Z",` +
		`"kind":"image","text":"","attachments":[{"ref":"x","mediaType":"image/png","width":1,"height":1}]}`
	assert.NoError(t, s.validate([]byte(good), "components", "schemas", "ServerFrame"))
	for old, changed := range map[string]string{
		`"seq":1`: `"seq":"1"`, `"epoch":"e",`: ``, `.280Z`: `Z`, `"text":""`: `"text":"","extra":1`, `"width":1`: `"width":1,"url":"x"`,
	} {
		assert.Error(t, s.validate([]byte(strings.Replace(good, old, changed, 1)), "components", "schemas", "ServerFrame"), changed)
	}
}
