package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	maxImportBytes    = 4 << 20
	maxImportMessages = 1000
	maxSource         = 32
	maxAuthor         = 100
	// maxImportedAuthors bounds the names kept with one imported reaction.
	maxImportedAuthors = 50
	// importDevice takes a device's place in the retry keys of imported
	// messages, whose own key is their position.
	importDevice = "import"
)

func (s *Service) getImport(w http.ResponseWriter, r *http.Request) error {
	progress, err := s.ImportProgress(r.Context(), auth.From(r.Context()).ActorID, httpx.Param(r, "roomId"))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, progress)
}

// ImportProgress tells a member how far an import into their room has got.
func (s *Service) ImportProgress(ctx context.Context, actorID, roomID string) (p api.ImportProgress, err error) {
	err = s.db.QueryRow(ctx, `SELECT r.imported FROM members m JOIN rooms r ON r.id = m.room_id
		WHERE m.room_id = $1 AND m.actor_id = $2`, roomID, actorID).Scan(&p.Through)
	if errors.Is(err, db.ErrNoRows) {
		return p, roomlog.NoRoom()
	}
	return p, err
}

func (s *Service) postImport(w http.ResponseWriter, r *http.Request) error {
	actorID := auth.From(r.Context()).ActorID
	if err := s.Allow(actorID); err != nil {
		return err
	}
	var in api.Import
	if err := httpx.DecodeUpTo(w, r, maxImportBytes, &in); err != nil {
		return err
	}
	progress, err := s.Import(r.Context(), actorID, httpx.Param(r, "roomId"), in)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, progress)
}

// Import appends another chat's messages to a room that actorID owns, all or
// none. They ring nobody, and are unread for nobody.
func (s *Service) Import(ctx context.Context, actorID, roomID string, in api.Import) (p api.ImportProgress, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		return withRoom(tx, roomID, func(room *lockedRoom) error {
			importer, err := room.member(actorID)
			if err := cmp.Or(err, room.needOwner(importer), checkImport(&in)); err != nil {
				return err
			}
			if tx.DiskFull() {
				return httpx.DiskFull()
			}
			if err := tx.QueryRow(`SELECT imported FROM rooms WHERE id = $1`, roomID).Scan(&p.Through); err != nil {
				return err
			}
			for i := range in.Messages {
				if m := &in.Messages[i]; m.Position > p.Through {
					if err := room.bringIn(actorID, in.Source, m); err != nil {
						return atPosition(m.Position, err)
					}
					p.Through = m.Position
				}
			}
			tx.Queue(`UPDATE rooms SET imported = $2 WHERE id = $1`, roomID, p.Through)
			return nil
		})
	})
	return p, err
}

func checkImport(in *api.Import) (err error) {
	if len(in.Messages) > maxImportMessages {
		return api.Errorf(api.CodeTooLarge, "One call may import at most %d messages.", maxImportMessages)
	}
	var last int64
	for _, m := range in.Messages {
		if m.Position <= last {
			return invalid("Positions must rise from 1, and %d follows %d.", m.Position, last)
		}
		last = m.Position
	}
	in.Source, err = httpx.Name("An import's source", in.Source, maxSource)
	return err
}

func atPosition(position int64, err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		refusal.Message = fmt.Sprintf("Position %d: %s", position, refusal.Message)
	}
	return err
}

func (room *lockedRoom) bringIn(actorID, source string, m *api.ImportMessage) error {
	author, err := httpx.Name("An author's name", m.Author, maxAuthor)
	if err != nil {
		return err
	}
	if year := m.Time.UTC().Year(); year < 1970 || year > 9999 {
		return invalid("An imported message needs the time at which it was first sent, from 1970 on.")
	}
	e := roomlog.Record{Device: importDevice, Key: strconv.FormatInt(m.Position, 10)}
	e.MessageID, e.ActorID = db.NewID(), actorID
	e.Imported = &api.Imported{Source: source, Author: author, Time: api.UnixMilli(m.Time.UnixMilli())}
	c := api.Command{Type: typeSend, Forwarded: m.Forwarded, Sensitive: m.Sensitive}
	if e.Deleted = m.Deleted; !m.Deleted {
		c.Text, c.Attachments = m.Text, m.Attachments
		e.Edited, e.Imported.Reactions = m.Edited, soundReactions(m.Reactions)
		if err := checkBody(&c); err != nil {
			return err
		}
	}
	if m.ReplyTo > 0 {
		key := roomlog.RetryKey(room.id, importDevice, strconv.FormatInt(m.ReplyTo, 10))
		err := room.tx.QueryRow(`SELECT id FROM events WHERE retry_key = $1`, key).Scan(&c.ReplyTo)
		if errors.Is(err, db.ErrNoRows) {
			return invalid("No earlier message has the position %d to reply to.", m.ReplyTo)
		}
		if err != nil {
			return err
		}
	}
	if err := room.compose(&e, &c, actorID); err != nil {
		return err
	}
	room.append(e)
	return nil
}

// soundReactions drops what Hagaki cannot show, such as another chat's custom
// stickers, since that is no reason to lose the message.
func soundReactions(all []api.ImportedReaction) (kept []api.ImportedReaction) {
	for _, r := range all {
		if !isEmoji(r.Emoji) || len(kept) == maxReactions {
			continue
		}
		sound := api.ImportedReaction{Emoji: r.Emoji, Count: max(r.Count, len(r.Authors), 1)}
		for _, author := range r.Authors[:min(len(r.Authors), maxImportedAuthors)] {
			if name, err := httpx.Name("", author, maxAuthor); err == nil {
				sound.Authors = append(sound.Authors, name)
			}
		}
		kept = append(kept, sound)
	}
	return kept
}
