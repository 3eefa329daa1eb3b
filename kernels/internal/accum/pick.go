package accum

import (
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Choice says which of a cell's rows gives its value.
type Choice uint8

// The choices.
const (
	// First and Last pass over nulls.
	First Choice = iota
	Last
	// FirstRow and LastRow do not.
	FirstRow
	LastRow
	// Only makes a second row a Conflict.
	Only
	// Same makes a second row a Conflict if it has another value.
	Same
)

// Pick gives each cell one of its values, which make the result column.
func Pick(choice Choice, column plan.Column) Aggregate {
	f := Func{
		New: func(_ *flow.Env, budget *mem.Budget) Accumulator {
			return &pick{kept{store.New(budget, column.Type)}, choice}
		},
		SkipsNulls: choice <= Last,
		Reducible:  choice <= LastRow && vec.LayoutOf(column.Type) != vec.Nested,
	}
	return Aggregate{Funcs: []Func{f}, Column: always(column)}
}

// kept is the state of accumulators that keep one value for each cell.
type kept struct{ *store.Store }

func (k kept) Seal(*mem.Arena) (Extent, error) { return Extent{Bytes: k.TextSize()}, nil }

func (k kept) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) { return k.Take(a, cells) }

func (k kept) Export(a *mem.Arena, emit Emit) error { return exportResults(a, k.Len(), k.Take, emit) }

type pick struct {
	kept
	choice Choice
}

func (p *pick) Merge(a *mem.Arena, cells []int32, v *vec.Vector) error { return p.Update(a, cells, v) }

func (p *pick) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	if p.choice == Last || p.choice == LastRow {
		p.Set(a, cells, v)
		return nil
	}
	again := p.Claim(a, cells)
	if !vec.Any(again) {
		p.Set(a, cells, v)
		return nil
	}
	firsts := vec.Where(a, again, false)
	p.Set(a, vec.Gather(a, cells, firsts), v.Take(a, firsts, false))
	if p.choice < Only {
		return nil
	}
	// Taken all at once, the kept values are fetched from memory side by side.
	repeats := vec.Where(a, again, true)
	kept, err := p.Take(a, vec.Gather(a, cells, repeats))
	for i := 0; err == nil && i < len(repeats); i++ {
		if row := int(repeats[i]); p.choice == Only || !same(kept, i, v, row) {
			err = &Conflict{row, format.Value(kept, i), format.Value(v, row)}
		}
	}
	return err
}

// same reports whether row i of x and row j of y have one value, or are both null.
func same(x *vec.Vector, i int, y *vec.Vector, j int) bool {
	switch i, j = x.At(i), y.At(j); {
	case i < 0 || j < 0:
		return i == j
	case x.Nested == nil:
		return string(x.Bytes(i)) == string(y.Bytes(j))
	}
	return array.SliceApproxEqual(x.Nested, int64(i), int64(i+1), y.Nested, int64(j), int64(j+1), array.WithAbsTolerance(0), array.WithNaNsEqual(true))
}
