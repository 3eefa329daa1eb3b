package accum

import (
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func reduceCount(a *mem.Arena, cells []int32, count int, v *vec.Vector) *vec.Vector {
	if v != nil {
		if null := v.NullRows(a); null != nil {
			cells = arith.Compress(a, cells, null, false)
		}
	}
	if count == 1 {
		return vec.Of(arrow.PrimitiveTypes.Int64, mem.Filled(a, 1, int64(len(cells))), nil)
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, arith.SumByCell(a, cells, count, mem.Filled[int64](a, count, 1), cells), nil)
}

// reduceSum serves floats that are not large, and exact numbers whose sums cannot overflow 64 bits.
func reduceSum(a *mem.Arena, cells []int32, count int, v *vec.Vector) *vec.Vector {
	if len(cells) == 0 {
		return nil
	}
	// Whether floats are large must depend on the rows alone, and not on values that none of them has.
	isFloat := arrow.IsFloating(v.Type.ID())
	if isFloat || count == 1 || v.Size > 2*len(cells) {
		v = v.Flat(a)
	}
	if isFloat {
		values := cast.Floats(a, v)
		least, greatest := bulk.Extremes(values)
		switch small := max(-least, greatest) < largeNumber; {
		case !small:
			return nil
		case count == 1:
			return vec.Of(float64Type, mem.Filled(a, 1, arith.SumFloats(values)), nil)
		}
		return sumsOf(a, float64Type, cells, arith.SumByCell(a, cells, count, values, nil))
	}
	t := &arrow.Decimal64Type{Precision: narrowDigits, Scale: int32(cast.Scale(v.Type))}
	if count == 1 && v.Type.ID() == arrow.BOOL {
		return vec.Of(t, mem.Filled(a, 1, int64(vec.Count(vec.Values[bool](v)))), nil)
	}
	values, fits := cast.Unscaled(a, v)
	switch total, width := arith.SumIntegers(values); {
	case !fits || width+bits.Len(uint(len(cells))) > 63:
		return nil
	case count == 1:
		return vec.Of(t, mem.Filled(a, 1, total), nil)
	}
	return sumsOf(a, t, cells, arith.SumByCell(a, cells, count, values, v.Index))
}

// sumsOf makes the totals of cells with no row null. Only a zero can be one.
func sumsOf[T int64 | float64](a *mem.Arena, t arrow.DataType, cells []int32, totals []T) *vec.Vector {
	var null []bool
	if slices.Contains(totals, 0) {
		null = vec.Used(a, cells, len(totals))
		for cell, used := range null {
			null[cell] = !used
		}
	}
	return vec.Of(t, totals, null)
}
