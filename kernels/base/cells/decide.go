package cells

import "github.com/apache/arrow-go/v18/arrow"

// Pinned reports whether the rules leave nothing for cells to decide.
func (e *Evidence) Pinned() bool {
	r := e.rules
	if r.Declared == nil {
		return false
	}
	switch kindOf(r.Declared) {
	case numberKind:
		return r.DecimalMark != 0 || !r.DecimalCommas
	case momentKind:
		return r.DatesOnly
	}
	return true
}

func (e *Evidence) allows(m mark) bool {
	if e.rules.DecimalMark != 0 {
		return e.rules.DecimalMark == m.char()
	}
	return m == point || e.rules.DecimalCommas
}

// fits reports whether every cell is a number under m. Plain spaces between
// digits count as thousands marks only in a column with fractions.
func (e *Evidence) fits(m mark) bool {
	return e.allows(m) && !e.has(notNumber<<m) && (!e.has(spaced<<m) || e.has(fraction<<m))
}

// likelyMark is the mark that fits every cell, or else the one that did so longest.
func (e *Evidence) likelyMark() mark {
	if !e.allows(point) || !e.fits(point) && e.allows(comma) && (e.fits(comma) || e.first(notNumber<<point).compare(e.first(notNumber<<comma)) < 0) {
		return comma
	}
	return point
}

// markUnproven reports whether the numbers would differ under the other mark.
func (e *Evidence) markUnproven() bool {
	switch {
	case e.rules.DecimalMark != 0 || !e.has(marked) || e.has(notNumber<<point|notNumber<<comma):
		return false
	case e.has(grouped << point):
		return e.rules.DecimalCommas || !e.has(unmarked) && e.rules.Declared == nil
	}
	return e.rules.ThousandsPoints && e.rules.DecimalCommas
}

// likelyFormat is the position of the first date format that fits every cell,
// or else of the one that did so longest.
func (e *Evidence) likelyFormat() int {
	likely := 0
	for i := range e.formats {
		if !e.has(notFormat << i) {
			return i
		}
		if e.first(notFormat<<i).compare(e.first(notFormat<<likely)) > 0 {
			likely = i
		}
	}
	return likely
}

func (e *Evidence) likelyFormats() []DateFormat {
	if e.rules.DatesOnly {
		return e.formats
	}
	return e.formats[e.likelyFormat():][:1]
}

func (e *Evidence) orderUnproven() bool {
	dayFirstAt := len(e.rules.DateFormats) + 1
	return !e.rules.DatesOnly && e.likelyFormat() == dayFirstAt && e.has(orderMatters) && !e.has(3*notFormat<<dayFirstAt)
}

func (e *Evidence) reading(t arrow.DataType, shown facts, reason string) *ParsePlan {
	return &ParsePlan{Type: t, reason: reason, witness: e.first(shown)}
}

func (r *ParsePlan) unless(hint string) *ParsePlan {
	r.hint = hint
	return r
}

func (e *Evidence) doubt(shown facts, reason, hint string) *ParsePlan {
	r := e.reading(textType, shown, reason).unless(hint)
	r.doubtful = true
	return r
}

func (e *Evidence) markDoubt() *ParsePlan {
	return e.doubt(marked, "could have a decimal mark or a thousands mark", "say which with --decimal-mark . or --decimal-mark ,")
}

func (e *Evidence) orderDoubt() *ParsePlan {
	return e.doubt(orderMatters, "could have the day or the month first", "say which with --date-format dmy or --date-format mdy")
}

func (r *ParsePlan) refuse() *ParsePlan {
	r.refused = true
	return r
}

// ParsePlan returns the type that holds every cell exactly.
func (e *Evidence) ParsePlan() *ParsePlan {
	r := e.decide()
	r.evidence = e
	return r
}

func (e *Evidence) decide() *ParsePlan {
	switch {
	case e.rules.Declared != nil:
		return e.declaredPlan()
	case e.has(mergesKeys):
		return e.reading(textType, mergesKeys, "would have the same value as another key").unless("use --type to make them one key")
	case e.rules.DatesOnly:
		r := e.momentPlan()
		r.declared = true
		return r
	case !e.has(someValue) && e.has(someNullWord):
		return e.reading(textType, someNullWord, "has no number or date beside it").unless("use --null to make it null")
	case !e.has(someValue):
		return &ParsePlan{Type: textType, reason: "every cell is empty", empty: !e.has(someBlank)}
	case !e.has(notBool):
		return e.reading(arrow.FixedWidthTypes.Boolean, someValue, "is true or false, like every value")
	case e.formatsOpen():
		return e.momentPlan()
	case e.fits(e.likelyMark()):
		return e.numberPlan()
	case e.orderUnproven():
		return e.orderDoubt()
	case !e.has(notFormat << e.likelyFormat()):
		return e.momentPlan()
	case !e.has(notShortYear):
		return e.doubt(someValue, "could be a date, but its year has two digits", "give its format with --date-format, such as %d/%m/%y")
	}
	return e.textPlan()
}

