package cells

import (
	"cmp"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// fewWords is the most words for which a column is said to be text only for their sake.
const fewWords = 10

// A Spot says where a batch is in the input.
type Spot struct {
	Morsel int
	Place  func(row int) fault.Place
}

// A witness is the first cell that showed something.
type witness struct {
	Value  string
	Place  fault.Place
	morsel int
	facts  facts
}

func (w witness) compare(other witness) int {
	return cmp.Or(cmp.Compare(w.morsel, other.morsel), cmp.Compare(w.Place.Line, other.Place.Line), cmp.Compare(w.Place.Row, other.Place.Row))
}

// Evidence is what the cells seen so far prove. It belongs to one goroutine,
// which shows it cells in input order.
type Evidence struct {
	rules *Rules
	// formats are the rules' date formats and then, unless DatesOnly, the usual three.
	formats []DateFormat
	facts   facts
	// whole and scale are the most digits before and after each decimal mark.
	whole, scale [2]int
	cells, words int64
	witnesses    []witness

	// shapes are the plain numbers, for each mark, that have nothing new to show.
	shapes [2]shapes
	number number
}

// NewEvidence returns the evidence of no cells.
func NewEvidence(rules *Rules) *Evidence {
	e := &Evidence{rules: rules, formats: rules.DateFormats}
	if !rules.DatesOnly {
		e.formats = append(slices.Clip(e.formats), isoDates, dayFirst, monthFirst)
	}
	if prior := rules.prior; prior != nil {
		e.facts, e.whole, e.scale, e.witnesses = prior.facts, prior.whole, prior.scale, slices.Clip(prior.witnesses)
	}
	return e
}

func (e *Evidence) has(some facts) bool { return e.facts&some != 0 }

// Merge adds what other has seen, under rules that agree.
func (e *Evidence) Merge(other *Evidence) {
	e.facts |= other.facts
	e.cells, e.words = e.cells+other.cells, e.words+other.words
	for m := range e.whole {
		e.whole[m], e.scale[m] = max(e.whole[m], other.whole[m]), max(e.scale[m], other.scale[m])
	}
	e.witnesses = append(e.witnesses, other.witnesses...)
}

// first returns the earliest cell that showed any of some.
func (e *Evidence) first(some facts) witness {
	var earliest witness
	for _, w := range e.witnesses {
		if w.facts&some != 0 && (earliest.facts == 0 || w.compare(earliest) < 0) {
			earliest = w
		}
	}
	return earliest
}

// HasWord reports whether a cell has been seen that makes the column text for good.
func (e *Evidence) HasWord() bool { return e.has(someWord) }

// DefinitelyText reports whether more cells can change neither a reading nor its remark.
func (e *Evidence) DefinitelyText() bool { return e.words > fewWords }

// formatsOpen reports whether all the cells so far are in a format that the user gave.
func (e *Evidence) formatsOpen() bool {
	given := notFormat<<len(e.rules.DateFormats) - notFormat
	return e.facts&given != given
}

// A Watch is evidence that is being shown one batch.
type Watch struct {
	*Evidence
	Spot Spot
}

// Observe takes in every cell of text, which has no Index.
func (e *Evidence) Observe(a *mem.Arena, text *vec.Vector, spot Spot) {
	watch := &Watch{e, spot}
	watch.count(text)
	for row := 0; row < text.Size && !e.DefinitelyText(); row++ {
		if e.has(someNumber | someMoment) {
			// The fast loops serve from here. They get a piece at a time, as the
			// column may turn out to be words after all.
			const piece = 1024
			from := row
			row = min(from+piece, text.Size) - 1
			rest := &Watch{e, Spot{spot.Morsel, func(row int) fault.Place { return spot.Place(from + row) }}}
			if cells := text.Slice(a, from, row+1); e.has(someNumber) {
				parsePlain(a, cells, e.likelyMark(), rest, false)
			} else {
				parseMoments(a, cells, e.likelyFormats(), rest)
			}
		} else {
			watch.show(text, row)
		}
	}
}

func (w *Watch) count(text *vec.Vector) {
	if w != nil {
		w.cells += int64(text.Size - vec.Count(text.Null))
	}
}

func (w *Watch) showAll(text *vec.Vector) {
	for row := range text.Size {
		w.show(text, row)
	}
}

// show takes in one cell. On a nil watch it does nothing.
func (w *Watch) show(text *vec.Vector, row int) {
	if w == nil || text.Null != nil && text.Null[row] {
		return
	}
	cell := text.Text(row)
	if news := w.classify(cell) &^ w.facts; news != 0 {
		const enough = 200 // Messages show less.
		w.facts |= news
		w.witnesses = append(w.witnesses, witness{string(cell[:min(len(cell), enough)]), w.Spot.Place(row), w.Spot.Morsel, news})
	}
}
