package web

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func request(h http.Handler, method, target string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, target, nil)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func TestPageIsServedUnderItsBaseWithAStrictPolicy(t *testing.T) {
	for given, base := range map[string]string{"": "/", "/": "/", "/chat": "/chat/", "/chat/": "/chat/"} {
		h := Handler(given)
		for _, target := range []string{"/", "/rooms/abc"} {
			w := request(h, http.MethodGet, target)
			require.Equal(t, http.StatusOK, w.Code)
			assert.Contains(t, w.Body.String(), `<base href="`+base+`"`)
			csp := w.Header().Get("Content-Security-Policy")
			assert.Contains(t, csp, "default-src 'none'")
			assert.Contains(t, csp, "require-trusted-types-for 'script'")
			assert.NotContains(t, csp, "unsafe")
		}
	}
}

func TestEverythingThePageNamesIsRelativeAndServed(t *testing.T) {
	h := Handler("/")
	_, head, _ := strings.Cut(request(h, http.MethodGet, "/").Body.String(), "</title>")
	var names []string
	for _, match := range regexp.MustCompile(`(?:href|src)="([^"]+)"`).FindAllStringSubmatch(head, -1) {
		names = append(names, match[1])
		assert.Equal(t, http.StatusOK, request(h, http.MethodGet, "/"+match[1]).Code, match[1])
	}
	assert.Contains(t, names, "state/outbox.js", "a module several imports deep is preloaded")
	assert.NotContains(t, names, "settings/index.js", "a module loaded on demand is not")
}

func TestNothingElseIsServed(t *testing.T) {
	h := Handler("/")
	for _, target := range []string{"/missing.js", "/ui/", "/rooms/", "/rooms/a/b", "/app/main.js"} {
		assert.Equal(t, http.StatusNotFound, request(h, http.MethodGet, target).Code, target)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, request(h, http.MethodPost, "/").Code)
}

func TestEachEncodingHasItsOwnValidator(t *testing.T) {
	h := Handler("/")
	plain := request(h, http.MethodGet, "/ui/dom.js")
	packed := request(h, http.MethodGet, "/ui/dom.js", "Accept-Encoding", "br, GZIP;q=0.5")
	assert.Equal(t, "text/javascript; charset=utf-8", packed.Header().Get("Content-Type"))
	assert.Equal(t, "Accept-Encoding", plain.Header().Get("Vary"))
	assert.NotEqual(t, plain.Header().Get("ETag"), packed.Header().Get("ETag"))

	reader, err := gzip.NewReader(packed.Body)
	require.NoError(t, err)
	unpacked, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, plain.Body.String(), string(unpacked))

	again := request(h, http.MethodGet, "/ui/dom.js", "Accept-Encoding", "gzip", "If-None-Match", packed.Header().Get("ETag"))
	assert.Equal(t, http.StatusNotModified, again.Code)
	refused := request(h, http.MethodGet, "/ui/dom.js", "Accept-Encoding", "gzip; q=0")
	assert.Equal(t, plain.Body.String(), refused.Body.String())
}

func TestWorkerChangesWithAnyFile(t *testing.T) {
	type release struct {
		Version string
		Assets  []string
	}
	releaseWith := func(style string) (r release) {
		assets, err := build(fstest.MapFS{
			"app/index.html":  {Data: []byte("page")},
			"app/sw.js":       {Data: []byte("script")},
			"app/a/style.css": {Data: []byte(style)},
		}, "/")
		require.NoError(t, err)
		line, script, _ := strings.Cut(string(assets[worker].plain), ";\n")
		assert.Equal(t, "script", script)
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(line, "self.RELEASE = ")), &r))
		return r
	}
	assert.Equal(t, []string{"./", "a/style.css"}, releaseWith("red").Assets)
	assert.Equal(t, releaseWith("red"), releaseWith("red"))
	assert.NotEqual(t, releaseWith("red").Version, releaseWith("blue").Version)
}

func TestOnlyWholeLinesOfCommentAreLeftOut(t *testing.T) {
	code := "/** @type {A} */ (a).b();\nconst url = \"https://a.example/*\"; // why\nconst c = 1; /* d */\n"
	source := "// Heading\n" + code + "  /**\n   * @param {number} a * 2\n   */\nf();\n"
	assert.Equal(t, "\n"+code+"\n\n\nf();\n", string(withoutComments([]byte(source))))
}
