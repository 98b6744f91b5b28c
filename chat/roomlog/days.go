package roomlog

import (
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/db"
)

// A Day is a run of a room's messages with photos or videos that were first
// sent on one date. It holds at most MaxPage of them, so a date can come up again.
type Day struct {
	Date string `json:"date"`
	// Count is of photos and videos, not of messages.
	Count    int   `json:"count"`
	FirstSeq int64 `json:"firstSeq"`
	LastSeq  int64 `json:"lastSeq"`
}

// Days outlines a room's gallery, in the order of the log.
func (h Head) Days(q db.Querier, zone *time.Location) ([]Day, error) {
	days, messages := []Day{}, 0
	err := q.Each(`SELECT e.seq, COALESCE(e.imported_at, e.created_at), e.attachments FROM events e
		WHERE e.room_id = $1 AND `+withVisual+` ORDER BY e.seq`, []any{h.RoomID},
		func(row db.Row) error {
			var seq, sent int64
			var attachments string
			if err := row.Scan(&seq, &sent, &attachments); err != nil {
				return err
			}
			date := time.UnixMilli(sent).In(zone).Format(time.DateOnly)
			if len(days) == 0 || days[len(days)-1].Date != date || messages == MaxPage {
				days, messages = append(days, Day{Date: date, FirstSeq: seq}), 0
			}
			messages++
			day := &days[len(days)-1]
			day.LastSeq = seq
			day.Count += strings.Count(attachments, `"mediaType":"image/`) + strings.Count(attachments, `"mediaType":"video/`)
			return nil
		})
	return days, err
}
