package arith

import (
	"unsafe"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// These loops go one element at a time even in assembly, which takes half the
// instructions that Go compiles them to. It stops at a position out of range, and Go panics there.

// tableBytes is the size of a table that AVX-512 holds in registers, to look up 16 rows at once.
const tableBytes = 256

// Gather sets to[i] to from[index[i]+offset].
func Gather[T any](to, from []T, index []int32, offset int32) {
	to = to[:len(index)]
	row := 0
	switch width := int(unsafe.Sizeof(to[0])); {
	case width != 1 && width != 4 && width != 8:
	case len(from)*width <= tableBytes && len(index) >= 2*turn && scan.WideVectors():
		var table [tableBytes]byte
		copy(table[:], mem.Cast[byte](from))
		row = lookUpVector(len(index)&^(2*turn-1), width, unsafe.Pointer(unsafe.SliceData(to)), &table, len(from), index, int(offset))
	default:
		row = gatherVector(wholeTurns(len(index)), width, unsafe.Pointer(unsafe.SliceData(to)), unsafe.Pointer(unsafe.SliceData(from)), len(from), index, int(offset))
	}
	for ; row+turn <= len(index); row += turn {
		out, i := (*[turn]T)(to[row:]), (*[turn]int32)(index[row:])
		out[0] = from[i[0]+offset]
		out[1] = from[i[1]+offset]
		out[2] = from[i[2]+offset]
		out[3] = from[i[3]+offset]
		out[4] = from[i[4]+offset]
		out[5] = from[i[5]+offset]
		out[6] = from[i[6]+offset]
		out[7] = from[i[7]+offset]
	}
	for ; row < len(index); row++ {
		to[row] = from[index[row]+offset]
	}
}

// With few cells, most additions would wait for the one before in the same cell.
// So they go to several banks, which take the rows in turn.
const banks = 4

// SumByCell returns, for each of count cells, the sum of its rows' values: values[index[row]]
// or, with no index, values[row]. Integers may wrap.
func SumByCell[T int64 | float64](a *mem.Arena, cells []int32, count int, values []T, index []int32) []T {
	partial := mem.Zeroed[T](a, banks*count)
	_, isFloat := any(T(0)).(float64)
	if index == nil {
		values = values[:len(cells)]
	} else {
		index = index[:len(cells)]
	}
	for row := sumByCellVector(wholeTurns(len(cells)), count, mem.Cast[uint64](partial), mem.Cast[uint64](values), cells, index, isFloat); row < len(cells); row++ {
		at := row
		if index != nil {
			at = int(index[row])
		}
		partial[row%banks*count:][:count][cells[row]] += values[at]
	}
	for cell := range count {
		partial[cell] = partial[cell] + partial[count+cell] + (partial[2*count+cell] + partial[3*count+cell])
	}
	return partial[:count]
}

// ByteMasks returns, for each span of text, which has mem.Slack, where its first 64 bytes are target: the first in the lowest bit.
// Only some bits of each byte count.
func ByteMasks(a *mem.Arena, text []byte, starts, ends []int32, target, bits byte) []uint64 {
	masks, raw := mem.Make[uint64](a, len(starts)), mem.RawOf(text)
	for row := byteMasksVector(wholeTurns(len(starts)), target, bits, masks, starts, ends[:len(starts)], text); row < len(starts); row++ {
		mask, n := uint64(0), min(int(ends[row]-starts[row]), 64)
		for at := 0; at < n; at += 8 {
			mask |= scan.Equal(raw.Word(int(starts[row])+at)&(uint64(bits)*lowBits), target) >> 7 * packLowBits >> 56 << at
		}
		masks[row] = mask & (1<<n - 1)
	}
	return masks
}
