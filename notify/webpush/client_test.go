package webpush

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeNetwork resolves from a table and connects only to its own mock, so that
// even a broken guard sends nothing to the addresses in these tests.
type fakeNetwork struct {
	mock *httptest.Server

	mu      sync.Mutex
	answers []string
	dead    string
	dialled []string
}

func startFake(t *testing.T, mock *httptest.Server, allow ...string) (*fakeNetwork, *Client) {
	t.Helper()
	t.Cleanup(mock.Close)
	fake := &fakeNetwork{mock: mock}
	client, err := NewClient(allow, Network{fake.resolve, fake.dial})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	if trusting := mock.Client().Transport.(*http.Transport).TLSClientConfig; trusting != nil {
		client.guarded.TLSClientConfig = &tls.Config{RootCAs: trusting.RootCAs}
	}
	return fake, client
}

func (f *fakeNetwork) answer(addresses ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answers = addresses
}

func (f *fakeNetwork) resolve(_ context.Context, _, host string) (all []netip.Addr, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range f.answers {
		all = append(all, netip.MustParseAddr(a))
	}
	if all == nil {
		return nil, &net.DNSError{Err: "no such host", Name: host}
	}
	return all, nil
}

func (f *fakeNetwork) dial(_ context.Context, _, address string) (net.Conn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dialled = append(f.dialled, address)
	if address == f.dead {
		return nil, errors.New("no route")
	}
	return net.Dial("tcp", f.mock.Listener.Addr().String())
}

func attempt(t *testing.T, c *Client, endpoint string) Result {
	t.Helper()
	req, err := post(t.Context(), endpoint, "text/plain", nil)
	require.NoError(t, err)
	return c.Do(req)
}

func created(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }

var notPublic = []string{
	"127.0.0.1", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "192.0.0.8",
	"198.18.0.1", "203.0.113.1", "224.0.0.1", "240.0.0.1", "255.255.255.255",
	"::", "::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "fd00::1", "fe80::1", "fec0::1",
	"ff02::1", "2001::1", "2001:db8::1", "2002:a00:1::1",
}

func TestANameThatResolvesToAPrivateAddressIsNeverDialled(t *testing.T) {
	fake, client := startFake(t, httptest.NewTLSServer(http.HandlerFunc(created)))
	for _, address := range append(notPublic, "2600::1%eth0") {
		fake.answer(address)
		assert.Equal(t, Result{Outcome: NotAllowed, Err: errNotPublic}, attempt(t, client, "https://example.com/p"), address)
	}
	fake.answer("11.0.0.1")
	assert.Equal(t, NotAllowed, attempt(t, client, "http://example.com/p").Outcome)
	assert.Empty(t, fake.dialled)
}

func TestTheAddressCheckedIsTheAddressDialled(t *testing.T) {
	fake, client := startFake(t, httptest.NewTLSServer(http.HandlerFunc(created)))
	fake.dead = "[2600::1]:443"
	fake.answer("10.0.0.1", "2600::1", "::ffff:11.0.0.1")
	for range 3 {
		assert.Equal(t, Result{Outcome: Accepted, Code: 201}, attempt(t, client, "https://example.com/p"))
	}
	client.Close()
	fake.answer("127.0.0.1")
	assert.Equal(t, NotAllowed, attempt(t, client, "https://example.com/p").Outcome)
	assert.Equal(t, []string{"[2600::1]:443", "11.0.0.1:443"}, fake.dialled, "one connection, kept alive")
}

func TestAFailureToConnectIsRetriedAndHidesThePath(t *testing.T) {
	fake, client := startFake(t, httptest.NewTLSServer(http.HandlerFunc(created)))
	for cause, answers := range map[string][]string{"no such host": nil, "certificate": {"11.0.0.1"}} {
		fake.answer(answers...)
		result := attempt(t, client, "https://other.example/secret")
		assert.Equal(t, Unreachable, result.Outcome)
		assert.ErrorContains(t, result.Err, cause)
		assert.NotContains(t, result.Err.Error(), "secret")
	}
}

func TestAMalformedAnswerIsNotQuoted(t *testing.T) {
	_, client := startFake(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			fmt.Fprintf(conn, "%s\r\n\r\n", r.URL.Path)
			conn.Close()
		}
	})), "http://push.test")
	result := attempt(t, client, "http://push.test/secret")
	assert.Equal(t, Unreachable, result.Outcome)
	assert.NotContains(t, result.Err.Error(), "secret")
}

func TestCheck(t *testing.T) {
	client, err := NewClient([]string{"http://NTFY.lan:80/", "https://10.0.0.5:8443 http://[::1]:9"}, Network{})
	require.NoError(t, err)
	for endpoint, want := range map[string]string{
		"https://Push.Example:443/a?b": "https://push.example",
		"https://[2600::1]/a":          "https://[2600::1]",
		"http://ntfy.lan/topic":        "http://ntfy.lan",
		"https://10.0.0.5:8443/a":      "https://10.0.0.5:8443",
		"http://[::1]:9/a":             "http://[::1]:9",
	} {
		origin, err := client.Check(endpoint)
		assert.NoError(t, err)
		assert.Equal(t, want, origin)
	}
	refused := []string{
		"", "push.example/a", "http://push.example/a", "ftp://push.example/a", "https:///a", "https://a:b@push.example/",
		"http://ntfy.lan:81/topic", "http://ntfy.lan.example/topic", "http://ntfy.lan@push.example/", "https://10.0.0.5/a",
		"https://localhost/a", "https://LOCALHOST./a", "https://a.localhost/a", "https://push.example/" + strings.Repeat("a", 2048),
	}
	for _, address := range notPublic {
		refused = append(refused, "https://"+net.JoinHostPort(address, "443")+"/a")
	}
	for _, endpoint := range refused {
		_, err := client.Check(endpoint)
		assert.Error(t, err, endpoint)
	}
	for _, origin := range []string{"ntfy.lan", "ntfy.lan:80", "http://ntfy.lan/topic", "*", "http://*.lan"} {
		_, err := NewClient([]string{origin}, Network{})
		assert.ErrorContains(t, err, "origin such as", origin)
	}
}

func TestAnswers(t *testing.T) {
	var requests atomic.Int64
	_, client := startFake(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		var code int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &code)
		w.Header().Set("Location", "/201")
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(code)
	})), "http://push.test")
	for outcome, codes := range map[Outcome][]int{
		Accepted: {200, 201, 202}, Gone: {404, 410}, Busy: {406, 408, 429, 500, 503, 507}, Rejected: {301, 302, 307, 308, 400, 401, 403, 413},
	} {
		for _, code := range codes {
			want := Result{Outcome: outcome, Code: code}
			if outcome == Busy {
				want.RetryAfter = 7 * time.Second
			}
			assert.Equal(t, want, attempt(t, client, fmt.Sprint("http://push.test/", code)))
			assert.EqualValues(t, 1, requests.Swap(0), "a redirect was followed")
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, header := range []string{"", "soon", "-1", "0", "Fri, 31 Dec 1999 23:59:59 GMT"} {
		assert.Zero(t, retryAfter(header), header)
	}
	assert.Greater(t, retryAfter("99999999999999999999"), 24*time.Hour)
	assert.InDelta(t, 60, retryAfter(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)).Minutes(), 5)
}
