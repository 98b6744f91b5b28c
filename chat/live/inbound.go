package live

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	// maxInFlight is how many of a socket's commands may wait for the writer
	// before the socket is read no further.
	maxInFlight = 256
	// maxDiscard is the largest message that is refused with the socket left open.
	maxDiscard = 16 << 20
	closely    = 50 * time.Millisecond
)

type errorFrame struct {
	Type            string `json:"type"`
	RoomID          string `json:"roomId,omitempty"`
	ClientMessageID string `json:"clientMessageId,omitempty"`
	*api.Error
}

// readNext answers messages for as long as they follow one another closely. It
// leaves the next to a new goroutine, so that an idle socket does not keep the
// stack that the work grew. The last in that line ends the socket.
func (s *socket) readNext() {
	for busy := true; busy; {
		kind, body, err := s.ws.Reader(context.Background())
		if err == nil {
			err = s.readCommand(kind, body)
		}
		if err != nil {
			s.end()
			return
		}
		s.hub.shed()
		busy, s.answered = time.Since(s.answered) < closely, time.Now()
	}
	go s.readNext()
}

// readCommand answers one message. It fails only if the connection has.
func (s *socket) readCommand(kind websocket.MessageType, body io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(body, httpx.MaxJSON+1))
	if err != nil {
		return err
	}
	var c api.Command
	var refusal error
	switch {
	case len(data) > httpx.MaxJSON:
		refusal = httpx.TooLarge()
	case kind != websocket.MessageText:
		refusal = api.Errorf(api.CodeInvalid, "A command is one JSON object in a text message, not a binary one.")
	default:
		refusal = httpx.Unmarshal(data, &c)
	}
	if refusal != nil {
		c = salvage(data)
	} else {
		refusal = s.handle(&c)
	}
	if refusal != nil {
		s.push(s.errorFrame(&c, refusal))
	}
	_, err = io.Copy(io.Discard, body)
	return err
}

// salvage reads the room and key from as much of a broken command as is JSON,
// so that its error can be matched to it.
func salvage(data []byte) (c api.Command) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return c
	}
	for decoder.More() {
		var value any
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		switch text, _ := value.(string); name {
		case "roomId":
			c.RoomID = text
		case "clientMessageId":
			c.ClientMessageID = text
		}
	}
	return c
}

func (s *socket) errorFrame(c *api.Command, err error) *parcel {
	return frame(errorFrame{"error", c.RoomID, c.ClientMessageID, httpx.Public(s.hub.log, err)})
}

func (s *socket) handle(c *api.Command) error {
	if err := chat.CheckVersion(c.Version); err != nil {
		return err
	}
	var act func(*api.Command) error
	// A socket's commands apply in order, so the writer must be done with the
	// earlier ones before one that it does not handle itself.
	allowed := 0
	switch c.Type {
	case "ping":
		s.push(frameText([]byte(`{"type":"pong"}`)))
		return nil
	case "send", "edit", "delete", "react", "receipt":
		act, allowed = s.submit, maxInFlight-1
	case "typing":
		act, allowed = s.typing, maxInFlight
	case "join", "resume":
		act = s.watch
	case "unsubscribe":
		act = s.unsubscribe
	default:
		return api.Errorf(api.CodeInvalid, "The command type %.40q is unknown.", c.Type)
	}
	if c.RoomID == "" {
		return api.Errorf(api.CodeInvalid, "The %s command needs a roomId.", c.Type)
	}
	if err := s.hub.chat.Allow(s.session.ActorID); err != nil {
		return err
	}
	if !s.awaitInFlight(allowed) {
		return nil
	}
	return act(c)
}

// awaitInFlight waits until at most n commands are unanswered. It reports false
// if the socket is closing, and so takes no more.
func (s *socket) awaitInFlight(n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.inFlight > n && s.closing == nil {
		s.changed.Wait()
	}
	return s.closing == nil
}

func (s *socket) submit(c *api.Command) error {
	answer := func(ack api.Ack, err error) {
		var frames []*parcel
		if err != nil {
			frames = append(frames, s.errorFrame(c, err))
		} else if chat.MakesEvent(c.Type) {
			frames = append(frames, frame(ack))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inFlight--
		s.enqueue(frames...)
		s.changed.Broadcast()
	}
	s.mu.Lock()
	s.inFlight++
	s.mu.Unlock()
	if err := s.hub.chat.Submit(chat.Sender{ActorID: s.session.ActorID, DeviceID: s.session.DeviceID}, *c, answer); err != nil {
		answer(api.Ack{}, err)
	}
	return nil
}

func (s *socket) unsubscribe(c *api.Command) error {
	s.unwatch(c.RoomID)
	s.push(leftFrame(c.RoomID, "unsubscribed"))
	return nil
}

func (s *socket) typing(c *api.Command) error {
	actorID := s.session.ActorID
	if !s.watches(c.RoomID) {
		err := s.read(func(ctx context.Context) error {
			_, err := roomlog.MemberHead(s.hub.db.With(ctx), c.RoomID, actorID)
			return err
		})
		if err != nil {
			return err
		}
	}
	s.hub.db.Publish(topicTyping, c.RoomID+" "+actorID)
	return nil
}
