package httpx

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/hagaki/hagaki/api"
)

// Handle adapts a handler that returns its failure. The handler must not have
// written anything when it fails.
func Handle(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			Fail(w, r, err)
		}
	}
}

// JSON answers with v. It fails only before anything is written.
func JSON(w http.ResponseWriter, status int, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if x := exchangeOf(w); x != nil && len(body) > smallAnswer && !x.take(&x.answer, int64(len(body))) {
		return Busy()
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // A caller that has gone cannot be told.
	return nil
}

// NoContent answers 204.
func NoContent(w http.ResponseWriter) error {
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// Fail answers with the public form of err.
func Fail(w http.ResponseWriter, r *http.Request, err error) {
	log := slog.Default()
	if given, ok := r.Context().Value(logKey{}).(*slog.Logger); ok {
		log = given
	}
	if route := chi.RouteContext(r.Context()); route != nil {
		log = log.With("method", r.Method, "route", route.RoutePattern())
	}
	public := Public(log, err)
	if public.Retryable {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(public.RetryAfter.Seconds())))))
	}
	if public.Code == api.CodeUnauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	closeAfterLargeBody(w, r)
	_ = JSON(w, status(public.Code), map[string]*api.Error{"error": public}) // An Error always encodes.
}

// Public returns the *api.Error in err. Any other cause stays private: it is
// logged, and the caller is told to try again.
func Public(log *slog.Logger, err error) *api.Error {
	if public, ok := errors.AsType[*api.Error](err); ok {
		return public
	}
	if !errors.Is(err, context.Canceled) {
		log.Error("request failed", "error", err)
	}
	return api.Errorf(api.CodeUnavailable, "The server could not finish this just now. Try again.")
}

type logKey struct{}

// WithLog returns a context whose requests log their failures to log.
func WithLog(ctx context.Context, log *slog.Logger) context.Context {
	return context.WithValue(ctx, logKey{}, log)
}

func status(code api.Code) int {
	switch code {
	case api.CodeInvalid, api.CodeUnsupportedVersion:
		return http.StatusBadRequest
	case api.CodeUnauthenticated:
		return http.StatusUnauthorized
	case api.CodeForbidden:
		return http.StatusForbidden
	case api.CodeNotFound:
		return http.StatusNotFound
	case api.CodeConflict, api.CodeAttachmentUnavailable:
		return http.StatusConflict
	case api.CodeTooLarge, api.CodeQuotaExceeded:
		return http.StatusRequestEntityTooLarge
	case api.CodeUnsupportedMedia:
		return http.StatusUnsupportedMediaType
	case api.CodeRateLimited:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}
