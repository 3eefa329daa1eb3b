package cells

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// OrderPlan returns how to read the cells for comparing them: as ParsePlan does,
// but with quantities as numbers and the like of 4:22 as times. It has a Refusal
// if their order as text would mislead.
func (e *Evidence) OrderPlan() *ParsePlan {
	p := e.own(e.decide(true))
	p.refused = p.refused || p.doubtful
	return p
}

// unorderedPlan is the plan for ordering a column that has no one type.
func (e *Evidence) unorderedPlan() *ParsePlan {
	p, first := e.textPlan(), e.first(someValue).facts
	mostlyValues := !e.DefinitelyText() && (e.cells >= 2*e.words || !e.has(severalWords) && e.has(someMoment|someClock|quantity))
	switch {
	case e.has(someWord) && first&someWord != 0 && first&someLookalike != 0:
		return e.plan(textType, someWord, "is like a time, but is no time of day").orDeclare("mend it, or order it as text with", "text").refuse()
	case e.has(oftenOrdered) && !mostlyValues:
		return e.plan(textType, someWord, "is a word, beside values such as "+fault.Quote(e.first(oftenOrdered).Value)).orDeclare(e.nullHint()+", or order it as text with", "text").refuse()
	case !e.has(someNumber | someMoment | someClock | someLookalike):
		return p
	case !e.has(someWord):
		return p.refuse()
	// Among many words, only the first value is sure to have been seen.
	case mostlyValues || first&(someMoment|someClock|someLookalike|quantity) != 0:
		one, _ := e.valueKind()
		return e.plan(textType, someWord, "is not "+one+", as other values are").orDeclare(e.nullHint()+", or order it as text with", "text").refuse()
	}
	return p
}

// lookAmongWords finds whether a column's first batch has dates, times or quantities in a quarter
// of its cells or more, or has dates and times beside only a few words, such as "pending" and
// "unknown". Once a column has many words, no other cell is looked at.
func (w *Watch) lookAmongWords(text *vec.Vector) {
	const samples = 64
	if !w.has(someWord) {
		return
	}
	scratch := sync.OnceValue(func() *Evidence { return NewEvidence(w.rules) })
	is := func(cell []byte, kinds facts) bool {
		const longest = 40
		if len(cell) > longest || !bytes.ContainsAny(cell, "0123456789") || bytes.IndexFunc(cell, isPunctuation) < 0 {
			return false
		}
		shown := scratch().classify(cell)
		return shown&someWord == 0 && shown&kinds != 0
	}
	var rows []int
	values, count := 0, min(samples, text.Size)
	for i := range count {
		row := i * text.Size / count
		if cell := trim(text.Text(row)); len(cell) > 0 && !isMissing(cell) {
			values++
			if is(cell, someMoment|sureClock|someLookalike|quantity) {
				rows = append(rows, row)
			}
		}
	}
	if len(rows) < 2 || 4*len(rows) < values {
		rows = amongFewWords(text, func(cell []byte) bool { return is(cell, someMoment|sureClock) })
	}
	if len(rows) >= 2 {
		w.testify(text, rows[0], oftenOrdered, "")
	}
}

// amongFewWords returns the rows whose cells are values, if the other cells are all among a few words.
func amongFewWords(text *vec.Vector, isValue func(cell []byte) bool) (rows []int) {
	const mostPlaceholders = 5
	var words []string
	for row := range text.Size {
		switch cell := trim(text.Text(row)); {
		case len(cell) == 0 || slices.Contains(words, mem.String(cell)) || isMissing(cell):
		case isValue(cell):
			rows = append(rows, row)
		case len(words) == mostPlaceholders:
			return nil
		default:
			words = append(words, mem.String(cell))
		}
	}
	return rows
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// LookLikeTimes reports whether some cell is a date or a time, in whatever spelling.
func (e *Evidence) LookLikeTimes() bool { return e.has(someMoment | sureClock | someLookalike) }

// SortKeys returns values that put the cells of a whole column in their order:
// numbers, quantities and times by value, and dates, months and weekdays by the
// calendar. Dates that could be in several orders keep the one that they came in.
// Other cells are returned as they are.
func SortKeys(text *vec.Vector, rules *Rules) *vec.Vector {
	e := Observed(text, rules)
	if p := e.OrderPlan(); !p.IsText() {
		if typed, err := p.Convert(nil, text, nil); err == nil {
			return typed.Flat(nil)
		}
	}
	if rules.Declared != nil {
		return text
	}
	// Cells that a calendar cannot place, such as Total, go last. The calendars that place the most count.
	var best []*vec.Vector
	most := 0
	for _, place := range calendars(e) {
		keys, null, placed := make([]int64, text.Size), make([]bool, text.Size), 0
		for row := range keys {
			var ok bool
			keys[row], ok = place(trim(text.Text(row)))
			null[row], placed = !ok, placed+int(when(ok, 1))
		}
		if placed > most {
			best, most = nil, placed
		}
		if placed == most {
			best = append(best, vec.Of(arrow.PrimitiveTypes.Int64, keys, null))
		}
	}
	switch values := text.Size - vec.Count(MarkNulls(nil, text).Null); {
	case 2*most <= values && !e.onlyDates():
		return text
	case most < values && e.onlyDates(), !sameOrder(best):
		return firstSeen(text)
	}
	return best[0]
}

func (e *Evidence) onlyDates() bool {
	return e.has(someMoment|someLookalike) && !e.has(someWord|someNumber)
}

// calendars returns the ways to place a cell in time.
func calendars(e *Evidence) []func(text []byte) (int64, bool) {
	formats := slices.Clone(e.formats)
	// A year first is tried only where nothing else fits, as 1/2/20 would otherwise always be in doubt.
	for _, pattern := range slices.Concat(lookalikes[:], yearless) {
		if !isYearFirst(pattern) || slices.Equal(e.lookalikes(), []string{pattern}) {
			formats = append(formats, DateFormat{patterns: []string{pattern}})
		}
	}
	all := []func([]byte) (int64, bool){weekday}
	for _, format := range formats {
		all = append(all, func(text []byte) (int64, bool) {
			m, ok := format.parse(text)
			return m.seconds, ok
		})
	}
	return all
}

// weekday counts from Monday, as ISO 8601 does. It takes a name or its first three letters or more.
func weekday(text []byte) (int64, bool) {
	for day := time.Sunday; day <= time.Saturday && len(text) >= 3; day++ {
		if name := day.String(); equalFold(text, name[:min(len(text), len(name))]) {
			return int64(day+6) % 7, true
		}
	}
	return 0, false
}

// sameOrder reports whether all the keys put the rows in one order.
func sameOrder(all []*vec.Vector) bool {
	var first []int32
	for _, keys := range all {
		values, rows := vec.Values[int64](keys), slices.Clone(vec.Sequence(nil, 0, keys.Size))
		slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(values[i], values[j]) })
		if first != nil && !slices.Equal(first, rows) {
			return false
		}
		first = rows
	}
	return true
}

func firstSeen(text *vec.Vector) *vec.Vector {
	keys, ids := make([]int64, text.Size), map[string]int64{}
	for row := range keys {
		id, ok := ids[string(text.Text(row))]
		if !ok {
			id = int64(row)
			ids[string(text.Text(row))] = id
		}
		keys[row] = id
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, keys, text.Null)
}
