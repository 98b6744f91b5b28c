// Package credential stands in for what a person signs in with: a device that
// holds a passkey, and an OpenID Connect provider. The browser tests use real ones.
package credential

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/stretchr/testify/require"
)

// Options are what a server hands to navigator.credentials.
type Options struct {
	PublicKey struct {
		Challenge string
		RP        struct{ ID string }
		User      struct{ ID string }
	}
}

// Passkey is one ES256 key. A test may change its exported fields to misbehave.
type Passkey struct {
	Origin  string
	Counter uint32
	Flags   protocol.AuthenticatorFlags

	t            testing.TB
	key          *ecdsa.PrivateKey
	id           []byte
	party, owner string
}

// Create returns a new passkey, and what navigator.credentials.create would give at origin.
func Create(t testing.TB, origin string, options Options) (*Passkey, map[string]any) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	p := &Passkey{
		Origin: origin, Flags: protocol.FlagUserPresent | protocol.FlagUserVerified,
		t: t, key: key, id: []byte(rand.Text()), party: options.PublicKey.RP.ID, owner: options.PublicKey.User.ID,
	}
	point, err := key.PublicKey.Bytes()
	require.NoError(t, err)
	// RFC 9053: an EC2 key for ES256 on P-256, then its coordinates.
	public, err := webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]})
	require.NoError(t, err)
	noModel := make([]byte, 16)
	data := slices.Concat(p.data(protocol.FlagAttestedCredentialData), noModel, []byte{0, byte(len(p.id))}, p.id, public)
	attestation, err := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": map[string]any{}, "authData": data})
	require.NoError(t, err)
	return p, p.answer(map[string]any{"clientDataJSON": encode(p.client("webauthn.create", options)), "attestationObject": encode(attestation)})
}

// Get returns what navigator.credentials.get would give.
func (p *Passkey) Get(options Options) map[string]any {
	data, client := p.data(0), p.client("webauthn.get", options)
	clientSum := sha256.Sum256(client)
	sum := sha256.Sum256(slices.Concat(data, clientSum[:]))
	signature, err := ecdsa.SignASN1(rand.Reader, p.key, sum[:])
	require.NoError(p.t, err)
	return p.answer(map[string]any{
		"clientDataJSON": encode(client), "authenticatorData": encode(data), "signature": encode(signature), "userHandle": p.owner,
	})
}

// ID is the passkeyId that the server lists.
func (p *Passkey) ID() string { return encode(p.id) }

func (p *Passkey) data(more protocol.AuthenticatorFlags) []byte {
	p.Counter++
	party := sha256.Sum256([]byte(p.party))
	return binary.BigEndian.AppendUint32(append(party[:], byte(p.Flags|more)), p.Counter)
}

func (p *Passkey) client(kind string, options Options) []byte {
	data, err := json.Marshal(map[string]string{"type": kind, "challenge": options.PublicKey.Challenge, "origin": p.Origin})
	require.NoError(p.t, err)
	return data
}

func (p *Passkey) answer(response map[string]any) map[string]any {
	return map[string]any{"id": p.ID(), "rawId": p.ID(), "type": "public-key", "response": response}
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }
