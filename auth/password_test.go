package auth

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

func TestAHashIsSaltedArgon2idAndNamesItsCost(t *testing.T) {
	h := newHasher(false)
	first, err := h.hash(t.Context(), "ありがとう, мой друг")
	require.NoError(t, err)
	assert.Regexp(t, `^\$argon2id\$v=19\$m=19456,t=2,p=1\$[\w+/]{22}\$[\w+/]{43}$`, first)

	h.cost.kibibytes = 8
	for password, want := range map[string]bool{"ありか\u3099とう, мои\u0306 друг": true, "ありかとう, мои друг": false} {
		ok, err := h.matches(first, password)
		require.NoError(t, err)
		assert.Equal(t, want, ok, password)
	}
	second, _ := h.hash(t.Context(), "the same twice")
	third, _ := h.hash(t.Context(), "the same twice")
	assert.NotEqual(t, second, third)

	_, err = h.matches("$2a$10$bcrypt", "anything")
	assert.Error(t, err)
}

func TestAnUnknownNameCostsAWholeHash(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	ok, err := newHasher(false).matches("", "")
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.False(t, ok)
	assert.GreaterOrEqual(t, after.TotalAlloc-before.TotalAlloc, uint64(19<<20))
}

func TestPasswordsThatCouldNotBeTypedAreRefused(t *testing.T) {
	for _, password := range []string{"", "1234567", "七つの文字です", strings.Repeat("x", 1025), "two lines\nof it", "with a \x00 in it", "Latin-1 \xe9t\xe9"} {
		_, err := newHasher(false).hash(t.Context(), password)
		assert.ErrorIs(t, err, &api.Error{Code: api.CodeInvalid}, "%q", password)
	}
}
