package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// One process, as the test's own user, that writes only under its prefix.
const nginxFrame = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
%s
}`

// startNginx runs nginx with the contents of a conf.d file.
func startNginx(t *testing.T, site string, ready func(context.Context) error) {
	program, dir := testenv.Program(t, "nginx"), t.TempDir()
	config := filepath.Join(dir, "nginx.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, nginxFrame, site), 0o600))
	testenv.StartProcess(t, testenv.Spec{
		Path: program, Args: []string{"-p", dir, "-e", "stderr", "-c", config}, Ready: ready, KillSignal: syscall.SIGTERM,
	})
}

// edited applies pairs of old and new text, each of which must be needed.
func edited(t *testing.T, text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, text, pairs[i])
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

const hostedURL = "https://example.com/chat"

// hosted is a node behind the documented nginx configuration.
type hosted struct {
	*testing.T
	node      *rig.Node
	transport *http.Transport
}

// host starts one, with pairs of old and new text applied to the configuration.
func host(t *testing.T, nodeFlags []string, edits ...string) hosted {
	node := rig.Start(t, append(nodeFlags, "--public-url", hostedURL+"/", "--trusted-proxy", "127.0.0.1")...)
	site, err := os.ReadFile(filepath.Join(testenv.Root(t), "deploy", "nginx-subpath.conf"))
	require.NoError(t, err)
	addr, certificate := testenv.FreeAddress(t), newCertificate(t, t.TempDir())
	h := hosted{t, node, certificate.transport(addr)}
	config := edited(t, edited(t, string(site), edits...),
		"listen 443", "listen "+addr, "/etc/ssl/hagaki", certificate.dir, "127.0.0.1:4310", node.Addr)
	startNginx(t, config, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return h
}

// browser adds a person who, like a browser, has only a cookie and names its origin.
func (h hosted) browser(name string) *rig.Client {
	h.node.AddUser(name)
	jar, err := cookiejar.New(nil)
	require.NoError(h, err)
	c := rig.Stranger(h.T, hostedURL)
	c.HTTP = &http.Client{Transport: h.transport, Jar: jar}
	c.Header.Set("Origin", "https://example.com")
	c = c.SignIn(name)
	c.Token = ""
	return c
}

func TestBehindNginxUnderASubpath(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string][]string{
		"as documented":               nil,
		"the proxy strips the prefix": {"http://127.0.0.1:4310;", "http://127.0.0.1:4310/;"},
		"the proxy changes the host":  {"proxy_set_header Host $http_host;", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The clients' transport reaches nginx and nothing else, so not the shelf.
			shelf := testenv.MinIO(t)
			h := host(t, append(shelf.Flags(), "--push-grace", "0s"), edits...)
			assert.Contains(t, h.node.Output(), hostedURL+"/#invite=")
			ana, ben := h.browser("ana"), h.browser("ben")
			room := ana.CreateRoom("trip", ben)
			assertAssetsLoad(t, ben, "/")
			assertAssetsLoad(t, ben, "/rooms/"+room)

			ben.Call("PATCH", "/device", map[string]string{"level": "preview"}, nil)
			socket, feed := ben.Dial(), ben.Feed()
			socket.Join(room)
			upload := ana.Upload(rig.Noise(1500, 1)) // Past nginx's default limit.
			ana.Send(room, "k", "the view", upload.Ref)
			assert.Equal(t, upload.Ref, socket.Await("message").Attachments[0].Ref)
			photo := ben.Do("GET", "/media/"+upload.Ref, nil)
			assert.Equal(t, http.StatusOK, photo.Status)
			assert.Len(t, photo.Body, int(upload.Bytes))

			event, payload := feed.Next()
			assert.Equal(t, "notification", event, "nginx must not hold the stream back")
			assert.Contains(t, payload, `"`+hostedURL+"/rooms/"+room+`"`)
			assert.Contains(t, payload, `"`+hostedURL+"/api/v1/media/"+upload.Ref)

			assert.Empty(t, ben.HTTP.Jar.Cookies(&url.URL{Scheme: "https", Host: "example.com", Path: "/other-app/"}))
			assert.Empty(t, ben.HTTP.Jar.Cookies(&url.URL{Scheme: "http", Host: "example.com", Path: "/chat/"}))
			ben.Header.Set("Origin", "https://elsewhere.example")
			assert.Equal(t, http.StatusForbidden, ben.Do("POST", "/rooms", map[string]string{"name": "x"}).Status)
		})
	}
}

var (
	baseTag  = regexp.MustCompile(`<base href="([^"]*)"`)
	assetTag = regexp.MustCompile(`<(?:script|link)\b[^>]*\b(?:src|href)="([^"]+)"`)
)

// assertAssetsLoad resolves a page's scripts and links as a browser would.
func assertAssetsLoad(t *testing.T, c *rig.Client, path string) {
	page := c.Get(path)
	require.Equal(t, http.StatusOK, page.Status)
	base, err := url.Parse(c.URL + path)
	require.NoError(t, err)
	if match := baseTag.FindSubmatch(page.Body); match != nil {
		base, err = base.Parse(string(match[1]))
		require.NoError(t, err)
	}
	assets := assetTag.FindAllSubmatch(page.Body, -1)
	require.NotEmpty(t, assets)
	for _, match := range assets {
		asset, err := base.Parse(string(match[1]))
		require.NoError(t, err)
		below, inside := strings.CutPrefix(asset.String(), c.URL)
		require.True(t, inside, "%s leaves the subpath", asset)
		assert.Equal(t, http.StatusOK, c.Get(below).Status, asset)
	}
}

func TestBehindNginxWithAShortIdleTimeOut(t *testing.T) {
	t.Parallel()
	h := host(t, nil, "proxy_read_timeout 600s", "proxy_read_timeout 5s")
	ana := h.browser("ana")
	room := ana.CreateRoom("notes")
	idle := ana.Dial()
	history := idle.Join(room)
	assert.NotContains(t, []int{1000, 1008}, int(idle.AwaitClose()), "the client must be free to come back")

	ack := ana.Send(room, "k", "sent while the socket was away")
	resumed := ana.Dial()
	resumed.Send(api.Command{Version: api.Version, Type: "resume", RoomID: room, Epoch: history.Epoch, After: history.Through})
	missed := resumed.Await("history")
	assert.False(t, missed.Reset)
	require.Len(t, missed.Messages, 1)
	assert.Equal(t, ack.MessageID, missed.Messages[0].MessageID)
}

func TestBehindNginxTheLimitOnUploadsIsReadable(t *testing.T) {
	t.Parallel()
	h := host(t, []string{"--max-upload", "1MiB"}, "client_max_body_size 2049m", "client_max_body_size 2m")
	ana := h.browser("ana")
	h.transport.ExpectContinueTimeout = time.Minute
	ana.Header.Set("Expect", "100-continue")

	own := ana.Do("POST", "/media", rig.Noise(1200, 1))
	require.Equal(t, http.StatusRequestEntityTooLarge, own.Status, "%s", own.Body)
	assert.Equal(t, api.CodeTooLarge, own.Failure().Code)

	proxied := ana.Do("POST", "/media", rig.Noise(1600, 1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, proxied.Status)
	assert.Equal(t, "text/html", proxied.Header.Get("Content-Type"), "this is the answer that the app must explain")
}
