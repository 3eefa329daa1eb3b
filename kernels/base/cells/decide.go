package cells

import (
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
)

// Pinned reports whether the rules leave nothing for cells to decide.
func (e *Evidence) Pinned() bool {
	rules := e.rules
	if rules.Declared == nil {
		return false
	}
	switch kindOf(rules.Declared) {
	case numberKind:
		return rules.DecimalMark != 0 || !rules.DecimalCommas
	case momentKind:
		return rules.DatesOnly
	}
	return !e.savedAsText() || e.has(someValue|someNullWord|someNull)
}

func (e *Evidence) savedAsText() bool { return e.rules.Pinned && sameType(e.rules.Declared, textType) }

// onlyBlanks reports whether every cell is "" or spaces. Beside nulls, those were written to be told from them.
func (e *Evidence) onlyBlanks() bool {
	return e.has(someBlank) && !e.has(someValue|someNullWord|someNull)
}

// filesDoubt is the plan if one of several files cannot be read, or else nil.
func (e *Evidence) filesDoubt() *ParsePlan {
	if e.spelling == nil || e.spelling.doubt == nil {
		return nil
	}
	return new(*e.spelling.doubt)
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

func (e *Evidence) doubt(shown facts, reason, hint string) *ParsePlan {
	p := e.plan(textType, shown, reason).unless(hint)
	p.doubtful = true
	return p
}

func (e *Evidence) orderDoubt() *ParsePlan {
	return e.doubt(orderMatters, "could have the day or the month first", "say which with --date-format dmy or --date-format mdy")
}

// ParsePlan returns the type that holds every cell exactly.
func (e *Evidence) ParsePlan() *ParsePlan { return e.own(e.decide(false)) }

func (e *Evidence) own(p *ParsePlan) *ParsePlan {
	p.evidence = e
	return p
}

func (e *Evidence) decide(ordering bool) *ParsePlan {
	switch p := e.filesDoubt(); {
	case p != nil:
		p.refused = e.rules.Declared != nil
		return p
	case e.onlyBlanks() && (e.rules.Declared == nil && !e.rules.DatesOnly || e.savedAsText()):
		return &ParsePlan{Type: textType, reason: "every cell is empty", empty: true, blank: true}
	case e.rules.Declared != nil:
		return e.declaredPlan()
	case e.rules.Verbatim && !ordering && !e.rules.DatesOnly && !e.formatsOpen():
		return e.verbatimPlan()
	case e.has(mergesKeys):
		return e.plan(textType, mergesKeys, "would have the same value as another key").unless("use --type to make them one key")
	case e.rules.DatesOnly:
		p := e.momentPlan()
		p.declared = true
		return p
	case !e.has(someValue) && e.has(someNullWord):
		return e.plan(textType, someNullWord, "has no number or date beside it").unless("use --null " + ShellWord(string(trim([]byte(e.first(someNullWord).Value)))) + " to make it null")
	case !e.has(someValue):
		return &ParsePlan{Type: textType, reason: "every cell is empty", empty: !e.has(someBlank)}
	case !e.has(notBool):
		return e.plan(arrow.FixedWidthTypes.Boolean, someValue, "is true or false, like every value")
	case e.formatsOpen():
		return e.momentPlan()
	case e.fits(e.likelyMark()), !e.has(notAddress|notNumber<<comma) && e.rules.DecimalMark == 0:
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
	p := e.doubt(someValue, "could be a date, like every value", e.lookalikeHint())
	p.quiet = !strings.Contains(pattern, "%d") // Months are at home in text.
	return p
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
		p := e.plan(textType, notBool, "is unlike the values before it").orDeclare("mend it, or keep it as text with", "text")
		for _, shown := range []facts{notNumber << e.likelyMark(), spaced << e.likelyMark(), notFormat << e.likelyFormat(), notClock, someLookalike} {
			if w := e.first(shown); w.compare(p.witness) > 0 {
				p.witness = w
			}
		}
		if e.onlyDates() {
			p.hint.text = "give each format that it has as --date-format COL=FORMAT, or keep it as text with"
		}
		return p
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

func (e *Evidence) momentPlan() *ParsePlan {
	stamp := &arrow.TimestampType{Unit: arrow.Microsecond}
	p := e.plan(stamp, timed, "has a time of day")
	switch {
	case e.has(zoned) && e.has(unzoned):
		return e.doubt(zoned, "has an offset from UTC, and other values have none", "").orDeclare("give all of them an offset or none, or keep it as text with", "text")
	case e.has(needsNanos) && e.has(beyondNanos):
		return e.doubt(beyondNanos, "is out of the range of timestamps in nanoseconds, which other values need", "use --null if it means missing")
	case !e.has(timed):
		p = e.plan(arrow.FixedWidthTypes.Date32, someValue, "is a date, like every value")
	case e.has(needsNanos):
		stamp.Unit = arrow.Nanosecond
		p = e.plan(stamp, needsNanos, "has a time finer than microseconds")
	}
	if e.has(zoned) {
		stamp.TimeZone = "UTC"
	}
	p.formats = e.likelyFormats()
	return p
}

func (e *Evidence) declaredPlan() *ParsePlan {
	p := &ParsePlan{Type: e.rules.Declared, reason: "is declared", declared: true, lenient: !e.rules.Pinned}
	switch kindOf(p.Type) {
	case numberKind:
		if e.markUnproven() {
			return e.markDoubt().refuse()
		}
		if e.has(severalUnits) {
			return e.unitsPlan().refuse()
		}
		p.mark = e.likelyMark()
		if e.rules.Pinned && e.has(quantity) {
			p.note = e.quantityNote()
		}
	case momentKind:
		if e.orderUnproven() {
			return e.orderDoubt().refuse()
		}
		p.formats = e.likelyFormats()
	}
	return p
}
