package expr

import (
	"github.com/apache/arrow-go/v18/arrow"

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

// both is x and y, eight flags at a time. Each of the masks, which are 0 or allFlags, inverts x, y or the result.
func both(a *mem.Arena, x, y []bool, notX, notY, notResult uint64) []bool {
	out := mem.Make[bool](a, len(x))
	left, right, to := mem.RawOf(mem.Cast[byte](x)), mem.RawOf(mem.Cast[byte](y[:len(x)])), mem.RawOf(mem.Cast[byte](out))
	at := 0
	for ; at+8 <= len(x); at += 8 {
		to.SetWord(at, ((left.Word(at)^notX)&(right.Word(at)^notY)^notResult)&allFlags)
	}
	for ; at < len(x); at++ {
		to.SetByte(at, ((left.Byte(at)^byte(notX))&(right.Byte(at)^byte(notY))^byte(notResult))&1)
	}
	return out
}

const allFlags = 0x0101010101010101

// either is x or y, where nil has no flag set.
func either(a *mem.Arena, x, y []bool) []bool {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return both(a, x, y, allFlags, allFlags, allFlags)
}

// without is x and not y, where nil has no flag set.
func without(a *mem.Arena, x, y []bool) []bool {
	if x == nil || y == nil {
		return x
	}
	return both(a, x, y, 0, allFlags, 0)
}

func inverted(a *mem.Arena, x []bool) []bool { return both(a, x, x, 0, 0, allFlags) }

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
