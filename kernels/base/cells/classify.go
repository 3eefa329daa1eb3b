package cells

import (
	"bytes"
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
	someNullWord
	someBlank
	someWord // not a number, a date or a bool in any spelling
	someNumber
	someMoment
	notBool
	coded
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
	notShortYear
	notAddress // a value unlike 192.168.100.200
	mergesKeys // two cells of a key with one value
	// notFormat, shifted left by a date format's position, is a value not in it.
	notFormat
)

func when(condition bool, shown facts) facts {
	if condition {
		return shown
	}
	return 0
}

// classify returns all that a cell shows.
func (e *Evidence) classify(cell []byte) facts {
	text := trim(cell)
	if len(text) == 0 {
		return someBlank
	}
	if isMissing(text) {
		return someNullWord
	}
	shown := someValue | e.classifyNumber(text) | e.classifyMoment(text) | when(!isAddress(text), notAddress)
	if len(text) != len(cell) {
		shown |= respelled
	}
	if _, isBool := parseBool(text); isBool {
		if string(text) != "true" && string(text) != "false" {
			shown |= respelled
		}
		return shown
	}
	if shown&(someNumber|someMoment) == 0 && shown&notShortYear != 0 {
		e.words++
		shown |= someWord
	}
	return shown | notBool
}

func (e *Evidence) classifyNumber(text []byte) facts {
	var shown facts
	n := &e.number
	for _, m := range [...]mark{point, comma} {
		if !n.parse(text, m) {
			shown |= notNumber << m
			continue
		}
		e.whole[m], e.scale[m] = max(e.whole[m], n.wholeDigits()), max(e.scale[m], n.scale())
		shown |= when(n.fraction, fraction<<m) | when(n.grouped, grouped<<m) | when(n.spaced, spaced<<m) |
			when(n.coded, coded) | when(n.special != 0, special) | when(e.allows(m), someNumber)
		if len(n.digits) > floatDigits || n.exponent < -plainScale || n.exponent > plainScale {
			_, exact := n.float()
			_, isInteger := n.integer()
			shown |= when(!exact, notFloat<<m) | when(!isInteger, beyondInt<<m)
		}
		shown |= when(n.fraction || len(text) != max(len(n.digits), 1)+int(when(n.negative && len(n.digits) > 0, 1)), respelled)
	}
	if shown&someNumber != 0 {
		hasMark := bytes.IndexByte(text, '.') >= 0 || bytes.IndexByte(text, ',') >= 0
		shown |= when(hasMark, marked) | when(!hasMark, unmarked)
	}
	return shown
}

func (e *Evidence) classifyMoment(text []byte) facts {
	var shown facts
	const shortestUsual = len("1/1/2000")
	for i := range e.formats {
		m, ok := moment{}, false
		if !e.formats[i].usual || len(text) >= shortestUsual {
			m, ok = e.formats[i].parse(text)
		}
		if ok {
			shown |= someMoment | m.facts
		} else {
			shown |= notFormat << i
		}
	}
	if shown&someMoment != 0 {
		return shown | notShortYear
	}
	if bytes.IndexByte(text, '/') < 0 && len(text) < len("1-Jan-00") {
		return shown | notShortYear
	}
	_, short := shortYears.parse(text)
	return shown | when(!short, notShortYear)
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
