package httpx

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/hagaki/hagaki/api"
)

// WatchBody makes r.Body fail with a retryable *api.Error once the caller has
// sent nothing for patience. A large body on a slow link may take as long as it needs.
func WatchBody(w http.ResponseWriter, r *http.Request, patience time.Duration) {
	r.Body = watchedBody{r.Body, http.NewResponseController(w), patience}
}

type watchedBody struct {
	io.ReadCloser
	control  *http.ResponseController
	patience time.Duration
}

func (b watchedBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(b.patience)) // A recorder has no deadlines.
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// The deadline stays, or the server would wait for the rest before it answered.
		return n, api.Errorf(api.CodeUnavailable, "The upload sent nothing for %s. Try again.", b.patience)
	}
	// Left set, it would cancel the request's context while the handler works.
	_ = b.control.SetReadDeadline(time.Time{})
	return n, err
}
