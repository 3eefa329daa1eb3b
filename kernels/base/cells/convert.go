package cells

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Convert reads the cells of text, which has no Index; blanks and null words
// become nulls. A cell that would change is a fault.Cell error. Watch, if not
// nil, takes in all the cells even then.
func (p *ParsePlan) Convert(a *mem.Arena, text *vec.Vector, watch *Watch) (*vec.Vector, error) {
	watch.count(text)
	return (&conversion{ParsePlan: p, arena: a, text: text, watch: watch, nulls: nullsOf(a, text)}).run()
}

// ConvertOrNull is Convert with a null for each cell that is no value of the type, or has a unit.
func (p *ParsePlan) ConvertOrNull(a *mem.Arena, text *vec.Vector) (*vec.Vector, error) {
	return (&conversion{ParsePlan: p, arena: a, text: text, nulls: nullsOf(a, text), orNull: true}).run()
}

func (c *conversion) run() (v *vec.Vector, err error) {
	switch kindOf(c.Type) {
	case numberKind:
		c.plain = parsePlain(c.arena, c.text, c.mark, c.watch, arrow.IsFloating(c.Type.ID()))
		v, err = c.numbers()
	case momentKind:
		v, err = c.moments()
	case clockKind:
		v, err = c.clocks()
	case boolKind:
		v, err = c.bools()
	default:
		v, err = c.texts()
	}
	if err != nil || c.adaptive {
		return v, err
	}
	if c.orNull {
		return cast.OrNull(c.arena, v, c.Type)
	}
	v, err = cast.Exact(c.arena, v, c.Type)
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		return nil, c.misfitIn(cell.Row)
	}
	return v, err
}

// A conversion is the work on one vector.
type conversion struct {
	*ParsePlan
	*plain
	arena  *mem.Arena
	text   *vec.Vector
	watch  *Watch
	nulls  nullMarks
	number number
	// unit is that of the quantities so far.
	unit string
	// orNull makes a cell that does not fit null.
	orNull bool
}

func (c *conversion) texts() (*vec.Vector, error) {
	if !c.blank {
		return c.text, nil
	}
	var err error
	for row := range c.text.Size {
		if len(trim(c.text.Text(row))) > 0 {
			c.watch.show(c.text, row)
			err = cmp.Or(err, c.misfitIn(row))
		} else if c.watch != nil && !c.watch.has(someBlank) {
			c.watch.show(c.text, row)
		}
	}
	return vec.Nulls(c.arena, c.Type, c.text.Size).Flat(c.arena), err
}

func (c *conversion) misfitIn(row int) error { return c.misfit(row, c.text.Text(row)) }

// missing reports whether a row is null, and makes it so if it is a null word.
func (c *conversion) missing(row int) bool {
	if !c.nulls.has(row) && isMissing(trim(c.text.Text(row))) {
		c.nulls.set(row)
	}
	return c.nulls.has(row)
}

// excused is missing for a row that does not fit.
func (c *conversion) excused(row int) bool {
	if c.orNull {
		c.nulls.set(row)
	}
	return c.missing(row)
}

// slowly parses rows in any spelling, and gives each number to store, which
// reports whether it fits.
func (c *conversion) slowly(rows []int32, store func(row int32, n *number) bool) error {
	n := &c.number
	for _, row := range rows {
		if c.missing(int(row)) {
			continue
		}
		ok := n.parseQuantity(trim(c.text.Text(int(row))), c.mark)
		doubtful := ok && c.unproven && ((n.spaced || n.grouped) && !n.fraction || c.pointsUnproven() && n.exponent == -3 && len(n.digits) > 3 && len(n.digits) <= 6)
		misfit := doubtful || !ok || (n.coded || n.bareExponent && arrow.IsInteger(c.Type.ID())) && !c.lenient || !store(row, n)
		switch {
		case c.orNull && (misfit || n.unit != nil):
			c.nulls.set(int(row))
			continue
		case doubtful:
			return fault.InRow(int(row), "%s could have a decimal mark or a thousands mark; in CSV, say which with --decimal-mark", fault.Quote(c.text.Text(int(row))))
		case misfit:
			return c.misfitIn(int(row))
		}
		if n.unit != nil && string(n.unit) != c.unit {
			if c.unit != "" {
				return fault.InRow(int(row), "%s %s; %s", fault.Quote(c.text.Text(int(row))), otherUnit(c.unit), unitsHint)
			}
			c.unit = string(n.unit)
		}
	}
	return nil
}

// pointsUnproven reports whether 1.234 could be above a thousand.
func (c *conversion) pointsUnproven() bool { return c.unproven && c.evidence.rules.ThousandsPoints }

