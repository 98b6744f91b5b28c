package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
)

// certificate is a self-signed one for example.com, as cert.pem and key.pem in dir.
type certificate struct {
	dir   string
	roots *x509.CertPool
}

func newCertificate(t *testing.T, dir string) certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"example.com"}, NotAfter: time.Now().Add(time.Hour)}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	c := certificate{dir, x509.NewCertPool()}
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	require.True(t, c.roots.AppendCertsFromPEM(certPEM))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cert.pem"), certPEM, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	return c
}

func (c certificate) flags() []string {
	return []string{"--tls-cert", filepath.Join(c.dir, "cert.pem"), "--tls-key", filepath.Join(c.dir, "key.pem")}
}

// transport trusts this certificate alone, and dials addr whatever the URL names.
func (c certificate) transport(addr string) *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: c.roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
	}
}

func TestServesHTTPS(t *testing.T) {
	t.Parallel()
	first := newCertificate(t, t.TempDir())
	node := rig.New(t, append(first.flags(), "--public-url", "https://example.com")...)
	client := rig.Stranger(t, "https://example.com")
	client.HTTP.Transport = first.transport(node.Addr)
	node.Spec.Ready = func(ctx context.Context) error {
		_, err := client.Fetch(ctx, "GET", "/readyz", nil)
		return err
	}
	node.Start()
	node.AddUser("ana")

	signIn := client.Do("POST", "/sessions", map[string]string{"username": "ana", "password": rig.Password})
	assert.Contains(t, signIn.Header.Get("Set-Cookie"), "Secure")
	ana := client.SignIn("ana")
	room, socket := ana.CreateRoom("notes"), ana.Dial()
	socket.Join(room)
	socket.Send(rig.SendCommand(room, "k", "over wss"))
	assert.Equal(t, "over wss", socket.Await("message").Text)
	assert.Equal(t, http.StatusBadRequest, rig.Stranger(t, node.URL).Get("/readyz").Status, "plain HTTP gets nothing")

	client.HTTP.Transport = newCertificate(t, first.dir).transport(node.Addr)
	rig.Until(t, "the renewed certificate is served", func() bool { return node.Spec.Ready(t.Context()) == nil })
	socket.Drain()
}
