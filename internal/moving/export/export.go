// Package export writes a room as files that need no server: its messages as
// JSON Lines and as web pages, beside its attachments.
package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/format"
)

// The files of an export that programs read.
const (
	RoomFile     = "room.json"
	MessagesFile = "messages.jsonl"
)

// Source is one room, as one person may read it.
type Source interface {
	// History yields the room's entries, oldest first, each time that it is called.
	History(ctx context.Context) iter.Seq2[api.Event, error]
	// Info and Open fail with api.CodeNotFound for an attachment that is gone.
	Info(ctx context.Context, ref string) (api.MediaInfo, error)
	// Open takes the size "" or "display".
	Open(ctx context.Context, ref, size string) (io.ReadCloser, error)
}

// Job is one export.
type Job struct {
	Room   Room
	Source Source
	// Zone is that of the times in pages and in names. Language is that of the pages' own words.
	Zone     *time.Location
	Language string
}

// Counts is what an export holds.
type Counts struct {
	// Images counts those of the Attachments that are pictures.
	Events, Attachments, Images int
	// Gone counts the attachments that were deleted during the export.
	Gone int
}

type exporter struct {
	Job
	Counts
	to Folder
	// through is the last seq of the first pass, at which the others end too.
	through int64
	saved   map[string]saved
	// quoted holds the IDs of messages with replies, and what a reply shows of those already on a page.
	quoted map[string]*quote
	// people holds those whom the export names.
	people map[string]string
}

type saved struct{ file, preview, name string }

// Write exports a room. A ZIP file takes one entry at a time, so it reads the
// history once each for the attachments, the lines and the pages.
func Write(ctx context.Context, to Folder, job Job) (Counts, error) {
	job.Zone = cmp.Or(job.Zone, time.UTC)
	e := &exporter{Job: job, to: to, through: 1 << 62, saved: map[string]saved{}, quoted: map[string]*quote{}, people: map[string]string{}}
	var last int64
	err := e.each(ctx, func(event api.Event) error {
		e.Events, last = e.Events+1, event.Seq
		e.note(event)
		return e.saveAttachments(ctx, event)
	})
	if err != nil {
		return e.Counts, err
	}
	e.through, e.Room.People = last, e.people
	if err := to.Put(RoomFile, time.Now(), func(out io.Writer) error { return json.NewEncoder(out).Encode(e.Room) }); err != nil {
		return e.Counts, err
	}
	err = to.Put(MessagesFile, time.Now(), func(out io.Writer) error {
		return e.each(ctx, func(event api.Event) error { return e.writeLine(out, event) })
	})
	if err != nil {
		return e.Counts, err
	}
	return e.Counts, e.writePages(ctx)
}

func (e *exporter) each(ctx context.Context, use func(api.Event) error) error {
	for event, err := range e.Source.History(ctx) {
		if err != nil || event.Seq > e.through {
			return err
		}
		if err := use(event); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) note(event api.Event) {
	if event.ReplyTo != "" {
		e.quoted[event.ReplyTo] = nil
	}
	named := []string{event.ActorID, event.Subject}
	for _, reaction := range event.Reactions {
		named = append(named, reaction.Actors...)
	}
	for _, actorID := range named {
		if name := e.Room.People[actorID]; name != "" {
			e.people[actorID] = name
		}
	}
}

// shownEverywhere are the pictures that need no preview in another format.
var shownEverywhere = []string{"image/jpeg", "image/png", "image/gif", "image/webp"}

func (e *exporter) saveAttachments(ctx context.Context, event api.Event) error {
	sent := event.Sent().In(e.Zone)
	for i, a := range event.Attachments {
		// The seq keeps names apart, and the same from one export to the next.
		stem := fmt.Sprintf("%s_%d", sent.Format("20060102_150405"), event.Seq)
		if len(event.Attachments) > 1 {
			stem += fmt.Sprintf("_%02d", i+1)
		}
		s, err := e.saveAttachment(ctx, a, stem, sent)
		if errors.Is(err, &api.Error{Code: api.CodeNotFound}) {
			e.Gone++
			continue
		}
		if err != nil {
			return err
		}
		e.saved[a.Ref] = s
		if e.Attachments++; api.KindOf(a.MediaType) == api.KindImage {
			e.Images++
		}
	}
	return nil
}

func (e *exporter) saveAttachment(ctx context.Context, a api.Attachment, stem string, sent time.Time) (s saved, err error) {
	switch api.KindOf(a.MediaType) {
	case api.KindImage:
		if s.file = "images/" + FileName(stem+format.Extension(a.MediaType)); !slices.Contains(shownEverywhere, a.MediaType) {
			s.preview = "previews/" + stem + ".jpg"
			err = e.copy(ctx, a.Ref, "display", s.preview, sent)
		}
	case api.KindFile:
		var info api.MediaInfo
		info, err = e.Source.Info(ctx, a.Ref)
		s.name, s.file = info.Name, path.Join("files", stem+"_"+FileName(info.Name))
	default:
		s.file = "clips/" + FileName(stem+format.Extension(a.MediaType))
	}
	if err != nil {
		return s, err
	}
	return s, e.copy(ctx, a.Ref, "", s.file, sent)
}

func (e *exporter) copy(ctx context.Context, ref, size, name string, sent time.Time) error {
	if e.to.Has(name) {
		return nil
	}
	body, err := e.Source.Open(ctx, ref, size)
	if err != nil {
		return err
	}
	defer body.Close()
	return e.to.Put(name, sent, func(out io.Writer) error {
		_, err := io.Copy(out, body)
		return err
	})
}
