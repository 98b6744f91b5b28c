package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestReadinessFollowsTheDatabaseAndTheShelf(t *testing.T) {
	t.Parallel()
	postgres, minio := testenv.StartPostgres(t), testenv.StartMinIO(t)
	node := rig.Start(t, append(minio.Flags(), "--database", postgres.URL)...)
	probe := rig.Stranger(t, node.URL)
	for _, outage := range []struct {
		part       string
		status     int
		begin, end func()
	}{
		{"database", http.StatusServiceUnavailable, postgres.Stop, postgres.Start},
		{"database", http.StatusServiceUnavailable, postgres.Pause, postgres.Resume},
		{"shelf", http.StatusOK, minio.Kill, minio.Start},
		{"shelf", http.StatusOK, minio.Pause, minio.Resume},
	} {
		outage.begin()
		var ready rig.Response
		rig.Until(t, "the node misses the "+outage.part, func() bool {
			ready = probe.Get("/readyz")
			return strings.Contains(string(ready.Body), outage.part+" does not answer")
		})
		assert.Equal(t, outage.status, ready.Status)
		assert.Equal(t, http.StatusOK, probe.Get("/healthz").Status)
		outage.end()
		node.AwaitReady()
	}
}

func TestMetricsAndLogsTellOfTrafficAndNotOfItsContent(t *testing.T) {
	t.Parallel()
	addr, shelf := testenv.FreeAddress(t), testenv.MinIO(t)
	node := rig.Start(t, append(shelf.Flags(), "--metrics-listen", addr, "--log-format", "json", "--log-level", "debug")...)
	ana := node.Person("ana")
	room := ana.CreateRoom("MARKER room")
	ana.Dial().Join(room)
	ref := ana.Upload(rig.Noise(16, 1)).Ref
	ana.Send(room, "k", "MARKER caption", ref)
	ana.Send(room, "k", "MARKER caption", ref)
	ana.Do("GET", "/search?q=MARKER", nil)
	ana.Get("/MARKER")

	scraper := rig.Stranger(t, "http://"+addr)
	metrics := string(scraper.Get("/metrics").Body)
	for _, line := range []string{
		`hagaki_chat_commands_total{outcome="accepted"} 1`,
		`hagaki_chat_commands_total{outcome="duplicate"} 1`,
		`hagaki_chat_sockets 1`,
		`hagaki_uploads_total{result="stored"} 1`,
		`hagaki_http_request_seconds_count{route="POST /api/v1/rooms/{roomId}/events",status="201"} 1`,
	} {
		assert.Contains(t, metrics, "\n"+line+"\n")
	}
	assert.NotContains(t, string(ana.Get("/metrics").Body), "hagaki_chat", "the public listener has no metrics")
	told := metrics + string(scraper.Get("/debug/pprof/cmdline").Body) + string(scraper.Get("/debug/vars").Body)

	node.Stop()
	assert.NotEmpty(t, loggedRequests(t, node))
	for _, secret := range []string{"MARKER", ana.Token, rig.Password, shelf.SecretKey} {
		assert.False(t, strings.Contains(told+node.Output(), secret), "%s is given away", secret)
	}
}

type loggedRequest struct{ Msg, Route, Client string }

// loggedRequests reads the log of a node that has --log-format json and --log-level debug.
func loggedRequests(t *testing.T, node *rig.Node) (requests []loggedRequest) {
	for line := range strings.Lines(node.Output()) {
		var entry loggedRequest
		if strings.HasPrefix(line, "{") {
			require.NoError(t, json.Unmarshal([]byte(line), &entry))
		}
		if entry.Msg == "request" {
			requests = append(requests, entry)
		}
	}
	return requests
}

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	t.Parallel()
	// The addresses are documentation's own, and only ever text in a header or a flag.
	const claimed, forged = "198.51.100.7", "203.0.113.9"
	for name, c := range map[string]struct {
		flags []string
		want  string
	}{
		"no proxy is trusted":     {nil, "127.0.0.1"},
		"another one is trusted":  {[]string{"--trusted-proxy", "192.0.2.0/24"}, "127.0.0.1"},
		"this one is trusted":     {[]string{"--trusted-proxy", "127.0.0.1"}, claimed},
		"a chain of them is, too": {[]string{"--trusted-proxy", "127.0.0.0/8," + claimed}, forged},
	} {
		t.Run(name, func(t *testing.T) {
			node := rig.Start(t, append(c.flags, "--log-format", "json", "--log-level", "debug")...)
			client := rig.Stranger(t, node.URL)
			client.Header.Set("X-Forwarded-For", forged+", "+claimed)
			client.Get("/healthz")
			node.Stop()
			assert.Contains(t, loggedRequests(t, node), loggedRequest{"request", "GET /healthz", c.want})
		})
	}
}

