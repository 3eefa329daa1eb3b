package cells

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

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

func (e *Evidence) markDoubt() *ParsePlan {
	return e.doubt(marked, "could have a decimal mark or a thousands mark", "say which with --decimal-mark . or --decimal-mark ,")
}

func (e *Evidence) commaDoubt() *ParsePlan {
	return e.doubt(notNumber<<point, "could have a decimal comma", "if so, use --decimal-mark ,")
}

func (e *Evidence) numberPlan(ordering bool) *ParsePlan {
	m := e.likelyMark()
	p := e.narrowestNumber(m)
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
	case p.IsText():
	case e.has(quantity) && ordering:
		p.note, p.lenient = e.quantityNote(), true
	case e.has(quantity):
		return e.plan(textType, quantity, "has a unit or a sign that a number would lose").orDeclare("read it as numbers with", cast.TypeName(p.Type))
	case e.has(bareExponent) && !e.has(fraction<<m):
		return e.plan(textType, bareExponent, "could be a code, as its exponent has no point and no sign").orDeclare("read it as numbers with", cast.TypeName(p.Type))
	case hasTwins:
		p.note = fmt.Sprintf("has both %s and %s, which become one number", twin, fault.Quote(otherTwin))
		p.orDeclare("if they are codes, use", "text")
	default:
		e.noteThousands(p)
	}
	return p
}

// narrowestNumber returns the type that holds every number under m, or else text.
func (e *Evidence) narrowestNumber(m mark) *ParsePlan {
	isDecimal := !e.has(special) && e.whole[m]+e.scale[m] <= decimalDigits
	decimal := &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(e.scale[m])}
	var p *ParsePlan
	switch notInteger := (fraction|beyondInt)<<m | bareExponent; {
	case !e.has(notInteger):
		p = e.plan(arrow.PrimitiveTypes.Int64, someValue, "is an integer, like every value")
	case isDecimal && e.rules.PreferDecimals:
		p = e.plan(decimal, notInteger, "is not an int64, and decimals are preferred")
	case isDecimal && !e.has(fraction<<m|bareExponent):
		// A float might hold them, but would print other digits.
		p = e.plan(decimal, notInteger, "is beyond an int64")
	case !e.has(notFloat << m):
		p = e.plan(arrow.PrimitiveTypes.Float64, notInteger, "is not an int64, and a float64 gives back every value")
	case isDecimal:
		p = e.plan(decimal, notFloat<<m, "has more digits than a float64 keeps")
	default:
		return e.plan(textType, notFloat<<m, "fits neither a float64 nor, with the other values, a decimal of 38 digits").unless("round it if you need numbers")
	}
	p.mark = m
	return p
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
func (e *Evidence) noteThousands(p *ParsePlan) {
	if e.rules.DecimalMark == 0 && p.mark == point && e.has(grouped<<point) && e.has(unmarked) && !e.has(notNumber<<comma) {
		p.note = fmt.Sprintf("is read with thousands commas, as in %s, though only the like of %s suggests it", e.first(grouped<<point), fault.Quote(e.first(unmarked).Value))
		p.unless("settle it with --decimal-mark . or --decimal-mark ,")
	}
}

// NumberPlan returns how to read the cells for adding them up; see
// PlainNumbers. It has a Refusal unless they are all numbers.
func (e *Evidence) NumberPlan() *ParsePlan { return e.own(e.arithmeticPlan()) }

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
	p := &ParsePlan{Type: anyNumber, mark: m, adaptive: true, lenient: true}
	if e.has(quantity) {
		p.note = e.quantityNote()
	} else if declared == nil {
		e.noteThousands(p)
	}
	return p
}

func (e *Evidence) notNumberPlan(m mark) *ParsePlan {
	shown := notNumber << m
	if !e.has(shown) {
		shown = spaced << m
	}
	p := e.plan(textType, shown, "is not a number")
	if p.witness.facts&someWord != 0 {
		return p.unless(e.nullHint())
	}
	return p.unless("mend it, or choose another column")
}

// ExactPlan is NumberPlan with one type for all the cells: int64 or a decimal
// where those hold them, and otherwise float64.
func (e *Evidence) ExactPlan() *ParsePlan {
	p := e.NumberPlan()
	if !p.adaptive {
		return p
	}
	whole, scale := e.whole[p.mark], e.scale[p.mark]
	p.adaptive, p.Type = false, arrow.PrimitiveTypes.Float64
	switch {
	case e.has(special) || whole+scale > decimalDigits:
	case scale == 0 && !e.has(beyondInt<<p.mark):
		p.Type = arrow.PrimitiveTypes.Int64
	default:
		p.Type = &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(scale)}
	}
	return p
}

// KnownNumberPlan is ParsePlan for cells that their format marks as numbers, as
// JSON does, so that none can be a code. It is text only if no type holds them all.
func (e *Evidence) KnownNumberPlan() *ParsePlan {
	if e.has(notNumber << point) {
		return e.own(e.plan(textType, notNumber<<point, "has an exponent that no type holds"))
	}
	return e.own(e.narrowestNumber(point))
}
