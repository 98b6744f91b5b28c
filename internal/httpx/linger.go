package httpx

import (
	"io"
	"net/http"
	"time"
)

const lingerTime = 5 * time.Second

// closeAfterLargeBody marks the refusal of a body that may still be arriving.
func closeAfterLargeBody(w http.ResponseWriter, r *http.Request) {
	if r.ProtoMajor == 1 && (r.ContentLength < 0 || r.ContentLength > smallBody) {
		w.Header().Set("Connection", "close")
	}
}

// Linger sends the refusal of a large body at once, and then discards the body
// for a few seconds before the connection closes. A proxy or client that is
// still writing when it closes reports a broken connection, not the refusal.
func Linger(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := r.Body
		next.ServeHTTP(w, r)
		if w.Header().Get("Connection") != "close" {
			return
		}
		control := http.NewResponseController(w)
		if control.EnableFullDuplex() == nil && control.SetReadDeadline(time.Now().Add(lingerTime)) == nil && control.Flush() == nil {
			_, _ = io.Copy(io.Discard, body)
		}
	})
}
