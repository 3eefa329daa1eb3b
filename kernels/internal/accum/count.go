package accum

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Count counts the values that are not null, or the rows if there is no column.
func Count() Aggregate {
	return Aggregate{Funcs: []Func{countFunc}, Column: alwaysOf(arrow.PrimitiveTypes.Int64), Counts: true}
}

var countFunc = Func{
	Name:      "count",
	New:       func(_ *flow.Env, budget *mem.Budget) Accumulator { return &count{budget: budget} },
	Prepare:   func(a *mem.Arena, v *vec.Vector) *vec.Vector { return &vec.Vector{Null: v.NullRows(a)} },
	Reducible: true, Orderless: true, Counts: true, reduce: reduceCount,
}

type count struct {
	budget *mem.Budget
	counts mem.Slab[int64]
}

func (c *count) Grow(n int) { c.counts.Grow(c.budget, n) }

func (c *count) Update(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	counts := c.counts.Items
	if v == nil || v.Null == nil {
		mem.Ahead(counts, cells, func(from, to int) {
			counts := counts // A captured slice is loaded again for each row.
			for _, cell := range cells[from:to] {
				counts[cell]++
			}
		})
		return nil
	}
	for row, null := range mem.Cast[uint8](v.Null) {
		counts[cells[row]] += int64(1 - null)
	}
	return nil
}

func (c *count) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, n := range vec.Values[int64](v) {
		c.counts.Items[cells[row]] += n
	}
	return nil
}

func (c *count) Export(a *mem.Arena, emit Emit) error {
	return exportResults(a, len(c.counts.Items), c.Result, emit)
}

func (*count) Seal(*mem.Arena) (Extent, error) { return Extent{}, nil }

func (c *count) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	return vec.Of(arrow.PrimitiveTypes.Int64, vec.Gather(a, c.counts.Items, cells), nil), nil
}
