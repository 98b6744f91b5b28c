package chat

import (
	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

// maxReactions bounds one person's reactions to one message.
const maxReactions = 20

// send makes e the message that c proposes. Like amend, it writes nothing
// until it knows that it will not refuse.
func (room *roomLog) send(e *record, c *api.Command) error {
	if c.ReplyTo != "" {
		if _, err := message(room.tx, room.id, c.ReplyTo); err != nil {
			return err
		}
	}
	e.Type, e.Kind, e.Text, e.ReplyTo, e.Sensitive = typeMessage, "text", c.Text, c.ReplyTo, c.Sensitive
	if len(c.Attachments) > 0 {
		var err error
		if e.Attachments, err = media.Claim(room.tx, e.ActorID, room.id, e.MessageID, c.Attachments); err != nil {
			return err
		}
		e.Kind = "image"
	}
	notify.Enqueue(room.tx, room.id, e.MessageID)
	return nil
}

// amend makes e the edit, deletion or reaction that c proposes, and applies it.
func (room *roomLog) amend(e *record, c *api.Command, role string) error {
	target, err := message(room.tx, room.id, c.Target)
	if err != nil {
		return err
	}
	if target.Deleted {
		return api.Errorf(api.CodeNotFound, "That message has been deleted.")
	}
	e.Type, e.Target = c.Type, c.Target
	own := target.ActorID == e.ActorID
	switch {
	case c.Type == typeReact:
		e.Emoji, e.On = c.Emoji, c.On == nil || *c.On
		return room.react(e, &target)
	case c.Type == typeEdit && own:
		e.Text = c.Text
		return room.edit(&target, c.Text)
	case c.Type == typeEdit:
		return forbidden("Only its sender may edit a message.")
	case own || role == roleOwner:
		return room.delete(&target)
	}
	return forbidden("Only its sender or an owner of the room may delete a message.")
}

func (room *roomLog) edit(target *record, text string) error {
	if err := checkNotEmpty(text, len(target.Attachments)); err != nil {
		return err
	}
	room.tx.Queue(`UPDATE events SET text = $2, edited = TRUE WHERE id = $1`, target.MessageID, text)
	return nil
}

// delete erases a message, but for its envelope and key.
func (room *roomLog) delete(target *record) error {
	room.tx.Queue(`UPDATE events SET text = '', attachments = '', edited = FALSE, deleted = TRUE WHERE id = $1`, target.MessageID)
	room.tx.Queue(`DELETE FROM reactions WHERE message_id = $1`, target.MessageID)
	room.tx.Queue(`UPDATE members SET seen = seen + 1
		WHERE room_id = $1 AND actor_id <> $2 AND read_seq < $3 AND joined_seq < $3`, room.id, target.ActorID, target.Seq)
	if len(target.Attachments) == 0 {
		return nil
	}
	return media.Release(room.tx, target.MessageID)
}

func (room *roomLog) react(e, target *record) error {
	if !e.On {
		room.tx.Queue(`DELETE FROM reactions WHERE message_id = $1 AND emoji = $2 AND actor_id = $3`, e.Target, e.Emoji, e.ActorID)
		return nil
	}
	var others int
	err := room.tx.QueryRow(`SELECT COUNT(*) FROM reactions WHERE message_id = $1 AND emoji <> $2 AND actor_id = $3`,
		e.Target, e.Emoji, e.ActorID).Scan(&others)
	if err != nil {
		return err
	}
	if others >= maxReactions {
		return api.Errorf(api.CodeTooLarge, "A person may put at most %d reactions on a message.", maxReactions)
	}
	room.tx.Queue(`INSERT INTO reactions (message_id, emoji, actor_id, room_id, target_seq, seq)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		e.Target, e.Emoji, e.ActorID, room.id, target.Seq, room.lastSeq+1)
	return nil
}
