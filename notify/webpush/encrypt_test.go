package webpush

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The example of RFC 8291, section 5.
const (
	rfcPlaintext = "When I grow up, I want to be a watermelon"
	rfcReceiver  = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4"
	rfcSecret    = "BTBZMqHH6r4Tts7J_aSIgg"
	rfcSender    = "yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw"
	rfcSalt      = "DGv6ra1nlYgDCS1FRnbzlw"
	rfcBody      = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_" +
		"yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
)

func bytesOf(t *testing.T, s string) []byte {
	t.Helper()
	b, err := base64.RawURLEncoding.DecodeString(s)
	require.NoError(t, err)
	return b
}

func rfcKeys(t *testing.T) Keys {
	t.Helper()
	keys, err := ParseKeys(rfcReceiver, rfcSecret)
	require.NoError(t, err)
	return keys
}

func TestRFC8291Vector(t *testing.T) {
	sender, err := ecdh.P256().NewPrivateKey(bytesOf(t, rfcSender))
	require.NoError(t, err)
	body, err := seal(rfcKeys(t), sender, bytesOf(t, rfcSalt), []byte(rfcPlaintext), len(rfcPlaintext)+Overhead)
	require.NoError(t, err)
	assert.Equal(t, rfcBody, encode(body))
}

func TestEveryBodyHasItsOwnSaltAndKey(t *testing.T) {
	receiver, err := NewReceiver()
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, plaintext := range []string{"", "", "ends in \x02\x00", strings.Repeat("x", 1945)} {
		body, err := Encrypt(receiver.Keys, []byte(plaintext), BodySize)
		require.NoError(t, err)
		seen[string(body[:16])], seen[string(body[21:86])] = true, true
		got, err := receiver.Decrypt(body)
		require.NoError(t, err)
		assert.Equal(t, plaintext, string(got))
	}
	assert.Len(t, seen, 8)
	_, err = Encrypt(receiver.Keys, make([]byte, 1946), BodySize)
	assert.Error(t, err)
}

func TestParseKeys(t *testing.T) {
	standard := func(s string) string { return base64.StdEncoding.EncodeToString(bytesOf(t, s)) }
	keys, err := ParseKeys(standard(rfcReceiver), standard(rfcSecret))
	require.NoError(t, err)
	p256dh, auth := keys.Strings()
	assert.Equal(t, [2]string{rfcReceiver, rfcSecret}, [2]string{p256dh, auth})

	for _, offCurve := range []string{"", "!", rfcSecret, "BA" + rfcReceiver[2:]} {
		_, err = ParseKeys(offCurve, rfcSecret)
		assert.ErrorContains(t, err, "p256dh")
	}
	_, err = ParseKeys(rfcReceiver, rfcSender)
	assert.ErrorContains(t, err, "keys.auth")
}

func TestVAPID(t *testing.T) {
	key, err := NewVAPIDKey()
	require.NoError(t, err)
	v, err := NewVAPID(key)
	require.NoError(t, err)
	header := func(endpoint string, now time.Time) string {
		req, err := v.Request(t.Context(), "mailto:ops@example.org", endpoint, rfcKeys(t), nil, now)
		require.NoError(t, err)
		return req.Header.Get("Authorization")
	}
	noon := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	first := header("https://Push.example:443/a/b?c", noon.Add(time.Minute))
	parts := regexp.MustCompile(`^vapid t=((.+)\.(.+))\.(.+), k=(.+)$`).FindStringSubmatch(first)
	require.NotNil(t, parts, first)
	assert.JSONEq(t, `{"typ":"JWT","alg":"ES256"}`, string(bytesOf(t, parts[2])))
	assert.JSONEq(t, fmt.Sprintf(`{"aud":"https://push.example","exp":%d,"sub":"mailto:ops@example.org"}`, noon.Add(12*time.Hour).Unix()),
		string(bytesOf(t, parts[3])))
	assert.Equal(t, v.PublicKey(), parts[5])
	public, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), bytesOf(t, parts[5]))
	require.NoError(t, err)
	digest, signature := sha256.Sum256([]byte(parts[1])), bytesOf(t, parts[4])
	assert.True(t, ecdsa.Verify(public, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])))

	assert.Equal(t, first, header("https://push.example/other", noon.Add(5*time.Hour)), "an origin's token is reused")
	assert.NotEqual(t, first, header("https://push.example:8443/a", noon))
	assert.NotEqual(t, first, header("https://push.example/a", noon.Add(6*time.Hour)))
}

func TestNtfyTextStaysInTheBody(t *testing.T) {
	req, err := NtfyRequest(t.Context(), "https://example.org/ntfy/my-topic/", "tk_1", NtfyMessage{"Ana\r\nX: y", "改札", "https://example.org/"})
	require.NoError(t, err)
	assert.Equal(t, "https://example.org/ntfy/", req.URL.String())
	assert.Equal(t, "Bearer tk_1", req.Header.Get("Authorization"))
	body, err := io.ReadAll(req.Body)
	require.NoError(t, err)
	assert.JSONEq(t, `{"topic":"my-topic","title":"Ana\r\nX: y","message":"改札","click":"https://example.org/"}`, string(body))

	for _, endpoint := range []string{"https://ntfy.example", "https://ntfy.example/", "https://ntfy.example/a b", "%"} {
		_, _, err := NtfyTopic(endpoint)
		assert.ErrorContains(t, err, "topic", endpoint)
	}
}
