package cells

import (
	"cmp"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// fewWords is the most words for which a column is said to be text only for
	// their sake. If they are all one word, there may be any number.
	fewWords = 10
	// longestWitness is more than messages show.
	longestWitness = 200
)

// A Spot says where a batch is in the input.
type Spot struct {
	Morsel int
	Place  func(row int) fault.Place
}

// A witness is the first cell that showed something.
type witness struct {
	Value string
	// key is the word or the unit, if the cell was the first to have that one.
	key    string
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
	// OnlySummed says that the column is only added up, so that it need not be searched for codes.
	OnlySummed bool

	rules *Rules
	// formats are the rules' date formats and then, unless DatesOnly, the usual three.
	formats []DateFormat
	facts   facts
	// whole and scale are the most digits before and after each decimal mark.
	whole, scale [2]int
	cells, words int64
	witnesses    []witness
	// word and unit are the first of each that a cell had.
	word, unit string
	// notLookalike has a bit for each of the lookalikes that some value is not in.
	notLookalike uint32
	// sources are the columns whose evidence was merged into this. They are nil if it saw the cells itself.
	sources []Source

	// After EnterFile, facts and example are those of file alone. The other files are
	// in files, and earlier has all their facts. Merge puts them together again.
	file     int
	example  string
	files    []fileFacts
	earlier  facts
	spelling *Spelling

	// shapes are the plain numbers, for each mark, that have nothing new to show.
	shapes [2]shapes
	// codes are the numbers that may yet turn out to have twins.
	codes codeSet
	// quantities are those that have nothing new to show.
	quantities map[quantityShape]bool
	number     number
}

// NewEvidence returns the evidence of no cells.
func NewEvidence(rules *Rules) *Evidence {
	e := &Evidence{rules: rules, formats: rules.DateFormats}
	if !rules.DatesOnly {
		e.formats = append(slices.Clip(e.formats), isoDates, dayFirst, monthFirst)
	}
	if prior := rules.prior; prior != nil {
		e.facts, e.whole, e.scale, e.witnesses = prior.facts, prior.whole, prior.scale, slices.Clip(prior.witnesses)
		e.word, e.unit, e.notLookalike = prior.word, prior.unit, prior.notLookalike
		e.sources, e.spelling = slices.Clip(prior.sources), prior.spelling
		e.codes.merge(&prior.codes)
	}
	return e
}

func (e *Evidence) has(some facts) bool { return e.facts&some != 0 }

