// Package importer puts a chat that package archive has read into a new room.
//
// The room's key comes from the chat and the room's name, and each message has
// a position that depends on the chat alone. So running an import again goes on
// where it stopped, and adds nothing once it is done.
package importer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/archive"
)

// Target is a server, as the person who imports. Its methods are those of the Go client.
type Target interface {
	MakeRoom(ctx context.Context, room api.NewRoom) (api.Room, error)
	ImportProgress(ctx context.Context, roomID string) (api.ImportProgress, error)
	Import(ctx context.Context, roomID string, batch api.Import) (api.ImportProgress, error)
	History(ctx context.Context, roomID string) iter.Seq2[api.Event, error]
	// Upload takes only what can be cleaned, and UploadFile anything.
	Upload(ctx context.Context, content io.ReadSeeker) (api.Upload, error)
	UploadFile(ctx context.Context, name string, content io.ReadSeeker) (api.Upload, error)
	Discard(ctx context.Context, refs ...string)
}

const (
	// maxText and maxAttachments are the protocol's limits for one message. A
	// larger one is cut into parts, of which it has room for stride.
	maxText        = 8000
	maxAttachments = 20
	stride         = 64

	// A batch ends at any of these. Its uploads are lost work if the import stops
	// first, and its transaction keeps other people's messages waiting.
	batchMessages = 250
	batchBytes    = 256 << 10
	batchUploads  = 16
	batchUploaded = 64 << 20

	maxReactions = 20
	maxReactors  = 50
	maxProblems  = 1000
)

// Report is what the room holds of the chat, from this run and earlier ones.
type Report struct {
	RoomID      string `json:"roomId"`
	Messages    int    `json:"messages"`
	Attachments int    `json:"attachments"`
	// Skipped counts the attachments that have a placeholder.
	Skipped int `json:"skipped"`
	// Added counts the Messages of this run, and Problems has the first of its Skipped.
	Added    int       `json:"added"`
	Problems []Problem `json:"problems"`
}

// Job is one import.
type Job struct {
	Chat *archive.Chat
	Room string
	// Progress, if set, hears how many messages have been dealt with.
	Progress func(messages int)
}

type importer struct {
	Job
	Report
	to Target
	// earlier counts the messages that earlier runs stored.
	earlier int
	// numbers holds each message's by the hash of its ID, for replies.
	numbers map[uint64]int32
	seed    maphash.Seed
	// named counts attachments, and allowance the bytes that may still be unpacked.
	named     int
	allowance int64
	batch     batch
}

type batch struct {
	messages []api.ImportMessage
	refs     []string
	bytes    int
	uploaded int64
}

// Run imports the chat. After an error, the Report says how far it got.
func Run(ctx context.Context, to Target, job Job) (Report, error) {
	im := &importer{Job: job, to: to, numbers: map[uint64]int32{}, seed: maphash.MakeSeed(), allowance: job.Chat.Allowance()}
	im.Problems = []Problem{}
	err := im.enter(ctx)
	if err == nil {
		err = job.Chat.Each(ctx, func(m archive.Message) error { return im.add(ctx, m) })
	}
	if err == nil {
		err = im.flush(ctx)
	}
	if err != nil {
		// The server keeps any of these that a message holds after all.
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		to.Discard(ending, im.batch.refs...)
		return im.Report, err
	}
	im.Skipped = max(im.named-im.Attachments, 0)
	return im.Report, nil
}

// enter makes the room, or finds the one of an earlier run and what it holds.
func (im *importer) enter(ctx context.Context) error {
	key := sha256.Sum256([]byte(im.Chat.Digest + strings.TrimSpace(im.Room)))
	room, err := im.to.MakeRoom(ctx, api.NewRoom{Name: im.Room, ClientRoomID: fmt.Sprintf("import-%x", key)})
	if err != nil {
		return err
	}
	im.RoomID = room.RoomID
	progress, err := im.to.ImportProgress(ctx, im.RoomID)
	if im.earlier = int(progress.Through / stride); err != nil || im.earlier == 0 || im.Chat.Attachments == 0 {
		return err
	}
	for event, err := range im.to.History(ctx, im.RoomID) {
		if err != nil {
			return err
		}
		if event.Imported != nil {
			im.Attachments += len(event.Attachments)
		}
	}
	return nil
}

