package disclosure

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// mention is an @ that does not continue a Latin word or a link, as it does in
// a mail address, and the longest username after it. Japanese sets no spaces,
// so any other script may touch it on either side.
var mention = regexp.MustCompile(`(?:^|[^a-z0-9_/])@([a-z0-9_](?:[a-z0-9_.-]*[a-z0-9_])?)`)

// Mentioned returns the usernames that text names with an @, in either letter
// case, and also in the full-width forms that a Japanese keyboard gives.
func Mentioned(text string) map[string]bool {
	named := map[string]bool{}
	for _, match := range mention.FindAllStringSubmatch(strings.ToLower(norm.NFKC.String(text)), -1) {
		named[match[1]] = true
	}
	return named
}
