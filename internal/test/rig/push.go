package rig

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// PushService is a Web Push service that records what it accepts. A node
// reaches it with "--push-allow", URL.
type PushService struct {
	URL string

	t       testing.TB
	mux     *http.ServeMux
	failure atomic.Int32
	refused atomic.Int64
}

// Push is one accepted request.
type Push struct {
	Header  http.Header
	Body    []byte
	Payload []byte // Body, decrypted
}

// Subscription is one device's inbox at the push service.
type Subscription struct {
	t      testing.TB
	key    *ecdh.PrivateKey
	secret []byte

	mu     sync.Mutex
	pushes []Push
}

// StartPushService starts a push service.
func StartPushService(t testing.TB) *PushService {
	p := &PushService{t: t, mux: http.NewServeMux()}
	server := httptest.NewServer(p.mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// FailWith makes the service answer status and accept nothing. 0 ends that.
func (p *PushService) FailWith(status int) { p.failure.Store(int32(status)) }

// Refused counts the requests that FailWith turned away.
func (p *PushService) Refused() int { return int(p.refused.Load()) }

// Subscribe makes the service the device's push target, as a browser would.
func (p *PushService) Subscribe(device *Client) *Subscription {
	p.t.Helper()
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	require.NoError(p.t, err)
	s := &Subscription{t: p.t, key: key, secret: []byte(rand.Text()[:16])}
	path := "/" + rand.Text()
	p.mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		if status := p.failure.Load(); status != 0 {
			p.refused.Add(1)
			w.WriteHeader(int(status))
			return
		}
		w.WriteHeader(s.accept(r))
	})
	encode := base64.RawURLEncoding.EncodeToString
	device.Call("PUT", "/device/push", map[string]any{
		"endpoint": p.URL + path,
		"keys":     map[string]string{"p256dh": encode(key.PublicKey().Bytes()), "auth": encode(s.secret)},
	}, nil)
	return s
}

func (s *Subscription) accept(r *http.Request) (status int) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return http.StatusBadRequest // The sender died mid-request.
	}
	payload, err := s.decrypt(body)
	if err != nil {
		s.t.Errorf("a push does not decrypt: %v", err)
		return http.StatusBadRequest
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pushes = append(s.pushes, Push{r.Header, body, payload})
	return http.StatusCreated
}

// Pushes returns what has arrived so far.
func (s *Subscription) Pushes() []Push {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pushes)
}

// Await waits for at least count pushes, and returns all that have arrived.
func (s *Subscription) Await(count int) []Push {
	s.t.Helper()
	Until(s.t, "the pushes arrive", func() bool { return len(s.Pushes()) >= count })
	return s.Pushes()
}

// decrypt is the browser's side of RFC 8291, for a body of one record.
func (s *Subscription) decrypt(body []byte) ([]byte, error) {
	const saltEnd, keyStart, keyEnd = 16, 21, 86
	if len(body) < keyEnd {
		return nil, errors.New("it is shorter than its header")
	}
	salt := body[:saltEnd]
	sender, err := ecdh.P256().NewPublicKey(body[keyStart:keyEnd])
	if err != nil {
		return nil, err
	}
	shared, err := s.key.ECDH(sender)
	if err != nil {
		return nil, err
	}
	// Nothing from here to Open can fail at these fixed lengths.
	ikm, _ := hkdf.Key(sha256.New, shared, s.secret, "WebPush: info\x00"+string(s.key.PublicKey().Bytes())+string(sender.Bytes()), 32)
	key, _ := hkdf.Key(sha256.New, ikm, salt, "Content-Encoding: aes128gcm\x00", 16)
	nonce, _ := hkdf.Key(sha256.New, ikm, salt, "Content-Encoding: nonce\x00", 12)
	block, _ := aes.NewCipher(key)
	gcm, _ := cipher.NewGCM(block)
	padded, err := gcm.Open(nil, nonce, body[keyEnd:], nil)
	if err != nil {
		return nil, err
	}
	payload, last := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if !last {
		return nil, errors.New("it lacks the last record's delimiter")
	}
	return payload, nil
}
