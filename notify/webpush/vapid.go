package webpush

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"
)

// A token may live 24 hours, and Apple wants a new one at most hourly. Half of
// its life is left at renewal, for a push service whose clock differs.
const (
	tokenLife    = 12 * time.Hour
	tokenRenewal = 6 * time.Hour
)

// NewVAPIDKey returns a private key for NewVAPID.
func NewVAPIDKey() ([]byte, error) {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	return key.Bytes(), nil
}

// VAPID is the server's identity towards push services.
type VAPID struct {
	key    *ecdsa.PrivateKey
	public string

	mu      sync.Mutex
	period  time.Time
	headers map[parties]string // All are of this period.
}

// parties are who a token is for, and who it is from.
type parties struct{ origin, contact string }

// NewVAPID signs with a key from NewVAPIDKey.
func NewVAPID(private []byte) (*VAPID, error) {
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), private)
	if err != nil {
		return nil, err
	}
	public, err := key.PublicKey.Bytes()
	return &VAPID{key: key, public: encode(public)}, err
}

// PublicKey is the applicationServerKey that browsers subscribe with.
func (v *VAPID) PublicKey() string { return v.public }

// authorization returns the header for a push service. Its expiry follows a
// fixed timetable, so that it does not tell when some message was sent.
func (v *VAPID) authorization(p parties, now time.Time) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if period := now.Truncate(tokenRenewal); !period.Equal(v.period) {
		v.period, v.headers = period, map[parties]string{}
	}
	if header, ok := v.headers[p]; ok {
		return header, nil
	}
	claims, err := json.Marshal(map[string]any{"aud": p.origin, "exp": v.period.Add(tokenLife).Unix(), "sub": p.contact})
	if err != nil {
		return "", err
	}
	signed := encode([]byte(`{"typ":"JWT","alg":"ES256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	r, s, err := ecdsa.Sign(rand.Reader, v.key, digest[:])
	if err != nil {
		return "", err
	}
	signature := make([]byte, 64)
	r.FillBytes(signature[:32])
	s.FillBytes(signature[32:])
	v.headers[p] = "vapid t=" + signed + "." + encode(signature) + ", k=" + v.public
	return v.headers[p], nil
}
