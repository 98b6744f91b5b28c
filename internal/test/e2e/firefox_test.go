package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// firefoxHome is set inside the namespace, to a folder that outlives it.
const firefoxHome = "FIREFOX_TEST_HOME"

func TestFirefoxSubscribesOutlastsCoverAndShows(t *testing.T) {
	t.Parallel()
	firefox, home := testenv.Program(t, "firefox-esr"), os.Getenv(firefoxHome)
	if home == "" {
		rerunWithOnlyLoopback(t)
		return
	}
	service := startAutopush(t)
	front := httptest.NewUnstartedServer(nil)
	public := "http://" + front.Listener.Addr().String()
	node := rig.Start(t, "--push-allow", service.URL, "--public-url", public, "--push-cover", "--push-slot", "50ms")
	ana, ben := node.Person("ana"), node.Person("ben")
	room, muted := ana.CreateRoom("旅行", ben), ana.CreateRoom("Muted", ben)
	ben.Call("PUT", "/rooms/"+muted+"/notifications", map[string]string{"level": "none"}, nil)

	var shown atomic.Pointer[[]string]
	front.Config.Handler = probe(t, ben, service.greeted, &shown)
	front.Start()
	t.Cleanup(front.Close)
	prefs := `user_pref("dom.push.serverURL", "ws` + strings.TrimPrefix(service.URL, "http") + `/");
		user_pref("dom.push.testing.allowInsecureServerURL", true);
		user_pref("permissions.default.desktop-notification", 1);
		user_pref("alerts.useSystemBackend", false);
		user_pref("network.manage-offline-status", false);
		user_pref("network.dns.disabled", true);
		user_pref("network.captive-portal-service.enabled", false);
		user_pref("network.connectivity-service.enabled", false);
		user_pref("datareporting.policy.dataSubmissionEnabled", false);
		user_pref("toolkit.telemetry.enabled", false);
		user_pref("app.update.enabled", false);`
	require.NoError(t, os.WriteFile(filepath.Join(home, "user.js"), []byte(prefs), 0o600))
	testenv.NewProcess(t, testenv.Spec{
		Path: firefox, Args: []string{"--headless", "--no-remote", "--profile", home, public + "/probe?away=" + url.QueryEscape(service.URL+"/away")}, Env: []string{"HOME=" + home},
	}).Launch()
	rig.Until(t, "Firefox has subscribed and left the site", func() bool { return service.control.Load() != nil || shown.Load() != nil })
	require.Nil(t, shown.Load())

	// With no tab on the site, Firefox allows 16 pushes that show nothing. The control shows that this holds here.
	for range 20 {
		service.send(t, *service.control.Load(), nil)
	}
	rig.Until(t, "Firefox has ended the subscription that shows nothing", func() bool { return service.ended.Load() == 1 })
	const covers = 100
	for i := range int32(covers) {
		ana.Send(muted, fmt.Sprint(i), "unheard")
		rig.Until(t, "Firefox has taken the cover push", func() bool { return service.decrypted.Load() == i+1 })
	}
	close(service.comeBack)
	rig.Until(t, "Firefox is back", func() bool { return shown.Load() != nil })
	require.Equal(t, []string{"Hagaki|A cover notification, for privacy. It is not a message.|hagaki-cover|" + public + "/"}, *shown.Load())

	for _, step := range []struct{ level, want string }{
		{"content-free", "Hagaki|New message|hagaki|" + public + "/#unread"},
		{"preview", "ana · 旅行|改札の前にいます 👨‍👩‍👧|room-" + room + "|" + public + "/rooms/" + room},
	} {
		ben.Call("PATCH", "/device", map[string]string{"level": step.level}, nil)
		ana.Send(room, step.level, "改札の前にいます 👨‍👩‍👧")
		rig.Until(t, "Firefox shows "+step.want, func() bool { return strings.Contains(strings.Join(*shown.Load(), "\n"), step.want) })
	}
	rig.Until(t, "Firefox has acknowledged both as decrypted", func() bool { return service.decrypted.Load() == covers+2 })
	assert.EqualValues(t, 1, service.ended.Load(), "only the control's subscription has ended")
}

