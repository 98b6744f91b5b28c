package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/crypto/acme"
)

// firstWait holds a visitor who comes while the first certificate is on its way.
const firstWait = 10 * time.Second

// TLSConfig serves the certificate, and answers the authority's challenge on port 443.
func (k *Keeper) TLSConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1", acme.ALPNProto}, GetCertificate: k.certificate}
}

func (k *Keeper) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) {
		token, err := k.token(hello.Context())
		if err != nil {
			return nil, err
		}
		answer, err := k.client().TLSALPN01ChallengeCert(token, k.domain)
		return &answer, err
	}
	select {
	case <-k.first:
		return k.current.Load(), nil
	case <-hello.Context().Done():
	case <-time.After(firstWait):
	}
	return nil, errors.New("there is no certificate yet")
}

func (k *Keeper) token(ctx context.Context) (token string, err error) {
	err = k.db.QueryRow(ctx, `SELECT token FROM certificates`+theRow, k.domain, k.authority).Scan(&token)
	if err == nil && token == "" {
		err = errors.New("no challenge is under way")
	}
	return token, err
}

// PlainHandler is for port 80. It answers the authority's challenge, and sends
// everyone else to the same path at the public URL's host.
func (k *Keeper) PlainHandler(public *url.URL) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/acme-challenge/{token}", func(w http.ResponseWriter, r *http.Request) {
		token, err := k.token(r.Context())
		answer, keyErr := k.client().HTTP01ChallengeResponse(token)
		if err != nil || keyErr != nil || token != r.PathValue("token") {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, answer)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if k.current.Load() == nil {
			http.Error(w, "Hagaki has no certificate yet. If this lasts more than a minute, its log says what to check.", http.StatusServiceUnavailable)
			return
		}
		http.Redirect(w, r, "https://"+public.Host+r.URL.RequestURI(), http.StatusPermanentRedirect)
	})
	return mux
}
