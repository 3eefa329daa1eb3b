package xlsx

import (
	"bytes"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A mergedValue is a merged range with the value of its first cell.
type mergedValue struct {
	area
	value
}

// A merger carries the values of merged ranges from block to block.
type merger struct {
	// waiting have not begun yet, and open go on below the last block.
	waiting []area
	open    []mergedValue
}

// advance returns the ranges that reach into the next block, but not those with no value.
func (m *merger) advance(b *block) []mergedValue {
	reaching := m.open
	var copied map[cell][]byte
	for ; len(m.waiting) > 0 && m.waiting[0].top <= b.bottom; m.waiting = m.waiting[1:] {
		merged := m.waiting[0]
		c, found := b.find(merged.top, merged.left)
		if !found || b.isBlank(c) {
			continue
		}
		stored := b.stored(c)
		if merged.bottom > b.bottom && c.kind != sharedCell { // It outlives the block's text.
			if copied == nil {
				copied = map[cell][]byte{}
			}
			if copied[c] == nil {
				copied[c] = bytes.Clone(stored)
			}
			stored = copied[c]
		}
		reaching = append(reaching, mergedValue{merged, value{c, stored}})
	}
	m.open = slices.DeleteFunc(slices.Clone(reaching), func(v mergedValue) bool { return v.bottom <= b.bottom })
	return reaching
}

func (b *block) find(number, column int32) (c cell, found bool) {
	rows := b.rowsFrom(number)
	if len(rows) == 0 || rows[0].number != number {
		return c, false
	}
	cells := b.cellsOf(rows[0])
	at, found := slices.BinarySearchFunc(cells, column, func(c cell, column int32) int { return int(c.column) - int(column) })
	if found {
		c = cells[at]
	}
	return c, found
}

// fillMerged gives each cell that a merged range covers the range's value, or none.
func (s *Source) fillMerged(g *grid) {
	for i, m := range g.merged {
		covered := m.within(g.area)
		if covered.size() == 0 {
			continue
		}
		class := classOf(m.cell, m.stored)
		isNumber := class == numberClass || class == durationClass || class == textClass && csv.IsNumeral(mem.String(bytes.TrimSpace(m.stored)))
		for number := covered.top; number <= covered.bottom; number++ {
			places := g.row(number)
			for column := covered.left; column <= covered.right; column++ {
				if number == m.top && column == m.left {
					continue
				}
				place := &places[column-g.left]
				if *place >= 0 {
					if _, hidden := g.value(*place); len(hidden) > 0 && !bytes.Equal(hidden, m.stored) {
						g.odd[hiddenValue] = append(g.odd[hiddenValue], number)
					}
				}
				*place = -1
				if s.columns[column-g.left].repeats(class, isNumber) {
					*place = int32(len(g.cells) + i)
				}
			}
		}
	}
}

// repeats reports whether a merged value is given to each of its cells in the column.
// Labels are. A number that could be added up is not, or it would count twice.
func (c *column) repeats(of class, isNumber bool) bool {
	switch {
	case c.isDuration:
		return false
	case c.holds == textClass:
		return !isNumber || c.nullWords == nil // Its words may all be null.
	}
	return c.holds == of && !isNumber
}