// rerunWithOnlyLoopback runs the calling test again in namespaces of its own:
// Firefox tries to fetch in the background, whatever its preferences say.
func rerunWithOnlyLoopback(t *testing.T) {
	unshare, ip := testenv.Program(t, "unshare"), testenv.Program(t, "ip")
	isolate := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		isolate = append(isolate, "--map-root-user")
	}
	if out, err := exec.Command(unshare, append(isolate, "true")...).CombinedOutput(); err != nil {
		t.Skipf("needs permission to make a network namespace: %s", out)
	}
	cmd := exec.CommandContext(t.Context(), unshare, append(isolate,
		"sh", "-c", `"$0" link set lo up && exec "$@"`, ip, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")...)
	cmd.Env = append(os.Environ(), firefoxHome+"="+t.TempDir(), testenv.BinaryVariable+"="+testenv.Hagaki(t))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
}

// probe stands in front of the server, and adds a page that is signed in as
// device and reports the browser's notifications.
func probe(t *testing.T, device *rig.Client, greeted <-chan struct{}, shown *atomic.Pointer[[]string]) http.Handler {
	upstream, err := url.Parse(device.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.Transport = device.HTTP.Transport
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/probe", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "hagaki_session", Value: device.Token, Path: "/"})
		http.ServeFile(w, r, "testdata/firefox-probe.html")
	})
	mux.HandleFunc("/probe/control.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, `addEventListener("push", () => {});`)
	})
	mux.Handle("/probe/greeted", answerAfter(greeted))
	mux.HandleFunc("/probe/report", func(_ http.ResponseWriter, r *http.Request) {
		var lines []string
		if json.NewDecoder(r.Body).Decode(&lines) == nil {
			shown.Store(&lines)
		}
	})
	return mux
}

func answerAfter(done <-chan struct{}) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-done:
		case <-r.Context().Done():
		}
	}
}

// awayPage is on another origin, and returns to the probe when it is told to.
const awayPage = `<!doctype html><script>
	fetch("/away/over" + location.search).then(() => (location = new URLSearchParams(location.search).get("back")))
</script>`

// autopush speaks to one Firefox as Mozilla's push service does.
type autopush struct {
	URL               string
	greeted, comeBack chan struct{}
	browser           atomic.Pointer[websocket.Conn]
	// control is the channel of a worker that shows nothing. It is set once the tab has left the site.
	control          atomic.Pointer[string]
	decrypted, ended atomic.Int32
}

func startAutopush(t *testing.T) *autopush {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	a := &autopush{URL: server.URL, greeted: make(chan struct{}), comeBack: make(chan struct{})}
	greet := sync.OnceFunc(func() { close(a.greeted) })
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"push-notification"}, InsecureSkipVerify: true})
		if assert.NoError(t, err) {
			defer func() { _ = conn.CloseNow() }()
			a.browser.Store(conn)
			a.converse(r, conn, greet)
		}
	})
	mux.HandleFunc("POST /push/{channel}", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.Len(t, body, 2048)
		a.send(t, r.PathValue("channel"), map[string]any{
			"data": base64.RawURLEncoding.EncodeToString(body), "headers": map[string]string{"encoding": r.Header.Get("Content-Encoding")},
		})
		w.WriteHeader(http.StatusCreated)
	})
	mux.HandleFunc("GET /away", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, awayPage) })
	mux.HandleFunc("GET /away/over", func(w http.ResponseWriter, r *http.Request) {
		a.control.Store(new(r.FormValue("control")))
		answerAfter(a.comeBack)(w, r)
	})
	return a
}

func (a *autopush) send(t *testing.T, channel string, content map[string]any) {
	frame := map[string]any{"messageType": "notification", "channelID": channel, "version": rand.Text()}
	maps.Copy(frame, content)
	assert.NoError(t, wsjson.Write(t.Context(), a.browser.Load(), frame))
}

func (a *autopush) converse(r *http.Request, conn *websocket.Conn, greet func()) {
	const decryptedCode = 100
	for {
		var frame struct {
			MessageType, ChannelID string
			Updates                []struct {
				ChannelID string
				Code      int
			}
		}
		if wsjson.Read(r.Context(), conn, &frame) != nil {
			return
		}
		answer := map[string]any{"messageType": frame.MessageType, "status": http.StatusOK}
		switch frame.MessageType {
		case "hello":
			answer["uaid"], answer["use_webpush"] = strings.Repeat("a", 32), true
			_ = wsjson.Write(r.Context(), conn, answer) // The next read fails too.
			greet()
		case "register":
			answer["channelID"], answer["pushEndpoint"] = frame.ChannelID, a.URL+"/push/"+frame.ChannelID
			_ = wsjson.Write(r.Context(), conn, answer)
		case "unregister":
			a.ended.Add(1)
			answer["channelID"] = frame.ChannelID
			_ = wsjson.Write(r.Context(), conn, answer)
		case "ack":
			if len(frame.Updates) == 1 && frame.Updates[0].Code == decryptedCode && frame.Updates[0].ChannelID != *a.control.Load() {
				a.decrypted.Add(1)
			}
		}
	}
}
