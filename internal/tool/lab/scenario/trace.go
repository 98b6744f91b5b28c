package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// lull is the silence that ends a conversation in a trace.
const lull = 30 * time.Minute

var (
	traceColumns = [][]string{
		{"time", "timestamp", "unixts", "datetime", "date"},
		{"room", "recipient", "receiver", "target", "dst", "to"},
		{"sender", "source", "src", "from"},
	}
	// synonyms are what public data sets call our columns.
	synonyms = map[string]string{
		"timestamp": "time", "unixts": "time", "datetime": "time", "date": "time", "source": "sender", "src": "sender", "from": "sender",
		"receiver": "recipient", "target": "recipient", "dst": "recipient", "to": "recipient",
	}

	// An edge list has no header: a line is sender, recipient and a number for the time.
	comments = regexp.MustCompile(`^(?:[ \t]*(?:[#%].*)?\n)*`)
	edge     = regexp.MustCompile(`^ *[^\s,;:]+(?:[ \t,;]+[^\s,;:]+)+[ \t,;]+[\d.]+\s*$`)
)

type row struct {
	line int
	// A row has a room or a recipient.
	when, room, recipient, sender, text string
	photo                               bool
	at                                  time.Time
}

// firstRow returns the first line that is no comment, and the comments above it.
func firstRow(text string) (line, above string) {
	above = comments.FindString(text)
	line, _, _ = strings.Cut(text[len(above):], "\n")
	return strings.TrimSpace(line), above
}

// startsAsEdgeList leaves it to the file's reader to say what is wrong with it.
func startsAsEdgeList(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // A pipe can be read only once.
		return false
	}
	text, _ := ReadText(path, maxTraceBytes)
	line, _ := firstRow(text)
	return edge.MatchString(line)
}

// traceSheet finds a trace's columns: in its header or, if it has none, in the scenario.
func (t Traffic) traceSheet(text string) (*sheet, error) {
	s, err := findHeader(text, traceColumns)
	line, above := firstRow(text)
	if t.columns == nil && err == nil {
		return s, nil
	} else if t.columns == nil && !edge.MatchString(line) {
		return nil, fmt.Errorf("%w (recipient can stand for room)", err)
	}
	s = &sheet{line: strings.Count(above, "\n"), below: text[len(above):], separator: ' '}
	if i := strings.IndexAny(line, ",;\t"); i >= 0 {
		s.separator = rune(line[i])
	}
	columns := t.columns
	if columns == nil {
		columns = []string{"sender", "recipient", "time"}
		if cells, _ := newCSV(line, s.separator).Read(); len(cells) != len(columns) {
			return nil, atLine(s.line+1, "there is no header, and the columns are not just sender, recipient and time: add a header, or list them as traffic.columns in a scenario")
		}
	}
	if missing := s.name(columns, traceColumns); missing != nil {
		return nil, fmt.Errorf("traffic.columns lacks %s", strings.Join(missing, " and "))
	}
	return s, nil
}

func (t Traffic) readRows(text string) (rows []row, err error) {
	s, err := t.traceSheet(text)
	if err != nil {
		return nil, err
	}
	if slices.Contains(s.names, "text") {
		s.required = append(s.required, "text")
	}
	err = s.each(func(cells Row) error {
		if len(rows) == maxTraceRows {
			return fmt.Errorf("a trace may have at most %d messages", maxTraceRows)
		}
		r, err := readRow(cells)
		rows = append(rows, r)
		return err
	})
	if err == nil && len(rows) == 0 {
		err = atLine(s.line, "there are no messages below the header")
	}
	return rows, err
}

func readRow(cells Row) (r row, err error) {
	r = row{line: cells.Line, when: tidy(cells.Cell("time")), text: norm.NFC.String(cells.Cell("text"))}
	if date := cells.Cell("date"); date != "" && clockAlone.MatchString(r.when) {
		r.when = tidy(date) + " " + r.when
	}
	photo, known := answers[keyword(cells.Cell("photo"))]
	if !known {
		return r, fmt.Errorf("photo must be yes or no, not %.40q", cells.Cell("photo"))
	}
	r.photo = photo || r.text == "" && cells.Has("text")
	if cells.Has("room") {
		r.room, err = cleanName("room", cells.Cell("room"))
	} else if r.recipient, err = cleanName("recipient", cells.Cell("recipient")); strings.Contains(r.recipient, "@") && strings.ContainsAny(r.recipient, ",;") {
		err = errors.New("there are several recipients: give each a row")
	}
	if err == nil {
		r.sender, err = cleanName("sender", cells.Cell("sender"))
	}
	return r, err
}

