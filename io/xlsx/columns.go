package xlsx

import (
	"bytes"
	"context"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A class is a kind of value, as the sheet stores it.
type class uint8

const (
	textClass class = iota
	codeClass
	numberClass
	dateClass
	timeClass
	durationClass
	boolClass
	classes
)

func classOf(c cell, stored []byte) class {
	switch kind := c.format.kind(); {
	case c.isText():
		return textClass
	case c.kind == boolCell:
		return boolClass
	case c.kind == isoCell, kind == dateFormat, kind == timestampFormat:
		return dateClass
	case kind == plainFormat, c.kind == noResultCell:
		return numberClass
	case kind == codeFormat:
		return codeClass
	}
	switch millis, ok := parseSerial(stored); {
	case !ok:
		return numberClass
	case shownAs(c.format.kind(), millis) == timeFormat:
		return timeClass
	case shownAs(c.format.kind(), millis) == durationFormat:
		return durationClass
	}
	return dateClass
}

// A tally counts the values of a column.
type tally struct {
	counts [classes]int32
	// Of the first texts, numerals look like numbers, and words like nothing missing or numeric.
	numerals, words int32
	// marked is set if some text may be a number with a point or a comma.
	marked bool
}

// sampledTexts is how many texts of a column are told apart.
const sampledTexts = 256

func (n *tally) add(c cell, stored []byte, mayBeMarked bool) {
	if !c.isText() {
		n.counts[classOf(c, stored)]++
		return
	}
	if len(stored) == 0 {
		return
	}
	n.counts[textClass]++
	n.marked = n.marked || mayBeMarked && isMarked(stored)
	if n.numerals+n.words >= sampledTexts {
		return
	}
	if text := mem.String(bytes.TrimSpace(stored)); csv.IsNumeral(text) {
		n.numerals++
	} else if !csv.IsMissing(text) {
		n.words++
	}
}

// isMarked allows a few letters, for a currency or an exponent.
func isMarked(text []byte) (marked bool) {
	const mostLetters = 3
	letters := 0
	for i := 0; i < len(text) && letters <= mostLetters; i++ {
		if c := text[i]; c|0x20-'a' < 26 {
			letters++
		} else if (c == '.' || c == ',') && i+1 < len(text) && text[i+1]-'0' < 10 {
			marked = true
		}
	}
	return marked && letters <= mostLetters
}

func (n *tally) values() (count int) {
	for _, c := range n.counts {
		count += int(c)
	}
	return count
}

func (n *tally) hasOnly(some ...class) bool {
	count := 0
	for _, c := range some {
		count += int(n.counts[c])
	}
	return count == n.values()
}

// commonest returns the class of most values. Numerals count as numbers, as they can be added up.
func (n *tally) commonest() class {
	counts := n.counts
	counts[textClass] = n.words
	if sampled := n.numerals + n.words; sampled >= sampledTexts {
		counts[textClass] = int32(int64(n.counts[textClass]) * int64(n.words) / int64(sampled))
		counts[numberClass] += n.counts[textClass] - counts[textClass]
	} else {
		counts[numberClass] += n.numerals
	}
	counts[textClass], counts[codeClass] = counts[textClass]+counts[codeClass], 0
	if most := slices.Max(counts[:]); counts[numberClass] < most || most == 0 {
		return class(slices.Index(counts[:], most))
	}
	return numberClass
}

// A column says how the cells of a column of the table are read.
type column struct {
	tally
	nullWords []string
	// holds is the class that a merged range repeats in it.
	holds class
	// isDuration is set for a typed column: no text has that type.
	isDuration bool
	// decimalComma spells number cells as the numerals among them are spelled.
	decimalComma bool
	// doubt is the error of a column whose numerals could be read in two ways.
	doubt error
}

// Files lend each other a decimal mark if their rules have the same delimiter. These
// two are no file's, so that a number cell proves nothing about any text.
const storedNumbers, writtenNumbers = 1, 2

// describeColumns gives the columns the rules of CSV, and what the sheet adds to them.
func (s *Source) describeColumns(ctx context.Context, names []string, counted []tally) error {
	untyped, nullWords, err := s.options.Columns(names, cells.Rules{Delimiter: storedNumbers})
	if err != nil {
		return err
	}
	s.schema.Columns, s.columns = untyped, make([]column, len(names))
	var mixed []int
	for i := range s.columns {
		c, rules := &s.columns[i], untyped[i].Untyped
		c.tally, c.nullWords, c.holds = counted[i], nullWords[i], counted[i].commonest()
		// What the sheet stores as text stays so, unless a step needs it as numbers, or the user names its mark.
		rules.Verbatim = c.hasOnly(textClass, codeClass) && c.numerals+c.counts[codeClass] > 0 && (!c.marked || rules.DecimalMark == 0)
		if c.marked {
			rules.Delimiter, rules.DecimalCommas, rules.ThousandsPoints = writtenNumbers, true, true
			c.decimalComma = rules.DecimalMark == ','
		}
		if c.marked && rules.DecimalMark == 0 && c.counts[numberClass]+c.counts[codeClass] > 0 {
			mixed = append(mixed, i)
		}
		if err := c.admitStoredDates(rules); err != nil {
			return err
		}
		if c.counts[durationClass] > 0 && c.hasOnly(durationClass, timeClass) && rules.Declared == nil {
			c.isDuration, untyped[i] = true, plan.NewColumn(names[i], durationType)
		}
	}
	if err := s.findMarks(ctx, mixed); err != nil {
		return err
	}
	s.fixStoredMarks()
	return nil
}

// admitStoredDates keeps a format that was given for text from refusing date cells.
func (c *column) admitStoredDates(rules *cells.Rules) error {
	if c.counts[dateClass] == 0 {
		return nil
	}
	if c.hasOnly(dateClass) {
		rules.DateFormats = nil
	}
	if !rules.DatesOnly {
		return nil
	}
	iso, _ := cells.ParseDateFormat("iso")
	return rules.AddDateFormat(iso, true)
}

// fixStoredMarks holds columns of number cells to a decimal point, if another mark is in
// play. That also keeps a step from pooling them with numerals, whose mark they do not prove.
func (s *Source) fixStoredMarks() {
	inPlay := false
	for i, c := range s.schema.Columns {
		inPlay = inPlay || c.Untyped != nil && c.Untyped.DecimalMark != 0 || s.columns[i].marked && s.columns[i].numerals > 0
	}
	for i, c := range s.schema.Columns {
		if inPlay && c.Untyped != nil && !s.columns[i].marked {
			c.Untyped.DecimalMark = '.'
		}
	}
}

// A markSearch finds the decimal mark of the text in a column that also has number cells.
type markSearch struct {
	point, comma *cells.Evidence
	hasFraction  bool
	// example is the first text with a mark, on exampleRow.
	example    string
	exampleRow int32
}

// findMarks reads the sheet once more for such columns, which are rare.
func (s *Source) findMarks(ctx context.Context, mixed []int) error {
	if len(mixed) == 0 {
		return nil
	}
	searches := make([]*markSearch, len(s.columns))
	for _, i := range mixed {
		searches[i] = &markSearch{point: cells.NewEvidence(&cells.Rules{DecimalMark: '.'}), comma: cells.NewEvidence(&cells.Rules{DecimalMark: ','})}
	}
	err := s.eachCell(ctx, s.body, func(number int32, c cell, stored []byte) {
		i := int(c.column) - int(s.body.left)
		if search := searches[i]; search != nil && !slices.Contains(s.columns[i].nullWords, string(bytes.Trim(stored, " "))) {
			search.add(number, c, stored)
		}
	})
	for _, i := range mixed {
		c, search, rules := &s.columns[i], searches[i], s.schema.Columns[i].Untyped
		fitsPoint, fitsComma := search.point.NumberPlan().Refusal("") == nil, search.comma.NumberPlan().Refusal("") == nil
		switch {
		case !search.hasFraction, rules.Declared != nil && vec.IsString(rules.Declared):
		case fitsPoint && fitsComma && search.example != "":
			c.doubt = fault.At(s.atCell(search.exampleRow, s.body.left+int32(i)), s.schema.Columns[i].Name,
				"%s is text among numbers, and could have a decimal mark or a thousands mark; say which with --decimal-mark . or --decimal-mark ,", fault.Quote(search.example))
		case fitsPoint:
			rules.DecimalMark = '.'
		case fitsComma:
			rules.DecimalMark, c.decimalComma = ',', true
		}
	}
	return err
}

func (m *markSearch) add(number int32, c cell, stored []byte) {
	if !c.isText() {
		f, _ := parseFloat(stored)
		m.hasFraction = m.hasFraction || f != float64(int64(f))
		return
	}
	if m.example == "" && isMarked(stored) {
		m.example, m.exampleRow = string(stored), number
	}
	if !m.point.DefinitelyText() {
		text, nowhere := vec.Strings(mem.String(stored)), cells.Spot{Place: func(int) fault.Place { return fault.Place{} }}
		m.point.Observe(nil, text, nowhere)
		m.comma.Observe(nil, text, nowhere)
	}
}

// eachCell shows look the cells of an area, in order.
func (s *worksheet) eachCell(ctx context.Context, within area, look func(number int32, c cell, stored []byte)) error {
	return s.walk(ctx, func(b *block) error {
		for _, r := range b.rows {
			for _, c := range b.inArea(r, within) {
				look(r.number, c, b.stored(c))
			}
		}
		return nil
	}, nil)
}
