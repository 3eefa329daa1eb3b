// Package accum holds the state of aggregates. It sees only dense cell ids and
// flat values, and knows nothing of keys.
package accum

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// An Accumulator folds values into cells, in input order.
//
//	Update(cells 0 1 0, values 5 7 1), then Result(cells 1 0), of a sum is 7 6
//
// Its slabs belong to the budget that it was made with, and go with that.
type Accumulator interface {
	// Grow makes room for the cells below n.
	Grow(n int)
	// Update folds row i of v, which has no Index unless Func.Prepare left it, into cells[i]. Its error may be
	// a fault.Cell or a Conflict.
	Update(a *mem.Arena, cells []int32, v *vec.Vector) error
	// Export gives the state to emit as rows. Merging them, in order, into another
	// accumulator has the effect of every Update so far.
	Export(a *mem.Arena, emit Emit) error
	Merge(a *mem.Arena, cells []int32, v *vec.Vector) error
	// Seal ends the updates. Result may then be called by goroutines side by side.
	Seal(a *mem.Arena) (Extent, error)
	Result(a *mem.Arena, cells []int32) (*vec.Vector, error)
}

// Emit takes rows of state, which live as long as scratch.
type Emit func(scratch *mem.Arena, cells []int32, v *vec.Vector) error

// A Spiller is an Accumulator in which even one cell can outgrow memory.
type Spiller interface {
	// Growth is what the state would take on, beyond its usual pace, with n more rows.
	Growth(n int) int64
	// Spill moves the state to disk. There is no Export afterwards.
	Spill(a *mem.Arena) error
}

// A Func makes the accumulators of one function of one column.
type Func struct {
	// Name, if not empty, lets aggregates of one input share an accumulator.
	Name string
	New  func(env *flow.Env, budget *mem.Budget) Accumulator
	// Prepare, if set, takes the place of Flat before Update, to make use of an Index.
	Prepare func(a *mem.Arena, v *vec.Vector) *vec.Vector
	// SkipsNulls says that null rows are to be left out of Update and Merge.
	SkipsNulls bool
	// Reducible says that the state of a cell is about one row, so that it pays
	// to fold a batch of few cells before it is sent to its partitions.
	Reducible bool
	// Orderless says that rows and state may be merged in any order, but for rounding.
	Orderless bool
	// Counts says that only the nulls matter, so all columns with none have one state.
	Counts bool

	// reduce, if set, is a faster way to the result of Reduce. It returns nil for rows that are out of the ordinary.
	reduce func(a *mem.Arena, cells []int32, count int, v *vec.Vector) *vec.Vector
}

// An Extent is what the results of an accumulator need of their column.
type Extent struct {
	// Whole and Scale are the digits of exact numbers before and after the point.
	Whole, Scale       int
	BeyondInt, Inexact bool
	// Bytes is the size of results that vary in size.
	Bytes int64
}

// With returns the extent of the results of both.
func (e Extent) With(other Extent) Extent {
	return Extent{max(e.Whole, other.Whole), max(e.Scale, other.Scale), e.BeyondInt || other.BeyondInt, e.Inexact || other.Inexact, e.Bytes + other.Bytes}
}

// An Aggregate is what a user asks for: functions of one column, and the way
// from their results to a column.
type Aggregate struct {
	Funcs []Func
	// Column returns the result's column, unnamed, given the extent of all cells.
	Column func(Extent) (plan.Column, error)
	// Finish makes values of type t from the results of Funcs. If it is nil, they
	// are those of the only one.
	Finish func(a *mem.Arena, results []*vec.Vector, t arrow.DataType) (*vec.Vector, error)
	// Inspect, if set, sees the values of each batch, on any worker.
	Inspect func(b *flow.Batch, v *vec.Vector)
	// Counts says that a cell with no row is 0 and not null.
	Counts bool
}

func always(column plan.Column) func(Extent) (plan.Column, error) {
	return func(Extent) (plan.Column, error) { return column, nil }
}

func alwaysOf(t arrow.DataType) func(Extent) (plan.Column, error) {
	return always(plan.NewColumn("", t))
}

// Fold gives rows of v, which may be nil, to an accumulator of f: its Merge if
// they are state, and otherwise its Update.
func (f Func) Fold(a *mem.Arena, into Accumulator, cells []int32, v *vec.Vector, isState bool) error {
	if v != nil {
		cells, v = f.withoutNulls(a, cells, v)
		if f.Prepare != nil && !isState {
			v = f.Prepare(a, v)
		} else {
			v = v.Flat(a)
		}
	}
	if isState {
		return into.Merge(a, cells, v)
	}
	return into.Update(a, cells, v)
}

// withoutNulls leaves out the null rows, if f skips them.
func (f Func) withoutNulls(a *mem.Arena, cells []int32, v *vec.Vector) ([]int32, *vec.Vector) {
	if !f.SkipsNulls {
		return cells, v
	}
	null := v.NullRows(a)
	if null == nil {
		return cells, v
	}
	kept := v.Filter(a, null, false, vec.Where(a, null, false))
	kept.Gaps = false
	if kept.Null != nil {
		kept.Null, kept.Shared = nil, 0
	}
	return arith.Compress(a, cells, null, false), kept
}

// Reduce folds the rows of one batch into a row of state for each of count cells, in the
// memory of a. It returns nil if they are at fault, or if their state is more than that.
// It may add floats in another order than Update does, though in one that depends on the rows alone.
func (f Func) Reduce(env *flow.Env, a, scratch *mem.Arena, cells []int32, count int, v *vec.Vector) (state *vec.Vector) {
	if f.reduce != nil {
		cells, v = f.withoutNulls(scratch, cells, v)
		if state := f.reduce(scratch, cells, count, v); state != nil {
			return state.Clone(a)
		}
	}
	local, exports := f.New(env, mem.Scratch(scratch)), 0
	local.Grow(count)
	if f.Fold(scratch, local, cells, v, false) != nil {
		return nil
	}
	err := local.Export(scratch, func(_ *mem.Arena, _ []int32, exported *vec.Vector) error {
		state, exports = exported.Clone(a), exports+1
		return nil
	})
	if err != nil || exports != 1 {
		return nil
	}
	return state
}

// A Conflict is a second row for a cell that can have only one.
type Conflict struct {
	Row        int
	Kept, Next string
}

func (*Conflict) Error() string { return "a cell has two values" }

// exportResults exports n cells whose state is one row each.
func exportResults(a *mem.Arena, n int, state func(*mem.Arena, []int32) (*vec.Vector, error), emit Emit) error {
	return spool.InPieces(a, n, func(scratch *mem.Arena, cells []int32) error {
		v, err := state(scratch, cells)
		if err != nil {
			return err
		}
		return emit(scratch, cells, v)
	})
}

// plainStates is the part of an accumulator whose state is a T for each cell, and is exported as it lies.
type plainStates[T moments | comoments] struct {
	budget *mem.Budget
	cells  mem.Slab[T]
}

func (s *plainStates[T]) Grow(n int)                    { s.cells.Grow(s.budget, n) }
func (*plainStates[T]) Seal(*mem.Arena) (Extent, error) { return Extent{}, nil }

func (s *plainStates[T]) Export(a *mem.Arena, emit Emit) error {
	t := &arrow.FixedSizeBinaryType{ByteWidth: int(unsafe.Sizeof(s.cells.Items[0]))}
	return exportResults(a, len(s.cells.Items), func(scratch *mem.Arena, cells []int32) (*vec.Vector, error) {
		return vec.Of(t, vec.Gather(scratch, s.cells.Items, cells), nil), nil
	}, emit)
}
