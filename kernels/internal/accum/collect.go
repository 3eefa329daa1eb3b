package accum

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/store"
)

// List gives each cell the list of its values of type t, nulls too, in input order.
func List(t arrow.DataType) Aggregate {
	f := Func{New: func(env *flow.Env, budget *mem.Budget) Accumulator {
		return &collect{rowLog: rowLog{budget: budget}, items: store.New(budget, t), limit: env.SizeLimit()}
	}}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.ListOf(t))}
}

// Join gives each cell the text of its values with separator between, in input order.
func Join(separator string) Aggregate {
	f := Func{SkipsNulls: true, New: func(env *flow.Env, budget *mem.Budget) Accumulator {
		return &collect{rowLog: rowLog{budget: budget}, items: store.New(budget, arrow.BinaryTypes.String), limit: env.SizeLimit(), separator: &separator}
	}}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.BinaryTypes.String)}
}

type collect struct {
	rowLog
	items     *store.Store
	separator *string
	// sizes has the bytes of each cell's result, which must stay within limit.
	sizes mem.Slab[int32]
	limit int
	// sorted has, after Seal, the rows in order of cell.
	sorted mem.Slab[int32]
}

func (c *collect) Merge(a *mem.Arena, cells []int32, v *vec.Vector) error {
	return c.Update(a, cells, v)
}

func (c *collect) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	each := 4
	switch {
	case c.separator != nil:
		v, each = format.Text(a, v).Flat(a), len(*c.separator)
	case v.Layout() == vec.Fixed:
		each = vec.Width(v.Type)
	case v.Layout() == vec.Nested && v.Size > 0:
		each = int(v.Nested.Data().SizeInBytes()) / v.Size
	}
	c.sizes.Grow(c.budget, c.n)
	for row, cell := range cells {
		size := int(c.sizes.Items[cell]) + each
		if v.Starts != nil {
			size += int(v.Ends[row] - v.Starts[row])
		}
		c.sizes.Items[cell] = int32(size)
		if size > c.limit {
			return fmt.Errorf("one cell of a list or join would be larger than the limit of %s (256 MiB, or an eighth of --memory-limit); group by more columns", humanize.IBytes(uint64(c.limit)))
		}
	}
	c.cells.Append(c.budget, cells...)
	c.items.Append(a, v)
	return nil
}

func (c *collect) Export(a *mem.Arena, emit Emit) error { return c.export(a, c.items.Take, emit) }

func (c *collect) Seal(*mem.Arena) (Extent, error) {
	c.sorted.Grow(c.budget, len(c.cells.Items))
	for row, place := range c.sortByCell() {
		c.sorted.Items[place] = int32(row)
	}
	c.cells.Free()
	var e Extent
	for _, size := range c.sizes.Items {
		e.Bytes += int64(size)
	}
	return e, nil
}

func (c *collect) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	offsets := mem.Zeroed[int32](a, len(cells)+1)
	for i, cell := range cells {
		from, to := c.rowsOf(cell)
		offsets[i+1] = offsets[i] + to - from
	}
	rows := mem.Make[int32](a, int(offsets[len(cells)]))[:0]
	for _, cell := range cells {
		from, to := c.rowsOf(cell)
		rows = append(rows, c.sorted.Items[from:to]...)
	}
	items, err := c.items.Take(a, rows)
	if err != nil {
		return nil, err
	}
	if c.separator != nil {
		return joined(a, items, offsets, *c.separator), nil
	}
	values := vec.ToArrow(memory.DefaultAllocator, a, items.Type, items)
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(mem.Cast[byte](offsets))}
	lists := array.NewData(arrow.ListOf(items.Type), len(cells), buffers, []arrow.ArrayData{values.Data()}, 0, 0)
	return vec.FromArrow(a, array.MakeFromData(lists)), nil
}

func joined(a *mem.Arena, items *vec.Vector, offsets []int32, separator string) *vec.Vector {
	size := items.TextSize() + items.Size*len(separator)
	b := vec.NewBuilder(a, len(offsets)-1, size)
	for i, from := range offsets[:len(offsets)-1] {
		if from == offsets[i+1] {
			b.AppendNull()
			continue
		}
		text := append(b.Room(0), items.Text(int(from))...)
		for item := from + 1; item < offsets[i+1]; item++ {
			text = append(append(text, separator...), items.Text(int(item))...)
		}
		b.End(text)
	}
	return b.Vector(arrow.BinaryTypes.String)
}
