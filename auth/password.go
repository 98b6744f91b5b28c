package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/memory"
)

const (
	minPassword = 8 // code points
	maxPassword = 1024

	maxHashing = 4   // bounds hashing to 76 MiB
	maxWaiting = 256 // a few seconds of work

	hashKibibytes = 19 << 10

	saltBytes  = 16
	keyBytes   = 32
	costFormat = "m=%d,t=%d,p=%d"
)

// cost holds argon2id's parameters. Every stored hash names its own, so they
// can be raised without locking anyone out.
type cost struct {
	kibibytes, passes uint32
	lanes             uint8
}

// hasher hashes passwords, a bounded number at a time.
type hasher struct {
	cost    cost
	turns   chan struct{}
	waiting atomic.Int64
	patient bool // queue without limit
}

func newHasher(patient bool) *hasher {
	fit := int(memory.Passwords.Bytes() / (hashKibibytes << 10))
	return &hasher{
		cost:    cost{kibibytes: hashKibibytes, passes: 2, lanes: 1},
		turns:   make(chan struct{}, max(1, min(runtime.GOMAXPROCS(0), maxHashing, fit))),
		patient: patient,
	}
}

// inTurn runs work once one of the hashing turns is free. It refuses to wait
// behind more than queue others.
func (h *hasher) inTurn(ctx context.Context, queue int64, work func() error) error {
	defer h.waiting.Add(-1)
	if h.waiting.Add(1) > queue && !h.patient {
		return api.Errorf(api.CodeUnavailable, "More than %d passwords are waiting to be checked. Try again.", queue).Because("sign_in_busy")
	}
	select {
	case h.turns <- struct{}{}:
		defer func() { <-h.turns }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// hash checks a new password and returns it as a PHC string.
func (h *hasher) hash(ctx context.Context, password string) (stored string, err error) {
	wrongLength := api.Errorf(api.CodeInvalid, "A password must have %d to %d characters.", minPassword, maxPassword)
	switch n := utf8.RuneCountInString(password); {
	case n < minPassword:
		return "", wrongLength.Because("password_short").WithLimit(minPassword)
	case n > maxPassword:
		return "", wrongLength.Because("password_long").WithLimit(maxPassword)
	case !utf8.ValidString(password) || strings.ContainsFunc(password, unicode.IsControl):
		return "", api.Errorf(api.CodeInvalid, "A password must be one line of UTF-8 text, with no control characters.").Because("password_invalid")
	}
	err = h.inTurn(ctx, maxWaiting, func() error {
		salt := make([]byte, saltBytes)
		rand.Read(salt)
		stored = fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version,
			h.cost.kibibytes, h.cost.passes, h.cost.lanes,
			base64.RawStdEncoding.EncodeToString(salt),
			base64.RawStdEncoding.EncodeToString(h.cost.derive(password, salt)))
		return nil
	})
	return stored, err
}

// matches must be called in a turn. With no stored hash it does the same work
// and says no, so that the time taken does not tell which usernames exist.
func (h *hasher) matches(stored, password string) (bool, error) {
	if stored == "" {
		h.cost.derive(password, make([]byte, saltBytes))
		return false, nil
	}
	fields := strings.Split(stored, "$")
	if len(fields) != 6 || fields[1] != "argon2id" {
		return false, errors.New("the stored password is not an argon2id hash")
	}
	var c cost
	_, costErr := fmt.Sscanf(fields[3], costFormat, &c.kibibytes, &c.passes, &c.lanes)
	salt, saltErr := base64.RawStdEncoding.DecodeString(fields[4])
	key, keyErr := base64.RawStdEncoding.DecodeString(fields[5])
	if err := errors.Join(costErr, saltErr, keyErr); err != nil {
		return false, fmt.Errorf("read the stored password hash: %w", err)
	}
	return subtle.ConstantTimeCompare(c.derive(password, salt), key) == 1, nil
}

// derive composes the password first: systems differ in how they spell が or й.
func (c cost) derive(password string, salt []byte) []byte {
	return argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.passes, c.kibibytes, c.lanes, keyBytes)
}
