package cells

import (
	"bytes"
	"math"
	"math/bits"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// The lengths of 2024-01-31 and 2024-01-31T09:30:00.
	dateBytes, stampBytes = 10, 19
	// Timestamps in nanoseconds hold these years.
	firstYear, lastYear = 1678, 2261
	microDigits         = 6
)

// A monthTable has for each month of those years the day since 1970 on which it starts, and
// in the lengthBits below that its number of days.
type monthTable [tableMonths]int32

const (
	tableMonths = 12 * (lastYear - firstYear + 1)
	lengthBits  = 5
	// notDate stands for the day of a cell that does not start with a date in the table.
	notDate = math.MinInt32
)

var months = sync.OnceValue(func() *monthTable {
	t, start := new(monthTable), daysSince1970(firstYear, 1, 1)
	for i := range t {
		next := daysSince1970(firstYear+(i+1)/12, 1+(i+1)%12, 1)
		t[i], start = int32(start<<lengthBits+next-start), next
	}
	return t
})

// parseDays returns the day since 1970 that the first dateBytes at each of starts spell, as 2024-01-31 does, or notDate.
func parseDays(a *mem.Arena, text []byte, starts []int32) []int32 {
	const pattern, hyphens = 0x2d30302d30303030, 0xff0000ff00000000
	days, raw, t := mem.Make[int32](a, len(starts)), mem.RawOf(text), months()
	for row := parseDaysFast(days, text, starts, t); row < len(days); row++ {
		first := raw.Word(int(starts[row])) ^ pattern
		digits := first&0xffffffff | first>>40<<32 | (raw.Word(int(starts[row])+2)>>48^0x3030)<<48
		pairs := digits * (10<<8 + 1) >> 8
		month, day := pairs>>32&0xff-1, int32(pairs>>48&0xff)-1
		at := pairs&0xff*1200 + pairs>>16&0xff*12 + month - 12*firstYear
		days[row] = notDate
		if first&hyphens|nonDigits(digits) == 0 && month < 12 && at < tableMonths && uint32(day) < uint32(t[at]&(1<<lengthBits-1)) {
			days[row] = t[at]>>lengthBits + day
		}
	}
	return days
}

// isoSpellings has, for each length, how the last ISO cell of that length was spelled. A
// column has few spellings, so most cells need only their digits read, and prove nothing new.
type isoSpellings [stampBytes + 1 + microDigits + 8 + 1]isoSpelling

type isoSpelling struct {
	// facts are 0 if no spelling is known.
	facts facts
	// After its seconds a timestamp has a point and some digits, or neither. The rest, from
	// zoneAt on, is the bytes of zone that zoneMask keeps, which move it by shift seconds.
	digits, zoneAt int
	zone, zoneMask uint64
	shift          int64
}

// learn takes in a cell that parseISO has read as m, and parseDays as day.
func (k *isoSpellings) learn(cell []byte, m moment, day int32) {
	text, s := mem.RawOf(cell), isoSpelling{facts: m.facts, zoneAt: stampBytes}
	switch {
	case m.facts&(needsNanos|beyondNanos) != 0 || len(cell) >= len(k):
		return
	case len(cell) == dateBytes:
		k[dateBytes] = s
		return
	case len(cell) < stampBytes || bytes.ContainsAny(cell, "Mm"): // What AM and PM add depends on the hour.
		return
	case len(cell) > stampBytes && cell[stampBytes] == '.':
		s.digits = min(bits.TrailingZeros64(nonDigits(text.Word(stampBytes+1)^'0'*eachByte))/8, len(cell)-stampBytes-1)
		s.zoneAt += 1 + s.digits
	}
	if s.digits > microDigits || len(cell)-s.zoneAt > 8 {
		return
	}
	s.zoneMask = 1<<(8*(len(cell)-s.zoneAt)) - 1
	s.zone = text.Word(s.zoneAt) & s.zoneMask
	if second, nanos, ok := s.clock(text, 0); ok && day != notDate && nanos == m.nanos {
		s.shift = m.seconds - int64(day)*secondsPerDay - second
		k[len(cell)] = s
	}
}

