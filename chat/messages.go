package chat

import (
	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

// maxReactions bounds one person's reactions to one message.
const maxReactions = 20

// send makes e the message that c proposes, and has it ring. Like amend, it
// writes nothing until it knows that it will not refuse.
func (room *lockedRoom) send(e *roomlog.Record, c *api.Command, uploader string) error {
	if c.ReplyTo != "" {
		if _, err := roomlog.Message(room.tx, room.id, c.ReplyTo); err != nil {
			return err
		}
	}
	if err := room.compose(e, c, uploader); err != nil {
		return err
	}
	notify.Enqueue(room.tx, room.id, e.MessageID)
	return nil
}

// compose gives e the content of c, and claims its attachments.
func (room *lockedRoom) compose(e *roomlog.Record, c *api.Command, uploader string) (err error) {
	e.Type, e.Kind = roomlog.TypeMessage, roomlog.KindText
	e.Text, e.ReplyTo, e.Sensitive, e.Forwarded = c.Text, c.ReplyTo, c.Sensitive, c.Forwarded
	if e.Attachments, err = media.Claim(room.tx, uploader, room.id, e.MessageID, c.Attachments); len(e.Attachments) > 0 {
		e.Kind = api.KindOf(e.Attachments[0].MediaType)
	}
	return err
}

// amend makes e the edit, deletion or reaction that c proposes, and applies it.
func (room *lockedRoom) amend(e *roomlog.Record, c *api.Command, role string) error {
	target, err := roomlog.Message(room.tx, room.id, c.Target)
	if err != nil {
		return err
	}
	if target.Deleted {
		return api.Errorf(api.CodeNotFound, "That message has been deleted.").Because("message_deleted")
	}
	e.Type, e.Target = c.Type, c.Target
	own := target.ActorID == e.ActorID
	switch {
	case c.Type == roomlog.TypeReact:
		e.Emoji, e.On = c.Emoji, c.On == nil || *c.On
		return room.react(e, &target)
	case c.Type == roomlog.TypeEdit && target.Imported != nil:
		return forbidden("imported_fixed", "An imported message cannot be edited.")
	case c.Type == roomlog.TypeEdit && own:
		e.Text = c.Text
		return room.edit(&target, c.Text)
	case c.Type == roomlog.TypeEdit:
		return forbidden("not_sender", "Only its sender may edit a message.")
	case own || role == roomlog.Owner:
		return room.delete(&target)
	}
	return forbidden("not_sender", "Only its sender or an owner of the room may delete a message.")
}

func (room *lockedRoom) edit(target *roomlog.Record, text string) error {
	if err := checkNotEmpty(text, len(target.Attachments)); err != nil {
		return err
	}
	room.tx.Queue(`UPDATE events SET text = $2, edited = TRUE WHERE id = $1`, target.MessageID, text)
	return nil
}

// delete erases a message, but for its envelope and key.
func (room *lockedRoom) delete(target *roomlog.Record) error {
	room.tx.Queue(`UPDATE events SET text = '', attachments = '', edited = FALSE, deleted = TRUE WHERE id = $1`, target.MessageID)
	room.tx.Queue(`DELETE FROM reactions WHERE message_id = $1`, target.MessageID)
	if target.Imported != nil {
		target.Imported.Reactions = nil
		room.tx.Queue(`UPDATE events SET body = $2 WHERE id = $1`, target.MessageID, target.Body())
	} else {
		room.tx.Queue(`UPDATE members SET seen = seen + 1
			WHERE room_id = $1 AND actor_id <> $2 AND read_seq < $3 AND joined_seq < $3`, room.id, target.ActorID, target.Seq)
	}
	if len(target.Attachments) == 0 {
		return nil
	}
	return media.Release(room.tx, target.MessageID)
}

// react gives e the spelling of its emoji that the message already has, so that
// every client counts the two as one.
func (room *lockedRoom) react(e, target *roomlog.Record) error {
	type use struct {
		emoji string
		own   bool
	}
	uses, err := db.All(room.tx, func(u *use) []any { return []any{&u.emoji, &u.own} },
		`SELECT DISTINCT emoji, actor_id = $2 FROM reactions WHERE message_id = $1`, e.Target, e.ActorID)
	if err != nil {
		return err
	}
	others := 0
	for _, u := range uses {
		if bareEmoji(u.emoji) == bareEmoji(e.Emoji) {
			e.Emoji = u.emoji
		} else if u.own {
			others++
		}
	}
	if !e.On {
		room.unreact(&e.Event)
		return nil
	}
	if others >= maxReactions {
		return api.Errorf(api.CodeTooLarge, "A person may put at most %d reactions on a message.", maxReactions).
			Because("too_many_reactions").WithLimit(maxReactions)
	}
	room.tx.Queue(`INSERT INTO reactions (message_id, emoji, actor_id, room_id, target_seq, seq)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		e.Target, e.Emoji, e.ActorID, room.id, target.Seq, room.lastSeq+1)
	return nil
}

func (room *lockedRoom) unreact(e *api.Event) {
	room.tx.Queue(`DELETE FROM reactions WHERE message_id = $1 AND emoji = $2 AND actor_id = $3`, e.Target, e.Emoji, e.ActorID)
}
