package format

import (
	"time"
	_ "time/tzdata" // Zones must work on a machine that has no database of them.

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	secondsPerDay = 86400

	dateBytes      = len("-5877641-06-23")
	timestampBytes = len("-292275055-05-16T16:47:04.192+00:00") + 1
	clockBytes     = len("-2562047788015215:30:08.999999999")
	periodBytes    = len("P-2147483648M-2147483648DT-2562047H-47M-16.854775808S")
)

// temporalText prints dates, times, timestamps, durations and intervals.
func temporalText(a *mem.Arena, v *vec.Vector, t arrow.DataType) *vec.Vector {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return putAll(a, v, dateBytes, func(out mem.Raw, at int, days int32) int { return putDate(out, at, int64(days)) })
	case *arrow.Date64Type:
		return putAll(a, v, timestampBytes, putDate64)
	case *arrow.TimestampType:
		return timestampText(a, v, t)
	case *arrow.Time32Type:
		return putAll(a, v, clockBytes, func(out mem.Raw, at int, n int32) int { return putTime(out, at, int64(n), t.Unit) })
	case *arrow.Time64Type:
		return putAll(a, v, clockBytes, func(out mem.Raw, at int, n int64) int { return putTime(out, at, n, t.Unit) })
	case *arrow.DurationType:
		return putAll(a, v, periodBytes, func(out mem.Raw, at int, n int64) int { return putPeriod(out, at, 0, 0, n, t.Unit) })
	case *arrow.MonthIntervalType:
		return putAll(a, v, periodBytes, func(out mem.Raw, at int, months int32) int {
			return putPeriod(out, at, months, 0, 0, arrow.Second)
		})
	case *arrow.DayTimeIntervalType:
		return putAll(a, v, periodBytes, func(out mem.Raw, at int, n arrow.DayTimeInterval) int {
			return putPeriod(out, at, 0, n.Days, int64(n.Milliseconds), arrow.Millisecond)
		})
	}
	return putAll(a, v, periodBytes, func(out mem.Raw, at int, n arrow.MonthDayNanoInterval) int {
		return putPeriod(out, at, n.Months, n.Days, n.Nanoseconds, arrow.Nanosecond)
	})
}

func timestampText(a *mem.Arena, v *vec.Vector, t *arrow.TimestampType) *vec.Vector {
	unit, zoned := t.Unit, t.TimeZone != ""
	// An unknown zone gives UTC: the instant is still right.
	zone, _ := t.GetZone()
	if !zoned && unit == arrow.Microsecond {
		return putAll(a, v, timestampBytes, putMicroseconds)
	}
	return putAll(a, v, timestampBytes, func(out mem.Raw, at int, n int64) int {
		seconds, nanos := splitSeconds(n, unit)
		offset := 0
		if zone != time.UTC {
			offset = offsetAt(zone, seconds)
		}
		at = putTimestamp(out, at, seconds+int64(offset), nanos)
		if zoned {
			at = putOffset(out, at, offset)
		}
		return at
	})
}

// putMicroseconds is the fast path for the commonest timestamps.
func putMicroseconds(out mem.Raw, at int, n int64) int {
	if n < 0 {
		seconds, nanos := splitSeconds(n, arrow.Microsecond)
		return putTimestamp(out, at, seconds, nanos)
	}
	seconds, days := uint64(n)/1e6, uint64(n)/(secondsPerDay*1e6)
	at = putDate(out, at, int64(days))
	return putClock(out, at, seconds-days*secondsPerDay, (uint64(n)-seconds*1e6)*1e3)
}

// offsetAt is the zone's offset in seconds, or 0 where ISO 8601 cannot write it
// (local mean times have seconds) or package time cannot work it out.
func offsetAt(zone *time.Location, seconds int64) int {
	const farthest = 1 << 48
	if seconds < -farthest || seconds > farthest {
		return 0
	}
	if _, offset := time.Unix(seconds, 0).In(zone).Zone(); offset%60 == 0 {
		return offset
	}
	return 0
}

func putOffset(out mem.Raw, at, offset int) int {
	if offset == 0 {
		return putBytes(out, at, "Z")
	}
	out.SetByte(at, '+')
	if offset < 0 {
		out.SetByte(at, '-')
	}
	out.SetWord(at+1, clockWord(uint64(max(offset, -offset))))
	return at + len("+00:00")
}

// floorDiv is inlined, so that a constant divisor becomes a multiplication.
func floorDiv(n, by int64) (quotient int64, rest uint64) {
	quotient = n / by
	borrow := (n - quotient*by) >> 63
	return quotient + borrow, uint64(n - (quotient+borrow)*by)
}

func splitSeconds(n int64, unit arrow.TimeUnit) (seconds int64, nanos uint64) {
	switch unit {
	case arrow.Millisecond:
		seconds, nanos = floorDiv(n, 1e3)
		return seconds, nanos * 1e6
	case arrow.Microsecond:
		seconds, nanos = floorDiv(n, 1e6)
		return seconds, nanos * 1e3
	case arrow.Nanosecond:
		return floorDiv(n, 1e9)
	}
	return n, 0
}

// splitMagnitude is splitSeconds for the magnitude of n.
func splitMagnitude(n int64, unit arrow.TimeUnit) (seconds, nanos uint64) {
	whole, nanos := splitSeconds(n, unit)
	switch {
	case n >= 0:
		return uint64(whole), nanos
	case nanos == 0:
		return uint64(-whole), 0
	}
	return uint64(-whole - 1), 1e9 - nanos
}

// From 1901 to 2099 every fourth year is a leap year, so one table of four
// years serves them all. An entry is "-01-02" above the year within the four.
const firstRegularYear, firstRegularDay, regularDays = 1901, -25202, 72684

var fourYears [4*365 + 1]uint64