// Merge adds what other has seen, under rules that agree.
func (e *Evidence) Merge(other *Evidence) {
	e.facts |= other.facts | other.earlier | when(differ(e.word, other.word), severalWords) | when(differ(e.unit, other.unit), severalUnits)
	e.word, e.unit, e.notLookalike = cmp.Or(e.word, other.word), cmp.Or(e.unit, other.unit), e.notLookalike|other.notLookalike
	e.cells, e.words = e.cells+other.cells, e.words+other.words
	e.codes.merge(&other.codes)
	for m := range e.whole {
		e.whole[m], e.scale[m] = max(e.whole[m], other.whole[m]), max(e.scale[m], other.scale[m])
	}
	e.witnesses, e.files = append(e.witnesses, other.witnesses...), append(e.files, other.files...)
	if other.sources == nil {
		e.sources, e.files = append(e.sources, other.rules.Source), append(e.files, fileFacts{other.file, other.facts, other.example})
	}
	e.sources, e.spelling = append(e.sources, other.sources...), cmp.Or(e.spelling, other.spelling)
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// distinct returns the first cell with each word, or with each unit, in input order.
func (e *Evidence) distinct(kind facts) []witness {
	var found []witness
	for _, w := range slices.SortedStableFunc(slices.Values(e.witnesses), witness.compare) {
		if w.key != "" && w.facts&kind != 0 && !slices.ContainsFunc(found, func(seen witness) bool { return seen.key == w.key }) {
			found = append(found, w)
		}
	}
	return found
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

// DefinitelyText reports whether more cells can change neither a plan nor its remark.
func (e *Evidence) DefinitelyText() bool { return e.words > fewWords && e.has(severalWords) }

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
	if e.cells == 0 && spot.Morsel == 0 {
		defer watch.lookAmongWords(text)
	}
	watch.count(text)
	for row := 0; row < text.Size && !e.DefinitelyText(); row++ {
		const parsed = someNumber | someMoment | someClock
		if !e.has(parsed) {
			watch.show(text, row)
		}
		if !e.has(parsed) {
			row = e.skipWord(text, row+1) - 1
			continue
		}
		// The fast loops serve from here. A value that they show again changes nothing.
		from := row
		rest := &Watch{e, Spot{spot.Morsel, func(row int) fault.Place { return spot.Place(from + row) }}}
		switch cells := text.Slice(a, from, text.Size); {
		case e.has(someNumber):
			parsePlain(a, cells, e.likelyMark(), rest, false)
		case e.has(someMoment):
			r := newMomentReader(a, cells, e.likelyFormats(), rest)
			for row := 0; row < cells.Size; row = r.skipDates(row + 1) {
				r.read(row)
			}
		default:
			for row := range cells.Size {
				readClock(cells, row, rest)
			}
		}
		return
	}
}

// Observed returns the evidence of a whole column, which has no Index.
func Observed(text *vec.Vector, rules *Rules) *Evidence {
	e := NewEvidence(rules)
	e.Observe(nil, text, Spot{Place: func(int) fault.Place { return fault.Place{} }})
	return e
}

// skipWord counts the rows from the given one while they repeat the first word,
// as a constant column does, and returns where it stopped.
func (e *Evidence) skipWord(text *vec.Vector, from int) int {
	row, word := from, e.word
	for word != "" && row < text.Size && string(text.Data[text.Starts[row]:text.Ends[row]]) == word {
		row++
	}
	e.words += int64(row - from)
	return row
}

func (w *Watch) count(text *vec.Vector) {
	if w != nil {
		nulls := vec.Count(text.Null)
		w.cells += int64(text.Size - nulls)
		w.facts |= when(nulls > 0, someNull)
	}
}

// show takes in one cell. On a nil watch it does nothing.
func (w *Watch) show(text *vec.Vector, row int) {
	if w == nil || text.Null != nil && text.Null[row] || w.DefinitelyText() {
		return
	}
	cell := text.Text(row)
	if w.word != "" && string(cell) == w.word {
		w.words++
		return
	}
	var shape quantityShape
	hasShape := w.has(quantity) && shape.set(cell)
	if hasShape && w.quantities[shape] {
		return
	}
	shown := w.classify(cell)
	if hasShape && shown&(quantity|coded) == quantity && len(w.quantities) < mostQuantityShapes {
		if w.quantities == nil {
			w.quantities = map[quantityShape]bool{}
		}
		w.quantities[shape] = true
	}
	news, key := shown&^w.facts, ""
	switch unit := w.number.unit; {
	case shown&someWord != 0:
		w.words++
		key = string(trim(cell))
		news |= someWord | when(differ(w.word, key), severalWords)
		if key == w.word {
			news, key = shown&^w.facts, ""
		}
		w.word = cmp.Or(w.word, key)
	case shown&quantity != 0 && unit != nil && string(unit) != w.unit && !w.has(severalUnits):
		key = string(unit)
		news |= quantity | when(w.unit != "", severalUnits)
		w.unit = cmp.Or(w.unit, key)
	}
	if news != 0 {
		w.testify(text, row, news, key)
	}
}

// testify makes a cell the witness of news.
func (w *Watch) testify(text *vec.Vector, row int, news facts, key string) {
	cell := text.Text(row)
	w.facts |= news
	if news&dependsOnSpelling != 0 {
		w.example = string(cell[:min(len(cell), longestWitness)])
	}
	if news&^w.earlier == 0 && key == "" {
		return // An earlier file has the witness.
	}
	w.witnesses = append(w.witnesses, witness{string(cell[:min(len(cell), longestWitness)]), key, w.Spot.Place(row), w.Spot.Morsel, news})
}
