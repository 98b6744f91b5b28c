package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// whatsApp reads the text of a WhatsApp chat. A message is a line that starts
// with a stamp, and the lines after it that do not.
type whatsApp struct {
	chat     *Chat
	zone     *time.Location
	frame    *frame
	calendar calendar
}

// openWhatsApp reads every stamp, to settle how they are meant.
func openWhatsApp(ctx context.Context, c *Chat, o Options) (*whatsApp, error) {
	w := &whatsApp{chat: c, zone: o.Zone}
	styles := map[style]*evidence{}
	var unknown error
	allDay := false
	err := eachLine(ctx, c.file, maxText, func(number int, line string) error {
		if w.frame == nil {
			if w.frame = frameOf(line); w.frame == nil {
				return nil
			}
		}
		s, _, ok := w.frame.cut(line)
		if !ok {
			return nil
		}
		if styles[s.style] == nil {
			styles[s.style] = &evidence{}
		}
		styles[s.style].add(s, number)
		if allDay = allDay || s.hour > 12; s.word != "" && unknown == nil {
			unknown = refuse("import_clock", "%s, line %d: it is not known whether %q means before or after noon. Set the phone to a 24-hour clock, and export again.",
				c.file.Path, number, s.word)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if unknown != nil && !allDay {
		return nil, unknown
	}
	c.Zoneless, c.Name = true, chatName.ReplaceAllString(c.Name, "")
	w.calendar, err = settle(c.file, styles, o.DateOrder, &c.Summary)
	return w, err
}

func (w *whatsApp) each(ctx context.Context, s *Summary, use func(Message) error) error {
	var e entry
	var text strings.Builder
	var today day
	finish := func() error {
		if e.time.IsZero() {
			return nil
		}
		e.text = text.String()
		m, written := e.message(w.chat)
		if !written {
			s.Notices++
			return nil
		}
		return use(m)
	}
	err := eachLine(ctx, w.chat.file, maxText, func(number int, line string) error {
		at, rest, stamped := w.frame.cut(line)
		if date, exists := w.calendar.date(at, today); stamped && exists {
			if err := finish(); err != nil {
				return err
			}
			y, m, d := date.time().Date()
			today, e = date, entry{
				time: time.Date(y, m, d, at.hour%24, at.minute, at.second, 0, w.zone),
				iOS:  w.frame.iOS, flagged: strings.HasPrefix(line, leftToRight),
			}
			text.Reset()
			text.WriteString(rest)
			return nil
		}
		if frameOf(line) != nil || e.time.IsZero() && strings.TrimFunc(line, blank) != "" {
			s.undated(number)
		}
		if text.Len() > maxText {
			return tooLong(w.chat.file, fmt.Sprint("line ", number))
		}
		text.WriteString("\n" + line)
		return nil
	})
	if err != nil {
		return err
	}
	return finish()
}

func endsLine(r rune) bool { return r == '\n' || r == '\r' }

// eachLine gives use each line of up to limit bytes, whatever ends it.
func eachLine(ctx context.Context, file File, limit int, use func(number int, line string) error) error {
	return file.readText(func(text io.Reader) error {
		lines, number := bufio.NewScanner(text), 0
		lines.Buffer(make([]byte, 64<<10), limit)
		lines.Split(splitLines)
		for lines.Scan() && ctx.Err() == nil {
			if number++; !utf8.Valid(lines.Bytes()) {
				return refuse("import_encoding", "%s, line %d: the text is not UTF-8. Use the file as it was exported, or save it as UTF-8.", file.Path, number)
			}
			if err := use(number, lines.Text()); err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return tooLong(file, fmt.Sprint("line ", number+1))
		}
		return errors.Join(ctx.Err(), lines.Err())
	})
}

// splitLines is bufio.ScanLines, but a carriage return alone ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}
