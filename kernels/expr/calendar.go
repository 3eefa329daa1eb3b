package expr

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	secondsPerDay = 86400
	day           = secondsPerDay * time.Second
)

var (
	dateType      = arrow.FixedWidthTypes.Date32
	timestampType = &arrow.TimestampType{Unit: arrow.Microsecond}
	utcType       = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	intervalType  = arrow.FixedWidthTypes.MonthDayNanoInterval
)

func isClock(t arrow.DataType) bool { return t.ID() == arrow.TIME32 || t.ID() == arrow.TIME64 }

func isPeriod(t arrow.DataType) bool {
	return slices.Contains([]arrow.Type{arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO}, t.ID())
}

func isTemporal(t arrow.DataType) bool { return cast.IsInstant(t) || isClock(t) || isPeriod(t) }

// unitOf is the unit of a type, or that of the timestamps that dates become.
func unitOf(t arrow.DataType) arrow.TimeUnit {
	if withUnit, ok := t.(arrow.TemporalWithUnit); ok {
		return withUnit.TimeUnit()
	}
	return arrow.Microsecond
}

// ticksIn is the number of t's units in a length of time, or 0 if they are longer.
func ticksIn(length time.Duration, t arrow.DataType) int64 {
	if t.ID() == arrow.DATE32 {
		return int64(length / day)
	}
	return int64(length / unitOf(t).Multiplier())
}

// ticksOf returns the values of a date32, a timestamp, a time64 or a duration.
func ticksOf(a *mem.Arena, v *vec.Vector) []int64 {
	ticks, _ := cast.Unscaled(a, v)
	return ticks
}

// counted returns the number of whole lengths since 1970, in a new slice. The length is at least a tick.
func counted(a *mem.Arena, v *vec.Vector, length time.Duration) []int64 {
	ticks := ticksOf(a, v)
	if v.Type.ID() == arrow.DATE32 && length == day {
		return ticks
	}
	counts := mem.Make[int64](a, len(ticks))
	newDivisor(ticksIn(length, v.Type)).floors(counts, ticks)
	return counts
}

// inTicks multiplies counts to make values of type t.
func inTicks(in *Input, counts []int64, factor int64, t arrow.DataType) (*vec.Vector, error) {
	out, bad := integers(in, arith.Multiply, counts, mem.Filled(in.Arena, len(counts), factor))
	if bad >= 0 {
		return nil, outOfRange(in, bad)
	}
	return vec.Of(t, out, nil), nil
}

func outOfRange(in *Input, row int) error {
	last := slices.IndexFunc(in.Args, func(v *vec.Vector) bool { return v != nil })
	return fault.InRow(row, "the result for %s is beyond the range of its type; leave such rows out, as with if", format.Value(in.Args[last], row))
}

// A unit is months or a fixed length of time.
type unit struct {
	name   string
	months int64
	length time.Duration
}

var units = [...]unit{
	{"year", 12, 0}, {"quarter", 3, 0}, {"month", 1, 0}, {"week", 0, 7 * day}, {"day", 0, day}, {"hour", 0, time.Hour},
	{"minute", 0, time.Minute}, {"second", 0, time.Second}, {"millisecond", 0, time.Millisecond}, {"microsecond", 0, time.Microsecond},
}

func unitNamed(name string) (unit, bool) {
	i := slices.IndexFunc(units[:], func(u unit) bool { return u.name == strings.TrimSuffix(strings.ToLower(name), "s") })
	return units[max(i, 0)], i >= 0
}

func parseUnit(name string) (unit, error) {
	u, ok := unitNamed(name)
	if !ok {
		return u, fault.Usagef("%s is not a unit of time; the units are year, quarter, month, week, day, hour, minute, second, millisecond and microsecond", fault.Quote(name))
	}
	return u, nil
}

func (u unit) isBelowDay() bool { return u.months == 0 && u.length < day }

// A civilDate is a day as people name it. All its parts count from 1.
type civilDate struct {
	year       int32
	yearDay    uint16
	month, day uint8
}

// months counts from the start of year 0.
func (d civilDate) months() int64 { return 12*int64(d.year) + int64(d.month) - 1 }

// A calendar is package time, with tables for the years that most data has.
type calendar struct {
	dates       [tableDays]civilDate
	monthStarts [12 * tableYears]int32
}

const firstTableYear, tableYears, firstTableDay, tableDays = 1900, 200, -25567, 73049

var theCalendar = sync.OnceValue(func() *calendar {
	c, next := new(calendar), int64(firstTableDay)
	for i := range c.monthStarts {
		c.monthStarts[i] = int32(next)
		for date, end := slowDate(next), slowMonthStart(12*firstTableYear+int64(i)+1); next < end; next++ {
			c.dates[next-firstTableDay] = date
			date.day++
			date.yearDay++
		}
	}
	return c
})

func slowDate(days int64) civilDate {
	t := time.Unix(days*secondsPerDay, 0).UTC()
	year, month, day := t.Date()
	return civilDate{int32(year), uint16(t.YearDay()), uint8(month), uint8(day)}
}

func slowMonthStart(months int64) int64 {
	return time.Date(int(months/12), time.Month(months%12+1), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

// date names the day that lies days after 1970-01-01.
func (c *calendar) date(days int64) civilDate {
	if i := uint64(days - firstTableDay); i < tableDays {
		return c.dates[i]
	}
	return slowDate(days)
}

// monthStart is the first day of a month, which counts as in civilDate.months.
func (c *calendar) monthStart(months int64) int64 {
	if i := uint64(months - 12*firstTableYear); i < 12*tableYears {
		return int64(c.monthStarts[i])
	}
	return slowMonthStart(months)
}

// addMonths keeps the day of the month, or takes the last one there is.
func (c *calendar) addMonths(days, months int64) int64 {
	date := c.date(days)
	months += date.months()
	return min(c.monthStart(months)+int64(date.day), c.monthStart(months+1)) - 1
}

// isoWeek is the week of ISO 8601, which is in the year of its Thursday.
func (c *calendar) isoWeek(days int64) (year, week int64) {
	thursday := c.date(days - daysSinceMonday(days) + 3)
	return int64(thursday.year), int64(thursday.yearDay+6) / 7
}

func daysSinceMonday(days int64) int64 { return int64(uint64(days+3+7<<50) % 7) }

func daysSinceSunday(days int64) int64 { return daysSinceMonday(days + 1) }
