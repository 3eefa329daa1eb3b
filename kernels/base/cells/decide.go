package cells

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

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
	return !e.savedAsText() || e.has(someValue|someNullWord|someNull)
}

func (e *Evidence) savedAsText() bool { return e.rules.Pinned && sameType(e.rules.Declared, textType) }

// onlyBlanks reports whether every cell is "" or spaces. Beside nulls, those were written to be told from them.
func (e *Evidence) onlyBlanks() bool {
	return e.has(someBlank) && !e.has(someValue|someNullWord|someNull)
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

func (e *Evidence) filesSettleMark() bool { return e.spelling != nil && e.spelling.isNumbers }

// filesDoubt is the plan if one of several files cannot be read, or else nil.
func (e *Evidence) filesDoubt() *ParsePlan {
	if e.spelling == nil || e.spelling.doubt == nil {
		return nil
	}
	return new(*e.spelling.doubt)
}

// likelyMark is the mark that fits every cell, or else the one that did so longest.
func (e *Evidence) likelyMark() mark {
	if e.filesSettleMark() {
		return e.spelling.mark
	}
	if !e.allows(point) || !e.fits(point) && e.allows(comma) && (e.fits(comma) || e.first(notNumber<<point).compare(e.first(notNumber<<comma)) < 0) {
		return comma
	}
	return point
}

// markUnproven reports whether the numbers would differ under the other mark.
func (e *Evidence) markUnproven() bool {
	switch {
	case e.rules.DecimalMark != 0 || e.filesSettleMark() || !e.has(marked) || e.has(notNumber<<point|notNumber<<comma):
		return false
	case e.has(grouped << point):
		isMoney := e.unit != "" && e.unit != "%"
		return e.rules.DecimalCommas || !e.has(unmarked) && e.rules.Declared == nil && !isMoney
	}
	return e.rules.ThousandsPoints && e.rules.DecimalCommas
}

// needsCommaMark reports whether the cells of a comma file are numbers only with a decimal comma.
func (e *Evidence) needsCommaMark() bool {
	return e.rules.DecimalMark == 0 && !e.allows(comma) && !e.fits(point) && !e.has(notNumber<<comma|coded) &&
		e.has(marked) && e.has(notAddress)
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

func (e *Evidence) plan(t arrow.DataType, shown facts, reason string) *ParsePlan {
	return &ParsePlan{Type: t, reason: reason, witness: e.first(shown)}
}

func (r *ParsePlan) unless(text string) *ParsePlan { return r.orDeclare(text, "") }

func (r *ParsePlan) orDeclare(text, typeName string) *ParsePlan {
	r.hint = hint{text, typeName}
	return r
}

func (e *Evidence) doubt(shown facts, reason, hint string) *ParsePlan {
	r := e.plan(textType, shown, reason).unless(hint)
	r.doubtful = true
	return r
}

func (e *Evidence) markDoubt() *ParsePlan {
	return e.doubt(marked, "could have a decimal mark or a thousands mark", "say which with --decimal-mark . or --decimal-mark ,")
}

func (e *Evidence) commaDoubt() *ParsePlan {
	return e.doubt(notNumber<<point, "could have a decimal comma", "if so, use --decimal-mark ,")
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
	r := e.decide(false)
	r.evidence = e
	return r
}

func (e *Evidence) decide(ordering bool) *ParsePlan {
	switch r := e.filesDoubt(); {
	case r != nil:
		r.refused = e.rules.Declared != nil
		return r
	case e.onlyBlanks() && (e.rules.Declared == nil && !e.rules.DatesOnly || e.savedAsText()):
		return &ParsePlan{Type: textType, reason: "every cell is empty", empty: true, blank: true}
	case e.rules.Declared != nil:
		return e.declaredPlan()
	case e.rules.Verbatim && !ordering && !e.rules.DatesOnly && !e.formatsOpen():
		return e.verbatimPlan()
	case e.has(mergesKeys):
		return e.plan(textType, mergesKeys, "would have the same value as another key").unless("use --type to make them one key")
	case e.rules.DatesOnly:
		r := e.momentPlan()
		r.declared = true
		return r
	case !e.has(someValue) && e.has(someNullWord):
		return e.plan(textType, someNullWord, "has no number or date beside it").unless("use --null " + shellWord(string(trim([]byte(e.first(someNullWord).Value)))) + " to make it null")
	case !e.has(someValue):
		return &ParsePlan{Type: textType, reason: "every cell is empty", empty: !e.has(someBlank)}
	case !e.has(notBool):
		return e.plan(arrow.FixedWidthTypes.Boolean, someValue, "is true or false, like every value")
	case e.formatsOpen():
		return e.momentPlan()
	case e.fits(e.likelyMark()):
		return e.numberPlan(ordering)
	case e.needsCommaMark():
		return e.withType(e.commaDoubt(), comma, ordering)
	case e.orderUnproven():
		return e.orderDoubt()
	case !e.has(notFormat << e.likelyFormat()):
		return e.momentPlan()
	case !e.has(notClock):
		return e.clockPlan(ordering)
	case len(e.lookalikes()) > 0:
		return e.lookalikePlan()
	case ordering:
		return e.unorderedPlan()
	}
	return e.textPlan()
}

// verbatimPlan tells how to get the numbers that a file stores as text. Codes need no
// such note, and nor do the names of folders, which have no delimiter.
func (e *Evidence) verbatimPlan() *ParsePlan {
	m := e.likelyMark()
	numbers := e.narrowestNumber(m)
	switch {
	case e.rules.Delimiter == 0, !e.has(someNumber), !e.fits(m), e.has(coded | severalUnits), numbers.IsText():
		return &ParsePlan{Type: textType, reason: "it is kept as it is written"}
	case e.markUnproven():
		return e.withType(e.markDoubt(), m, false)
	}
	return e.plan(textType, someNumber, "is stored as text").orDeclare("read it as numbers with", cast.TypeName(numbers.Type))
}

func (e *Evidence) clockPlan(ordering bool) *ParsePlan {
	switch {
	case !e.has(sureClock) && !ordering:
		return e.plan(textType, someValue, "could be a time of day, minutes or a ratio, like every value")
	case e.has(needsNanos):
		return e.plan(arrow.FixedWidthTypes.Time64ns, needsNanos, "has a time finer than microseconds")
	}
	return e.plan(arrow.FixedWidthTypes.Time64us, someValue, "is a time of day, like every value")
}

func (e *Evidence) lookalikePlan() *ParsePlan {
	pattern := e.lookalikes()[0]
	if strings.Contains(pattern, "%y") && strings.Contains(pattern, "%d") {
		return e.doubt(someValue, "could be a date, but its year has two digits", e.lookalikeHint())
	}
	r := e.doubt(someValue, "could be a date, like every value", e.lookalikeHint())
	r.quiet = !strings.Contains(pattern, "%d") // Months are at home in text.
	return r
}

// valueKind names what the cells that are not words are, as one and as many.
func (e *Evidence) valueKind() (one, many string) {
	switch {
	case e.has(someNumber):
		return "a number", "numbers"
	case e.has(someClock):
		return "a time of day", "times"
	case e.has(someMoment | someLookalike):
		return "a date", "dates"
	}
	return "a bool", "true and false"
}

// textPlan is for cells that have no one type.
func (e *Evidence) textPlan() *ParsePlan {
	if !e.has(someWord) {
		r := e.plan(textType, notBool, "is unlike the values before it").orDeclare("mend it, or keep it as text with", "text")
		for _, shown := range []facts{notNumber << e.likelyMark(), spaced << e.likelyMark(), notFormat << e.likelyFormat(), notClock, someLookalike} {
			if w := e.first(shown); w.compare(r.witness) > 0 {
				r.witness = w
			}
		}
		if e.onlyDates() {
			r.hint.text = "give each format that it has as --date-format COL=FORMAT, or keep it as text with"
		}
		return r
	}
	someTyped := e.has(someNumber | someMoment | someClock)
	few := !e.DefinitelyText() && e.cells > 2*e.words && (someTyped || e.first(someValue).facts&someWord == 0)
	// One word beside one number could as well be a column of text.
	oneKind := someTyped && !e.has(severalWords) && (e.words > 1 || !e.has(someNumber) || !strings.ContainsFunc(e.word, unicode.IsLetter))
	if !few && !oneKind {
		return e.plan(textType, someWord, "is not a number, a date or a bool")
	}
	_, many := e.valueKind()
	return e.plan(textType, someWord, "is a word among "+many).unless(e.nullHint())
}

func (e *Evidence) numberPlan(ordering bool) *ParsePlan {
	m := e.likelyMark()
	r := e.narrowestNumber(m)
	twin, otherTwin, hasTwins := e.twinsIn(m)
	switch {
	case e.has(severalUnits):
		return e.unitsPlan()
	case e.has(coded) && !e.has(quantity):
		return e.plan(textType, coded, "has a leading zero or plus, which a number would lose").unless("use --type if it is a number")
	case e.markUnproven():
		return e.withType(e.markDoubt(), m, ordering)
	case !e.has(notAddress) && e.rules.DecimalMark == 0:
		return e.plan(textType, someValue, "could be an IP address, like every value").unless("use --decimal-mark , if they are numbers")
	case r.IsText():
	case e.has(quantity) && ordering:
		r.note, r.lenient = e.quantityNote(), true
	case e.has(quantity):
		return e.plan(textType, quantity, "has a unit or a sign that a number would lose").orDeclare("read it as numbers with", cast.TypeName(r.Type))
	case e.has(bareExponent) && !e.has(fraction<<m):
		return e.plan(textType, bareExponent, "could be a code, as its exponent has no point and no sign").orDeclare("read it as numbers with", cast.TypeName(r.Type))
	case hasTwins:
		r.note = fmt.Sprintf("has both %s and %s, which become one number", twin, fault.Quote(otherTwin))
		r.orDeclare("if they are codes, use", "text")
	default:
		e.noteThousands(r)
	}
	return r
}

// narrowestNumber returns the type that holds every number under m, or else text.
func (e *Evidence) narrowestNumber(m mark) *ParsePlan {
	isDecimal := !e.has(special) && e.whole[m]+e.scale[m] <= decimalDigits
	decimal := &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(e.scale[m])}
	var r *ParsePlan
	switch notInteger := (fraction|beyondInt)<<m | bareExponent; {
	case !e.has(notInteger):
		r = e.plan(arrow.PrimitiveTypes.Int64, someValue, "is an integer, like every value")
	case isDecimal && e.rules.PreferDecimals:
		r = e.plan(decimal, notInteger, "is not an int64, and decimals are preferred")
	case isDecimal && !e.has(fraction<<m|bareExponent):
		// A float might hold them, but would print other digits.
		r = e.plan(decimal, notInteger, "is beyond an int64")
	case !e.has(notFloat << m):
		r = e.plan(arrow.PrimitiveTypes.Float64, notInteger, "is not an int64, and a float64 gives back every value")
	case isDecimal:
		r = e.plan(decimal, notFloat<<m, "has more digits than a float64 keeps")
	default:
		return e.plan(textType, notFloat<<m, "fits neither a float64 nor, with the other values, a decimal of 38 digits").unless("round it if you need numbers")
	}
	r.mark = m
	return r
}

// withType adds to a doubt about the decimal mark the --type that quantities need as well.
func (e *Evidence) withType(doubt *ParsePlan, m mark, ordering bool) *ParsePlan {
	if !e.has(quantity) || ordering {
		return doubt
	}
	t := e.narrowestNumber(m).Type
	if arrow.IsInteger(t.ID()) {
		t = arrow.PrimitiveTypes.Float64 // The other mark may give fractions.
	}
	return doubt.orDeclare(doubt.hint.text+" and add", cast.TypeName(t))
}

func (e *Evidence) unitsPlan() *ParsePlan {
	units := e.distinct(quantity)
	return &ParsePlan{Type: textType, reason: otherUnit(units[0].key), witness: units[1], hint: hint{text: unitsHint}, doubtful: true}
}

func (e *Evidence) quantityNote() string {
	if units := e.distinct(quantity); len(units) > 0 {
		return fmt.Sprintf("is read as numbers with the unit %s, as in %s", fault.Quote(units[0].key), units[0])
	}
	return fmt.Sprintf("is read as numbers, with the like of %s as negative", e.first(quantity))
}

// noteThousands tells if only a number with no mark shows that 1,250 is above a thousand.
func (e *Evidence) noteThousands(r *ParsePlan) {
	if e.rules.DecimalMark == 0 && r.mark == point && e.has(grouped<<point) && e.has(unmarked) && !e.has(notNumber<<comma) {
		r.note = fmt.Sprintf("is read with thousands commas, as in %s, though only the like of %s suggests it", e.first(grouped<<point), fault.Quote(e.first(unmarked).Value))
		r.unless("settle it with --decimal-mark . or --decimal-mark ,")
	}
}

func (e *Evidence) momentPlan() *ParsePlan {
	stamp := &arrow.TimestampType{Unit: arrow.Microsecond}
	r := e.plan(stamp, timed, "has a time of day")
	switch {
	case e.has(zoned) && e.has(unzoned):
		return e.doubt(zoned, "has an offset from UTC, and other values have none", "").orDeclare("give all of them an offset or none, or keep it as text with", "text")
	case e.has(needsNanos) && e.has(beyondNanos):
		return e.doubt(beyondNanos, "is out of the range of timestamps in nanoseconds, which other values need", "use --null if it means missing")
	case !e.has(timed):
		r = e.plan(arrow.FixedWidthTypes.Date32, someValue, "is a date, like every value")
	case e.has(needsNanos):
		stamp.Unit = arrow.Nanosecond
		r = e.plan(stamp, needsNanos, "has a time finer than microseconds")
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
		if e.has(severalUnits) {
			return e.unitsPlan().refuse()
		}
		r.mark = e.likelyMark()
		if e.rules.Pinned && e.has(quantity) {
			r.note = e.quantityNote()
		}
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
	r := e.arithmeticPlan()
	r.evidence = e
	return r
}

func (e *Evidence) arithmeticPlan() *ParsePlan {
	declared := e.rules.Declared
	m := e.likelyMark()
	switch {
	case declared != nil && kindOf(declared) != textKind && (!e.rules.Pinned || kindOf(declared) != numberKind):
		return e.ParsePlan()
	case e.has(someValue) && !e.has(notBool):
		return e.ParsePlan()
	case e.filesDoubt() != nil && !e.has(someMoment):
		return e.filesDoubt().refuse()
	case e.needsCommaMark():
		return e.commaDoubt().refuse()
	case !e.fits(m):
		return e.notNumberPlan(m).refuse()
	case e.has(severalUnits):
		return e.unitsPlan().refuse()
	case e.markUnproven():
		return e.markDoubt().refuse()
	}
	r := &ParsePlan{Type: anyNumber, mark: m, adaptive: true, lenient: true}
	if e.has(quantity) {
		r.note = e.quantityNote()
	} else if declared == nil {
		e.noteThousands(r)
	}
	return r
}

func (e *Evidence) notNumberPlan(m mark) *ParsePlan {
	shown := notNumber << m
	if !e.has(shown) {
		shown = spaced << m
	}
	r := e.plan(textType, shown, "is not a number")
	if r.witness.facts&someWord != 0 {
		return r.unless(e.nullHint())
	}
	return r.unless("mend it, or choose another column")
}
