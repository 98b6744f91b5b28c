package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hagaki/hagaki/bench/internal/socket"
)

// store is a Hagaki data folder, and who and what is in it.
type store struct {
	dir    string
	flags  []string // that name its database, if that is not SQLite
	admin  string   // the token of the one who makes the rooms, and does nothing else
	tokens []string // by person
	rooms  []string // IDs
}

// hagaki is a running server.
type hagaki struct {
	*server
	store
}

// command runs the binary with none of the caller's own settings, which might name a real server's data.
func (st store) command(s *stage, args ...string) *exec.Cmd {
	cmd := exec.Command(s.Hagaki, slices.Concat(args, []string{"--data", st.dir}, st.flags)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HAGAKI_") })
	return cmd
}

// serve starts a server on the store. With no grace time, the outbox is worked inside the measurement.
func (st store) serve(s *stage, flags ...string) (*hagaki, error) {
	v, err := s.start(func(address, debug string) *exec.Cmd {
		return st.command(s, append([]string{
			"serve", "--listen", address, "--metrics-listen", debug, "--no-rate-limit", "--push-grace", "0s",
		}, flags...)...)
	})
	if err != nil {
		return nil, err
	}
	h := &hagaki{v, st}
	v.profile, v.catchUp = s.Profiles != "", h.awaitIndex
	return h, v.awaitReady("http://" + v.address)
}

// awaitIndex returns once the search index has every message.
func (h *hagaki) awaitIndex() error {
	for {
		metrics, err := h.fetch(http.MethodGet, h.debug+"/metrics", "", nil)
		if err != nil || bytes.Contains(metrics, []byte("\nhagaki_search_unindexed_events 0\n")) {
			return err
		}
		if err := h.stage.sleep(250 * time.Millisecond); err != nil {
			return err
		}
	}
}

// clone copies a store that is not in use.
func (st store) clone(s *stage) (_ store, err error) {
	original := os.DirFS(st.dir)
	if st.dir, err = os.MkdirTemp(s.Dir, "data"); err != nil {
		return st, err
	}
	if err := os.CopyFS(st.dir, original); err != nil {
		return st, err
	}
	syscall.Sync() // or the disk would be writing the copy during a measurement
	return st, nil
}

// serveCopy starts a server on a clone, so that every round starts alike.
func (st store) serveCopy(s *stage, flags ...string) (*hagaki, error) {
	st, err := st.clone(s)
	if err != nil {
		return nil, err
	}
	return st.serve(s, flags...)
}

// populate starts a server on a new store, where each person has an account and a session, and
// is a member of room number person/roomSize.
func populate(s *stage, people, roomSize int, database ...string) (*hagaki, error) {
	dir, err := os.MkdirTemp(s.Dir, "data")
	if err != nil {
		return nil, err
	}
	const password = "a password for the benchmark"
	st := store{dir: dir, flags: database, tokens: make([]string, people)}
	add := st.command(s, "user", "add", "operator", "--admin", "--password-stdin")
	add.Stdin = strings.NewReader(password)
	if out, err := add.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("hagaki user add: %w: %s", err, out)
	}
	h, err := st.serve(s)
	if err != nil {
		return nil, err
	}
	var admin struct{ Token string }
	if err := h.call(http.MethodPost, "/sessions", "", object{"username": "operator", "password": password}, &admin); err != nil {
		return nil, err
	}
	h.admin = admin.Token
	// Bots' accounts cost no password hash, and are authorized like anyone's.
	err = s.each(people, setUpAtOnce, func(person int) error {
		var bot struct{ Token string }
		err := h.call(http.MethodPost, "/admin/bots", h.admin, object{"username": username(person)}, &bot)
		h.tokens[person] = bot.Token
		return err
	})
	for first := 0; first < people && err == nil; first += roomSize {
		err = h.addRoom(first, min(first+roomSize, people))
	}
	return h, err
}

// template is populate for a store whose copies the rounds will serve.
func template(s *stage, people, roomSize int) (store, error) {
	h, err := populate(s, people, roomSize)
	if err != nil {
		return store{}, err
	}
	h.Stop()
	return h.store, nil
}

type object = map[string]any

func username(person int) string { return fmt.Sprintf("person%d", person) }

// addRoom makes a room of the people from first up to end.
func (h *hagaki) addRoom(first, end int) error {
	var members []string
	for person := first; person < end; person++ {
		members = append(members, username(person))
	}
	var room struct{ RoomID string }
	err := h.call(http.MethodPost, "/rooms", h.admin, object{"name": fmt.Sprintf("Room %d", len(h.rooms)), "members": members}, &room)
	h.rooms = append(h.rooms, room.RoomID)
	return err
}

func (h *hagaki) url(path string) string { return "http://" + h.address + "/api/v1" + path }

func (h *hagaki) call(method, path, token string, body, answer any) error {
	data, err := h.fetch(method, h.url(path), token, body)
	if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

func (h *hagaki) process() *server { return h.server }

func (h *hagaki) dial(person, buffer int) (*socket.Conn, error) {
	return socket.Dial(h.stage.ctx, h.address, h.tokens[person], buffer)
}

var (
	joinedFrame   = []byte(`"type":"joined"`)
	presenceFrame = []byte(`"type":"presence"`)
	ackFrame      = []byte(`"type":"ack"`)
	errorFrame    = []byte(`"type":"error"`)
)

func (h *hagaki) join(c *socket.Conn, room int) error {
	_, err := exchange(c, fmt.Appendf(nil, `{"version":1,"type":"join","roomId":%q}`, h.rooms[room]), joinedFrame, errorFrame)
	return err
}

func (*hagaki) awaitPresence(c *socket.Conn, people int) error {
	for {
		frame, err := c.Read()
		if err != nil || bytes.Contains(frame, presenceFrame) && bytes.Count(frame, []byte(`"person`)) == people {
			return err
		}
	}
}

func (h *hagaki) sendCommand(room, n int, text string) []byte {
	return fmt.Appendf(nil, `{"version":1,"type":"send","roomId":"%s","clientMessageId":"key-%d","text":"%s"}`, h.rooms[room], n, text)
}

func (h *hagaki) acks(frame []byte) (int, error) { return countIn(frame, ackFrame, errorFrame) }

// sender returns a socket's way to send, one message at a time, to some rooms in turn.
func (h *hagaki) sender(person int, rooms ...int) (sender, error) {
	c, err := h.dial(person, smallBuffer)
	return func(key int, text string) (a ack, err error) {
		frame, err := exchange(c, h.sendCommand(rooms[key%len(rooms)], key, text), ackFrame, errorFrame)
		if err == nil {
			err = json.Unmarshal(frame, &a)
		}
		return a, err
	}, err
}

// exchange writes a command and reads up to the frame that holds want.
func exchange(c *socket.Conn, command, want, refusal []byte) ([]byte, error) {
	if err := c.Write(command); err != nil {
		return nil, err
	}
	for {
		frame, err := c.Read()
		if err != nil {
			return nil, err
		}
		if n, err := countIn(frame, want, refusal); n > 0 || err != nil {
			return frame, err
		}
	}
}

func countIn(frame, want, refusal []byte) (int, error) {
	if bytes.Contains(frame, refusal) {
		return 0, fmt.Errorf("refused: %.300s", frame)
	}
	return bytes.Count(frame, want), nil
}
