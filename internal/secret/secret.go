// Package secret makes the tokens of sessions and invitations, and the digests
// that the database holds in their place.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// New returns a token and its digest. The token's prefix lets a secret scanner
// know it, and it holds nothing that a shell, a URL or a cookie must escape.
func New() (token, digest string) {
	token = "hgk_" + rand.Text()
	return token, Digest(token)
}

// Digest returns the stored form of a token. A token has at least 128 random
// bits, so a fast hash with no salt is enough.
func Digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