func (e *Evidence) textPlan() *ParsePlan {
	const hint = "use --null if it means missing, or --type to set the type"
	others := "dates"
	if e.has(someNumber) {
		others = "numbers"
	} else if !e.has(someMoment) {
		others = "true and false"
	}
	if !e.has(someWord) {
		r := e.reading(textType, notBool, "is unlike the values before it").unless(hint)
		for _, shown := range []facts{notNumber << e.likelyMark(), spaced << e.likelyMark(), notFormat << e.likelyFormat()} {
			if w := e.first(shown); w.compare(r.witness) > 0 {
				r.witness = w
			}
		}
		return r
	}
	if e.DefinitelyText() || e.cells <= 2*e.words || !e.has(someNumber|someMoment) && e.first(someValue).facts&someWord != 0 {
		return e.reading(textType, someWord, "is not a number, a date or a bool")
	}
	return e.reading(textType, someWord, "is a word among "+others).unless(hint)
}

func (e *Evidence) numberPlan() *ParsePlan {
	m := e.likelyMark()
	isDecimal := !e.has(special) && e.whole[m]+e.scale[m] <= decimalDigits
	decimal := &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(e.scale[m])}
	var r *ParsePlan
	switch notInteger := (fraction | beyondInt) << m; {
	case e.has(coded):
		return e.reading(textType, coded, "has a leading zero or plus, which a number would lose").unless("use --type if it is a number")
	case e.markUnproven():
		return e.markDoubt()
	case !e.has(notAddress) && e.rules.DecimalMark == 0:
		return e.reading(textType, someValue, "could be an IP address, like every value").unless("use --decimal-mark , if they are numbers")
	case !e.has(notInteger):
		r = e.reading(arrow.PrimitiveTypes.Int64, someValue, "is an integer, like every value")
	case isDecimal && e.rules.PreferDecimals:
		r = e.reading(decimal, notInteger, "is not an int64, and decimals are preferred")
	case isDecimal && !e.has(fraction<<m):
		// A float might hold them, but would print other digits.
		r = e.reading(decimal, notInteger, "is beyond an int64")
	case !e.has(notFloat << m):
		r = e.reading(arrow.PrimitiveTypes.Float64, notInteger, "is not an int64, and a float64 gives back every value")
	case isDecimal:
		r = e.reading(decimal, notFloat<<m, "has more digits than a float64 keeps")
	default:
		return e.reading(textType, notFloat<<m, "fits neither a float64 nor, with the other values, a decimal of 38 digits").unless("round it if you need numbers")
	}
	r.mark = m
	return r
}

func (e *Evidence) momentPlan() *ParsePlan {
	stamp := &arrow.TimestampType{Unit: arrow.Microsecond}
	r := e.reading(stamp, timed, "has a time of day")
	switch {
	case e.has(zoned) && e.has(unzoned):
		return e.reading(textType, zoned, "has an offset from UTC, and other values have none").unless("give all of them an offset, or none, if you need timestamps")
	case e.has(needsNanos) && e.has(beyondNanos):
		return e.reading(textType, beyondNanos, "is out of the range of timestamps in nanoseconds, which other values need").unless("use --null if it means missing")
	case !e.has(timed):
		r = e.reading(arrow.FixedWidthTypes.Date32, someValue, "is a date, like every value")
	case e.has(needsNanos):
		stamp.Unit = arrow.Nanosecond
		r = e.reading(stamp, needsNanos, "has a time finer than microseconds")
	}
	if e.has(zoned) {
		stamp.TimeZone = "UTC"
	}
	r.formats = e.likelyFormats()
	return r
}

func (e *Evidence) declaredPlan() *ParsePlan {
	r := &ParsePlan{Type: e.rules.Declared, reason: "is declared", declared: true, lenient: !e.rules.Pinned}
	switch kindOf(r.Type) {
	case numberKind:
		if e.markUnproven() {
			return e.markDoubt().refuse()
		}
		r.mark = e.likelyMark()
	case momentKind:
		if e.orderUnproven() {
			return e.orderDoubt().refuse()
		}
		r.formats = e.likelyFormats()
	}
	return r
}

// NumberPlan returns how to read the cells for adding them up; see
// PlainNumbers. It has a Refusal unless they are all numbers.
func (e *Evidence) NumberPlan() *ParsePlan {
	declared := e.rules.Declared
	m := e.likelyMark()
	switch {
	case declared != nil && kindOf(declared) != textKind && (!e.rules.Pinned || kindOf(declared) != numberKind):
		return e.declaredPlan()
	case e.has(someValue) && !e.has(notBool):
		return e.ParsePlan()
	case !e.fits(m):
		shown := notNumber << m
		if !e.has(shown) {
			shown = spaced << m
		}
		return e.reading(textType, shown, "is not a number").unless(notNumberHint).refuse()
	case e.markUnproven():
		return e.markDoubt().refuse()
	}
	return &ParsePlan{Type: anyNumber, mark: m, adaptive: true, lenient: true}
}
