package media

import (
	"errors"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// MaxAttachments bounds the attachments of one message.
	MaxAttachments = 20
	// sweepTopic wakes the sweepers.
	sweepTopic = "media.sweep"
)

// Claim gives actorID's unsent uploads to one message, and describes them in
// the order of refs. It claims all or none: after an *api.Error nothing was
// written, and tx is still usable.
func Claim(tx *db.Tx, actorID, roomID, messageID string, refs []string) ([]api.Attachment, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	if len(refs) > MaxAttachments {
		return nil, api.Errorf(api.CodeTooLarge, "A message may hold at most %d attachments.", MaxAttachments).
			Because("too_many_attachments").WithLimit(MaxAttachments)
	}
	// Rows are locked in sorted order, so that two claims cannot wait for each other.
	sorted := slices.Compact(slices.Sorted(slices.Values(refs)))
	if len(sorted) < len(refs) {
		return nil, api.Errorf(api.CodeInvalid, "A message may not name one attachment twice.")
	}
	attachments := make([]api.Attachment, len(refs))
	now := time.Now().UnixMilli()
	for _, ref := range sorted {
		a := &attachments[slices.Index(refs, ref)]
		tx.QueueEach(`SELECT ref, media_type, width, height, duration_ms FROM media_items
			WHERE ref = $1 AND actor_id = $2 AND state = 'ready' AND due_at > $3`+tx.ForUpdate(),
			[]any{ref, actorID, now},
			func(row db.Row) error { return row.Scan(&a.Ref, &a.MediaType, &a.Width, &a.Height, &a.DurationMs) })
	}
	if err := tx.Flush(); err != nil {
		return nil, err
	}
	// One answer for every cause, so that it tells nothing of another person's upload.
	if i := slices.Index(attachments, api.Attachment{}); i >= 0 {
		return nil, api.Errorf(api.CodeAttachmentUnavailable,
			"Attachment %d of %d is not an unsent upload of yours: it may have expired, or been sent already. Upload it again.", i+1, len(refs)).
			Because("attachment_expired")
	}
	for _, ref := range sorted {
		tx.Queue(`UPDATE media_items SET state = 'claimed', room_id = $2, message_id = $3, due_at = NULL WHERE ref = $1`,
			ref, roomID, messageID)
	}
	return attachments, nil
}

// Release gives up a message's attachments. Nobody can read them once tx commits,
// and their objects go as soon as the shelf answers.
func Release(tx *db.Tx, messageID string) error {
	_, err := condemn(tx, `message_id = $1`, messageID)
	return err
}

// ReleaseAll is Release for several messages.
func ReleaseAll(tx *db.Tx, messageIDs []string) error {
	_, err := condemn(tx, `message_id`+tx.In("$1"), db.List(messageIDs))
	return err
}

// ReleaseRoom is Release for every message in a room.
func ReleaseRoom(tx *db.Tx, roomID string) error {
	_, err := condemn(tx, `room_id = $1`, roomID)
	return err
}

// Forget gives up what a deleted account has not sent, and its picture.
func Forget(tx *db.Tx, actorID string) error {
	if _, err := condemn(tx, `actor_id = $1 AND state <> 'claimed'`, actorID); err != nil {
		return err
	}
	tx.Queue(`DELETE FROM media_archives WHERE actor_id = $1`, actorID)
	return dropPortrait(tx, ofPerson, actorID)
}

// FileNames returns, by reference, the names of the files among refs. It asks no permission.
func FileNames(q db.Querier, refs []string) (map[string]string, error) {
	names := map[string]string{}
	for _, ref := range refs {
		var name string
		switch err := q.QueryRow(`SELECT name FROM media_items WHERE ref = $1 AND name <> ''`, ref).Scan(&name); {
		case err == nil:
			names[ref] = name
		case !errors.Is(err, db.ErrNoRows):
			return nil, err
		}
	}
	return names, nil
}

// condemn hands the rows that meet an SQL condition to the sweeper, and
// counts them. No row ever leaves the state that it sets. A name goes at
// once, with the text of its message.
func condemn(tx *db.Tx, condition string, args ...any) (int64, error) {
	count, err := tx.Exec(`UPDATE media_items
		SET state = 'deleting', name = '', room_id = NULL, message_id = NULL, portrait = NULL, portrait_of = NULL, due_at = 0
		WHERE state <> 'deleting' AND `+condition, args...)
	if count > 0 {
		tx.Signal(sweepTopic, "")
	}
	return count, err
}
