package expr

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func timeFunctions() []Function {
	part := func(name, doc string, bind func(*Call) error) Function {
		return Function{Name: name, Usage: name + "(t)", Takes: []Param{Time}, Returns: intType, Bind: bind, Doc: doc, Example: name + "('2024-05-19 09:30:15')"}
	}
	return []Function{
		{
			Name: "interval", Usage: "interval N UNIT", Takes: []Param{Integer, Text}, Bind: bindInterval,
			Doc: "A length of time. N is a number, or any expression in brackets.", Example: "interval '1 hour 30 minutes'",
		},
		part("year", "The year.", datePart),
		part("quarter", "The quarter, from 1 to 4.", datePart),
		part("month", "The month, from 1 to 12.", datePart),
		part("week", "The ISO week, from 1 to 53.", datePart),
		part("isoyear", "The year that the ISO week belongs to.", datePart),
		part("day", "The day of the month.", datePart),
		part("dayofweek", "0 for Sunday, up to 6 for Saturday.", datePart),
		part("dayofyear", "The day of the year, from 1.", datePart),
		part("hour", "The hour, from 0 to 23.", clockPart(time.Hour, 24)),
		part("minute", "The minute.", clockPart(time.Minute, 60)),
		part("second", "The whole second.", clockPart(time.Second, 60)),
		{
			Name: "date_trunc", Usage: "date_trunc(unit, t)", Takes: []Param{Text, Time}, Bind: bindTrunc,
			Doc: "The timestamp at which t's unit starts. Weeks start on Monday.", Example: "date_trunc('month', date '2024-05-19')",
		},
		{
			Name: "date_diff", Aliases: []string{"datediff"}, Usage: "date_diff(unit, start, end)", Takes: []Param{Text, Time, Time}, Returns: intType, Bind: bindDiff,
			Doc: "How many units begin after start, up to end. Weeks are whole sevens of days.", Example: "date_diff('month', '2024-01-31', '2024-02-01')",
		},
		{
			Name: "make_date", Usage: "make_date(year, month, day)", Takes: []Param{Integer, Integer, Integer}, Returns: dateType, Loop: makeDate,
			Doc: "The date, or an error if there is none.", Example: "make_date(2024, 2, 29)",
		},
		{
			Name: "strftime", Usage: "strftime(t, format)", Takes: []Param{Time, Text}, Returns: textType, Bind: bindStrftime,
			Doc: "t as text, in a format.", Example: "strftime(date '2024-05-19', '%a %-d %b %Y')",
		},
		{
			Name: "strptime", Usage: "strptime(text, format)", Takes: []Param{Text, Text}, Bind: bindStrptime,
			Doc: "The timestamp that text spells, or an error. With `%z` it is in UTC.", Example: "strptime('19/05/2024 09:30', '%d/%m/%Y %H:%M')",
		},
		{
			Name: "try_strptime", Usage: "try_strptime(text, format)", Takes: []Param{Text, Text}, Bind: bindStrptime,
			Doc: "Like strptime, with null in place of an error.", Example: "try_strptime('soon', '%Y')",
		},
		{
			Name: "epoch", Usage: "epoch(t)", Takes: []Param{Any}, bindNode: (*Scope).bindEpoch,
			Doc: "Seconds since 1970, or in a time of day or a duration, as a float.", Example: "epoch(date '1970-01-02')",
		},
		{
			Name: "epoch_ms", Usage: "epoch_ms(t), epoch_ms(n)", Takes: []Param{Any}, bindNode: (*Scope).bindEpoch,
			Doc: "Whole milliseconds since 1970; of an integer, the timestamp.", Example: "epoch_ms(1500)",
		},
		{
			Name: "to_timestamp", Usage: "to_timestamp(seconds)", Takes: []Param{Float}, Returns: utcType, Loop: toTimestamp,
			Doc: "The instant so long after 1970, in UTC, to the microsecond.", Example: "to_timestamp(86400.5)",
		},
		{
			Name: "timezone", Usage: "timezone(zone, t)", Takes: []Param{Text, Time}, Bind: bindTimezone,
			Doc:     "If t has a zone, what the clocks of the given zone show then. If not, the instant at which they show t, in UTC.",
			Example: "timezone('Europe/Paris', timestamptz '2024-05-19 09:30:00Z')",
		},
	}
}

// asTime gives e one of the types of the Param Time.
func (s *Scope) asTime(call *Node, e *Expr) *Expr {
	if e.node.Kind == TextNode {
		if v := inferred(e.node.Text); isTemporal(v.Type) {
			e = s.constant(e.node, v)
		}
	}
	switch e.Type.ID() {
	case arrow.DATE32, arrow.TIMESTAMP, arrow.TIME64:
		return e
	case arrow.NULL, arrow.DATE64:
		return s.convert(e, timestampType)
	case arrow.TIME32:
		return s.convert(e, arrow.FixedWidthTypes.Time64us)
	}
	if e.column != nil && e.column.plan != nil || e.constant != nil {
		return s.fail(refuse(call, e, "a date or a time"))
	}
	return s.fail(refuse(call, e, "a date or a time, such as strptime or to_timestamp gives"))
}

