package auth

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUsernames(t *testing.T) {
	for typed, want := range map[string]string{
		"ana": "ana", "Ana ": "ana", "ＡＮＡ　": "ana", "a": "a", "b.sato-2": "b.sato-2", "ci_": "ci_",
		"": "", "ana.": "", "-ana": "", "..": "", "a b": "", "a/b": "", "a\x00": "", "a\nb": "", "\xff": "",
		"аna": "", "ana@example.org": "", strings.Repeat("a", 65): "",
	} {
		got, err := parseUsername(typed)
		assert.Equal(t, want, got, "%q", typed)
		assert.Equal(t, want == "", err != nil, "%q", typed)
	}
}

func TestDisplayNames(t *testing.T) {
	for typed, want := range map[string]string{
		" 佐藤 花子 ": "佐藤 花子", "<b>Аня</b>": "<b>Аня</b>", "👨‍👩‍👧": "👨‍👩‍👧",
		"": "", "\u200b": "", "\u3164": "", "a\x00b": "", "a\nb": "", "\x1b[2J": "", "\xff": "", strings.Repeat("名", 101): "",
	} {
		got, err := parseDisplayName(typed)
		assert.Equal(t, want, got, "%q", typed)
		assert.Equal(t, want == "", err != nil, "%q", typed)
	}
}

func TestASuggestedUsernameIsValid(t *testing.T) {
	for name, want := range map[string]string{
		"Grandma Rosa": "grandma.rosa", "Бабушка Ольга": "babushka.olga", "さくら": "sakura", "ｻｸﾗ": "sakura", "José O’Neil": "jose.oneil",
		"山田 はな": "hana", "山田花子": "user", "🙂": "user", "": "user", " -.- ": "user", "Σοφία": "sophia",
		"Maria del Carmen de las Nieves": "maria.del.carmen.de.las",
	} {
		got := romanize(name)
		assert.Equal(t, want, got, name)
		_, err := parseUsername(got)
		assert.NoError(t, err, name)
	}
}