func init() {
	for i := range fourYears {
		year, monthAndDay := civil(firstRegularDay + int64(i))
		fourYears[i] = monthAndDay<<16 | uint64(year-firstRegularYear)
	}
}

// civil returns the year and the "-01-02" of the day that lies days after
// 1970-01-01. It counts in years that start in March, which puts the leap day
// last and lets centuries, years and months each fall out of one division.
func civil(days int64) (year int64, monthAndDay uint64) {
	const (
		daysPerEra = 146097  // 400 years
		eras       = 1 << 30 // enough to make every count positive
		epoch      = 719468  // days from 0000-03-01 to 1970-01-01
	)
	quarterDays := 4*uint64(days+epoch+eras*daysPerEra) + 3
	century, inCentury := quarterDays/daysPerEra, quarterDays%daysPerEra|3
	dayOfYear := inCentury % 1461 / 4
	month := (5*dayOfYear + 2) / 153
	day := dayOfYear - (153*month+2)/5 + 1
	year = int64(100*century+inCentury/1461+(month+2)/12) - 400*eras
	month = (month+2)%12 + 1
	return year, month/10<<8 | month%10<<16 | day/10<<32 | day%10<<40 | 0x30302d30302d
}

func putDate(out mem.Raw, at int, days int64) int {
	var year, monthAndDay uint64
	if regular := uint64(days - firstRegularDay); regular < regularDays {
		cycles := uint32(regular) / uint32(len(fourYears))
		entry := fourYears[uint32(regular)-cycles*uint32(len(fourYears))]
		year, monthAndDay = firstRegularYear+4*uint64(cycles)+entry&3, entry>>16
	} else {
		var anyYear int64
		anyYear, monthAndDay = civil(days)
		year = uint64(anyYear)
		if year > 9999 {
			at, year = putLongYear(out, at, anyYear)
		}
	}
	out.SetWord(at, uint64(fourDigits[year])|zeros)
	out.SetWord(at+len("2006"), monthAndDay)
	return at + len("2006-01-02")
}

// putLongYear writes the sign and all but the last four digits, which it returns.
func putLongYear(out mem.Raw, at int, year int64) (int, uint64) {
	out.SetByte(at, '+')
	if year < 0 {
		out.SetByte(at, '-')
	}
	magnitude := uint64(max(year, -year))
	at++
	if magnitude > 9999 {
		at = putUint(out, at, magnitude/10000)
	}
	return at, magnitude % 10000
}

// putDate64 shows the time of day of a value that, against Arrow's rule, has one.
func putDate64(out mem.Raw, at int, millis int64) int {
	if days, rest := floorDiv(millis, 1000*secondsPerDay); rest == 0 {
		return putDate(out, at, days)
	}
	seconds, nanos := splitSeconds(millis, arrow.Millisecond)
	return putTimestamp(out, at, seconds, nanos)
}

func putTimestamp(out mem.Raw, at int, seconds int64, nanos uint64) int {
	days, rest := floorDiv(seconds, secondsPerDay)
	return putClock(out, putDate(out, at, days), rest, nanos)
}

func putClock(out mem.Raw, at int, seconds, nanos uint64) int {
	out.SetByte(at, 'T')
	out.SetWord(at+1, clockWord(seconds))
	at += len("T15:04:05")
	if nanos == 0 {
		return at
	}
	return putFraction(out, at, nanos)
}

// clockWord returns "15:04:05" for a time below 100 hours.
func clockWord(seconds uint64) uint64 {
	minutes, hours := seconds*2290649225>>37, seconds*2443359173>>43 // by 60 and by 3600
	pairs := hours | (minutes-60*hours)<<24 | (seconds-60*minutes)<<48
	tens := pairs * 103 >> 10 & 0x000f00000f00000f
	return pairs<<8 - tens*(10<<8-1) | 0x30303a30303a3030
}

// putFraction writes nanoseconds as a point and digits, or nothing for none.
func putFraction(out mem.Raw, at int, nanos uint64) int {
	if nanos == 0 {
		return at
	}
	rest := eightDigits(nanos % 1e8)
	out.SetWord(at, '.'|('0'+nanos/1e8)<<8)
	out.SetWord(at+2, rest|zeros)
	return at + 2 + significant(rest)
}

// putTime writes a time of day; one outside the day shows its sign and all its hours.
func putTime(out mem.Raw, at int, n int64, unit arrow.TimeUnit) int {
	const hundredHours = 100 * 3600
	at, _ = putSign(out, at, n)
	seconds, nanos := splitMagnitude(n, unit)
	if seconds >= hundredHours {
		at = putUint(out, at, seconds/hundredHours)
	}
	out.SetWord(at, clockWord(seconds%hundredHours))
	return putFraction(out, at+len("15:04:05"), nanos)
}

func putPeriod(out mem.Raw, at int, months, days int32, n int64, unit arrow.TimeUnit) int {
	at = putBytes(out, at, "P")
	at = putPart(out, at, int64(months), "M")
	at = putPart(out, at, int64(days), "D")
	if n == 0 && (months != 0 || days != 0) {
		return at
	}
	seconds, nanos := splitMagnitude(n, unit)
	sign := n>>63 | 1
	at = putBytes(out, at, "T")
	at = putPart(out, at, sign*int64(seconds/3600), "H")
	at = putPart(out, at, sign*int64(seconds/60%60), "M")
	if n != 0 && seconds%60 == 0 && nanos == 0 {
		return at
	}
	at, _ = putSign(out, at, n)
	return putBytes(out, putFraction(out, putUint(out, at, seconds%60), nanos), "S")
}

func putPart(out mem.Raw, at int, n int64, letter string) int {
	if n == 0 {
		return at
	}
	return putBytes(out, putInt64(out, at, n), letter)
}
