// Package webpush owns the wire to push services: Web Push encryption (RFC
// 8291), VAPID (RFC 8292), the requests of Web Push (RFC 8030) and of ntfy, and
// the guard on which addresses a user's endpoint may reach.
package webpush

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

const (
	// BodySize is the length of every request body, whatever it says.
	BodySize = 2048
	// Overhead is what a body holds besides its plaintext and padding.
	Overhead = headerSize + 1 + tagSize

	saltSize, secretSize, pointSize, tagSize = 16, 16, 65, 16

	headerSize = saltSize + 4 + 1 + pointSize
	recordSize = 4096
	lastRecord = 2
)

// Keys is the receiving browser's half of a subscription.
type Keys struct {
	Public *ecdh.PublicKey
	Secret []byte
}

// ParseKeys reads a subscription's p256dh and auth. Browsers give base64url;
// padding and the standard alphabet, which other clients give, are the same keys.
func ParseKeys(p256dh, auth string) (Keys, error) {
	point, err := decode(p256dh)
	var public *ecdh.PublicKey
	if err == nil {
		public, err = ecdh.P256().NewPublicKey(point)
	}
	if err != nil {
		return Keys{}, errors.New("keys.p256dh must be an uncompressed P-256 point in base64url")
	}
	secret, err := decode(auth)
	if err != nil || len(secret) != secretSize {
		return Keys{}, fmt.Errorf("keys.auth must be %d bytes in base64url", secretSize)
	}
	return Keys{public, secret}, nil
}

// Strings returns the one spelling of the keys.
func (k Keys) Strings() (p256dh, auth string) { return encode(k.Public.Bytes()), encode(k.Secret) }

var toURLAlphabet = strings.NewReplacer("+", "-", "/", "_")

func decode(s string) ([]byte, error) {
	return base64.RawURLEncoding.DecodeString(toURLAlphabet.Replace(strings.TrimRight(s, "=")))
}

func encode(b []byte) string { return base64.RawURLEncoding.EncodeToString(b) }

// Encrypt returns one aes128gcm record, padded to size bytes in all.
func Encrypt(to Keys, plaintext []byte, size int) ([]byte, error) {
	sender, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // It never fails.
	return seal(to, sender, salt, plaintext, size)
}

func seal(to Keys, sender *ecdh.PrivateKey, salt, plaintext []byte, size int) ([]byte, error) {
	if len(plaintext)+Overhead > size || size > recordSize {
		return nil, fmt.Errorf("%d bytes do not fit in a body of %d", len(plaintext), size)
	}
	shared, err := sender.ECDH(to.Public)
	if err != nil {
		return nil, err
	}
	senderPoint := sender.PublicKey().Bytes()
	aead, nonce, err := contentCipher(shared, to, senderPoint, salt)
	if err != nil {
		return nil, err
	}
	body := append(make([]byte, 0, size), salt...)
	body = binary.BigEndian.AppendUint32(body, recordSize)
	body = append(append(body, pointSize), senderPoint...)
	record := body[headerSize : size-tagSize]
	record[copy(record, plaintext)] = lastRecord
	return aead.Seal(body, nonce, record, nil), nil
}

// contentCipher derives the key and nonce of RFC 8291, section 3.4.
func contentCipher(shared []byte, to Keys, senderPoint, salt []byte) (cipher.AEAD, []byte, error) {
	material, err := hkdf.Key(sha256.New, shared, to.Secret, "WebPush: info\x00"+string(to.Public.Bytes())+string(senderPoint), 32)
	if err != nil {
		return nil, nil, err
	}
	root, errRoot := hkdf.Extract(sha256.New, material, salt)
	key, errKey := hkdf.Expand(sha256.New, root, "Content-Encoding: aes128gcm\x00", 16)
	nonce, errNonce := hkdf.Expand(sha256.New, root, "Content-Encoding: nonce\x00", 12)
	block, err := aes.NewCipher(key)
	if err = errors.Join(errRoot, errKey, errNonce, err); err != nil {
		return nil, nil, err
	}
	aead, err := cipher.NewGCM(block)
	return aead, nonce, err
}
