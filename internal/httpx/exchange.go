package httpx

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
)

// longAgo is a deadline that ends a read or a write at once.
var longAgo = time.Unix(1, 0)

// An exchange is a request and its answer under a guard. Each wait for the
// client has a deadline, and can be cut short to make room for others.
//
// Setting a deadline fails only on a connection that is closed, where the read
// or write fails too, or on a test's recorder.
type exchange struct {
	http.ResponseWriter
	guard           *guard
	control         *http.ResponseController
	request, answer charge

	// The handler's own deadlines, which count where they are the earlier.
	readBy, writeBy time.Time
	// unread is set while net/http would wait for the rest of an HTTP/1 body.
	unread bool
	// keeps is how much more of the body the handler may hold. It streams the rest.
	keeps int64
	// broken is why no more of the body will be read.
	broken error

	begun, hijacked bool
}

func newExchange(g *guard, w http.ResponseWriter, r *http.Request) *exchange {
	return &exchange{
		ResponseWriter: w, guard: g, control: http.NewResponseController(w),
		request: charge{pool: g.requests}, answer: charge{pool: g.answers},
		unread: r.ProtoMajor == 1 && r.ContentLength != 0, keeps: MaxJSON,
	}
}

// exchangeOf returns the exchange beneath w, or nil outside a guard.
func exchangeOf(w http.ResponseWriter) *exchange {
	for {
		switch layer := w.(type) {
		case *exchange:
			return layer
		case interface{ Unwrap() http.ResponseWriter }:
			w = layer.Unwrap()
		default:
			return nil
		}
	}
}

func (x *exchange) take(c *charge, n int64) bool {
	taken := c.take(n)
	if !taken {
		x.guard.refused.Inc()
	}
	return taken
}

func (x *exchange) release() {
	x.request.release()
	x.answer.release()
}

func (x *exchange) cutReading() {
	x.guard.cut.Inc()
	_ = x.control.SetReadDeadline(longAgo)
}

func (x *exchange) cutOff() {
	x.cutReading()
	_ = x.control.SetWriteDeadline(longAgo)
}

func (x *exchange) deadline(own time.Time) time.Time {
	if stalled := time.Now().Add(x.guard.patience); own.IsZero() || stalled.Before(own) {
		return stalled
	}
	return own
}

// Unwrap and the two deadlines are for http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) SetReadDeadline(t time.Time) error {
	if x.broken != nil {
		return x.broken
	}
	x.readBy = t
	return x.control.SetReadDeadline(t)
}

func (x *exchange) SetWriteDeadline(t time.Time) error {
	x.writeBy = t
	return x.control.SetWriteDeadline(t)
}

// body is an exchange's request body.
type body struct {
	*exchange
	io.ReadCloser
}

func (b body) Read(p []byte) (int, error) {
	if b.broken != nil {
		return 0, b.broken
	}
	_ = b.control.SetReadDeadline(b.deadline(b.readBy))
	b.request.wait(0, b.cutReading)
	n, err := b.ReadCloser.Read(p)
	switch wasCut := b.request.resume(); {
	case wasCut || !b.keep(n):
		b.abandonBody()
		return 0, b.broken
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.abandonBody()
		b.broken = stalled()
		return n, b.broken
	case err != nil:
		b.unread = false
	}
	// Left set, it would cancel the request's context while the handler works.
	_ = b.control.SetReadDeadline(time.Time{})
	return n, err
}

func stalled() error {
	return api.Errorf(api.CodeUnavailable, "The request's body stopped arriving. Try again.").Because("body_stalled")
}

// keep charges n more bytes of the body, twice over, since it is parsed into a
// copy. What follows the answer is dropped.
func (x *exchange) keep(n int) bool {
	kept := min(int64(n), x.keeps)
	x.keeps -= kept
	return kept == 0 || x.begun || x.take(&x.request, 2*kept)
}

// abandonBody keeps anyone from waiting for more of the body, net/http included.
func (x *exchange) abandonBody() {
	x.broken = Busy()
	if x.unread {
		x.unread = false
		x.Header().Set("Connection", "close")
		_ = x.control.SetReadDeadline(longAgo)
	}
}

// send runs one write to the client.
func (x *exchange) send(write func() error) error {
	if x.unread && !x.begun {
		// Before it sends the head, net/http discards what is left of the body.
		_ = x.control.SetReadDeadline(x.deadline(x.readBy))
	}
	x.begun = true
	_ = x.control.SetWriteDeadline(x.deadline(x.writeBy))
	x.request.wait(readerGrace, x.cutOff)
	x.answer.wait(readerGrace, x.cutOff)
	err := write()
	if request, answer := x.request.resume(), x.answer.resume(); request || answer {
		return os.ErrDeadlineExceeded
	}
	// Left set, it would end an HTTP/2 stream that has nothing to say.
	_ = x.control.SetWriteDeadline(x.writeBy)
	return err
}

func (x *exchange) Write(p []byte) (sent int, err error) {
	for first := true; err == nil && (first || sent < len(p)); first = false {
		err = x.send(func() error {
			n, err := x.ResponseWriter.Write(p[sent:min(sent+piece, len(p))])
			sent += n
			return err
		})
	}
	return sent, err
}

// ReadFrom lets the kernel send a file by itself, piece by piece.
func (x *exchange) ReadFrom(from io.Reader) (sent int64, err error) {
	direct, able := x.ResponseWriter.(io.ReaderFrom)
	part, limited := from.(*io.LimitedReader)
	if limited {
		_, limited = part.R.(*os.File)
	}
	if !able || !limited {
		return io.Copy(struct{ io.Writer }{x}, from)
	}
	for n := int64(1); err == nil && n > 0 && part.N > 0; {
		err = x.send(func() (err error) {
			n, err = direct.ReadFrom(io.LimitReader(part.R, min(part.N, 2*piece)))
			sent, part.N = sent+n, part.N-n
			return err
		})
	}
	return sent, err
}

func (x *exchange) Flush() { _ = x.FlushError() }

func (x *exchange) FlushError() error {
	if strings.HasPrefix(x.Header().Get("Content-Type"), "text/event-stream") {
		x.release() // Like sockets, these last, and have a cap for each person.
	}
	return x.send(x.control.Flush)
}

func (x *exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := x.control.Hijack()
	if x.hijacked = err == nil; x.hijacked {
		x.release()
	}
	return conn, buffered, err
}

// finish bounds what net/http does once the handler has returned: it waits for
// the rest of the body, and then writes the end of the answer.
func (x *exchange) finish(r *http.Request) {
	if x.hijacked {
		return
	}
	// A client that expects "100 Continue" has sent no body, and reading would ask for it.
	if x.unread && r.Header.Get("Expect") == "" && x.Header().Get("Connection") != "close" {
		x.begun, x.readBy = true, time.Now().Add(lingerTime)
		_, _ = io.CopyN(io.Discard, body{x, r.Body}, 2*MaxJSON)
	}
	if x.unread {
		x.abandonBody()
	}
	_ = x.control.SetWriteDeadline(x.deadline(x.writeBy))
}
