package window

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/spool"
)

var intType, floatType = arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64

// SumType is the type of the sums of numbers or durations of type t. That of integers is a decimal if wide.
func SumType(t arrow.DataType, wide bool) arrow.DataType {
	switch id := t.ID(); {
	case arrow.IsFloating(id):
		return floatType
	case id == arrow.DECIMAL256:
		return cast.Decimal(cast.Digits256, cast.Scale(t))
	case arrow.IsDecimal(id) || id == arrow.UINT64 || wide && id == arrow.INT64:
		return cast.Decimal(cast.Digits128, cast.Scale(t))
	case id == arrow.DURATION:
		return t
	}
	return intType
}

// Sum adds the values that are not null in a row and the n-1 before it or, if n is
// 0, all before it. It is null if there are fewer than n rows, or none has a value.
// T is a SumType.
func Sum(x hashagg.Input, n int32, t arrow.DataType) Func { return adding(x, n, t, false) }

// Mean is Sum over the number of values, as a float. N is at least 1.
func Mean(x hashagg.Input, n int32) Func { return adding(x, n, SumType(x.Type, false), true) }

func adding(x hashagg.Input, n int32, t arrow.DataType, isMean bool) Func {
	of := func(b *flow.Batch) (*vec.Vector, error) {
		v, err := x.Of(b)
		if err != nil {
			return nil, err
		}
		v = v.Flat(b.Arena)
		switch id := v.Type.ID(); {
		case arrow.IsFloating(id):
			return vec.Of(t, cast.Floats(b.Arena, v), v.Null), nil
		case id == arrow.BOOL || id == arrow.NULL:
			v = v.WithType(arrow.PrimitiveTypes.Uint8)
		case id == t.ID():
			return v.WithType(t), nil
		}
		return cast.Exact(b.Arena, v, t)
	}
	return Func{of: of, newState: func(budget *mem.Budget, _ *vec.Vector) state {
		switch {
		case t.ID() != arrow.FLOAT64:
			return newExactSum(budget, t, n, isMean)
		case n > 0:
			return &rollingFloats{rings: rings{budget: budget, n: n}, isMean: isMean}
		}
		return &runningFloats{budget: budget}
	}}
}

// RowNumber counts the rows of a group, from 1.
func RowNumber() Func {
	return Func{newState: func(budget *mem.Budget, _ *vec.Vector) state { return &counter{budget: budget} }}
}

// A counter's rows have no values, except in its history, where they are the counts.
type counter struct {
	budget *mem.Budget
	counts mem.Slab[int64]
}

func (c *counter) step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result {
	c.counts.Grow(c.budget, groups)
	counts := c.counts.Items
	if v != nil {
		for row, count := range vec.Values[int64](v) {
			counts[ids[row]] = count
		}
		return nil
	}
	numbers := mem.Make[int64](a, len(ids))[:len(ids)]
	for row, id := range ids {
		counts[id]++
		numbers[row] = counts[id]
	}
	return ready(vec.Of(intType, numbers, nil), nil)
}

func (c *counter) history(a *mem.Arena, emit emitRows) error {
	return spool.InPieces(a, len(c.counts.Items), func(a *mem.Arena, ids []int32) error {
		return emit(a, ids, vec.Of(intType, vec.Gather(a, c.counts.Items, ids), nil))
	})
}