func datePart(c *Call) error {
	if isClock(c.Args[0].Type) {
		return c.Refuse(0, "a date")
	}
	name := c.node.Text
	c.Loop = func(in *Input) (*vec.Vector, error) {
		cal, out := theCalendar(), counted(in.Arena, in.Args[0], day)
		switch name {
		case "year":
			replace(out, func(days int64) int64 { return int64(cal.date(days).year) })
		case "quarter":
			replace(out, func(days int64) int64 { return int64(cal.date(days).month+2) / 3 })
		case "month":
			replace(out, func(days int64) int64 { return int64(cal.date(days).month) })
		case "day":
			replace(out, func(days int64) int64 { return int64(cal.date(days).day) })
		case "dayofyear":
			replace(out, func(days int64) int64 { return int64(cal.date(days).yearDay) })
		case "dayofweek":
			replace(out, daysSinceSunday)
		case "week":
			replace(out, func(days int64) int64 { _, week := cal.isoWeek(days); return week })
		default:
			replace(out, func(days int64) int64 { year, _ := cal.isoWeek(days); return year })
		}
		return vec.Of(intType, out, nil), nil
	}
	c.local(0)
	return nil
}

// replace is small enough to be inlined, and change with it.
func replace(values []int64, change func(int64) int64) {
	for i, n := range values {
		values[i] = change(n)
	}
}

func clockPart(length time.Duration, cycle int64) func(*Call) error {
	return func(c *Call) error {
		d := newDivisor(cycle)
		c.Loop = func(in *Input) (*vec.Vector, error) {
			out := counted(in.Arena, in.Args[0], length)
			replace(out, func(n int64) int64 { return n - d.floor(n)*cycle })
			return vec.Of(intType, out, nil), nil
		}
		if c.Args[0].Type.ID() == arrow.DATE32 {
			c.Convert(0, timestampType)
		}
		c.local(0)
		return nil
	}
}

func bindTrunc(c *Call) error {
	from := c.Args[1].Type
	if isClock(from) {
		return c.Refuse(1, "a date")
	}
	t := &arrow.TimestampType{Unit: unitOf(from), TimeZone: cast.Zone(from)}
	location := c.location(t)
	c.Returns = t
	return c.compiled(0, func(name string) (Loop, error) {
		u, err := parseUnit(name)
		return func(in *Input) (*vec.Vector, error) { return u.truncate(in, in.Args[1], location, t) }, err
	})
}

// truncate returns the starts of the units that the values of v are in, with the type t.
func (u unit) truncate(in *Input, v *vec.Vector, location *time.Location, t arrow.DataType) (*vec.Vector, error) {
	a, local := in.Arena, v
	if location != time.UTC {
		var err error
		local, err = toLocal(a, v, location)
		if err != nil {
			return nil, err
		}
	}
	if u.isBelowDay() && v.Type.ID() == arrow.TIMESTAMP {
		// Going back by the excess keeps the offset, in an hour that comes twice.
		d, instants, out := newDivisor(max(ticksIn(u.length, t), 1)), vec.Values[int64](v), mem.Make[int64](a, v.Size)
		for i, n := range vec.Values[int64](local) {
			out[i] = instants[i] - (n - d.floor(n)*d.by)
			if out[i] > instants[i] && !in.IsNull(i) {
				return nil, outOfRange(in, i)
			}
		}
		return vec.Of(t, out, nil), nil
	}
	cal, days := theCalendar(), counted(a, local, day)
	switch u.name {
	case "year":
		replace(days, func(n int64) int64 { return n + 1 - int64(cal.date(n).yearDay) })
	case "quarter":
		replace(days, func(n int64) int64 {
			date := cal.date(n)
			return cal.monthStart(date.months() - int64((date.month-1)%3))
		})
	case "month":
		replace(days, func(n int64) int64 { return n + 1 - int64(cal.date(n).day) })
	case "week":
		replace(days, func(n int64) int64 { return n - daysSinceMonday(n) })
	}
	starts, err := inTicks(in, days, ticksIn(day, t), t)
	if err != nil {
		return nil, err
	}
	starts.Null = in.Null
	return fromLocal(a, starts, location, t)
}