func (s *Scenario) readTrace(text string) error {
	rows, err := s.Traffic.readRows(text)
	if err != nil {
		return err
	}
	if err := readTimes(rows, s.Traffic.dateOrder, s.Traffic.timeUnit); err != nil {
		return err
	}
	// The order is total, so that the file's own order makes no difference.
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.room, b.room), cmp.Compare(a.recipient, b.recipient),
			cmp.Compare(a.sender, b.sender), cmp.Compare(a.text, b.text))
	})
	first, last := rows[0], rows[len(rows)-1]
	if last.at.Sub(first.at) > maxTraceSpan {
		return atLine(last.line, "%q is more than the limit of %d days after %q on line %d", last.when, maxTraceSpan/Day, first.when, first.line)
	}
	hour, minute, second := first.at.Clock()
	s.Trace = &World{Clock: time.Duration(hour*3600+minute*60+second) * time.Second}
	seats := newSeating(s)
	previous := map[int]Message{}
	for i, r := range rows {
		m := Message{At: r.at.Sub(first.at), Conversation: i, Text: r.text, Photo: r.photo}
		if m.Room, m.Sender, err = seats.place(r); err != nil {
			return atLine(r.line, "%w", err)
		}
		if before, ok := previous[m.Room]; ok && m.At-before.At < lull {
			m.Conversation = before.Conversation
		}
		m.Language = cmp.Or(languageOf(m.Text), s.People[m.Sender].Language)
		previous[m.Room], s.Trace.Messages = m, append(s.Trace.Messages, m)
	}
	s.imitateTrace()
	return nil
}

// imitateTrace makes generated traffic resemble the trace, for the attacker to practise on.
func (s *Scenario) imitateTrace() {
	s.Traffic.Days = min(int(s.Span()/Day)+1, maxDays)
	started, lastAt := make([]float64, len(s.Rooms)), make([]time.Duration, len(s.Rooms))
	var conversations, pauses float64
	for i, m := range s.Trace.Messages {
		if m.Conversation == i {
			started[m.Room]++
			conversations++
		} else {
			pauses += float64(m.At - lastAt[m.Room])
		}
		lastAt[m.Room] = m.At
	}
	s.Traffic.Messages = float64(len(s.Trace.Messages)) / conversations
	s.Traffic.Gap = max(time.Second, time.Duration(pauses/max(1, float64(len(s.Trace.Messages))-conversations)))
	for i := range s.Rooms {
		s.Rooms[i].Conversations = max(started[i], 1) / (max(s.Span().Hours(), 6) / 24)
	}
}

// seating finds a trace's people and rooms. What the scenario does not list comes from the trace.
type seating struct {
	*Scenario
	peopleListed, roomsListed bool
	// seated has each room and member, and direct the room of each two people.
	seated map[[2]int]bool
	direct map[[2]int]int
}

const unlisted = "add it, or remove people and rooms from the scenario to take them from the trace"

func newSeating(s *Scenario) seating {
	seats := seating{s, s.People != nil, s.Rooms != nil, map[[2]int]bool{}, map[[2]int]int{}}
	for i, room := range s.Rooms {
		for _, m := range room.Members {
			seats.seated[[2]int{i, m.Person}] = true
		}
		if len(room.Members) == 2 {
			a, b := room.Members[0].Person, room.Members[1].Person
			seats.direct[[2]int{min(a, b), max(a, b)}] = i
		}
	}
	return seats
}

func (s seating) find(name string) (int, error) {
	if i := s.person(name); i >= 0 {
		return i, nil
	} else if s.peopleListed {
		return 0, fmt.Errorf("the scenario has no person %q: %s", name, unlisted)
	}
	return s.addPerson(newPerson(name))
}

func (s seating) open(name string) (int, error) {
	if s.roomsListed {
		return 0, fmt.Errorf("the scenario has no room %q: %s", name, unlisted)
	}
	return s.addRoom(s.newRoom(name))
}

func (s seating) seat(room, person int) error {
	if s.seated[[2]int{room, person}] {
		return nil
	} else if s.roomsListed {
		return fmt.Errorf("the scenario's room %q has no member %q: %s", s.Rooms[room].Name, s.People[person].Name, unlisted)
	}
	s.seated[[2]int{room, person}] = true
	s.Rooms[room].Members = append(s.Rooms[room].Members, Member{Person: person, Stay: s.People[person].Stay})
	return nil
}

// directRoom returns the room that sender has with a recipient.
func (s seating) directRoom(sender int, recipient string) (int, error) {
	other, err := s.find(recipient)
	two := [2]int{min(sender, other), max(sender, other)}
	room, known := s.direct[two]
	if err != nil || known {
		return room, err
	}
	if room, err = s.open(s.People[sender].Name + " and " + s.People[other].Name); err != nil {
		return 0, err
	}
	s.direct[two] = room
	return room, s.seat(room, other)
}

func (s seating) place(r row) (room, sender int, err error) {
	if sender, err = s.find(r.sender); err != nil {
		return 0, 0, err
	}
	if r.recipient != "" {
		room, err = s.directRoom(sender, r.recipient)
	} else if room = s.room(r.room); room < 0 {
		room, err = s.open(r.room)
	}
	if err != nil {
		return 0, 0, err
	}
	return room, sender, s.seat(room, sender)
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
