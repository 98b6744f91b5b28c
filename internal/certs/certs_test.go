package certs_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/certs"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/authority"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestMain(m *testing.M) {
	sample := httptest.NewTLSServer(nil)
	http.DefaultClient = sample.Client() // It trusts every authority that a test starts, and no real one.
	sample.Close()
	m.Run()
}

// site is a domain's two ports, which nothing answers until a test opens them.
type site struct {
	*authority.Authority
	t             *testing.T
	plain, secure string
}

func newSite(t *testing.T, life time.Duration) (s site) {
	s = site{t: t, plain: testenv.FreeAddress(t), secure: testenv.FreeAddress(t)}
	var err error
	s.Authority, err = authority.Start(s.plain, s.secure, life)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func (s site) keeper(cfg db.Config, domain string) *certs.Keeper {
	k, err := certs.New(s.t.Context(), dbtest.Open(s.t, cfg), slog.New(slog.DiscardHandler), domain, s.Directory)
	require.NoError(s.t, err)
	return k
}

func (s site) run(k *certs.Keeper) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { k.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func (s site) open(address string, config *tls.Config, h http.Handler) {
	listener, err := net.Listen("tcp", address)
	require.NoError(s.t, err)
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	server := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	s.t.Cleanup(func() { _ = server.Close() })
}

// serial makes a handshake as of the moment that the certificate was issued, so
// that a slow machine does not see a brief one expire. It is "" after a failure.
func (s site) serial(address string) string {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.Root)
	conn, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true}) //nolint:gosec // It is verified below.
	if err != nil {
		return ""
	}
	defer conn.Close()
	chain, between := conn.ConnectionState().PeerCertificates, x509.NewCertPool()
	between.AddCert(chain[1])
	_, err = chain[0].Verify(x509.VerifyOptions{DNSName: authority.Domain, Roots: roots, Intermediates: between, CurrentTime: chain[0].NotBefore})
	assert.NoError(s.t, err)
	return chain[0].SerialNumber.String()
}

func (s site) awaitSerial(address, not string) (serial string) {
	rig.Until(s.t, "a new certificate is served", func() bool {
		serial = s.serial(address)
		return serial != "" && serial != not
	})
	return serial
}

// briefLife has a certificate renewed while a test waits.
const briefLife = 15 * time.Second

var public = &url.URL{Scheme: "https", Host: authority.Domain}

func TestNodesShareOneCertificateAndARestartKeepsIt(t *testing.T) {
	t.Parallel()
	s, cfg := newSite(t, time.Hour), db.Config{URL: testenv.Postgres(t)}
	// The balancer sends the authority to a node that never asks for anything.
	s.open(s.secure, s.keeper(cfg, authority.Domain).TLSConfig(), nil)
	var addresses []string
	for _, k := range []*certs.Keeper{s.keeper(cfg, authority.Domain), s.keeper(cfg, authority.Domain), s.keeper(cfg, authority.Domain)} {
		addresses = append(addresses, testenv.FreeAddress(t))
		s.open(addresses[len(addresses)-1], k.TLSConfig(), nil)
		s.run(k)
	}
	serial := s.awaitSerial(addresses[0], "")
	restarted := testenv.FreeAddress(t)
	s.open(restarted, s.keeper(cfg, authority.Domain).TLSConfig(), nil)
	for _, address := range append(addresses, restarted) {
		assert.Equal(t, serial, s.awaitSerial(address, ""))
	}
	assert.EqualValues(t, 1, s.Issued.Load())
}

func TestACertificateIsRenewedThroughPort80Alone(t *testing.T) {
	t.Parallel()
	s, elsewhere := newSite(t, briefLife), testenv.FreeAddress(t)
	k := s.keeper(db.Config{Dir: t.TempDir()}, authority.Domain)
	s.open(s.plain, nil, k.PlainHandler(public))
	s.open(elsewhere, k.TLSConfig(), nil)
	get := func(path string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		k.PlainHandler(public).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://example.net"+path, nil))
		return answer
	}
	assert.Equal(t, http.StatusServiceUnavailable, get("/").Code)
	s.run(k)
	first := s.awaitSerial(elsewhere, "")
	assert.Equal(t, "https://chat.example.org/rooms/a%2Fb?x=1", get("/rooms/a%2Fb?x=1").Header().Get("Location"))
	assert.Equal(t, http.StatusNotFound, get("/.well-known/acme-challenge/anything").Code)
	s.awaitSerial(elsewhere, first)
}

func TestAFailureSaysWhatToCheck(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		domain, want string
		spoil        func(site)
	}{
		"closed ports":  {authority.Domain, "ports 80 and 443", func(site) {}},
		"no DNS record": {"other.example.org", "DNS has an A record for other.example.org", func(site) {}},
		"a rate limit":  {authority.Domain, "rate limit has been reached", func(s site) { s.Limited.Store(true) }},
		"no authority":  {authority.Domain, "cannot be reached", func(s site) { s.Close() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, time.Hour)
			c.spoil(s)
			k := s.keeper(db.Config{Dir: t.TempDir()}, c.domain)
			s.run(k)
			assert.Contains(t, awaitTrouble(t, k), c.want)
		})
	}
}

func awaitTrouble(t *testing.T, k *certs.Keeper) (trouble string) {
	rig.Until(t, "the failure is recorded", func() bool {
		trouble, _ = k.Trouble(t.Context())
		return trouble != ""
	})
	return trouble
}

func TestAFailedRenewalKeepsTheCertificateAndARestartTriesAgain(t *testing.T) {
	t.Parallel()
	s, cfg := newSite(t, briefLife), db.Config{Dir: t.TempDir()}
	k := s.keeper(cfg, authority.Domain)
	s.open(s.secure, k.TLSConfig(), nil)
	stop := s.run(k)
	s.awaitSerial(s.secure, "")
	s.Limited.Store(true)
	awaitTrouble(t, k)
	stop()
	kept := s.serial(s.secure)
	assert.NotEmpty(t, kept)
	var retryAt int64
	require.NoError(t, dbtest.Open(t, cfg).QueryRow(t.Context(), `SELECT retry_at FROM certificates`).Scan(&retryAt))
	assert.Greater(t, time.Until(time.UnixMilli(retryAt)), 23*time.Hour, "it waits as long as the authority asked")

	s.Limited.Store(false)
	restarted, address := s.keeper(cfg, authority.Domain), testenv.FreeAddress(t)
	s.open(address, restarted.TLSConfig(), nil)
	s.run(restarted)
	s.awaitSerial(address, kept)
	trouble, err := restarted.Trouble(t.Context())
	assert.NoError(t, err)
	assert.Empty(t, trouble)
}

func TestADomainMayBeTypedAsPeopleDo(t *testing.T) {
	for typed, want := range map[string]string{
		" Chat.Example.org. ": "chat.example.org", "https://chat.example.org/": "chat.example.org", "пример.example": "xn--e1afmkfd.example",
		"localhost": "", "192.0.2.1": "", "example.org:8443": "", "example.org/chat": "", "*.example.org": "", "a..example.org": "",
	} {
		got, err := certs.ParseDomain(typed)
		assert.Equal(t, want, got, typed)
		assert.Equal(t, want == "", err != nil, typed)
	}
}
