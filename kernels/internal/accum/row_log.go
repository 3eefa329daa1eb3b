package accum

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A rowLog is the cell of every row so far, for results that need all the values.
type rowLog struct {
	budget *mem.Budget
	cells  mem.Slab[int32]
	n      int
	// ends has, after sortByCell, where the rows of each cell end.
	ends mem.Slab[int32]
}

func (l *rowLog) Grow(n int) { l.n = max(l.n, n) }

// sortByCell replaces the cell of each row by its place in a stable sort by cell.
func (l *rowLog) sortByCell() []int32 {
	l.ends.Grow(l.budget, l.n)
	next := l.ends.Items
	vec.SortedStarts(next, l.cells.Items)
	for row, cell := range l.cells.Items {
		l.cells.Items[row] = next[cell]
		next[cell]++
	}
	return l.cells.Items
}

func (l *rowLog) rowsOf(cell int32) (from, to int32) {
	if cell > 0 {
		from = l.ends.Items[cell-1]
	}
	return from, l.ends.Items[cell]
}

func (l *rowLog) export(a *mem.Arena, values func(*mem.Arena, []int32) (*vec.Vector, error), emit Emit) error {
	return exportResults(a, len(l.cells.Items), values, func(scratch *mem.Arena, rows []int32, v *vec.Vector) error {
		return emit(scratch, vec.Gather(scratch, l.cells.Items, rows), v)
	})
}
