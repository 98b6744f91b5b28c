package disclosure

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A static binary may run where the system has no zones.

	"github.com/hagaki/hagaki/api"
)

const (
	maxSpans   = 50
	dayMinutes = 24 * 60
)

// weekdays is indexed by time.Weekday.
var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// QuietHours is a person's weekly quiet times, as they wrote them.
type QuietHours struct {
	TimeZone string `json:"timeZone"`
	Spans    []Span `json:"spans"`
}

// Span starts at From on each of Days. It ends at To, which is on the next day
// unless it is later than From.
type Span struct {
	Days []string `json:"days"`
	From string   `json:"from"`
	To   string   `json:"to"`
}

// Quiet is checked QuietHours. The zero value is never quiet.
type Quiet struct {
	zone *time.Location
	// spans holds starts and lengths in minutes, counted from Sunday 00:00.
	spans [][2]int
}

// Parse checks the hours. Its error is an *api.Error.
func (h QuietHours) Parse() (Quiet, error) {
	if len(h.Spans) > maxSpans {
		return Quiet{}, api.Errorf(api.CodeTooLarge, "Quiet hours may have at most %d spans.", maxSpans).Because("too_many_spans").WithLimit(maxSpans)
	}
	zone, err := time.LoadLocation(h.TimeZone)
	if err != nil || h.TimeZone == "Local" || h.TimeZone == "" && len(h.Spans) > 0 {
		return Quiet{}, api.Errorf(api.CodeInvalid, "The time zone %.80q is not known. Give a name such as Asia/Tokyo.", h.TimeZone).
			Because("unknown_time_zone")
	}
	q := Quiet{zone: zone}
	for _, span := range h.Spans {
		from, okFrom := minuteOfDay(span.From)
		to, okTo := minuteOfDay(span.To)
		if !okFrom || !okTo || from == dayMinutes {
			return Quiet{}, api.Errorf(api.CodeInvalid, "A span runs between times such as 22:00 and 07:00, not %.20q and %.20q.", span.From, span.To)
		}
		if to <= from {
			to += dayMinutes
		}
		if len(span.Days) == 0 || len(span.Days) > len(weekdays) {
			return Quiet{}, api.Errorf(api.CodeInvalid, "A span needs one to seven days.").Because("span_without_days")
		}
		for _, name := range span.Days {
			day := slices.Index(weekdays, name)
			if day < 0 {
				return Quiet{}, api.Errorf(api.CodeInvalid, "The day %.20q is not one of %s.", name, strings.Join(weekdays, ", "))
			}
			q.spans = append(q.spans, [2]int{day*dayMinutes + from, to - from})
		}
	}
	return q, nil
}

func minuteOfDay(clock string) (minute int, ok bool) {
	if clock == "24:00" {
		return dayMinutes, true
	}
	t, err := time.Parse("15:04", clock)
	return t.Hour()*60 + t.Minute(), err == nil
}

// Covers reports whether the clock on the person's wall shows a quiet time at
// t. So a night is an hour shorter or longer when the clocks change.
func (q Quiet) Covers(t time.Time) bool {
	if len(q.spans) == 0 {
		return false
	}
	const week = 7 * dayMinutes
	t = t.In(q.zone)
	now := int(t.Weekday())*dayMinutes + t.Hour()*60 + t.Minute()
	return slices.ContainsFunc(q.spans, func(span [2]int) bool {
		return (now-span[0]+week)%week < span[1]
	})
}
