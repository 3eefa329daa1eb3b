package xlsx

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A survey is what a first pass finds in an area of a sheet. A sheet says what is
// merged only after its rows, and need not say how wide it is.
type survey struct {
	*worksheet
	area area
	// head has the first rows that have a value, and last the last.
	head      []keptRow
	headBytes int
	last      keptRow
	// filled marks the rows that have a value, by number. The last that the sheet has at all is lastRow.
	filled  []bool
	lastRow int32
	// columns counts the values below the head, until the header is known.
	columns []tally
	merges  []area
	// formulas counts those that have a result, and zeros those for which it is 0.
	formulas, zeros int
}

// A keptRow has its own copy of its values.
type keptRow struct {
	number int32
	values []value
}

// A value is a cell with what it stores.
type value struct {
	cell
	stored []byte
}

func (s *worksheet) survey(ctx context.Context, within area) (*survey, error) {
	v := &survey{worksheet: s, area: within}
	return v, s.walk(ctx, v.add, v.readMerges)
}

// inArea returns the cells of r that lie in a.
func (b *block) inArea(r row, a area) []cell {
	if r.number < a.top || r.number > a.bottom {
		return nil
	}
	cells := b.cellsOf(r)
	for len(cells) > 0 && int32(cells[0].column) < a.left {
		cells = cells[1:]
	}
	for len(cells) > 0 && int32(cells[len(cells)-1].column) > a.right {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (b *block) isBlank(c cell) bool { return c.isText() && len(b.stored(c)) == 0 }

func isSpaces(c cell, stored []byte) bool { return c.isText() && len(bytes.TrimSpace(stored)) == 0 }

func (v *survey) add(b *block) error {
	var last row
	for _, r := range b.rows {
		v.lastRow = r.number
		cells := b.inArea(r, v.area)
		// Above the table, cells of spaces are blank too.
		if !slices.ContainsFunc(cells, func(c cell) bool { return !b.isBlank(c) && (len(v.head) > 0 || !isSpaces(c, b.stored(c))) }) {
			continue
		}
		last, v.filled = r, append(append(v.filled, make([]bool, int(r.number)-len(v.filled))...), true)
		v.columns = append(v.columns, make([]tally, max(int(cells[len(cells)-1].column)+1-len(v.columns), 0))...)
		inHead := len(v.head) < csv.HeadRows && v.headBytes < v.rowLimit
		for _, c := range cells {
			if !inHead {
				v.columns[c.column].add(c, b.stored(c), c.kind != sharedCell || b.strings.anyMarked)
			}
			if c.isFormula && c.kind != noResultCell {
				v.formulas++
				if c.kind == numberCell && string(b.stored(c)) == "0" {
					v.zeros++
				}
			}
		}
		if inHead {
			kept, size, err := v.keep(b, r)
			if err != nil {
				return err
			}
			v.head, v.headBytes = append(v.head, kept), v.headBytes+size
		}
	}
	var err error
	if last.number > 0 {
		v.last, _, err = v.keep(b, last)
	}
	return err
}

func (v *survey) keep(b *block, r row) (kept keptRow, size int, err error) {
	kept.number = r.number
	for _, c := range b.inArea(r, v.area) {
		size += len(b.stored(c))
		if size > v.rowLimit {
			return kept, size, v.rowTooLong(r.number)
		}
		if !b.isBlank(c) {
			kept.values = append(kept.values, value{c, bytes.Clone(b.stored(c))})
		}
	}
	return kept, size, nil
}

func (s *worksheet) rowTooLong(number int32) error {
	return explain(s.at(number), tooLong("the text of the row", s.rowLimit))
}

// hasOnlyPlaceholders reports whether the results of formulas are the zeros that some
// libraries write, with a request to work them out on opening.
func (v *survey) hasOnlyPlaceholders() bool { return v.recalculates && v.zeros == v.formulas }

// lastFilled returns the last row up to bottom that has a value, or 0.
func (v *survey) lastFilled(bottom int32) int32 {
	row := min(bottom, int32(len(v.filled))-1)
	for row > 0 && !v.filled[row] {
		row--
	}
	return max(row, 0)
}

// readMerges goes on from the end of the rows.
func (v *survey) readMerges(s *scanner) {
	const mostMerges, rootDepth = 2 << 20, 1
	for s.child(rootDepth) {
		if string(s.name) != "mergeCells" {
			continue
		}
		for range s.children {
			ref := s.attribute("ref")
			merged, isArea := parseArea(ref)
			if _, _, isCell := parseReference(ref); !isArea && !isCell {
				s.fail(fmt.Errorf("it merges %s, which is not a range", fault.Quote(ref)))
			}
			if isArea && merged.size() > 1 && merged.within(v.area).size() > 0 {
				v.merges = append(v.merges, merged)
			}
			s.checkCount("merged ranges", len(v.merges), mostMerges)
		}
	}
	slices.SortStableFunc(v.merges, func(a, b area) int { return int(a.top - b.top) })
}

// texts returns the cells of a row in some columns. A cell that has no text is shown
// as a number, so that it passes for data, and is reported if it is read.
func (v *survey) texts(r keptRow, columns area) []string {
	texts := make([]string, columns.width())
	for _, c := range r.values {
		if at := int(c.column) - int(columns.left); at >= 0 && at < len(texts) {
			text, err := v.appendValue(nil, c.cell, c.stored)
			texts[at] = string(text)
			if err != nil {
				texts[at] = "0"
			}
		}
	}
	return texts
}
