package moving

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/moving/archive"
	"github.com/hagaki/hagaki/internal/moving/importer"
)

// An export stays in the browser, and the server reads what it needs of it over
// a socket. So a preview of gigabytes takes only their list and the chat's text,
// and no photo is ever at rest on the server with its location.

const (
	// maxRequest holds a list of archive.MaxFiles.
	maxRequest = 24 << 20
	// patience is how long the app may take to send one frame.
	patience = 2 * time.Minute
)

// importRequest is a socket's first frame. Without a Room, it asks only what the export holds.
type importRequest struct {
	// Files is one ZIP or chat file or, if Folder names one, a folder's.
	Files []struct {
		Path string
		Size int64
	}
	Folder, TimeZone, DateOrder, Chat, Room string
}

// frame is what the server sends. The last one is a summary, a question, a report or an error.
type frame struct {
	Type string `json:"type"`
	*span
	Done     *int64            `json:"done,omitempty"`
	Summary  *archive.Summary  `json:"summary,omitempty"`
	Question *archive.Question `json:"question,omitempty"`
	Report   *importer.Report  `json:"report,omitempty"`
	Error    *api.Error        `json:"error,omitempty"`
}

func (s *Service) importChat(w http.ResponseWriter, r *http.Request) error {
	caller := auth.From(r.Context())
	if caller.Bot {
		return api.Errorf(api.CodeForbidden, "A bot cannot make a room.").Because("bot_cannot")
	}
	if r.Header.Get("Upgrade") == "" {
		return api.Errorf(api.CodeInvalid, "This is a WebSocket. Programs import with POST /rooms/{roomId}/import.")
	}
	// The server's guard has judged the origin, knowing the public URL.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil //nolint:nilerr // Accept has answered.
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer s.auth.OnEnd(caller.ID, cancel)()

	last, err := s.serveImport(ctx, conn, caller.ActorID)
	if question, asked := errors.AsType[*archive.Question](err); asked {
		last = frame{Type: "question", Question: question}
	} else if errors.Is(err, errAppGone) || ctx.Err() != nil {
		return nil
	} else if err != nil {
		last = frame{Type: "error", Error: httpx.Public(s.log, err)}
	}
	if send(ctx, conn, last) == nil {
		_ = conn.Close(websocket.StatusNormalClosure, "") // The app has all that it needs.
	}
	return nil
}

func send(ctx context.Context, conn *websocket.Conn, f frame) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if wsjson.Write(ctx, conn, f) != nil {
		return errAppGone
	}
	return nil
}

func receive(ctx context.Context, conn *websocket.Conn, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn.SetReadLimit(limit)
	_, data, err := conn.Read(ctx)
	if errors.Is(err, websocket.ErrMessageTooBig) {
		return nil, archive.TooManyFiles()
	}
	if err != nil {
		return nil, errAppGone
	}
	return data, nil
}

func (s *Service) serveImport(ctx context.Context, conn *websocket.Conn, actorID string) (frame, error) {
	end, err := s.imports.take(actorID)
	if err != nil {
		return frame{}, err
	}
	defer end()
	data, err := receive(ctx, conn, maxRequest)
	if err != nil {
		return frame{}, err
	}
	// Decoding makes room for every element, however short.
	if bytes.Count(data, []byte(",")) > 3*archive.MaxFiles {
		return frame{}, archive.TooManyFiles()
	}
	var asked importRequest
	if json.Unmarshal(data, &asked) != nil || len(asked.Files) == 0 {
		return frame{}, api.Errorf(api.CodeInvalid, `The first frame is a JSON object with "files".`)
	}
	zone, err := zoneNamed(asked.TimeZone)
	if err != nil {
		return frame{}, err
	}

	// Progress also keeps a proxy from closing the socket while a long clip is cleaned.
	var done atomic.Int64
	var reporting sync.WaitGroup
	working, stop := context.WithCancel(ctx)
	defer reporting.Wait()
	defer stop()
	reporting.Go(func() {
		for bell.Sleep(working, time.Second/2) {
			if send(ctx, conn, frame{Type: "progress", Done: new(done.Load())}) != nil {
				stop()
			}
		}
	})

	bundle, err := (&remote{ctx: working, conn: conn}).bundle(asked)
	if err != nil {
		return frame{}, err
	}
	chat, err := archive.Read(working, bundle, archive.Options{Zone: zone, DateOrder: asked.DateOrder, Chat: asked.Chat})
	if err != nil {
		return frame{}, err
	}
	if asked.Room == "" {
		return frame{Type: "summary", Summary: &chat.Summary}, nil
	}
	job := importer.Job{Chat: chat, Room: asked.Room, Progress: func(messages int) { done.Store(int64(messages)) }}
	report, err := importer.Run(working, member{s, actorID}, job)
	return frame{Type: "report", Report: &report}, err
}