func bindDiff(c *Call) error {
	t := c.scope.unify(c.node, c.Args[1:])
	location := c.location(t)
	return c.compiled(0, func(name string) (Loop, error) {
		u, err := parseUnit(name)
		if err == nil && isClock(t) && !u.isBelowDay() {
			err = fault.Usagef("times of day have no %s", u.name)
		}
		return func(in *Input) (*vec.Vector, error) {
			start, err := u.count(in, in.Args[1], location)
			if err != nil {
				return nil, err
			}
			end, err := u.count(in, in.Args[2], location)
			if err != nil {
				return nil, err
			}
			ends := &Input{Arena: in.Arena, Rows: in.Rows, Null: in.Null, Args: []*vec.Vector{end, start}}
			difference, err := integerLoop("-", intType)(ends)
			if err == nil && u.name == "week" {
				replace(vec.Values[int64](difference), func(days int64) int64 { return days / 7 })
			}
			return difference, err
		}, err
	})
}

// count numbers the units that the values of v are in; for weeks, the days.
func (u unit) count(in *Input, v *vec.Vector, location *time.Location) (_ *vec.Vector, err error) {
	switch {
	case location != time.UTC && u.isBelowDay():
		v, err = u.truncate(in, v, location, v.Type)
	case location != time.UTC:
		v, err = toLocal(in.Arena, v, location)
	}
	if err != nil {
		return nil, err
	}
	if u.isBelowDay() {
		if ticksIn(u.length, v.Type) > 0 {
			return vec.Of(intType, counted(in.Arena, v, u.length), nil), nil
		}
		tick := day / time.Duration(ticksIn(day, v.Type))
		return inTicks(in, ticksOf(in.Arena, v), int64(tick/u.length), intType)
	}
	counts := counted(in.Arena, v, day)
	if u.months > 0 {
		cal, d := theCalendar(), newDivisor(u.months)
		replace(counts, func(days int64) int64 { return d.floor(cal.date(days).months()) })
	}
	return vec.Of(intType, counts, nil), nil
}

func makeDate(in *Input) (*vec.Vector, error) {
	const mostYears = 5_000_000 // A date32 holds a few more.
	years, out := vectors[int64, int32](in)
	cal, months, days := theCalendar(), vec.Values[int64](in.Args[1]), vec.Values[int64](in.Args[2])
	for i, year := range years {
		if in.IsNull(i) {
			continue
		}
		month := 12*year + months[i] - 1
		start := cal.monthStart(month)
		if year > mostYears || year < -mostYears || uint64(months[i]-1) > 11 || uint64(days[i]-1) >= uint64(cal.monthStart(month+1)-start) {
			return nil, fault.InRow(i, "there is no date with year %d, month %d and day %d; leave such rows out, as with if", year, months[i], days[i])
		}
		out[i] = int32(start + days[i] - 1)
	}
	return vec.Of(dateType, out, nil), nil
}

func (s *Scope) bindEpoch(n *Node, _ plan.Form) *Expr {
	x, err := s.bindWhole(n.Args[0], exactOrTime)
	switch {
	case err != nil && n.IsCall("epoch"):
		x = s.bind(n.Args[0], plan.Ordered)
	case err != nil:
		return s.fail(err)
	case n.IsCall("epoch_ms") && isNumeric(x.Type):
		return s.loop(n, timestampType, func(in *Input) (*vec.Vector, error) {
			return inTicks(in, vec.Values[int64](in.Args[0]), ticksIn(time.Millisecond, timestampType), timestampType)
		}, s.convert(x, intType))
	}
	if isPeriod(x.Type) {
		x = s.convert(x, comparableType(x.Type))
	} else {
		x = s.asTime(n, x)
	}
	if n.IsCall("epoch") {
		return s.loop(n, floatType, epoch, x)
	}
	return s.loop(n, intType, epochMilliseconds, x)
}

func epoch(in *Input) (*vec.Vector, error) {
	v := in.Args[0]
	op, by := arith.Divide, ticksIn(time.Second, v.Type)
	if v.Type.ID() == arrow.DATE32 {
		op, by = arith.Multiply, secondsPerDay
	}
	out := cast.Floats(in.Arena, v)
	arith.Floats(op, out, out, mem.Filled(in.Arena, in.Rows, float64(by)))
	return vec.Of(floatType, out, nil), nil
}

// epochMilliseconds rounds towards zero, as DuckDB does.
func epochMilliseconds(in *Input) (*vec.Vector, error) {
	v := in.Args[0]
	perMillisecond := ticksIn(time.Millisecond, v.Type)
	if perMillisecond == 0 {
		return unit{length: time.Millisecond}.count(in, v, time.UTC)
	}
	x, out := vectors[int64, int64](in)
	newDivisor(perMillisecond).truncations(out, x)
	return vec.Of(intType, out, nil), nil
}

func toTimestamp(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, int64](in)
	micros := mem.Filled(in.Arena, len(x), 1e6)
	arith.Floats(arith.Multiply, micros, x, micros)
	for row := 0; row < len(x); row++ {
		row += arith.Nearest(out[row:], micros[row:])
		if row < len(x) && !in.IsNull(row) {
			return nil, outOfRange(in, row)
		}
	}
	return vec.Of(utcType, out, nil), nil
}
