package cells

import (
	"bytes"
	"encoding/binary"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// A moment is a date or a timestamp.
type moment struct {
	seconds int64 // since 1970; in UTC if zoned
	nanos   int32
	// facts is what the way it was written proves.
	facts facts
}

// A scanner reads the fields of a moment from the front of text.
type scanner struct {
	text                 []byte
	year, month, day     int
	hour, minute, second int
	nanos, offset        int
	timed, zoned, failed bool
}

// digitPairs returns the two-digit numbers at bytes 0, 3 and 6 of a word such as
// 24-01-31 or 09:30:00, and whether it is one, with separator between them.
func digitPairs(word uint64, separator uint64) (first, second, third int, ok bool) {
	const gaps = 1<<16 | 1<<40
	word ^= '0'*(eachByte-gaps) | separator*gaps
	ok = nonDigits(word)|word&(0xff*gaps) == 0
	word = word*10 + word>>8
	return int(uint8(word)), int(uint8(word >> 24)), int(uint8(word >> 48)), ok
}

func parseISO(text []byte) (moment, bool) {
	if len(text) < dateBytes {
		return moment{}, false
	}
	year, month, day, ok := digitPairs(binary.LittleEndian.Uint64(text[2:]), '-')
	if !ok || text[0]-'0' > 9 || text[1]-'0' > 9 {
		return moment{}, false
	}
	year += 1000*int(text[0]-'0') + 100*int(text[1]-'0')
	if len(text) == dateBytes {
		return momentOf(year, month, day, 0, unzoned)
	}
	s := scanner{text: text[dateBytes:], year: year, month: month, day: day}
	if len(text) >= stampBytes && (text[10] == 'T' || text[10] == ' ') {
		hour, minute, second, ok := digitPairs(binary.LittleEndian.Uint64(text[11:]), ':')
		if ok {
			s.text, s.timed, s.hour, s.minute, s.second = text[stampBytes:], true, hour, minute, second
			s.afterSeconds()
		}
	}
	return s.finish()
}

func parsePattern(text []byte, pattern string) (moment, bool) {
	s := scanner{text: text, year: 2000, month: 1, day: 1}
	for i := 0; i < len(pattern) && !s.failed; i++ {
		if c := pattern[i]; c != '%' {
			s.failed = !s.skip(c)
		} else {
			i++
			s.directive(pattern[i])
		}
	}
	return s.finish()
}

func (s *scanner) directive(letter byte) {
	switch letter {
	case 'Y':
		s.year = s.digits(4, 4)
	case 'y':
		s.year = 1969 + (s.digits(2, 2)+31)%100 // as POSIX has it
	case 'm':
		s.month = s.digits(1, 2)
	case 'b':
		s.monthName()
	case 'd':
		s.day = s.digits(1, 2)
	case 'H', 'I':
		s.hour, s.timed = s.digits(1, 2), true
	case 'M':
		s.minute = s.digits(2, 2)
	case 'S':
		s.second = s.digits(2, 2)
	case 'f':
		s.fraction()
	case 'p':
		s.failed = !s.halfOfDay()
	case 'z':
		s.zone()
	default:
		s.failed = !s.skip(letter)
	}
}

func (s *scanner) skip(c byte) bool {
	if len(s.text) == 0 || s.text[0] != c {
		return false
	}
	s.text = s.text[1:]
	return true
}

func (s *scanner) skipWord(word string) bool {
	if len(s.text) < len(word) || !equalFold(s.text[:len(word)], word) {
		return false
	}
	s.text = s.text[len(word):]
	return true
}

func (s *scanner) digits(least, most int) int {
	value, n := 0, 0
	for ; n < most && n < len(s.text) && s.text[n]-'0' <= 9; n++ {
		value = 10*value + int(s.text[n]-'0')
	}
	s.text, s.failed = s.text[n:], s.failed || n < least
	return value
}

func (s *scanner) monthName() {
	for month := time.January; month <= time.December && len(s.text) > 0 && s.text[0] > '9'; month++ {
		if s.skipWord(month.String()) || month == time.September && s.skipWord("Sept") || s.skipWord(month.String()[:3]) {
			s.month = int(month)
			return
		}
	}
	s.failed = true
}

// fraction reads nanoseconds; finer digits must be zeros.
func (s *scanner) fraction() {
	before := len(s.text)
	s.nanos = s.digits(1, 9)
	s.nanos *= int(powersOfTen[9-(before-len(s.text))])
	for s.skip('0') {
	}
}

func (s *scanner) halfOfDay() bool {
	afternoon := s.skipWord("PM")
	if !afternoon && !s.skipWord("AM") {
		return false
	}
	s.failed = s.failed || s.hour < 1 || s.hour > 12
	s.hour %= 12
	if afternoon {
		s.hour += 12
	}
	return true
}

func (s *scanner) zone() {
	s.zoned = true
	if s.skip('Z') || s.skipWord("UTC") {
		return
	}
	west := s.skip('-')
	s.failed = s.failed || !west && !s.skip('+')
	hours, minutes := s.digits(2, 2), 0
	if s.skip(':') || len(s.text) > 0 {
		minutes = s.digits(2, 2)
	}
	s.failed = s.failed || hours > 23 || minutes > 59
	s.offset = 60 * (60*hours + minutes)
	if west {
		s.offset = -s.offset
	}
}

// clock reads a time of day and whatever may follow it.
func (s *scanner) clock() {
	s.hour, s.timed = s.digits(1, 2), true
	s.failed = s.failed || !s.skip(':')
	s.afterHour()
}

func (s *scanner) afterHour() {
	s.minute = s.digits(2, 2)
	if s.skip(':') {
		s.second = s.digits(2, 2)
		s.afterSeconds()
	} else {
		s.afterClock()
	}
}

func (s *scanner) afterSeconds() {
	if s.skip('.') || s.skip(',') {
		s.fraction()
	}
	s.afterClock()
}

func (s *scanner) afterClock() {
	s.skip(' ')
	if len(s.text) > 1 && s.halfOfDay() {
		s.skip(' ')
	}
	if len(s.text) > 0 {
		s.zone()
	}
}

var daysInMonth = [13]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func (s *scanner) finish() (moment, bool) {
	if len(s.text) > 0 && !s.timed && !s.failed {
		s.skip(',')
		s.failed = !s.skip('T') && !s.skip(' ')
		s.clock()
	}
	if s.failed || len(s.text) > 0 || s.hour > 23 || s.minute > 59 || s.second > 59 {
		return moment{}, false
	}
	shown := when(s.zoned, zoned) | when(!s.zoned, unzoned) | when(s.timed, timed) | when(s.nanos%1000 != 0, needsNanos)
	m, ok := momentOf(s.year, s.month, s.day, 3600*s.hour+60*s.minute+s.second-s.offset, shown)
	m.nanos = int32(s.nanos)
	return m, ok
}

func momentOf(year, month, day, seconds int, shown facts) (moment, bool) {
	if year < 1 || uint(month-1) > 11 || uint(day-1) >= uint(daysInMonth[month]) ||
		month<<5|day == 2<<5|29 && (year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return moment{}, false
	}
	if year < firstYear || year > lastYear {
		shown |= beyondNanos
	}
	return moment{seconds: daysSince1970(year, month, day)*secondsPerDay + int64(seconds), facts: shown}, true
}

// daysSince1970 counts years from March, which puts a leap day at the end.
func daysSince1970(year, month, day int) int64 {
	y, m := uint32(year), uint32(month-3)
	if month < 3 {
		y, m = y-1, m+12
	}
	const daysBefore1970 = 719468
	return int64(365*y+y/4-y/100+y/400+(153*m+2)/5) + int64(day-1) - daysBefore1970
}

// clockFacts are those of a time of day that count as evidence.
const clockFacts = someClock | sureClock | needsNanos

// parseClock reads a time of day with no date or zone: 09:30:00.25, 9:05 AM or 9 PM.
func parseClock(text []byte) (moment, bool) {
	const shown = someClock | unzoned
	if len(text) == len("09:30:00") {
		hour, minute, second, ok := digitPairs(binary.LittleEndian.Uint64(text), ':')
		if ok && hour < 24 && minute < 60 && second < 60 {
			return moment{seconds: int64(3600*hour + 60*minute + second), facts: shown | sureClock}, true
		}
	}
	s := scanner{text: text, year: 1970, month: 1, day: 1, timed: true}
	if bytes.IndexByte(text, ':') >= 0 {
		s.clock()
	} else {
		s.hour = s.digits(1, 2)
		s.skip(' ')
		s.failed = !s.halfOfDay() || s.failed
	}
	m, ok := s.finish()
	m.facts |= shown | when(len(text) != len("4:22") || text[1] != ':', sureClock)
	return m, ok && !s.zoned
}

// isLikeClock reports whether text is written as a time, whatever its size or zone: 25:10:00, 09:30Z.
func isLikeClock(text []byte) bool {
	s := scanner{text: text}
	s.digits(1, 4)
	if s.failed || !s.skip(':') {
		return false
	}
	s.afterHour()
	return !s.failed && len(s.text) == 0 && s.minute < 60
}

// parseEpoch reads seconds since 1970, which may have a fraction, up to the year 9999.
func parseEpoch(text []byte, leastDigits int) (moment, bool) {
	s := scanner{text: text}
	negative := s.skip('-')
	m := moment{seconds: int64(s.digits(max(leastDigits, 1), 12))}
	if s.skip('.') {
		s.fraction()
	}
	m.nanos = int32(s.nanos)
	if negative && m.nanos > 0 {
		m.seconds, m.nanos = m.seconds+1, 1e9-m.nanos
	}
	if negative {
		m.seconds = -m.seconds
	}
	year := time.Unix(m.seconds, 0).UTC().Year()
	m.facts = timed | zoned | when(m.nanos%1000 != 0, needsNanos) | when(year < firstYear || year > lastYear, beyondNanos)
	if s.failed || len(s.text) > 0 || year < 1 || year > 9999 {
		return moment{}, false
	}
	return m, true
}