func (im *importer) add(ctx context.Context, m archive.Message) error {
	im.Messages, im.named = im.Messages+1, im.named+len(m.Attachments)
	var answered int32
	if m.ReplyTo != "" {
		answered = im.numbers[maphash.String(im.seed, m.ReplyTo)]
	}
	if m.ID != "" {
		im.numbers[maphash.String(im.seed, m.ID)] = int32(im.Messages)
	}
	if im.Messages <= im.earlier {
		return nil
	}
	refs, text, err := im.attach(ctx, m)
	if err != nil {
		return err
	}
	whole := api.ImportMessage{
		Position: int64(im.Messages) * stride, ReplyTo: int64(answered) * stride, Author: m.Author, Time: api.Time{Time: clamp(m.Time)},
		Text: text, Attachments: refs, Edited: m.Edited, Deleted: m.Deleted, Forwarded: m.Forwarded, Sensitive: m.Sensitive,
	}
	b := &im.batch
	for _, r := range m.Reactions[:min(len(m.Reactions), maxReactions)] {
		r.Emoji, r.Authors = archive.OneLine(r.Emoji), slices.Clone(r.Authors[:min(len(r.Authors), maxReactors)])
		for i, name := range r.Authors {
			r.Authors[i] = archive.OneLine(name)
			b.bytes += len(r.Authors[i])
		}
		whole.Reactions, b.bytes = append(whole.Reactions, r), b.bytes+len(r.Emoji)
	}
	b.messages, b.bytes = append(b.messages, parts(whole)...), b.bytes+len(text)+len(m.Author)
	if len(b.messages) >= batchMessages || b.bytes >= batchBytes || len(b.refs) >= batchUploads || b.uploaded >= batchUploaded {
		return im.flush(ctx)
	}
	if len(refs) > 0 && im.Progress != nil {
		im.Progress(im.Messages)
	}
	return nil
}

// clamp keeps a time to what the server takes, since a wrong one is no reason to lose the rest.
func clamp(t time.Time) time.Time {
	const latest = 253402300799 // the end of 9999
	if seconds := t.Unix(); seconds < 0 || seconds > latest {
		return time.Unix(min(max(seconds, 0), latest), 0)
	}
	return t
}

// parts cuts a message that is too long for one, after a space where there is one.
func parts(whole api.ImportMessage) (all []api.ImportMessage) {
	text, refs := []rune(whole.Text), whole.Attachments
	for part := whole; len(all) < stride; part.ReplyTo, part.Reactions = 0, nil {
		end := min(len(text), maxText)
		if end < len(text) {
			for i := end; i > maxText-200; i-- {
				if text[i-1] == ' ' || text[i-1] == '\n' {
					end = i
					break
				}
			}
		}
		count := min(len(refs), maxAttachments)
		part.Position, part.Text, part.Attachments = whole.Position+int64(len(all)), string(text[:end]), refs[:count]
		text, refs = text[end:], refs[count:]
		if count == 0 && strings.TrimSpace(part.Text) == "" {
			part.Text = "[empty message]"
		}
		if all = append(all, part); len(text) == 0 && len(refs) == 0 {
			break
		}
	}
	return all
}

func (im *importer) flush(ctx context.Context) error {
	if len(im.batch.messages) > 0 {
		if _, err := im.to.Import(ctx, im.RoomID, api.Import{Source: im.Chat.Source, Messages: im.batch.messages}); err != nil {
			return err
		}
		im.Added, im.Attachments, im.batch = im.Messages-im.earlier, im.Attachments+len(im.batch.refs), batch{}
	}
	if im.Progress != nil {
		im.Progress(im.Messages)
	}
	return nil
}
