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

// With few cells, most additions would wait for the one before in the same cell.
// So a batch is added up in several banks, which take its rows in turn.
const banks = 4

// totalsByCell adds values[index[row]], or values[row] if there is no index, to each row's cell.
func totalsByCell[T int64 | float64](a *mem.Arena, cells []int32, count int, values []T, index []int32) []T {
	partial, whole := mem.Zeroed[[banks]T](a, count), len(cells)&^7
	if index == nil {
		addToBanks(partial, cells[:whole], values[:len(cells)])
	} else {
		addToBanksAt(partial, cells[:whole], values, index[:len(cells)])
	}
	for row := whole; row < len(cells); row++ {
		at := row
		if index != nil {
			at = int(index[row])
		}
		partial[cells[row]][row%banks] += values[at]
	}
	return mergeBanks(a, partial)
}

func mergeBanks[T int64 | float64](a *mem.Arena, partial [][banks]T) []T {
	totals := mem.Make[T](a, len(partial))
	for cell, p := range partial {
		totals[cell] = p[0] + p[1] + (p[2] + p[3])
	}
	return totals
}

// Inlined, these loops would run out of registers.
//
//go:noinline
func addToBanks[T int64 | float64](partial [][banks]T, cells []int32, values []T) {
	for row := 0; row < len(cells); row += 8 {
		cell, value := mem.Eight(cells, row), mem.Eight(values, row)
		partial[cell[0]][0] += value[0]
		partial[cell[1]][1] += value[1]
		partial[cell[2]][2] += value[2]
		partial[cell[3]][3] += value[3]
		partial[cell[4]][0] += value[4]
		partial[cell[5]][1] += value[5]
		partial[cell[6]][2] += value[6]
		partial[cell[7]][3] += value[7]
	}
}

//go:noinline
func addToBanksAt[T int64 | float64](partial [][banks]T, cells []int32, values []T, index []int32) {
	for row := 0; row < len(cells); row += 8 {
		cell, at := mem.Eight(cells, row), mem.Eight(index, row)
		partial[cell[0]][0] += values[at[0]]
		partial[cell[1]][1] += values[at[1]]
		partial[cell[2]][2] += values[at[2]]
		partial[cell[3]][3] += values[at[3]]
		partial[cell[4]][0] += values[at[4]]
		partial[cell[5]][1] += values[at[5]]
		partial[cell[6]][2] += values[at[6]]
		partial[cell[7]][3] += values[at[7]]
	}
}

func reduceCount(a *mem.Arena, cells []int32, count int, v *vec.Vector) *vec.Vector {
	if v != nil {
		if null := v.NullRows(a); null != nil {
			cells = arith.Compress(a, cells, null, false)
		}
	}
	if count == 1 {
		return vec.Of(arrow.PrimitiveTypes.Int64, mem.Filled(a, 1, int64(len(cells))), nil)
	}
	partial := mem.Zeroed[[banks]int64](a, count)
	for ; len(cells) > banks; cells = cells[banks:] {
		partial[cells[0]][0]++
		partial[cells[1]][1]++
		partial[cells[2]][2]++
		partial[cells[3]][3]++
	}
	for _, cell := range cells {
		partial[cell][0]++
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, mergeBanks(a, partial), nil)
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
		return sumsOf(a, float64Type, cells, totalsByCell(a, cells, count, values, nil))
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
	return sumsOf(a, t, cells, totalsByCell(a, cells, count, values, v.Index))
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
