package webpush

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"unicode"
)

const maxReason = 200

// reasonIn returns why a push service says that it refused. A user chose the
// address, so nothing else of an answer may be read through Hagaki: only the
// places where push services put a reason are looked at.
func reasonIn(answer *http.Response, body []byte) string {
	// Apple's is reason, Mozilla's message and ntfy's error.
	var said struct{ Reason, Message, Error string }
	_ = json.Unmarshal(body, &said) // Other answers have no reason in JSON.
	reason := cmp.Or(answer.Header.Get("X-WNS-Error-Description"), said.Reason, said.Message, said.Error)
	if reason == "" && answer.Request.URL.Hostname() == "fcm.googleapis.com" { // Google answers in plain text.
		reason = string(body)
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(reason, ""), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	return strings.Join(words, " ")
}

// Redact removes secrets from what was Said, which may echo its request, and shortens it.
func (r *Result) Redact(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) > 1 {
			r.Said = strings.ReplaceAll(r.Said, secret, "…")
		}
	}
	r.Said = fmt.Sprintf("%.*s", maxReason, r.Said)
}
