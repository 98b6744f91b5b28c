package archive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// order is a way to read a date's three numbers.
type order int

const (
	dmy order = iota
	mdy
	ymd
	// byLine is for a file that changes its order midway.
	byLine
)

var orderNames = [...]string{dmy: "dmy", mdy: "mdy", ymd: "ymd", byLine: "mixed"}

// day counts days from 1970.
type day int

func (d day) time() time.Time { return time.Unix(int64(d)*86400, 0).UTC() }

func distance(a, b day) int { return int(max(a-b, b-a)) }

// read returns the stamp's date in one order, if there is such a day.
func (s stamp) read(o order) (day, bool) {
	d, m, y := s.date[0], s.date[1], s.date[2]
	switch o {
	case mdy:
		d, m = m, d
	case ymd:
		d, y = y, d
	}
	if s.style.yearFirst && o != ymd || s.style.longLast && o == ymd {
		return 0, false
	}
	// Thai phones count Buddhist years. WhatsApp began in 2552, which is 2009.
	switch {
	case y >= 2552 && y < 2652:
		y -= 543
	case y >= 52 && y < 100:
		y += 2500 - 543
	case y < 100:
		y += 2000
	}
	t := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	return day(t.Unix() / 86400), y >= 1970 && y < 2200 && t.Day() == d && int(t.Month()) == m
}

// evidence is what the dates of one style say about their order.
type evidence struct {
	dates int
	by    [byLine]struct {
		impossible, backwards int
		// travel is the days between each date and the next, together.
		travel int
		last   day
	}
	// example is the first date that is another day when month and day change places.
	example    stamp
	exampleAt  int
	reversible int
}

func (e *evidence) add(s stamp, line int) {
	var days [byLine]day
	var exists [byLine]bool
	for o := range byLine {
		days[o], exists[o] = s.read(o)
	}
	if exists == [byLine]bool{} {
		return
	}
	for o := range byLine {
		switch by := &e.by[o]; {
		case !exists[o]:
			by.impossible++
		case by.last == 0:
			by.last = days[o]
		default:
			// One day back is a flight westwards, or a message that came late.
			if days[o] < by.last-1 {
				by.backwards++
			}
			by.travel, by.last = by.travel+distance(days[o], by.last), days[o]
		}
	}
	reversible := exists[dmy] && exists[mdy] && days[dmy] != days[mdy]
	if e.dates++; e.dates == 1 || reversible && e.reversible == 0 {
		e.example, e.exampleAt = s, line
	}
	if reversible {
		e.reversible++
	}
}

// possible returns the orders in which every date exists.
func (e *evidence) possible() []order {
	return slices.DeleteFunc([]order{dmy, mdy, ymd}, func(o order) bool { return e.by[o].impossible > 0 })
}

// likely narrows the possible orders by what a chat is like.
func (e *evidence) likely() []order {
	orders := slices.DeleteFunc(e.possible(), func(o order) bool { return o == mdy && e.reversible == 0 && e.by[dmy].impossible == 0 })
	// Almost any date can be read with a short year first, and almost none is meant
	// so. It is in the running only if the other orders leap by years.
	if n := len(orders); n > 1 && orders[n-1] == ymd && 10*e.by[ymd].travel >= min(e.by[orders[0]].travel, e.by[orders[n-2]].travel) {
		orders = orders[:n-1]
	}
	// A chat runs forwards.
	if forwards := slices.DeleteFunc(slices.Clone(orders), func(o order) bool { return e.by[o].backwards > 0 }); len(forwards) > 0 {
		return forwards
	}
	return orders
}

// calendar reads the dates of one file.
type calendar struct {
	orders map[style]order
	// given is the order that the person named, or else that of most dates.
	given order
}

// settle decides the order of each style of date, from all of them.
func settle(file File, styles map[style]*evidence, named string, s *Summary) (calendar, error) {
	maps.DeleteFunc(styles, func(_ style, e *evidence) bool { return e.dates == 0 })
	if len(styles) == 0 {
		return calendar{}, refuse("import_calendar", "%s has no date that exists. If the phone shows another calendar than the Gregorian, change that and export again.", file.Path)
	}
	byUse := slices.SortedFunc(maps.Keys(styles), func(a, b style) int {
		return cmp.Or(styles[b].dates-styles[a].dates, styles[a].exampleAt-styles[b].exampleAt)
	})
	c := calendar{orders: map[style]order{}, given: order(slices.Index(orderNames[:byLine], named))}
	var open []style
	fits, numbered := false, false
	for _, st := range byUse {
		e := styles[st]
		numbered = numbered || !st.yearFirst
		switch likely := e.likely(); {
		case slices.Contains(e.possible(), c.given):
			c.orders[st], fits = c.given, true
		case len(likely) == 0:
			c.orders[st], fits = byLine, true
			if named == "" {
				s.Assumed += e.reversible
			}
		case len(likely) == 1:
			c.orders[st] = likely[0]
		default:
			open = append(open, st)
		}
	}
	if named != "" && !fits && numbered {
		return c, refuse("import_date_order", "%s has dates that do not exist in the order %s. Leave out --date-order, or give another.", file.Path, named)
	}
	main, settled := c.orders[byUse[0]]
	for _, st := range open {
		// A few dates in a second style are read like the rest, where the month is in the middle unless it is first.
		like := dmy
		if main == mdy {
			like = mdy
		}
		if !settled || main == byLine || !slices.Contains(styles[st].likely(), like) {
			return c, styles[st].question(file)
		}
		c.orders[st] = like
		s.Assumed += styles[st].reversible
	}
	s.DateOrder = orderNames[main]
	return c, nil
}

func (e *evidence) question(file File) error {
	q := &Question{Date: e.example.text, Readings: map[string]string{}}
	var ways []string
	for _, o := range e.likely() {
		d, _ := e.example.read(o)
		q.Readings[orderNames[o]] = d.time().Format(time.DateOnly)
		ways = append(ways, fmt.Sprintf("--date-order %s for %s", orderNames[o], d.time().Format("2 January 2006")))
	}
	q.text = fmt.Sprintf("%s, line %d: the date %s is ambiguous, and no other date settles the order. Give %s.",
		file.Path, e.exampleAt, e.example.text, strings.Join(ways, ", or "))
	return q
}

// date reads a stamp that follows one on the day before.
func (c calendar) date(s stamp, before day) (day, bool) {
	o, known := c.orders[s.style]
	if !known {
		return 0, false
	}
	if o != byLine {
		return s.read(o)
	}
	first, isFirst := s.read(dmy)
	second, isSecond := s.read(mdy)
	switch {
	case !isFirst && !isSecond:
		return s.read(ymd)
	case !isFirst || isSecond && c.given == mdy:
		return second, true
	case !isSecond || c.given == dmy || distance(first, before) <= distance(second, before):
		return first, true
	}
	return second, true
}
