// Package authority runs Pebble, Let's Encrypt's test authority, on loopback.
// It has a DNS server of its own, in which Domain is 127.0.0.1 and nothing else
// exists, so its challenges never leave the machine.
package authority

import (
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"
)

// Domain is the one name that resolves.
const Domain = "chat.example.org"

// Authority is a running Pebble.
type Authority struct {
	// Directory is the URL for --acme-directory.
	Directory string
	// Own is the certificate of that URL, for SSL_CERT_FILE. It is httptest's.
	Own []byte
	// Root is what its certificates chain to, as PEM.
	Root []byte
	// Issued counts the orders that were finalized.
	Issued atomic.Int64
	// Limited makes it refuse new orders, as at a rate limit.
	Limited atomic.Bool

	web *httptest.Server
	dns *dns.Server
}

// Start takes the addresses that stand for the domain's ports 80 and 443, and
// how long its certificates last.
func Start(plain, secure string, life time.Duration) (*Authority, error) {
	if err := os.Setenv("PEBBLE_VA_NOSLEEP", "1"); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	started := make(chan struct{})
	a := &Authority{dns: &dns.Server{Listener: listener, Handler: dns.HandlerFunc(resolve), NotifyStartedFunc: func() { close(started) }}}
	go func() { _ = a.dns.ActivateAndServe() }()
	<-started

	quiet, store := log.New(io.Discard, "", 0), db.NewMemoryStore()
	issuer := ca.New(quiet, store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: uint64(life.Seconds())}})
	validator := va.New(quiet, port(plain), port(secure), false, listener.Addr().String(), store)
	front := wfe.New(quiet, store, validator, issuer, []string{"pebble.test"}, false, false, 0, 0)
	a.Root = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.GetRootCert(0).DER})
	a.web = httptest.NewTLSServer(a.watch(front.Handler()))
	a.Own = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.web.Certificate().Raw})
	a.Directory = a.web.URL + wfe.DirectoryPath
	return a, nil
}

// Close stops it.
func (a *Authority) Close() {
	a.web.Close()
	_ = a.dns.Shutdown()
}

func (a *Authority) watch(pebble http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/order-plz" && a.Limited.Load() {
			w.Header().Set("Retry-After", "86400")
			http.Error(w, `{"type":"urn:ietf:params:acme:error:rateLimited","detail":"too many certificates"}`, http.StatusTooManyRequests)
			return
		}
		if !strings.HasPrefix(r.URL.Path, "/finalize-order/") {
			pebble.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		pebble.ServeHTTP(answer, r)
		if answer.Code == http.StatusOK { // Pebble refuses some good nonces on purpose.
			a.Issued.Add(1)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}

func resolve(w dns.ResponseWriter, query *dns.Msg) {
	answer := new(dns.Msg).SetReply(query)
	if q := query.Question[0]; q.Name != dns.Fqdn(Domain) {
		answer.Rcode = dns.RcodeNameError
	} else if q.Qtype == dns.TypeA {
		answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
	}
	_ = w.WriteMsg(answer)
}

func port(address string) int { return int(netip.MustParseAddrPort(address).Port()) }
