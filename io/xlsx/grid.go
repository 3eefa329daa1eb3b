package xlsx

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A grid is a stretch of the body, with a place for each of its cells.
type grid struct {
	*block
	area
	merged []mergedValue
	// places has, row by row, a position in the block's cells, or past them one in merged, or -1.
	places []int32
	// odd has the row of each oddity.
	odd [oddities][]int32
}

func (g *grid) row(number int32) []int32 {
	return g.places[int(number-g.area.top)*g.width():][:g.width()]
}

func (g *grid) value(place int32) (cell, []byte) {
	if beyond := int(place) - len(g.cells); beyond >= 0 {
		return g.merged[beyond].cell, g.merged[beyond].stored
	}
	return g.cells[place], g.stored(g.cells[place])
}

// vector returns column i of some rows.
func (s *Source) vector(a *mem.Arena, g *grid, numbers []int32, i int) (*vec.Vector, error) {
	const usualBytes = 12
	column, width := &s.columns[i], g.width()
	if column.isDuration {
		return s.durations(a, g, numbers, i)
	}
	out := vec.NewBuilder(a, len(numbers), usualBytes*len(numbers))
	for _, number := range numbers {
		place := g.places[int(number-g.area.top)*width+i]
		if place < 0 {
			out.AppendNull()
			continue
		}
		c, stored := g.value(place)
		before := out.Room(len(stored) + valueRoom)
		text, err := s.appendValue(before, c, stored)
		if err == nil && c.isFormula {
			err = s.checkResult(c)
		}
		if err != nil {
			return nil, s.cellError(number, c, err)
		}
		if column.decimalComma && c.kind == numberCell {
			if point := bytes.IndexByte(text[len(before):], '.'); point >= 0 {
				text[len(before)+point] = ','
			}
		}
		out.End(text)
	}
	return cells.MarkWords(a, out.Vector(arrow.BinaryTypes.String), column.nullWords), nil
}

func (s *Source) durations(a *mem.Arena, g *grid, numbers []int32, i int) (*vec.Vector, error) {
	millis, null := mem.Zeroed[int64](a, len(numbers)), mem.Filled(a, len(numbers), true)
	for row, number := range numbers {
		if place := g.row(number)[i]; place >= 0 {
			c, stored := g.value(place)
			if err := s.checkResult(c); err != nil {
				return nil, s.cellError(number, c, err)
			}
			n, ok := parseSerial(stored)
			millis[row], null[row] = n, !ok
		}
	}
	return vec.Of(durationType, millis, null), nil
}

func (s *Source) checkResult(c cell) error {
	if c.kind == noResultCell || c.isFormula && s.placeholders {
		return errNoResult
	}
	return nil
}

func (s *Source) cellError(number int32, c cell, err error) error {
	return fault.At(s.atCell(number, int32(c.column)), "", "%v", err)
}
