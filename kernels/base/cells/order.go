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
		return e.wordBeside(e.first(oftenOrdered).Value)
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

// lookAmongWords judges a column's first batch. Once a column has many words,
// the evidence takes in no other cell, so later batches are left to CheckOrder.
func (w *Watch) lookAmongWords(text *vec.Vector) {
	if !w.has(someWord) {
		return
	}
	row, manyWords := w.valueAmongWords(text)
	w.facts |= when(manyWords, freeText)
	if row >= 0 {
		w.testify(text, row, oftenOrdered, "")
	}
}

// CheckOrder returns an error if p orders as text a column whose first rows may
// all have been placeholders, and text, which is a later batch, shows that they were.
func (p *ParsePlan) CheckOrder(a *mem.Arena, column string, text *vec.Vector) error {
	e := p.evidence
	if !p.IsText() || p.declared || e.has(freeText) || e.has(someValue) && !e.has(someWord) {
		return nil
	}
	text = text.Flat(a)
	if row, _ := e.valueAmongWords(text); row >= 0 {
		return e.own(e.wordBeside(string(text.Text(row)))).Refusal(column)
	}
	return nil
}

// wordBeside refuses to order a column that has words and the given value.
func (e *Evidence) wordBeside(value string) *ParsePlan {
	return e.plan(textType, someWord, "is a word, beside values such as "+fault.Quote(value)).orDeclare(e.nullHint()+", or order it as text with", "text").refuse()
}

// valueAmongWords returns the row of a date, a time or a quantity if those are a quarter of the cells or
// more, or if dates and times are beside only a few words, such as "pending" and "unknown". Otherwise it returns -1.
func (e *Evidence) valueAmongWords(text *vec.Vector) (row int, manyWords bool) {
	const samples = 64
	scratch := sync.OnceValue(func() *Evidence { return NewEvidence(e.rules) })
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
	if len(rows) >= 2 && 4*len(rows) >= values {
		return rows[0], false
	}
	rows, manyWords = amongFewWords(text, func(cell []byte) bool { return is(cell, someMoment|sureClock) })
	// One date is enough only beside words that repeat, as placeholders do.
	if len(rows) >= 2 || len(rows) == 1 && e.words > fewWords {
		return rows[0], false
	}
	return -1, manyWords
}

// amongFewWords returns the rows whose cells are values, if the other cells are all among a few words.
func amongFewWords(text *vec.Vector, isValue func(cell []byte) bool) (rows []int, manyWords bool) {
	const mostPlaceholders = 5
	var words []string
	for row := range text.Size {
		switch cell := trim(text.Text(row)); {
		case len(cell) == 0 || slices.Contains(words, mem.String(cell)) || isMissing(cell):
		case isValue(cell):
			rows = append(rows, row)
		case len(words) == mostPlaceholders:
			return nil, true
		default:
			words = append(words, mem.String(cell))
		}
	}
	return rows, false
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// LookLikeTimes reports whether some cell is a date or a time, in whatever spelling.
func (e *Evidence) LookLikeTimes() bool { return e.has(someMoment | sureClock | someLookalike) }