func TestSIGTERMLetsARequestFinishAndSendsSocketsAway(t *testing.T) {
	t.Parallel()
	node := rig.Start(t)
	ana := node.Person("ana")
	room, socket, feed := ana.CreateRoom("notes"), ana.Dial(), ana.Feed()
	socket.Join(room)

	// The server's 100 Continue shows that the handler is running.
	body, err := json.Marshal(rig.SendCommand(room, "k", "caught in the shutdown"))
	require.NoError(t, err)
	conn, err := net.Dial("tcp", node.Addr)
	require.NoError(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/v1/rooms/%s/events HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", room, node.Addr, ana.Token, len(body))
	_, err = io.ReadFull(conn, make([]byte, len("HTTP/1.1 100 Continue\r\n\r\n")))
	require.NoError(t, err)

	node.Signal(syscall.SIGTERM)
	rig.Until(t, "new connections are refused", func() bool {
		_, err := ana.Fetch(t.Context(), "GET", "/healthz", nil)
		return err != nil
	})
	_, err = conn.Write(body)
	require.NoError(t, err)
	answer, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.True(t, bytes.HasPrefix(answer, []byte("HTTP/1.1 201")), "%s", answer)

	assert.Equal(t, websocket.StatusGoingAway, socket.AwaitClose())
	event, _ := feed.Next()
	assert.Empty(t, event, "the feed ends")
	assert.Zero(t, node.Wait())
	node.Start()
	assert.Len(t, ana.Messages(room), 1)
}

func TestADrainingNodeServesButIsNotReady(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, "--drain", "1h")
	ana := node.Person("ana")
	room, socket := ana.CreateRoom("notes"), ana.Dial()
	socket.Join(room)

	node.Signal(syscall.SIGTERM)
	rig.Until(t, "the node is not ready", func() bool { return ana.Get("/readyz").Status == http.StatusServiceUnavailable })
	assert.Equal(t, api.CodeUnavailable, ana.Get("/readyz").Failure().Code)
	assert.Equal(t, http.StatusOK, ana.Get("/healthz").Status)
	assert.Equal(t, ana.Send(room, "k", "still here").MessageID, socket.Await("message").MessageID)

	node.Stop() // A second signal does not wait out the hour.
}

func TestAFailedStartNamesTheCauseAndTheRemedy(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { taken.Close() })
	closed, file := testenv.FreeAddress(t), filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte("not what it should be"), 0o600))
	fields := strings.Fields
	shelf := fields("--s3-bucket photos --s3-access-key key --s3-secret-key SECRET --s3-endpoint http://" + closed)

	for name, c := range map[string]struct{ flags, says []string }{
		"a misspelt flag":          {fields("--lissen :1"), fields("--lissen --listen --help")},
		"a port in use":            {[]string{"--listen", taken.Addr().String()}, []string{"already in use", "--listen"}},
		"a port alone":             {fields("--listen 4310"), fields("--listen HOST:PORT")},
		"a metrics port in use":    {[]string{"--metrics-listen", taken.Addr().String()}, []string{"already in use", "--metrics-listen"}},
		"a file as data folder":    {[]string{"--data", file}, []string{"not a directory", "--data"}},
		"a URL with no scheme":     {fields("--public-url chat.example.com"), fields("--public-url https://")},
		"another kind of database": {fields("--database mysql://u:SECRET@" + closed), fields("--database postgres://")},
		"PostgreSQL is down":       {fields("--database postgres://u:SECRET@" + closed + "/d"), fields("refused --database")},
		"the shelf is down":        {shelf, []string{closed, "--s3-endpoint"}},
		"a shelf with no keys":     {shelf[len(shelf)-2:], fields("--s3-")},
		"a certificate alone":      {[]string{"--tls-cert", file}, fields("--tls-key")},
		"not a certificate":        {[]string{"--tls-cert", file, "--tls-key", file}, fields("PEM --tls-cert")},
		"a proxy by name":          {fields("--trusted-proxy nginx"), fields("--trusted-proxy 127.0.0.1")},
		"an unknown level":         {fields("--push-max-level everything"), fields("--push-max-level content-free")},
		"a duration with no unit":  {fields("--push-grace 10"), fields("--push-grace unit")},
		"a size that is no size":   {fields("--max-upload big"), fields("--max-upload")},
	} {
		t.Run(name, func(t *testing.T) {
			result := rig.Run(t, "", slices.Concat(fields("serve --listen 127.0.0.1:0"), c.flags)...)
			assert.NotZero(t, result.Code)
			assert.Empty(t, result.Stdout)
			for _, words := range c.says {
				assert.Contains(t, result.Stderr, words)
			}
			assert.NotContains(t, result.Stderr, "SECRET")
			assert.NotContains(t, result.Stderr, "goroutine")
		})
	}
}
