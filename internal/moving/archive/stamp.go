package archive

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// stamp is the date and time that start a WhatsApp line, before the order of
// the date's numbers is known.
type stamp struct {
	style                style
	date                 [3]int
	hour, minute, second int
	// word stands beside the time and is not understood. It might mean "PM".
	word string
	// text is the date as it is written.
	text string
}

// style tells apart the ways in which one file writes dates.
type style struct {
	separator rune
	// yearFirst is known from four digits, or from the script around the date.
	yearFirst, longLast bool
}

// frame is how one file sets its stamps off from the rest of a line. A line in
// another frame is text that somebody pasted.
type frame struct {
	iOS            bool
	open           string
	close, pattern *regexp.Regexp
	// date and clock are the first of their three groups in pattern.
	date, clock int
}

const (
	datePattern  = `(\d{1,4})(?:[./-] ?|[年년] ?)(\d{1,2})(?:[./-] ?|[月월] ?)(\d{1,4})`
	clockPattern = `(\d{1,2})(?:[:.]| h )(\d\d)(?:(?:[:.]| min )(\d\d))?`
	// maxStamp bounds a stamp's bytes.
	maxStamp = 128
)

var frames = func() (all []*frame) {
	dateFirst := regexp.MustCompile(`^` + datePattern + `\D+` + clockPattern + `\D*$`)
	clockFirst := regexp.MustCompile(`^\D*` + clockPattern + `\D+` + datePattern + `\D*$`)
	for _, f := range []frame{
		{iOS: true, open: "[", close: regexp.MustCompile(`\]`)},
		{close: regexp.MustCompile(`\pZ[-–]\pZ`)},
		{iOS: true, close: regexp.MustCompile(`:\pZ`)}, // before 2018
	} {
		all = append(all, &frame{f.iOS, f.open, f.close, dateFirst, 1, 4}, &frame{f.iOS, f.open, f.close, clockFirst, 4, 1})
	}
	return all
}()

// frameOf returns the frame in which a line starts with a stamp, or nil.
func frameOf(line string) *frame {
	for _, f := range frames {
		if _, _, ok := f.cut(line); ok {
			return f
		}
	}
	return nil
}

// cut splits a line into its stamp and the rest.
func (f *frame) cut(line string) (s stamp, rest string, ok bool) {
	line, ok = strings.CutPrefix(strings.TrimLeftFunc(line, blank), f.open)
	if !ok {
		return s, "", false
	}
	end := f.close.FindStringIndex(line[:min(len(line), maxStamp)])
	if end == nil {
		return s, "", false
	}
	text := strings.TrimSpace(strings.Map(plain, line[:end[0]]))
	at := f.pattern.FindStringSubmatchIndex(text)
	if at == nil {
		return s, "", false
	}
	group := func(i int) string { return text[max(at[2*i], 0):max(at[2*i+1], 0)] }
	number := func(i int) int {
		n, _ := strconv.Atoi(group(i)) // It is digits, or seconds that are absent.
		return n
	}
	s = stamp{
		style: style{[]rune(text[at[2*f.date+1]:])[0], len(group(f.date)) > 2 || strings.ContainsAny(text, "年년오"), len(group(f.date+2)) > 2},
		date:  [3]int{number(f.date), number(f.date + 1), number(f.date + 2)},
		hour:  number(f.clock), minute: number(f.clock + 1), second: number(f.clock + 2),
		text: text[at[2*f.date]:at[2*f.date+5]],
	}
	s.applyWords(text)
	return s, strings.TrimLeftFunc(line[end[1]:], unicode.IsSpace), s.hour <= 24 && s.minute < 60 && s.second <= 60
}

// plain drops marks, and gives every script's digits and spaces as ASCII.
func plain(r rune) rune {
	switch {
	case r < unicode.MaxASCII:
		return r
	case isMark(r):
		return -1
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsDigit(r):
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

// applyWords turns the hour of a 12-hour clock into that of the day.
func (s *stamp) applyWords(text string) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	// "p. m." is two words. The last word counts, since "de" is a morning in Hungarian but not in "de la noche".
	for length := min(len(words), 3); length > 0; length-- {
		for i := len(words) - length; i >= 0; i-- {
			if from, known := dayPeriods[strings.TrimLeft(strings.Join(words[i:i+length], ""), "日일")]; known {
				if s.hour <= 12 {
					s.hour = (from + (s.hour+24-from)%12) % 24
				}
				return
			}
		}
	}
	for _, word := range words {
		if !fillers[word] {
			s.word = word
		}
	}
}

// dayPeriods gives, for each word beside a 12-hour clock, the first of the
// twelve hours that it can mean. The words are those of Unicode's CLDR.
var dayPeriods = func() map[string]int {
	periods := map[string]int{}
	for from, words := range map[int]string{
		0: `am vorm morgens vormittags madrugada mañana manhã matin mattina утра дп 午前 上午 凌晨 清晨 早上 半夜 오전 새벽 아침 ص صباحًا صباحا ` +
			`فجرًا قظ قبلازظهر πμ öö לפנהצ בבוקר sa ap fm de dop dopol pg pagi vm rn पूर्वाह्न सुबह ก่อนเที่ยง проб пріш priekšp priešpiet ` +
			`pre prije претпл epd paradite pd sf ກ່ອນທ່ຽງ to முற்பகல் পূর্বাহ্ণ ጥዋት`,
		11: `mittags mediodía 中午 siang दोपहर ظهرًا`,
		12: `pm nachm nachmittags abends tarde soir pomeriggio sera дня вечера пп 午後 下午 傍晚 晚上 오후 저녁 م مساءً مساء بظ بعدازظهر ` +
			`μμ ös אחהצ בערב ch ip em du odp pop ptg petang sore nm in अपराह्न शाम หลังเที่ยง слоб pēcp popiet попл emd pasdite md ym ຫຼັງທ່ຽງ tk ` +
			`பிற்பகல் অপরাহ্ণ ከሰዓት`,
		18: `nachts noche noite notte ночи 밤 malam रात ليلاً בלילה`,
	} {
		for word := range strings.FieldsSeq(words) {
			periods[word] = from
		}
	}
	return periods
}()

// fillers are the words of a stamp that say nothing of the hour.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`klo kl uhr um at à às a las la alle ore om h min s ч г р в น เวลา 年 月 日 년 월 일 be`) {
		set[word] = true
	}
	return set
}()
