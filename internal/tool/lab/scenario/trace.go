package scenario

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// titleLines is how far down the header may be.
	titleLines = 50
	// lull is the silence that ends a conversation in a trace.
	lull = 30 * time.Minute
)

var required = []string{"time", "room", "sender", "text"}

type row struct {
	line                     int
	when, room, sender, text string
	photo                    bool
	at                       time.Time
}

func (s *Scenario) readTrace(text string) error {
	rows, err := readRows(text)
	if err != nil {
		return err
	}
	if err := readTimes(rows, s.Traffic.dateOrder); err != nil {
		return err
	}
	// The order is total, so that the file's own order makes no difference.
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.room, b.room), cmp.Compare(a.sender, b.sender), cmp.Compare(a.text, b.text))
	})
	first, last := rows[0], rows[len(rows)-1]
	if last.at.Sub(first.at) > maxTraceSpan {
		return atLine(last.line, "%q is more than the limit of %d days after %q on line %d", last.when, maxTraceSpan/Day, first.when, first.line)
	}
	peopleListed, roomsListed := s.People != nil, s.Rooms != nil
	previous := map[int]Message{}
	for i, r := range rows {
		m := Message{At: r.at.Sub(first.at), Conversation: i, Text: r.text, Photo: r.photo || r.text == ""}
		if m.Room, m.Sender, err = s.place(r, peopleListed, roomsListed); err != nil {
			return atLine(r.line, "%w", err)
		}
		if before, ok := previous[m.Room]; ok && m.At-before.At < lull {
			m.Conversation = before.Conversation
		}
		m.Language = cmp.Or(languageOf(m.Text), s.People[m.Sender].Language)
		previous[m.Room], s.Trace = m, append(s.Trace, m)
	}
	s.imitateTrace()
	return nil
}

// imitateTrace makes generated traffic resemble the trace, for the attacker to practise on.
func (s *Scenario) imitateTrace() {
	s.Traffic.Days = min(int(s.Span()/Day)+1, maxDays)
	started, lastAt := make([]float64, len(s.Rooms)), make([]time.Duration, len(s.Rooms))
	var conversations, pauses float64
	for i, m := range s.Trace {
		if m.Conversation == i {
			started[m.Room]++
			conversations++
		} else {
			pauses += float64(m.At - lastAt[m.Room])
		}
		lastAt[m.Room] = m.At
	}
	s.Traffic.Messages = float64(len(s.Trace)) / conversations
	s.Traffic.Gap = max(time.Second, time.Duration(pauses/max(1, float64(len(s.Trace))-conversations)))
	for i := range s.Rooms {
		s.Rooms[i].Conversations = max(started[i], 1) / (max(s.Span().Hours(), 6) / 24)
	}
}

// place finds a row's room and sender. What the scenario does not list comes from the trace.
func (s *Scenario) place(r row, peopleListed, roomsListed bool) (room, sender int, err error) {
	const remedy = "add it, or remove people and rooms from the scenario to take them from the trace"
	room, sender = s.room(r.room), s.person(r.sender)
	switch {
	case sender < 0 && peopleListed:
		return 0, 0, fmt.Errorf("the scenario has no person %q: %s", r.sender, remedy)
	case room < 0 && roomsListed:
		return 0, 0, fmt.Errorf("the scenario has no room %q: %s", r.room, remedy)
	case sender < 0:
		sender, err = s.addPerson(r.sender)
	}
	if room < 0 && err == nil {
		room, err = s.addRoom(r.room)
	}
	if err != nil || slices.Contains(s.Rooms[room].Members, sender) {
		return room, sender, err
	}
	if roomsListed {
		return 0, 0, fmt.Errorf("the scenario's room %q has no member %q: %s", r.room, r.sender, remedy)
	}
	s.Rooms[room].Members = append(s.Rooms[room].Members, sender)
	return room, sender, nil
}

// languageOf goes by script alone. It is "" for a text with no letters.
func languageOf(text string) (language string) {
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Han):
			return "ja"
		case unicode.Is(unicode.Cyrillic, r):
			return "ru"
		case unicode.IsLetter(r):
			language = "en"
		}
	}
	return language
}

func newCSV(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// header is the row that names the columns.
type header struct {
	line      int
	separator rune
	names     []string
	// below is the text after it.
	below string
}

// findHeader takes the first line that names the columns, under any separator.
func findHeader(text string) (header, error) {
	nearest, missing := 0, required
	for line := 1; line <= titleLines && text != ""; line++ {
		var this string
		this, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			names, _ := newCSV(this, separator).Read() // What does not parse is no header.
			for i := range names {
				names[i] = keyword(names[i])
			}
			absent := slices.DeleteFunc(slices.Clone(required), func(want string) bool { return slices.Contains(names, want) })
			if len(absent) == 0 {
				return header{line, separator, names, text}, nil
			}
			if len(absent) < len(missing) {
				nearest, missing = line, absent
			}
		}
	}
	const want = "a trace needs a header with the columns time, room, sender and text"
	if nearest > 0 {
		return header{}, atLine(nearest, "there is no column named %s: %s", strings.Join(missing, " or "), want)
	}
	return header{}, fmt.Errorf("none of the first %d lines names the columns: %s", titleLines, want)
}

func readRows(text string) (rows []row, err error) {
	h, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	for i, name := range h.names {
		if slices.Contains(required, name) && slices.Index(h.names, name) != i {
			return nil, atLine(h.line, "two columns are named %s", name)
		}
	}
	for records := newCSV(h.below, h.separator); ; {
		cells, err := records.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, atLine(h.line+broken.StartLine, `a quote is misplaced or never closed: put the whole text in quotes, and write " inside it as ""`)
		} else if errors.Is(err, io.EOF) {
			break
		}
		line, _ := records.FieldPos(0)
		if line += h.line; blank(cells) {
			continue
		}
		r, err := h.read(cells)
		if err != nil {
			return nil, atLine(line, "%w", err)
		}
		if r.line = line; len(rows) == maxTraceRows {
			return nil, atLine(line, "a trace may have at most %d messages", maxTraceRows)
		}
		rows = append(rows, r)
	}
	if len(rows) == 0 {
		return nil, atLine(h.line, "there are no messages below the header")
	}
	return rows, nil
}

func blank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

func (h header) read(cells []string) (r row, err error) {
	named := len(h.names)
	for h.names[named-1] == "" {
		named--
	}
	if len(cells) > len(h.names) && !blank(cells[named:]) {
		return r, fmt.Errorf("there are more cells than columns: put quotes around a text that has %q in it", h.separator)
	}
	for _, name := range required {
		if slices.Index(h.names, name) >= len(cells) {
			return r, fmt.Errorf("the row ends before its %s column", name)
		}
	}
	cell := func(name string) string {
		if i := slices.Index(h.names, name); i >= 0 && i < len(cells) {
			return strings.TrimSpace(cells[i])
		}
		return ""
	}
	r.when, r.text = tidy(cell("time")), norm.NFC.String(cell("text"))
	if date := cell("date"); date != "" && clockAlone.MatchString(r.when) {
		r.when = tidy(date) + " " + r.when
	}
	switch photo := keyword(cell("photo")); photo {
	case "1", "yes", "true", "y", "x":
		r.photo = true
	case "", "0", "no", "false", "n":
	default:
		return r, fmt.Errorf("photo must be yes or no, not %.40q", photo)
	}
	if r.room, err = cleanName("room", cell("room")); err == nil {
		r.sender, err = cleanName("sender", cell("sender"))
	}
	return r, err
}
