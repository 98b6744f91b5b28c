// Package terminal makes text safe to show in one.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// drives reports whether a terminal would act on r instead of showing it, or
// would reorder the text around it.
func drives(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) ||
		'\u202A' <= r && r <= '\u202E' || '\u2066' <= r && r <= '\u2069'
}

// Inert returns s as one line that can only be read: whatever would drive a
// terminal is spelled as an escape, which is also valid inside a JSON string.
func Inert(s string) string {
	var out strings.Builder
	for _, r := range s {
		if drives(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// WriteJSON writes v as one line. encoding/json alone leaves DEL, the C1
// controls and the direction overrides as they are.
func WriteJSON(w io.Writer, v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, Inert(string(line))+"\n")
	return err
}
