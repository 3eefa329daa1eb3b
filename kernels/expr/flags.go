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

func bools(values []bool) *vec.Vector { return vec.Of(arrow.FixedWidthTypes.Boolean, values, nil) }

// rowsWith marks the rows of a vector of bools that have a value, which a null has not.
func rowsWith(a *mem.Arena, v *vec.Vector, value bool) []bool {
	flags := vec.Values[bool](v)
	if !value {
		flags = arith.Not(a, flags)
	}
	return vec.PerRow(a, v, arith.AndNot(a, flags, v.Null), false)
}

// True marks the rows of a condition's result that are true, and so not null.
func True(a *mem.Arena, v *vec.Vector) []bool { return rowsWith(a, v, true) }
