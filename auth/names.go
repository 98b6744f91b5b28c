package auth

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gosimple/unidecode"
	"golang.org/x/text/unicode/norm"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// Limits, in code points.
const (
	maxUsername    = 64
	maxDisplayName = 100
	maxDeviceName  = 200
)

// Usernames are ASCII so that no two look alike, and end in a letter, digit or
// underscore so that the punctuation after a mention is never part of one.
var usernameShape = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9_])?$`)

// parseUsername returns the actor ID that a typed username stands for. It
// forgives what keyboards add: capitals, full-width forms and outer spaces.
func parseUsername(typed string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(norm.NFKC.String(typed)))
	if len(id) > maxUsername || !usernameShape.MatchString(id) {
		return "", api.Errorf(api.CodeInvalid,
			"A username is 1 to %d of the letters a-z, digits and _, with . or - allowed between them. "+
				"The display name may be in any script.", maxUsername).Because("username_invalid").WithLimit(maxUsername)
	}
	return id, nil
}

// maxSuggestion keeps a suggested username short enough to type.
const maxSuggestion = 24

var notInUsername = regexp.MustCompile(`[^a-z0-9_]+`)

// romanize makes a username of a name in any script. Han characters are left
// out, since how they are read depends on the language and on the person.
func romanize(name string) string {
	readable := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Han, r) {
			return ' '
		}
		return r
	}, norm.NFKC.String(name))
	latin := strings.ReplaceAll(strings.ToLower(unidecode.Unidecode(readable)), "'", "")
	id := strings.TrimLeft(notInUsername.ReplaceAllString(latin, "."), ".")
	return cmp.Or(strings.TrimRight(id[:min(len(id), maxSuggestion)], "."), "user")
}

// SuggestUsername returns a free username that resembles name.
func SuggestUsername(q db.Querier, name string) (string, error) {
	stem := romanize(name)
	similar, err := db.Column[string](q, `SELECT id FROM accounts WHERE substr(id, 1, $1) = $2`, len(stem), stem)
	slices.Sort(similar)
	for n, id := 2, stem; ; n, id = n+1, stem+strconv.Itoa(n) {
		if _, taken := slices.BinarySearch(similar, id); !taken {
			return id, err
		}
	}
}

func parseDisplayName(typed string) (string, error) {
	name, err := httpx.Name("A display name", typed, maxDisplayName)
	if err == nil && !strings.ContainsFunc(name, isVisible) {
		return "", api.Errorf(api.CodeInvalid, "A display name needs a visible character.").Because("name_invisible")
	}
	return name, err
}

// parseDeviceName returns "" for a name that was left out.
func parseDeviceName(typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	return httpx.Name("A device's name", typed, maxDeviceName)
}

func isVisible(r rune) bool {
	return !unicode.In(r, unicode.Z, unicode.Cf, unicode.M, unicode.Other_Default_Ignorable_Code_Point)
}
