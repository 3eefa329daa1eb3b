package expr

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

type interval = arrow.MonthDayNanoInterval

// daysPerMonth is the length of a month where an interval is compared or measured, as in DuckDB.
const daysPerMonth = 30

func bindInterval(c *Call) error {
	u, err := parseUnit(string(c.Constant(1).Text(0)))
	one := interval{Months: int32(u.months), Days: int32(u.length / day), Nanoseconds: int64(u.length % day)}
	c.Returns, c.Loop = intervalType, func(in *Input) (*vec.Vector, error) {
		return combineIntervals(in, nil, mem.Filled(in.Arena, in.Rows, one), vec.Values[int64](in.Args[0]))
	}
	return c.Args[1].node.locate(err)
}

// combineIntervals returns x + y * factors; x may be nil.
func combineIntervals(in *Input, x, y []interval, factors []int64) (*vec.Vector, error) {
	out := mem.Zeroed[interval](in.Arena, in.Rows)
	copy(out, x)
	for i, factor := range factors {
		months, ok1 := multiplyAdd(int64(y[i].Months), factor, int64(out[i].Months))
		days, ok2 := multiplyAdd(int64(y[i].Days), factor, int64(out[i].Days))
		nanos, ok3 := multiplyAdd(y[i].Nanoseconds, factor, out[i].Nanoseconds)
		out[i] = interval{Months: int32(months), Days: int32(days), Nanoseconds: nanos}
		if fits := ok1 && ok2 && ok3 && months == int64(int32(months)) && days == int64(int32(days)); !fits && !in.IsNull(i) {
			return nil, outOfRange(in, i)
		}
	}
	return vec.Of(intervalType, out, nil), nil
}

// multiplyAdd returns x*y + z, and whether that fits.
func multiplyAdd(x, y, z int64) (int64, bool) {
	high, low := arith.Product(x, y)
	sum := low + z
	return sum, high == low>>63 && (sum^low)&(sum^z) >= 0
}

// periodConversion converts any interval or duration to t, which is a duration or intervalType.
func periodConversion(t arrow.DataType) conversion {
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		intervals, err := toIntervals(a, v)
		if err != nil {
			return nil, err
		}
		if t.ID() != arrow.DURATION {
			return cast.Exact(a, intervals, t)
		}
		out, perDay, tick := mem.Make[int64](a, v.Size), ticksIn(day, t), int64(unitOf(t).Multiplier())
		for i, n := range vec.Values[interval](intervals) {
			var fits bool
			out[i], fits = multiplyAdd(int64(n.Months)*daysPerMonth+int64(n.Days), perDay, n.Nanoseconds/tick)
			if (!fits || n.Nanoseconds%tick != 0) && v.At(i) >= 0 {
				return nil, outOfRange(&Input{Args: []*vec.Vector{v}}, i)
			}
		}
		return vec.Of(t, out, v.Null), nil
	}
}

func toIntervals(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
	out := mem.Zeroed[interval](a, v.Size)
	switch v.Type.ID() {
	case arrow.INTERVAL_MONTHS:
		for i, months := range vec.Values[int32](v) {
			out[i].Months = months
		}
	case arrow.INTERVAL_DAY_TIME:
		for i, n := range vec.Values[arrow.DayTimeInterval](v) {
			out[i] = interval{Days: n.Days, Nanoseconds: int64(n.Milliseconds) * int64(time.Millisecond)}
		}
	case arrow.DURATION:
		nanos, err := cast.Exact(a, v, arrow.FixedWidthTypes.Duration_ns)
		if err != nil {
			return nil, err
		}
		for i, n := range vec.Values[int64](nanos) {
			out[i].Nanoseconds = n
		}
	default:
		return v, nil
	}
	return vec.Of(intervalType, out, v.Null), nil
}

// timeArithmetic binds an operator of which one operand at least is a date, a time or a length of time.
func (s *Scope) timeArithmetic(n *Node, operator string, x, y *Expr) *Expr {
	weight := func(e *Expr) int32 {
		return bit[int32](isTemporal(e.Type)) + bit[int32](cast.IsInstant(e.Type) || isClock(e.Type))
	}
	if (operator == "+" || operator == "*") && weight(x) < weight(y) {
		x, y = y, x
	}
	adds, sign := operator == "+" || operator == "-", 1-2*bit[int64](operator == "-")
	isText := func(e *Expr) bool { return e.node.Kind == TextNode }
	alike := cast.IsInstant(x.Type) && cast.IsInstant(y.Type) || isClock(x.Type) && isClock(y.Type) || isText(x) && weight(y) == 2 || isText(y) && weight(x) == 2
	if isNull(x) || isNull(y) {
		return s.null(n, arrow.Null)
	}
	if adds && isText(x) && isPeriod(y.Type) || adds && isText(y) && isPeriod(x.Type) && sign > 0 {
		if isText(y) {
			x, y = y, x
		}
		x = s.asTime(n, x)
	}
	return s.call(n, &Function{Bind: func(c *Call) error {
		switch {
		case operator == "-" && alike:
			bindDifference(c)
		case adds && x.Type.ID() == arrow.DATE32 && arrow.IsInteger(y.Type.ID()):
			c.Returns, c.Loop = dateType, addDays(sign)
			c.Convert(1, intType)
		case adds && weight(x) == 2 && isPeriod(y.Type):
			bindAddInterval(c, sign)
		case adds && isPeriod(x.Type) && isPeriod(y.Type), operator == "*" && isPeriod(x.Type) && arrow.IsInteger(y.Type.ID()):
			bindPeriods(c, operator, sign)
		default:
			hint := "use date_diff or epoch to get a number"
			if adds {
				hint = "add an interval, as in x + interval 7 day, or " + hint
			}
			return n.Errorf("there is no %s %s %s; %s", cast.TypeName(x.Type), operatorName(n), cast.TypeName(y.Type), hint)
		}
		return nil
	}}, x, y)
}

