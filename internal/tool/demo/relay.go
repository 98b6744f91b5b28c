package demo

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
)

var errCut = errors.New("the connection was cut on purpose")

// relay stands between a browser's socket and the server's, as a network does.
// It changes no frame, but counts the sends, and can fail at the worst moment.
type relay struct {
	board           *board
	browser, server *websocket.Conn
	// doomed is the clientMessageId whose ack is to be lost.
	doomed atomic.Pointer[string]
}

// relaySocket expects the request to carry credentials already.
func (d *demo) relaySocket(w http.ResponseWriter, r *http.Request) error {
	credentials := http.Header{"Authorization": r.Header["Authorization"], "Cookie": r.Header["Cookie"]}
	//nolint:bodyclose // Dial owns the answer's body.
	server, _, err := websocket.Dial(r.Context(), d.node.URL()+"/chat", &websocket.DialOptions{HTTPClient: d.self, HTTPHeader: credentials})
	if err != nil {
		return err
	}
	defer func() { _ = server.CloseNow() }()
	d.running.Add(1)
	defer d.running.Done()
	browser, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // Accept has answered.
	}
	// Past its own limit the server explains the refusal, so let it see a little more.
	browser.SetReadLimit(2 * httpx.MaxJSON)
	server.SetReadLimit(-1)
	(&relay{board: d.board, browser: browser, server: server}).run(r.Context())
	return nil
}

func (l *relay) run(ctx context.Context) {
	var up sync.WaitGroup
	up.Go(func() { hangUp(l.server, l.carryCommands(ctx)) })
	hangUp(l.browser, l.carryAnswers(ctx))
	up.Wait()
}

// hangUp passes on a close frame. Any other ending drops the TCP connection without one.
func hangUp(socket *websocket.Conn, why error) {
	if closed, ok := errors.AsType[websocket.CloseError](why); ok {
		_ = socket.Close(closed.Code, closed.Reason)
	}
	_ = socket.CloseNow()
}

func (l *relay) carryCommands(ctx context.Context) error {
	for {
		kind, frame, err := l.browser.Read(ctx)
		if err != nil {
			return err
		}
		var command api.Command
		if json.Unmarshal(frame, &command) == nil && command.Type == "send" {
			l.board.update(func(s *state) {
				s.Requests++
				if s.Stage == stageArmed {
					l.doomed.CompareAndSwap(nil, &command.ClientMessageID)
				}
			})
		}
		if err := l.server.Write(ctx, kind, frame); err != nil {
			return err
		}
	}
}

// carryAnswers holds everything back once a doomed command is on its way: its
// event may come before its ack, and would tell the browser just as much.
func (l *relay) carryAnswers(ctx context.Context) error {
	var held [][]byte
	for {
		_, frame, err := l.server.Read(ctx)
		if err != nil {
			return err
		}
		var answer api.Ack
		_ = json.Unmarshal(frame, &answer) // Any other frame has another type.
		doomed := l.doomed.Load()
		answered := doomed != nil && answer.ClientMessageID == *doomed
		switch {
		case answered && answer.Type == "ack":
			l.board.update(func(s *state) { s.Stage = stageCut })
			return errCut
		case answered && answer.Type == "error":
			l.doomed.Store(nil) // A refusal is no ack, so the switch stays on.
		case answer.Type == "ack":
			l.board.update(func(s *state) {
				if answer.Duplicate && s.Stage == stageCut {
					s.Stage = stageRepeated
				}
			})
		}
		if held = append(held, frame); doomed != nil && l.doomed.Load() != nil {
			continue
		}
		for _, frame := range held {
			if err := l.browser.Write(ctx, websocket.MessageText, frame); err != nil {
				return err
			}
		}
		held = nil
	}
}
