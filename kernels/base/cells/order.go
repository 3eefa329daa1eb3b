package cells

import (
	"bytes"
	"slices"
	"sync"
	"unicode"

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