func bindDifference(c *Call) {
	t := c.scope.unify(c.node, c.Args)
	if t.ID() == arrow.TIME32 {
		t = arrow.FixedWidthTypes.Time64us
	}
	c.Returns = &arrow.DurationType{Unit: unitOf(t)}
	c.Loop = integerLoop("-", c.Returns)
	if t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64 {
		t, c.Returns, c.Loop = dateType, intType, daysBetween
	}
	c.scope.convertAll(c.Args, t)
}

func daysBetween(in *Input) (*vec.Vector, error) {
	x, out := vectors[int32, int64](in)
	for i, y := range vec.Values[int32](in.Args[1])[:len(x)] {
		out[i] = int64(x[i]) - int64(y)
	}
	return vec.Of(intType, out, nil), nil
}

// Inlined, it would leave its loop with no call inlined.
//
//go:noinline
func addDays(sign int64) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int32, int32](in)
		for i, days := range vec.Values[int64](in.Args[1])[:len(x)] {
			sum := int64(x[i]) + sign*days
			out[i] = int32(sum)
			if sum != int64(out[i]) && !in.IsNull(i) {
				return nil, outOfRange(in, i)
			}
		}
		return vec.Of(dateType, out, nil), nil
	}
}

func bindPeriods(c *Call, operator string, sign int64) {
	t, periods := c.Args[0].Type, c.Args[:1]
	if operator != "*" {
		periods = c.Args
		t, _ = commonType(periods)
	} else {
		c.Convert(1, intType)
	}
	c.Returns, c.Loop = t, integerLoop(operator, t)
	if t.ID() != arrow.DURATION {
		c.Returns, c.Loop = intervalType, func(in *Input) (*vec.Vector, error) {
			x := vec.Values[interval](in.Args[0])
			if operator == "*" {
				return combineIntervals(in, nil, x, vec.Values[int64](in.Args[1]))
			}
			return combineIntervals(in, x, vec.Values[interval](in.Args[1]), mem.Filled(in.Arena, in.Rows, sign))
		}
	}
	c.scope.convertAll(periods, c.Returns)
}

// bindAddInterval adds months and days on the clocks of a timestamp's zone, and then the rest.
func bindAddInterval(c *Call, sign int64) {
	from := c.Args[0].Type
	unit := max(unitOf(from), unitOf(c.Args[1].Type), arrow.Microsecond)
	c.Returns = &arrow.TimestampType{Unit: unit, TimeZone: cast.Zone(from)}
	if isClock(from) {
		c.Returns = &arrow.Time64Type{Unit: unit}
	}
	location := c.location(from)
	t, perDay := c.Returns, ticksIn(day, c.Returns)
	c.Convert(0, t)
	if by := c.Args[1]; by.node.IsCall("interval") && len(by.args) == 2 && by.constant == nil && !isClock(t) {
		// A count of a fixed unit is a duration, which needs no calendar.
		if u, _ := unitNamed(by.node.Args[1].Text); u.isBelowDay() || u.months == 0 && location == time.UTC {
			duration := &arrow.DurationType{Unit: unit}
			c.Loop = integerLoop(c.node.Text, t)
			c.Args[1] = c.scope.loop(by.node, duration, func(in *Input) (*vec.Vector, error) {
				return inTicks(in, vec.Values[int64](in.Args[0]), ticksIn(u.length, t), duration)
			}, by.args[0])
			return
		}
	}
	c.Convert(1, intervalType)
	// Most intervals are one number of ticks, whatever they are added to.
	if by := c.Args[1].constant; by != nil && location == time.UTC && !isClock(t) && vec.Values[interval](by)[0].Months == 0 {
		if ticks, err := periodConversion(&arrow.DurationType{Unit: unit})(nil, by); err == nil {
			c.Args[1], c.Loop = c.scope.constant(c.Args[1].node, ticks), integerLoop(c.node.Text, t)
			return
		}
	}
	tick := newDivisor(int64(unit.Multiplier()))
	c.Loop = func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int64, int64](in)
		cal, z, perSecond, days := theCalendar(), &zone{location: location}, newDivisor(perDay/secondsPerDay), newDivisor(perDay)
		for i, by := range vec.Values[interval](in.Args[1])[:len(x)] {
			n, rest, fits := x[i], tick.floor(by.Nanoseconds), true
			switch {
			case in.IsNull(i):
				continue
			case t.ID() == arrow.TIME64:
				n += sign * (rest % perDay)
				n, rest = n-days.floor(n)*perDay, 0
			case by.Months != 0 || by.Days != 0:
				if location != time.UTC {
					n += z.offset(perSecond.floor(n)) * perSecond.by
				}
				moved := sign * int64(by.Days)
				if by.Months != 0 {
					moved += cal.addMonths(days.floor(n), sign*int64(by.Months)) - days.floor(n)
				}
				n, fits = multiplyAdd(moved, perDay, n)
				if location != time.UTC {
					n -= z.offsetOfLocal(perSecond.floor(n)) * perSecond.by
					fits = fits && max(n, -n, x[i], -x[i]) < math.MaxInt64-perDay
				}
			}
			out[i] = n + sign*rest
			if !fits || out[i] < n != (sign*rest < 0) {
				return nil, outOfRange(in, i)
			}
			if tick.floor(by.Nanoseconds)*tick.by != by.Nanoseconds {
				return nil, fault.InRow(i, "the interval is finer than microseconds; cast the other side to timestamp[ns] first")
			}
		}
		return vec.Of(t, out, nil), nil
	}
}
