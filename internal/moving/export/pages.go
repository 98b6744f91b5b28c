package export

import (
	"cmp"
	"context"
	_ "embed" // For the template.
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
)

const (
	// A room of more than onePage entries is split by month, and a month of more than longestPage further.
	onePage     = 1000
	longestPage = 2000
	// pageText also ends a page, so that long messages do not fill memory.
	pageText = 2 << 20
	excerpt  = 120
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("").Parse(pageSource))

// page is one HTML file.
type page struct {
	Room, Language, Zone string
	Words                words
	File, Month          string
	Previous, Next       string
	Entries              []entry
	Count                int
	// Pages is set for the index of a long room.
	Pages []page

	text int
}

// entry is a message, or a Notice.
type entry struct {
	api.Event
	// Day is set where a new one begins.
	Day, Clock, Author, Notice string
	Quote                      *quote
	Files                      []file
	Marks                      []api.ImportedReaction
}

type quote struct{ Link, Author, Text string }

type file struct {
	Kind, Name, Path string
	// Link and Shown are addresses. A file that a browser might run has none.
	Link, Shown   string
	Width, Height int
}

// harmless are the endings of files that a page may link to.
var harmless = strings.Fields(".pdf .txt .csv .zip .7z .gz .doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .epub .vcf .ics .gpx .mp3 .m4a .ogg .opus .wav .aac .amr")

func (e *exporter) writePages(ctx context.Context) error {
	w, known := languages[e.Language]
	if !known {
		w, e.Language = languages["en"], "en"
	}
	index := page{Room: e.Room.Name, Language: e.Language, Zone: e.zoneName(), Words: w, File: "index.html"}
	current, part, long := index, 0, e.Events > onePage
	var day string
	finish := func(next string) error {
		current.Next, current.Count = next, len(current.Entries)
		err := e.writePage(current)
		current.Entries = nil
		index.Pages = append(index.Pages, current)
		return err
	}
	err := e.each(ctx, func(event api.Event) error {
		sent := event.Sent().In(e.Zone)
		// An imported message may be older than the one before it, and stays in its place.
		month := max(sent.Format("2006-01"), current.Month)
		if long && (month != current.Month || len(current.Entries) == longestPage || current.text > pageText) {
			next := index
			next.Pages, next.Month, next.File = nil, month, month+".html"
			if part++; month == current.Month {
				next.File = fmt.Sprintf("%s_%d.html", month, part)
			} else {
				part = 1
			}
			if current.Month != "" {
				next.Previous = current.File
				if err := finish(next.File); err != nil {
					return err
				}
			}
			current, day = next, ""
		}
		en := e.entryOf(event, w, current.File)
		if today := sent.Format(time.DateOnly); today != day {
			day, en.Day = today, today
		}
		current.Entries, current.text = append(current.Entries, en), current.text+len(event.Text)
		return nil
	})
	if err != nil {
		return err
	}
	if err := finish(""); err != nil || current.Month == "" {
		return err
	}
	return e.writePage(index)
}

func (e *exporter) zoneName() string {
	if e.Zone == time.Local {
		return time.Now().Format("MST")
	}
	return e.Zone.String()
}

func (e *exporter) writePage(p page) error {
	return e.to.Put(p.File, time.Now(), func(out io.Writer) error { return pageTemplate.Execute(out, p) })
}

func (e *exporter) entryOf(event api.Event, w words, pageFile string) entry {
	en := entry{
		Event: event, Clock: event.Sent().In(e.Zone).Format("15:04"), Author: e.Room.Author(event),
		Quote: e.quoted[event.ReplyTo], Marks: e.Room.Reactions(event),
	}
	if event.Type != "message" {
		en.Notice = strings.NewReplacer("{who}", en.Author, "{whom}", e.Room.nameOf(event.Subject), "{name}", event.Name).Replace(w[event.Change])
		return en
	}
	for _, a := range event.Attachments {
		s := e.saved[a.Ref]
		f := file{Kind: api.KindOf(a.MediaType), Name: cmp.Or(s.name, path.Base(s.file)), Path: s.file, Width: a.Width, Height: a.Height}
		if f.Kind != api.KindFile || slices.Contains(harmless, strings.ToLower(path.Ext(s.file))) {
			f.Link, f.Shown = address(s.file), address(cmp.Or(s.preview, s.file))
		}
		en.Files = append(en.Files, f)
	}
	if _, answered := e.quoted[event.MessageID]; answered {
		text := []rune(event.Text)
		q := &quote{fmt.Sprintf("%s#m%d", pageFile, event.Seq), en.Author, string(text[:min(len(text), excerpt)])}
		if event.Deleted {
			q.Text = w["deleted"]
		} else if q.Text == "" && len(en.Files) > 0 {
			q.Text = en.Files[0].Name
		}
		e.quoted[event.MessageID] = q
	}
	return en
}

func address(file string) string { return (&url.URL{Path: file}).EscapedPath() }
