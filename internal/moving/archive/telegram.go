package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	maxChats = 50_000
	maxDepth = 100
)

// telegram reads one chat of Telegram Desktop's result.json.
type telegram struct {
	file  File
	zone  *time.Location
	index int
}

func openTelegram(ctx context.Context, c *Chat, o Options) (*telegram, error) {
	t := &telegram{file: c.file, zone: o.Zone}
	chats, err := t.walk(ctx, func(int, *json.Decoder) (bool, error) { return false, nil })
	if err != nil {
		return nil, err
	}
	if len(chats) == 0 {
		return nil, noChat(nil)
	}
	if t.index, err = choose(chats, o.Chat); err != nil {
		return nil, err
	}
	c.Name = cmp.Or(chats[t.index].Name, c.Name)
	return t, nil
}

func (t *telegram) each(ctx context.Context, s *Summary, use func(Message) error) error {
	_, err := t.walk(ctx, func(chat int, from *json.Decoder) (bool, error) {
		if chat != t.index {
			if chat > t.index {
				return false, errEnough
			}
			return false, nil
		}
		var record telegramRecord
		if err := from.Decode(&record); err != nil {
			return true, err
		}
		if record.Type == "service" {
			s.Notices++
			return true, nil
		}
		m, zoneless, err := record.message(t.zone)
		if err != nil {
			return true, refuse("import_damaged", "%s, message %s: %v.", t.file.Path, record.ID, err)
		}
		s.Zoneless = s.Zoneless || zoneless
		return true, use(m)
	})
	return err
}

// walk lists the file's chats. At each entry of one it calls visit, which
// either decodes the entry or says that it did not.
func (t *telegram) walk(ctx context.Context, visit func(chat int, from *json.Decoder) (taken bool, err error)) ([]Choice, error) {
	w := walker{ctx: ctx, file: t.file, visit: visit}
	err := t.file.readText(func(text io.Reader) error {
		w.text = text
		w.Decoder = json.NewDecoder(&w)
		return w.chat(0)
	})
	_, malformed := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, errEnough):
		err = nil
	case malformed || mistyped || errors.Is(err, errShape) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = refuse("import_damaged", "%s is damaged or cut short near byte %d: %v. Let Telegram finish the export.", t.file.Path, w.InputOffset(), err)
	}
	return w.chats, err
}

var errShape = errors.New("it is not laid out as Telegram's export is")

// walker goes through the JSON by tokens, so that it holds one value at a time.
type walker struct {
	*json.Decoder
	ctx   context.Context
	file  File
	text  io.Reader
	read  int64
	visit func(int, *json.Decoder) (bool, error)
	chats []Choice
}

// Read feeds the Decoder, which would otherwise hold a value of any size.
func (w *walker) Read(p []byte) (int, error) {
	if w.read-w.InputOffset() > maxRecord {
		return 0, tooLong(w.file, fmt.Sprint("byte ", w.InputOffset()))
	}
	n, err := w.text.Read(p)
	w.read += int64(n)
	return n, cmp.Or(w.ctx.Err(), err)
}

// within calls each for every element of an array, or after every key of an object.
func (w *walker) within(open json.Delim, each func(key string) error) error {
	token, err := w.Token()
	if err != nil || token != open {
		return cmp.Or(err, errShape)
	}
	for w.More() {
		if open == '{' {
			if token, err = w.Token(); err != nil {
				return err
			}
		}
		key, _ := token.(string)
		if err := each(key); err != nil {
			return err
		}
	}
	_, err = w.Token()
	return err
}

// chat reads an object that is a chat, or that holds a list of them.
func (w *walker) chat(depth int) error {
	var id, name scalar
	entries := -1
	err := w.within('{', func(key string) error {
		switch {
		case key == "id":
			return w.Decode(&id)
		case key == "name":
			return w.Decode(&name)
		case key == "messages":
			entries = 0
			return w.within('[', func(string) error {
				entries++
				if taken, err := w.visit(len(w.chats), w.Decoder); taken || err != nil {
					return err
				}
				return w.Decode(&struct{}{})
			})
		case depth == 0 && (key == "chats" || key == "left_chats"):
			return w.chat(1)
		case depth == 1 && key == "list":
			return w.within('[', func(string) error { return w.chat(2) })
		}
		return w.skip()
	})
	if entries >= 0 {
		w.chats = append(w.chats, Choice{cmp.Or(OneLine(string(id)), fmt.Sprint("#", len(w.chats)+1)), OneLine(string(name)), entries})
	}
	if len(w.chats) > maxChats {
		return errShape
	}
	return err
}

func (w *walker) skip() error {
	for depth := 0; depth < maxDepth; {
		token, err := w.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
	return errShape
}
