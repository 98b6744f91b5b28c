package httpx

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

func TestUnmarshalKeepsTextAsSentOrRefusesIt(t *testing.T) {
	var v struct{ Text string }
	for body, want := range map[string]string{
		`{"text":"\ud83d\ude00"}`: "😀", `{"text":"\\u0000\\"}`: `\u0000\`, `{"text":"\ufffd\u00e9"}`: "\ufffdé", "\uFEFF{\"text\":\"a\"}\r\n": "a",
	} {
		require.NoError(t, Unmarshal([]byte(body), &v), body)
		assert.Equal(t, want, v.Text)
	}
	for _, body := range []string{
		`{"text":"\\\u0000"}`, `{"text":"\ude00"}`, `{"text":"\ud83d\ud83d"}`, `{"text":"\ud83dx"}`, "{\"text\":\"\xc3\"}", `{"text":[]}`, `7`, `{`,
	} {
		assert.ErrorIs(t, Unmarshal([]byte(body), &v), &api.Error{Code: api.CodeInvalid}, body)
	}
}

func TestAPrivateCauseIsLoggedAndNotShown(t *testing.T) {
	var log bytes.Buffer
	ctx := WithLog(t.Context(), slog.New(slog.NewTextHandler(&log, nil)))
	answer := httptest.NewRecorder()
	Fail(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), errors.New("disk on fire"))
	assert.Equal(t, http.StatusServiceUnavailable, answer.Code)
	assert.Contains(t, answer.Body.String(), `"retryable":true`)
	assert.NotContains(t, answer.Body.String(), "fire")
	assert.Contains(t, log.String(), "disk on fire")
}

func TestParamIsUnescapedOnceAndAlwaysStorable(t *testing.T) {
	var got string
	r := chi.NewRouter()
	r.Get("/{id}", func(_ http.ResponseWriter, r *http.Request) { got = Param(r, "id") })
	for path, want := range map[string]string{"/a%2Fb": "a/b", "/%2541": "%41", "/%E8%AA%9E": "語", "/a%00": "", "/%FF": ""} {
		r.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
		assert.Equal(t, want, got, path)
	}
}

func TestLimiterRefillsAndForgetsIdleKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := Env{}.Limiter("tries", 10*time.Second, 1)
		require.NoError(t, limiter.Allow("a"))
		require.NoError(t, limiter.Allow("b"))
		refusal, _ := errors.AsType[*api.Error](limiter.Allow("a"))
		require.NotNil(t, refusal)
		assert.Equal(t, 10*time.Second, refusal.RetryAfter)
		time.Sleep(2 * time.Minute)
		require.NoError(t, limiter.Allow("a"))
		assert.Len(t, limiter.buckets, 1)
	})
}
