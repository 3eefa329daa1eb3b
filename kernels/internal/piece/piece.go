// Package piece cuts batches for the steps that multiply or widen their rows.
package piece

import (
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// MostRows is how many rows a step that repeats the rows of cols may put in a
// batch, so that it stays in cache and its text within flow.BatchBytes.
func MostRows(cols []*vec.Vector) int {
	const fixedBytes, mostRows = 8, 4 * flow.BatchRows
	widest := 1
	for _, col := range cols {
		switch {
		case col == nil:
		case col.Layout() == vec.Nested && col.Size > 0:
			widest += int(col.Nested.Data().SizeInBytes()) / col.Size
		default:
			_, longest := bulk.Lengths(col.Starts, col.Ends)
			widest += max(int(longest), fixedBytes)
		}
	}
	return min(max(flow.BatchBytes/widest, 1), mostRows)
}

// Slice returns the rows of b from, up to but without to. It needs no Release.
func Slice(b *flow.Batch, from, to int) *flow.Batch {
	if to-from == b.Rows {
		return b
	}
	part := b.With(spool.Slice(b.Arena, b.Cols, from, to))
	part.Rows, part.Origin = to-from, func(row int) fault.Place { return b.Place(from + row) }
	return part
}

// Each gives b to emit in slices of at most step rows. Each has its own arena, which is then released.
func Each(b *flow.Batch, step int, emit flow.Emit) (err error) {
	for from := 0; from < b.Rows && err == nil; from += step {
		slice := Slice(b.Piece(from+step >= b.Rows), from, min(from+step, b.Rows))
		err = emit(slice)
		slice.Release()
	}
	return err
}

// Repeat is b.Take for rows that ascend. Only the stretch that they cover is behind its
// vectors, so that work done once per value is not done again for every piece.
func Repeat(b *flow.Batch, rows []int32) *flow.Batch {
	from, to := rows[0], rows[len(rows)-1]+1
	if from > 0 {
		within := mem.Make[int32](b.Arena, len(rows))
		bulk.Add(within, rows, -from)
		rows = within
	}
	return Slice(b, int(from), int(to)).Take(rows)
}