func (c *conversion) allRows() []int32 { return vec.Sequence(c.arena, 0, c.text.Size) }

func (c *conversion) numbers() (*vec.Vector, error) {
	whole, scale, leastScale, coded := c.seen.extent()
	if coded && !c.lenient || scale >= 3 && c.pointsUnproven() {
		c.odd = c.allRows()
	}
	switch t := c.Type.(type) {
	case *arrow.Float64Type, *arrow.Float32Type, *arrow.Float16Type:
		return c.floats(whole+scale, true)
	case arrow.DecimalType:
		if !c.adaptive {
			return c.decimals(whole, scale, int(min(t.GetScale(), decimalDigits)))
		}
	case *arrow.Uint64Type:
		return c.decimals(whole, scale, 0)
	default:
		if scale > 0 {
			c.odd = c.allRows()
		}
		return c.scaled(arrow.PrimitiveTypes.Int64, 0)
	}

	finite, plainScale := true, scale
	err := c.slowly(c.odd, func(_ int32, n *number) bool {
		whole, scale, finite = max(whole, n.wholeDigits()), max(scale, n.scale()), finite && n.special == 0
		return true
	})
	switch {
	case err != nil:
		return nil, err
	case !finite || whole+scale > wideDigits:
		return c.floats(whole+scale, false)
	case whole+scale > decimalDigits:
		return c.wideDecimals(scale)
	case whole+scale >= len(powersOfTen):
		return c.decimals(whole, plainScale, scale)
	case leastScale < scale:
		for row, s := range c.scales {
			c.mantissas[row] *= powersOfTen[scale-int(s)]
		}
	}
	return c.scaled(&arrow.Decimal64Type{Precision: 18, Scale: int32(scale)}, scale)
}

// scaled returns the mantissas, which have the scale but for the odd rows.
func (c *conversion) scaled(t arrow.DataType, scale int) (*vec.Vector, error) {
	err := c.slowly(c.odd, func(row int32, n *number) bool {
		d, ok := n.decimal(scale)
		c.mantissas[row] = int64(d.LowBits())
		return ok && fitsInt64(d)
	})
	return vec.Of(t, c.mantissas, c.nulls.flags), err
}

func (c *conversion) decimals(whole, plainScale, scale int) (*vec.Vector, error) {
	decimals := mem.Make[decimal128.Num](c.arena, c.text.Size)
	if plainScale > scale || whole+scale > decimalDigits {
		c.odd = c.allRows()
	} else {
		for row, mantissa := range c.mantissas {
			decimals[row] = timesPowerOfTen(decimal128.FromI64(mantissa), scale-int(c.scales[row]))
		}
	}
	err := c.slowly(c.odd, func(row int32, n *number) (ok bool) {
		decimals[row], ok = n.decimal(scale)
		return ok
	})
	return vec.Of(&arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(scale)}, decimals, c.nulls.flags), err
}

func (c *conversion) wideDecimals(scale int) (*vec.Vector, error) {
	decimals := mem.Make[decimal256.Num](c.arena, c.text.Size)
	for row, mantissa := range c.mantissas {
		decimals[row] = decimal256.FromI64(mantissa).Mul(decimal256.GetScaleMultiplier(scale - int(c.scales[row])))
	}
	err := c.slowly(c.odd, func(row int32, n *number) bool {
		decimals[row] = n.wideDecimal(scale)
		return true
	})
	return vec.Of(&arrow.Decimal256Type{Precision: wideDigits, Scale: int32(scale)}, decimals, c.nulls.flags), err
}

// floats converts numbers of up to digits digits.
func (c *conversion) floats(digits int, mustBeExact bool) (*vec.Vector, error) {
	floats, unsure := c.toFloats(c.arena, digits)
	for _, row := range unsure {
		c.watch.show(c.text, int(row))
	}
	if len(unsure) > 0 {
		c.odd = append(unsure, c.odd...)
		slices.Sort(c.odd)
	}
	err := c.slowly(c.odd, func(row int32, n *number) (exact bool) {
		floats[row], exact = n.float()
		return exact || !mustBeExact && !math.IsInf(floats[row], 0)
	})
	if c.Type.ID() == arrow.FLOAT32 {
		roundToSingles(floats, digits <= singleDigits && len(c.odd) == 0)
	}
	return vec.Of(arrow.PrimitiveTypes.Float64, floats, c.nulls.flags), err
}

// singleDigits is how many digits a float32 always gives back.
const singleDigits = 6

