package httpx

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/hagaki/hagaki/api"
)

// MaxJSON bounds a JSON body or a socket message.
const MaxJSON = 128 << 10

// smallBody bounds a body from a caller who has not signed in.
const smallBody = 16 << 10

const bodyDeadline = 30 * time.Second

// TooLarge refuses JSON past MaxJSON.
func TooLarge() error { return tooLarge(MaxJSON) }

func tooLarge(limit int64) error {
	return api.Errorf(api.CodeTooLarge, "A JSON body or socket message here may hold at most %d KiB.", limit>>10).
		Because("body_too_large").WithLimit(limit)
}

// SmallBodies is the middleware of routes that need no session.
func SmallBodies(next http.Handler) http.Handler {
	return Handle(func(w http.ResponseWriter, r *http.Request) error {
		if r.ContentLength > smallBody {
			return tooLarge(smallBody)
		}
		r.Body = http.MaxBytesReader(w, r.Body, smallBody)
		next.ServeHTTP(w, r)
		return nil
	})
}

// Decode reads the request's JSON object into v, as Unmarshal does. An empty
// body counts as an empty object.
func Decode(w http.ResponseWriter, r *http.Request, v any) error { return DecodeUpTo(w, r, MaxJSON, v) }

// DecodeUpTo is Decode for a body of at most limit bytes.
func DecodeUpTo(w http.ResponseWriter, r *http.Request, limit int64, v any) error {
	if r.ContentLength > limit {
		return tooLarge(limit)
	}
	if x := exchangeOf(w); x != nil {
		x.keeps = limit
	}
	control := http.NewResponseController(w)
	allowed := bodyDeadline * time.Duration(max(1, limit/MaxJSON))
	_ = control.SetReadDeadline(time.Now().Add(allowed)) // A recorder has no deadlines.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(over.Limit)
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if err != nil {
		return api.Errorf(api.CodeInvalid, "The request's body ended early.")
	}
	_ = control.SetReadDeadline(time.Time{})
	if len(body) == 0 {
		return nil
	}
	return Unmarshal(body, v)
}

// Unmarshal reads a JSON object into v. It refuses what would not be stored
// as it was sent: invalid UTF-8, NUL and half a surrogate pair. Whatever could
// be read is in v even then.
func Unmarshal(data []byte, v any) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	err := json.Unmarshal(data, v)
	if !utf8.Valid(data) {
		return api.Errorf(api.CodeInvalid, "The JSON is not valid UTF-8.")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return api.Errorf(api.CodeInvalid, "The JSON must be an object.")
		}
		return api.Errorf(api.CodeInvalid, "The field %.80q must be %s.", wrong.Field, jsonKind(wrong.Type))
	}
	if err != nil {
		return api.Errorf(api.CodeInvalid, "The JSON is malformed: %.200s.", err.Error())
	}
	return checkEscapes(data)
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

// checkEscapes looks at the \u escapes of well-formed JSON, because
// encoding/json turns a lone surrogate into U+FFFD without a word.
func checkEscapes(data []byte) error {
	unit := func(rest []byte) uint64 {
		if len(rest) < 6 || rest[0] != '\\' || rest[1] != 'u' {
			return ' '
		}
		n, _ := strconv.ParseUint(string(rest[2:6]), 16, 16)
		return n
	}
	for {
		at := bytes.IndexByte(data, '\\')
		if at < 0 {
			return nil
		}
		data = data[at:]
		switch n := unit(data); {
		case n == 0:
			return api.Errorf(api.CodeInvalid, "Text may not hold a NUL character.")
		case n>>10 == 0xD800>>10 && unit(data[6:])>>10 == 0xDC00>>10:
			data = data[12:]
		case n>>11 == 0xD800>>11:
			return api.Errorf(api.CodeInvalid, "The JSON holds half of a surrogate pair, which is not valid Unicode.")
		default:
			data = data[2:]
		}
	}
}

// Storable reports whether both databases can hold s as text.
func Storable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// Name trims a one-line name and checks that it has 1 to limit characters.
// What names the field in the refusal, as in "A room's name".
func Name(what, s string, limit int) (string, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == "":
		return "", api.Errorf(api.CodeInvalid, "%s may not be empty.", what).Because("name_empty")
	case utf8.RuneCountInString(s) > limit:
		return "", api.Errorf(api.CodeTooLarge, "%s may have at most %d characters.", what, limit).
			Because("name_too_long").WithLimit(int64(limit))
	case !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl):
		return "", api.Errorf(api.CodeInvalid, "%s must be one line of text, with no control characters.", what).Because("name_invalid")
	}
	return s, nil
}

// Param returns a path parameter, or "" for one that no database could hold.
func Param(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if r.URL.RawPath != "" { // Only then has chi matched on the escaped path.
		value, _ = url.PathUnescape(value)
	}
	if !Storable(value) {
		return ""
	}
	return value
}

// Query returns a query parameter, and refuses one that is not text.
func Query(r *http.Request, name string) (string, error) {
	value := r.URL.Query().Get(name)
	if !Storable(value) {
		return "", api.Errorf(api.CodeInvalid, "The parameter %q must be UTF-8 text without NUL.", name)
	}
	return value, nil
}

// Int returns a query parameter from low to high, or absent if there is none.
func Int(r *http.Request, name string, absent, low, high int64) (int64, error) {
	value := r.URL.Query().Get(name)
	if value == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < low || n > high {
		return 0, api.Errorf(api.CodeInvalid, "The parameter %q must be a whole number from %d to %d.", name, low, high)
	}
	return n, nil
}

// ClientIP returns the caller's address: the peer's, unless a trusted proxy
// named another.
func ClientIP(r *http.Request) string {
	if ip := middleware.GetClientIP(r.Context()); ip != "" {
		return ip
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}
