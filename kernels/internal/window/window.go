// Package window computes the functions that look at the other rows of a group.
// Each operator gives its input batches back, in order, with a column for each function.
//
//	Backward    batch -> keys -> in turn: ids, state of each function -> results
//	Forward     holds the rows, and does the same from the last row to the first
//	Aggregates  holds the rows beside a hash aggregation, then looks each key up
//
// State that outgrows the budget is written out as history: rows which bring a
// fresh state to the same point. History and all later rows are cut by key into
// streams, and those rows' batches are held. Each stream is then worked on by itself,
// and the results are merged by row number and put beside the held batches. So
// later steps get the same batches whether or not anything was spilled.
package window

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A Func is a function of a row and of those before it in its group.
type Func struct {
	// Name is the call as written, for errors.
	Name string
	// of gives the argument, which has one type in all batches. It is nil if there is none.
	of func(b *flow.Batch) (*vec.Vector, error)
	// newState is given the first vector that the state will see.
	newState func(budget *mem.Budget, first *vec.Vector) state
}

// A state is what one function remembers of each group.
type state interface {
	// step takes rows in order. Their ids are below groups, and v has no Index.
	step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result
	// history gives rows whose steps make a new state equal to this one.
	history(a *mem.Arena, emit emitRows) error
}

// A result does the rest of a step's work, which needs no state. Its vector has no Index.
// An error in a row is an overflow.
type result func() (*vec.Vector, error)

type emitRows func(a *mem.Arena, ids []int32, v *vec.Vector) error

func ready(v *vec.Vector, err error) result {
	return func() (*vec.Vector, error) { return v, err }
}

// Backward returns the operator that computes funcs within the groups of by, for batches
// of in. It streams for as long as the groups fit in memory.
func Backward(env *flow.Env, in plan.Schema, by []hashagg.Input, funcs []Func) plan.Operator {
	p, held := newPartition(env, funcs, len(by) > 0), newHeld(env, in)
	var turn flow.Turn
	transform := func() func(*flow.Batch, flow.Emit) error {
		var compactor keys.Compactor
		return func(b *flow.Batch, emit flow.Emit) error {
			if len(by) > 0 {
				b = spool.Compacted(b, held.dictionaries) // As it would be after spilling.
			}
			cols, err := read(b, by, funcs)
			if err != nil {
				return err
			}
			r := rowsOf(b, &compactor, cols, len(by))
			var results []result
			var place *heldBatch
			err = turn.Do(b, func() (err error) {
				results, err = p.take(b.Arena, r)
				if results == nil {
					place = new(heldBatch)
					held.batches = append(held.batches, place)
				}
				return err
			})
			if err != nil {
				return err
			}
			if place != nil {
				place.Recording, err = spool.Record(held.log, b)
				return err
			}
			values, err := p.finish(results, b.Place)
			if err != nil {
				return err
			}
			return emit(b.With(slices.Concat(b.Cols, values)))
		}
	}
	return plan.Operator{Transform: transform, Rest: func() (flow.Scan, error) {
		if p.streams == nil {
			p.budget.Close()
			return nil, nil
		}
		return held.playWithSpilled(p)
	}}
}

// read returns the keys of b, and then the argument of each function.
func read(b *flow.Batch, by []hashagg.Input, funcs []Func) ([]*vec.Vector, error) {
	cols, err := hashagg.Read(b, by)
	for i := 0; i < len(funcs) && err == nil; i++ {
		var v *vec.Vector
		if funcs[i].of != nil {
			v, err = funcs[i].of(b)
		}
		cols = append(cols, v)
	}
	return cols, err
}

// rowsOf does the work on b that needs no order. The first keyCount of cols are its keys.
func rowsOf(b *flow.Batch, compactor *keys.Compactor, cols []*vec.Vector, keyCount int) rows {
	a, by := b.Arena, cols[:keyCount]
	r := rows{values: flat(a, cols[keyCount:])}
	var first []int32
	if keyCount > 0 {
		first, r.of = keys.Fold(a, by)
	}
	if first != nil {
		r.keys = keys.Encode(a, spool.Take(a, by, first)...)
		return r
	}
	entries := compactor.Compact(a, b.Rows, by, false)
	r.keys, r.of = entries.Encoded, entries.Of
	return r
}

// flat returns each vector that is not nil with no Index.
func flat(a *mem.Arena, cols []*vec.Vector) []*vec.Vector {
	cols = slices.Clone(cols)
	for i, v := range cols {
		if v != nil {
			cols[i] = v.Flat(a)
		}
	}
	return cols
}

// nullsOf returns a byte for each row of v, which has no Index: 1 if it is null.
func nullsOf(a *mem.Arena, v *vec.Vector) []uint8 {
	if v.Null == nil {
		return mem.Zeroed[uint8](a, v.Size)
	}
	return mem.Cast[uint8](v.Null)[:v.Size]
}

// ifAny returns null, or nil if it marks no row.
func ifAny(null []bool) []bool {
	if vec.Any(null) {
		return null
	}
	return nil
}
