package disclosure

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

func TestQuietHoursFollowTheWallClock(t *testing.T) {
	for name, c := range map[string]struct {
		zone, day, from, to string
		// quiet is the first and the last quiet minute, in UTC.
		quiet [2]string
	}{
		"within a day":              {"UTC", "fri", "9:00", "17:00", [2]string{"2026-12-25 09:00", "2026-12-25 16:59"}},
		"across midnight":           {"Asia/Tokyo", "fri", "22:00", "07:00", [2]string{"2026-12-25 13:00", "2026-12-25 21:59"}},
		"across the week's end":     {"UTC", "sat", "23:00", "01:00", [2]string{"2026-12-26 23:00", "2026-12-27 00:59"}},
		"a whole day":               {"Asia/Kathmandu", "sun", "00:00", "24:00", [2]string{"2026-12-26 18:15", "2026-12-27 18:14"}},
		"equal ends":                {"UTC", "mon", "08:00", "08:00", [2]string{"2026-12-28 08:00", "2026-12-29 07:59"}},
		"clocks go forward":         {"Europe/Berlin", "sat", "22:00", "07:00", [2]string{"2026-03-28 21:00", "2026-03-29 04:59"}},
		"clocks go back":            {"Europe/Berlin", "sat", "22:00", "07:00", [2]string{"2026-10-24 20:00", "2026-10-25 05:59"}},
		"a start that never occurs": {"America/New_York", "sun", "02:30", "04:00", [2]string{"2026-03-08 07:00", "2026-03-08 07:59"}},
	} {
		t.Run(name, func(t *testing.T) {
			q, err := QuietHours{c.zone, []Span{{[]string{c.day}, c.from, c.to}}}.Parse()
			require.NoError(t, err)
			first, err := time.Parse("2006-01-02 15:04", c.quiet[0])
			require.NoError(t, err)
			last, err := time.Parse("2006-01-02 15:04", c.quiet[1])
			require.NoError(t, err)
			for at := first.AddDate(0, 0, -3); at.Before(last.AddDate(0, 0, 3)); at = at.Add(time.Minute) {
				if want := !at.Before(first) && !at.After(last); q.Covers(at) != want {
					t.Fatalf("at %s, quiet should be %v", at, want)
				}
			}
		})
	}
	assert.False(t, Quiet{}.Covers(time.Now()))
}

func TestBadQuietHoursNameTheCause(t *testing.T) {
	night := Span{[]string{"mon"}, "22:00", "07:00"}
	for cause, hours := range map[string]QuietHours{
		"Mars/Olympus": {"Mars/Olympus", []Span{night}},
		`"Local"`:      {"Local", []Span{night}},
		`zone ""`:      {"", []Span{night}},
		"../UTC":       {"../UTC", nil},
		"25:00":        {"UTC", []Span{{night.Days, "25:00", "07:00"}}},
		"24:00":        {"UTC", []Span{{night.Days, "24:00", "07:00"}}},
		"7pm":          {"UTC", []Span{{night.Days, "22:00", "7pm"}}},
		"someday":      {"UTC", []Span{{[]string{"someday"}, "22:00", "07:00"}}},
		"one to seven": {"UTC", []Span{{nil, "22:00", "07:00"}}},
		"at most 50":   {"UTC", slices.Repeat([]Span{night}, 51)},
	} {
		_, err := hours.Parse()
		assert.ErrorContains(t, err, cause)
		assert.IsType(t, &api.Error{}, err)
	}
}
