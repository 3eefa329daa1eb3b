package cells

import (
	"bytes"
	"math/bits"
	"strconv"
)

// facts is a set of things that some cell has shown.
type facts uint64

// These come in pairs, for each decimal mark: shift them left by the mark.
const (
	notNumber facts = 1 << (2 * iota)
	fraction
	beyondInt
	notFloat
	grouped
	spaced
)

const (
	someValue facts = 1 << (12 + iota)
	someNull
	someNullWord
	someBlank
	someWord // not a number, a date, a time or a bool in any spelling
	severalWords
	someNumber
	someMoment
	someClock
	someLookalike // a date in one of the lookalikes, or a word such as 25:10:00
	notBool
	notClock
	sureClock // a time unlike 4:22, which could be minutes, a ratio or a verse
	coded
	bareExponent // a number such as 30303E102, which could be a code
	quantity     // a number with a unit, brackets or an unusual minus
	severalUnits
	twins    // one number with more and with fewer zeros at its end
	marked   // a number with a point or a comma
	unmarked // a number with neither
	special  // NaN or an infinity
	// respelled is a value that is not in the one spelling that integers
	// and bools have, so that another cell could have the same value.
	respelled
	timed
	zoned
	unzoned
	needsNanos
	beyondNanos
	orderMatters // a date that the other order of day and month might also read
	notAddress   // a value unlike 192.168.100.200
	mergesKeys   // two cells of a key with one value
	oftenOrdered // dates, times or quantities that make up much of a column with words
	freeText     // more different words in the first batch than placeholders would be
	// notFormat, shifted left by a date format's position, is a value not in it.
	notFormat
)

// The last format's fact must fit.
const _ = notFormat << (maxDateFormats + 2)

func when(condition bool, shown facts) facts {
	if condition {
		return shown
	}
	return 0
}

// classify returns all that a cell shows. It leaves the cell's unit in e.number.
func (e *Evidence) classify(cell []byte) facts {
	text := trim(cell)
	if len(text) == 0 {
		return someBlank
	}
	if isMissing(text) {
		return someNullWord
	}
	shown := someValue | e.classifyNumber(text) | when(!isAddress(text), notAddress) | when(len(text) != len(cell), respelled)
	shown |= e.classifyMoment(text, shown&someNumber != 0)
	if _, isBool := parseBool(text); isBool {
		e.notLookalike = allLookalikes
		return shown | notClock | when(string(text) != "true" && string(text) != "false", respelled)
	}
	shown |= notBool
	if shown&(someNumber|someMoment) != 0 {
		e.notLookalike = allLookalikes
		return shown | notClock
	}
	if m, ok := parseClock(text); ok {
		e.notLookalike = allLookalikes
		return shown | m.facts&clockFacts
	}
	if e.classifyLookalike(text) {
		return shown | notClock | someLookalike
	}
	return shown | notClock | someWord | when(isLikeClock(text), someLookalike)
}

func (e *Evidence) classifyNumber(text []byte) facts {
	var shown facts
	var unit []byte
	n := &e.number
	for _, m := range [...]mark{point, comma} {
		if !n.parseQuantity(text, m) {
			shown |= notNumber << m
			continue
		}
		unit = n.unit
		e.whole[m], e.scale[m] = max(e.whole[m], n.wholeDigits()), max(e.scale[m], n.scale())
		shown |= when(n.fraction && !n.bareExponent, fraction<<m) | when(n.grouped, grouped<<m) | when(n.spaced, spaced<<m) |
			when(n.coded, coded) | when(n.special != 0, special) | when(n.bareExponent, bareExponent) | when(n.quantity, quantity) |
			when(e.rules.DecimalMark == 0 || e.allows(m), someNumber)
		if len(n.digits) > floatDigits || n.exponent < -plainScale || n.exponent > plainScale {
			_, isInteger := n.integer()
			shown |= when(!n.isFloat(), notFloat<<m) | when(!isInteger, beyondInt<<m)
		}
		shown |= when(n.fraction || len(text) != max(len(n.digits), 1)+int(when(n.negative && len(n.digits) > 0, 1)), respelled)
	}
	n.unit = unit
	if shown&someNumber != 0 {
		hasMark := bytes.IndexByte(text, '.') >= 0 || bytes.IndexByte(text, ',') >= 0
		shown |= when(hasMark, marked) | when(!hasMark, unmarked)
	}
	return shown
}

func (e *Evidence) classifyMoment(text []byte, isNumber bool) facts {
	var shown facts
	const shortestUsual = len("1/1/2000")
	for i := range e.formats {
		m, ok := moment{}, false
		if !e.formats[i].usual || len(text) >= shortestUsual && !isNumber {
			m, ok = e.formats[i].parse(text)
		}
		if ok {
			shown |= someMoment | m.facts
		} else {
			shown |= notFormat << i
		}
	}
	return shown
}

// classifyLookalike rules out the lookalikes that text is not in, and reports whether it is in any.
func (e *Evidence) classifyLookalike(text []byte) bool {
	open := lookalikesOf(text, allLookalikes&^e.notLookalike)
	e.notLookalike = allLookalikes &^ open
	return open != 0 || lookalikesOf(text, allLookalikes) != 0
}

// lookalikesOf returns those among a set of lookalikes that text is in.
func lookalikesOf(text []byte, among uint32) (fitting uint32) {
	for ; among != 0; among &= among - 1 {
		i := bits.TrailingZeros32(among)
		if _, ok := parsePattern(text, lookalikes[i]); ok {
			fitting |= 1 << i
		}
	}
	return fitting
}

// isAddress reports whether a number could as well be an IP address.
func isAddress(number []byte) bool {
	if bytes.Count(number, []byte(".")) != 3 {
		return false
	}
	for part := range bytes.SplitSeq(number, []byte(".")) {
		if _, err := strconv.ParseUint(string(part), 10, 8); err != nil {
			return false
		}
	}
	return true
}