// roundToSingles rounds each float to the float32 that prints the same digits, if there
// is one, so that the exact cast which follows takes 0.1 and still refuses 16777217.
func roundToSingles(floats []float64, allShort bool) {
	var buffer [32]byte
	for i, x := range floats {
		single, printed := float64(float32(x)), x
		if !allShort && single != x {
			printed, _ = strconv.ParseFloat(mem.String(strconv.AppendFloat(buffer[:0], single, 'e', -1, 32)), 64)
		}
		if printed == x {
			floats[i] = single
		}
	}
}

func (c *conversion) bools() (*vec.Vector, error) {
	values, raw := mem.Make[bool](c.arena, c.text.Size), mem.RawOf(c.text.Data)
	var err error
	// A cell spelled as the last true or the last false was has nothing to show.
	known := [2]uint64{math.MaxUint64, math.MaxUint64}
	for row, start := range c.text.Starts {
		n := uint(c.text.Ends[row] - start)
		word := raw.Word(int(start))&(1<<(8*n&63)-1) | uint64(n)<<56
		values[row] = n == 4
		if word == known[n&1] && n < 8 {
			continue
		}
		parse := parseDeclaredBool
		if !c.declared {
			parse = parseBool
			c.watch.show(c.text, row)
		}
		value, ok := parse(trim(c.text.Text(row)))
		values[row] = value
		if ok && n == 5-uint(when(value, 1)) {
			known[n&1] = word
		} else if !ok && !c.excused(row) && err == nil {
			err = c.misfitIn(row)
		}
	}
	return vec.Of(arrow.FixedWidthTypes.Boolean, values, c.nulls.flags), err
}

// rivalsOpen reports whether m, which is not in the ISO spelling, could rule out a format.
func (e *Evidence) rivalsOpen(m moment) bool {
	iso := notFormat << len(e.rules.DateFormats)
	return !e.rules.DatesOnly && (!e.has(iso) || m.facts&orderMatters != 0 && !e.has(iso<<1|iso<<2))
}

func (c *conversion) moments() (*vec.Vector, error) {
	r := newMomentReader(c.arena, c.text, c.formats, c.watch)
	stamp, isStamp := c.Type.(*arrow.TimestampType)
	// Whether a value has an offset is part of the value.
	needed := unzoned
	switch {
	case isStamp && stamp.TimeZone != "":
		needed = zoned
	case len(c.formats) == 1 && c.formats[0].name == epochs:
		needed = zoned | unzoned // Epochs are in UTC without saying so, and a declared type need not either.
	}
	if isStamp {
		return c.ticks(r.read, stamp.Unit, needed)
	}
	days := r.days
	if days == nil {
		days = mem.Make[int32](c.arena, c.text.Size)
	}
	var err error
	for row := 0; row < len(days); row = r.skipDates(row + 1) {
		m := r.read(row)
		days[row] = int32(m.seconds / secondsPerDay)
		fits := m.facts&needed != 0 && (m.facts&timed == 0 || c.lenient && m.seconds%secondsPerDay == 0 && m.nanos == 0)
		if !fits && !c.excused(row) && err == nil {
			err = c.misfitIn(row)
		}
	}
	return vec.Of(arrow.FixedWidthTypes.Date32, days, c.nulls.flags), err
}

// ticks converts the moment of each row, which must have one of the facts needed.
func (c *conversion) ticks(read func(row int) moment, unit arrow.TimeUnit, needed facts) (*vec.Vector, error) {
	ticks := mem.Make[int64](c.arena, c.text.Size)
	nanosPerTick := int32(unit.Multiplier())
	perSecond, banned := int64(1e9/nanosPerTick), when(unit == arrow.Nanosecond, beyondNanos)
	var err error
	for row := range ticks {
		m := read(row)
		ticks[row] = m.seconds * perSecond
		fits := m.facts&needed != 0 && m.facts&banned == 0
		if m.nanos != 0 {
			ticks[row] += int64(m.nanos / nanosPerTick)
			fits = fits && m.nanos%nanosPerTick == 0
		}
		if !fits && !c.excused(row) && err == nil {
			err = c.misfitIn(row)
		}
	}
	return vec.Of(c.Type, ticks, c.nulls.flags), err
}

// readClock is momentReader.read for a time of day.
func readClock(text *vec.Vector, row int, watch *Watch) moment {
	m, ok := parseClock(trim(text.Text(row)))
	if watch != nil && (!ok || m.facts&clockFacts&^watch.facts != 0) {
		watch.show(text, row)
	}
	if !ok {
		return moment{}
	}
	return m
}

func (c *conversion) clocks() (*vec.Vector, error) {
	nanos, err := c.ticks(func(row int) moment { return readClock(c.text, row, c.watch) }, arrow.Nanosecond, unzoned)
	return nanos.WithType(arrow.FixedWidthTypes.Time64ns), err
}
