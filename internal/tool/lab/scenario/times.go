package scenario

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The orders of a date that ends with its year.
const (
	dayFirst   = "day-first"
	monthFirst = "month-first"
)

const clockPattern = `(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?)?$`

var (
	clockAlone   = regexp.MustCompile(`(?i)^` + clockPattern)
	dateAndClock = regexp.MustCompile(`(?i)^(.+?)(?:T|,? (?:at )?)` + clockPattern)
	yearLast     = regexp.MustCompile(`^(\d\d?)[./-](\d\d?)[./-](\d\d|\d{4})(\D.*|$)`)
	plainNumber  = regexp.MustCompile(`^\d+([.,]\d+)?$`)

	// None of these can be read in two ways.
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006", "Monday January 2 2006", "Monday 2 January 2006",
	}
	errTime = errors.New("is not a date with a time of day: write it like 2026-01-31 14:05:09, with any zone like +09:00")
)

// readTimes sets every row's time. Order and unit are the scenario's date-order and time-unit, if it has them.
func readTimes(rows []row, order string, unit time.Duration) (err error) {
	if order == "" {
		if order, err = provenOrder(rows); err != nil {
			return err
		}
	}
	var firstZoned bool
	for i := range rows {
		r := &rows[i]
		var zoned bool
		if r.at, zoned, err = parseTime(yearFirst(r.when, order), unit); err != nil {
			return atLine(r.line, "%.40q %w", r.when, err)
		}
		if i == 0 {
			firstZoned = zoned
		} else if zoned != firstZoned {
			return atLine(r.line, "only one of %q and %q on line %d has a time zone: give all times one, or none", r.when, rows[0].when, rows[0].line)
		}
	}
	return nil
}

// provenOrder returns the order that some date in the file proves, as 31/01/2026 does.
func provenOrder(rows []row) (order string, err error) {
	const remedy = "write dates like 2026-01-31, or run a scenario whose traffic has this trace and date-order: day-first or month-first"
	var proof row
	for _, r := range rows {
		parts := yearLast.FindStringSubmatch(r.when)
		if parts == nil {
			continue
		}
		a, _ := strconv.Atoi(parts[1])
		b, _ := strconv.Atoi(parts[2])
		proves := ""
		switch {
		case len(parts[3]) == 2:
			return "", atLine(r.line, "%.40q does not show which number is the year: %s", r.when, remedy)
		case a > 12 && b <= 12:
			proves = dayFirst
		case b > 12 && a <= 12:
			proves = monthFirst
		case a != b && a <= 12 && err == nil:
			err = atLine(r.line, "%.40q could have the day or the month first: %s", r.when, remedy)
		}
		if proves != "" && order != "" && proves != order {
			return "", atLine(r.line, "%.40q is %s, but %.40q on line %d is %s", r.when, proves, proof.when, proof.line, order)
		} else if proves != "" {
			order, proof = proves, r
		}
	}
	if order != "" {
		return order, nil
	}
	return "", err
}

func yearFirst(when, order string) string {
	parts := yearLast.FindStringSubmatch(when)
	if parts == nil {
		return when
	}
	day, month, year := parts[1], parts[2], parts[3]
	if order == monthFirst {
		day, month = month, day
	}
	if len(year) == 2 {
		year = "20" + year
	}
	return fmt.Sprintf("%s-%s-%s%s", year, month, day, parts[4])
}

// parseTime reads a time without a zone as UTC, since only differences matter.
func parseTime(when string, unit time.Duration) (at time.Time, zoned bool, err error) {
	if plainNumber.MatchString(when) {
		return parseNumber(when, unit)
	}
	parts := dateAndClock.FindStringSubmatch(when)
	if parts == nil {
		return at, false, errTime
	}
	date, clock, half, utc, offset := strings.ReplaceAll(parts[1], ",", ""), parts[2], strings.ToUpper(parts[3]), parts[4], parts[5]
	layout := "15:04"
	if half != "" {
		layout = "3:04"
	}
	if strings.Count(clock, ":") == 2 {
		layout += ":05"
	}
	if half != "" {
		layout += "PM"
	}
	offset = strings.ReplaceAll(offset, ":", "")
	layout += "-0700"[:len(offset)]
	for _, dateLayout := range dateLayouts {
		if at, err = time.Parse(dateLayout+" "+layout, date+" "+clock+half+offset); err == nil {
			return at, utc != "" || offset != "", nil
		}
	}
	return at, false, errTime
}

// parseNumber tells three kinds of number apart by ranges that are centuries from overlapping.
// Any other needs a unit.
func parseNumber(when string, unit time.Duration) (at time.Time, zoned bool, err error) {
	x, _ := strconv.ParseFloat(strings.Replace(when, ",", ".", 1), 64) // Out of range, it fits no case.
	switch {
	case unit > 0 && x*unit.Seconds() < 5e9:
		return time.Unix(0, int64(math.Round(x*float64(unit)))).UTC(), true, nil
	case x > 30_000 && x < 80_000: // A spreadsheet's days since 1899-12-30.
		const unixEpoch = 25569
		return time.Unix(int64(math.Round((x-unixEpoch)*Day.Seconds())), 0).UTC(), false, nil
	case x > 5e8 && x < 5e9:
		return time.UnixMilli(int64(math.Round(x * 1000))).UTC(), true, nil
	case x > 5e11 && x < 5e12:
		return time.UnixMilli(int64(x)).UTC(), true, nil
	}
	return at, false, fmt.Errorf("%w. If times count from the trace's start, run a scenario whose traffic has this trace and time-unit: 1s", errTime)
}