// clock returns the time of day of the cell at a position, if it is spelled as s says.
func (s *isoSpelling) clock(text mem.Raw, at int) (seconds int64, nanos int32, ok bool) {
	hour, minute, second, ok := digitPairs(text.Word(at+dateBytes+1), ':')
	mark := text.Byte(at + dateBytes)
	ok = ok && hour < 24 && minute < 60 && second < 60 && (mark == 'T' || mark == ' ') && text.Word(at+s.zoneAt)&s.zoneMask == s.zone
	if s.digits > 0 {
		fraction := (text.Word(at+stampBytes+1) ^ '0'*eachByte) & (1<<(8*s.digits&63) - 1)
		nanos, ok = int32(10*eightDigits(fraction)), ok && nonDigits(fraction) == 0 && text.Byte(at+stampBytes) == '.'
	}
	return int64(3600*hour+60*minute+second) + s.shift, nanos, ok
}

// A momentReader reads the dates or timestamps of a vector with no Index, and shows its
// watch, if it has one, every cell that could prove something.
type momentReader struct {
	text    *vec.Vector
	formats []DateFormat
	watch   *Watch
	// everyCellMatters is set while a format that the user gave may yet fit them all.
	everyCellMatters bool
	// days are from parseDays, and nil unless cells in known spellings may take the short way.
	days  []int32
	known isoSpellings
}

func newMomentReader(a *mem.Arena, text *vec.Vector, formats []DateFormat, watch *Watch) momentReader {
	r := momentReader{text: text, formats: formats, watch: watch}
	r.everyCellMatters = watch != nil && watch.formatsOpen() && !watch.rules.DatesOnly
	if formats[0].usual && !r.everyCellMatters {
		r.days = parseDays(a, text.Data, text.Starts[:text.Size])
	}
	return r
}

// read returns the moment of a row, which has no facts if the cell is in none of the formats.
func (r *momentReader) read(row int) moment {
	at, n := int(r.text.Starts[row]), int(r.text.Ends[row]-r.text.Starts[row])
	switch {
	case n == 0 && r.text.Null != nil && r.text.Null[row]:
		return moment{}
	case n >= len(r.known) || r.known[n].facts == 0 || r.days[row] == notDate:
		return r.readSlowly(row)
	case n == dateBytes:
		return moment{seconds: int64(r.days[row]) * secondsPerDay, facts: r.known[n].facts}
	}
	second, nanos, ok := r.known[n].clock(mem.RawOf(r.text.Data), at)
	if !ok {
		return r.readSlowly(row)
	}
	return moment{int64(r.days[row])*secondsPerDay + second, nanos, r.known[n].facts}
}

func (r *momentReader) readSlowly(row int) moment {
	cell, watch := r.text.Text(row), r.watch
	m, iso := moment{}, false
	if r.formats[0].usual {
		m, iso = parseISO(cell)
	}
	for i, ok := 0, iso; !ok && i < len(r.formats); i++ {
		m, ok = r.formats[i].parse(trim(cell))
	}
	if watch != nil && (m.facts == 0 || m.facts&^watch.facts != 0 || !iso && watch.rivalsOpen(m) || r.everyCellMatters) {
		watch.show(r.text, row)
	}
	if iso && r.days != nil {
		r.known.learn(cell, m, r.days[row])
	}
	return m
}

// skipDates returns the first row from the given one that is not a date with no time, whose day is in r.days.
func (r *momentReader) skipDates(row int) int {
	if r.known[dateBytes].facts == 0 {
		return row
	}
	days := r.days
	starts, ends := r.text.Starts[:len(days)], r.text.Ends[:len(days)]
	for uint(row) < uint(len(days)) && days[row] != notDate && ends[row]-starts[row] == dateBytes {
		row++
	}
	return row
}
