package expr

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// bit is 1 or 0. It compiles to no branch.
func bit[T int32 | int64 | uint64](flag bool) T {
	if flag {
		return 1
	}
	return 0
}

// either is x or y, where nil has no flag set.
func either(a *mem.Arena, x, y []bool) []bool {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return arith.And(a, x, y, arith.Inverted{X: true, Y: true, Result: true})
}

// without is x and not y, where nil has no flag set.
func without(a *mem.Arena, x, y []bool) []bool {
	if x == nil || y == nil {
		return x
	}
	return arith.And(a, x, y, arith.Inverted{Y: true})
}

func inverted(a *mem.Arena, x []bool) []bool { return arith.And(a, x, x, arith.Inverted{Result: true}) }

func bools(values []bool) *vec.Vector { return vec.Of(arrow.FixedWidthTypes.Boolean, values, nil) }

// rowsWith marks the rows of a vector of bools that have a value, which a null has not.
func rowsWith(a *mem.Arena, v *vec.Vector, value bool) []bool {
	flags := vec.Values[bool](v)
	if !value {
		flags = inverted(a, flags)
	}
	return vec.PerRow(a, v, without(a, flags, v.Null), false)
}

// True marks the rows of a condition's result that are true, and so not null.
func True(a *mem.Arena, v *vec.Vector) []bool { return rowsWith(a, v, true) }
