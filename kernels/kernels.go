// Package kernels reshapes Arrow tables: explode, unpivot, pivot, separate,
// flatten and split; group and distinct; and select, filter, derive, sort, unique,
// join and head. Map and RegisterFunction add a step and a scalar function of your own.
//
// Each operation takes a record reader and gives one. Nothing runs until the
// last reader is read or written out, and then all of them run as one parallel
// job, so a chain from file to file is as fast as the command. Release every
// reader, and read only the last. Threads, memory and the allocator come from
// the context; see flow.WithSettings.
//
// Wherever options take columns, each item is a name, a position from 1, a
// range "a:b", a "/regexp/" or a struct's field such as "actor.login". Errors in
// options are flow.UsageError, and errors in the data are flow.DataError.
package kernels

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// resolve returns the positions of the columns that a flag chooses.
func resolve(in plan.Schema, flag string, specs []string) ([]int, error) {
	positions, err := columns.Resolve(in.Names(), specs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	// A range or a pattern is not meant to take in pandas' row labels.
	return slices.DeleteFunc(positions, func(i int) bool {
		c := in.Columns[i]
		return meaning.IsRowLabel(c.Field) && !slices.Contains(specs, c.Name) && !slices.Contains(specs, strconv.Itoa(i+1))
	}), nil
}

// otherData returns the positions of the columns that are in none of lists, and are not pandas' row labels.
func otherData(in plan.Schema, lists ...[]int) []int {
	return slices.DeleteFunc(columns.Others(len(in.Columns), lists...), func(i int) bool { return meaning.IsRowLabel(in.Columns[i].Field) })
}

// joined lists options for the details of a node.
func joined(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.TrimLeft(label+" "+strings.Join(items, ", ")+" ", " ")
}

// checkNames refuses two columns of one name; hint says how to part them.
func checkNames(out []plan.Column, hint string) error {
	seen := map[string]bool{}
	for _, c := range out {
		if seen[c.Name] {
			return fault.Usagef("two columns would be named %s; %s", fault.Quote(c.Name), hint)
		}
		seen[c.Name] = true
	}
	return nil
}

// pieceRows is how many rows a step that repeats the rows of cols may put in a
// batch, so that it stays in cache and its text within flow.BatchBytes.
func pieceRows(cols []*vec.Vector) int {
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

// repeat returns a piece of b whose rows are those of b at rows, which ascend.
// Only the stretch that they cover is behind its vectors, so that work done once
// per value is not done again for every piece.
func repeat(b *flow.Batch, rows []int32, last bool) *flow.Batch {
	piece := b.Piece(last)
	from, to := int(rows[0]), int(rows[len(rows)-1])+1
	if from > 0 || to < b.Rows {
		piece.Cols, piece.Origin = make([]*vec.Vector, len(b.Cols)), func(row int) fault.Place { return b.Place(from + row) }
		for i, col := range b.Cols {
			if col != nil {
				piece.Cols[i] = col.Slice(piece.Arena, from, to)
			}
		}
		within := mem.Make[int32](piece.Arena, len(rows))
		bulk.Add(within, rows, int32(-from))
		rows = within
	}
	return piece.Take(rows)
}
