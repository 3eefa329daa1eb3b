package accum

import (
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/store"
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
func Pick(choice Choice, column flow.Column) Aggregate {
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
	again := mem.Make[bool](a, len(cells))
	for row, cell := range cells {
		again[row] = !p.Claim(cell)
	}
	if !vec.Any(again) {
		p.Set(a, cells, v)
		return nil
	}
	firsts := vec.Where(a, again, false)
	p.Set(a, vec.Gather(a, cells, firsts), v.Take(a, firsts, false))
	for row := 0; p.choice >= Only && row < len(cells); row++ {
		if again[row] && (p.choice == Only || !p.Equal(cells[row], v, row)) {
			first, err := p.Take(a, cells[row:row+1])
			if err != nil {
				return err
			}
			return &Conflict{row, format.Value(first, 0), format.Value(v, row)}
		}
	}
	return nil
}
