package cast

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Integers, most decimals and all times are int64 counts of some unit. This
// file loads, rescales and stores such counts, a whole vector at a time.

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// loadCounts copies the values of v, with 0 for a null. It fails if one is past int64.
func loadCounts(a *mem.Arena, v *vec.Vector) (counts []int64, ok bool) {
	counts = mem.Make[int64](a, v.Size)
	unsigned, width := arrow.IsUnsignedInteger(v.Type.ID()), vec.Width(v.Type)
	switch {
	case width > 8:
		words, perValue := mem.Cast[int64](v.Data), width/8
		for i := range counts {
			counts[i] = words[i*perValue]
			for _, high := range words[i*perValue+1 : (i+1)*perValue] {
				if high != counts[i]>>63 && v.At(i) >= 0 {
					return nil, false
				}
			}
		}
	case width == 8:
		copy(counts, vec.Values[int64](v))
	case width == 4 && unsigned:
		copyAs(counts, vec.Values[uint32](v))
	case width == 4:
		copyAs(counts, vec.Values[int32](v))
	case width == 2 && unsigned:
		copyAs(counts, vec.Values[uint16](v))
	case width == 2:
		copyAs(counts, vec.Values[int16](v))
	case unsigned:
		copyAs(counts, vec.Values[uint8](v))
	default:
		copyAs(counts, vec.Values[int8](v))
	}
	for i, null := range v.Null {
		if null {
			counts[i] = 0
		}
	}
	return counts, !unsigned || firstOutside(counts, 0, math.MaxInt64) == len(counts)
}

func copyAs[To, From integer](to []To, from []From) []To {
	to = to[:len(from)]
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}

// firstOutside returns the position of the first count outside a range, or len(counts).
func firstOutside(counts []int64, least, most int64) int {
	for i, n := range counts {
		if uint64(n-least) > uint64(most-least) {
			return i
		}
	}
	return len(counts)
}

// rescale changes counts of one unit to counts of another; the larger unit is
// a multiple of the smaller. It returns how many it did before one did not fit.
func rescale(counts []int64, from, to int64) int {
	if from == to {
		return len(counts)
	}
	if from > to {
		factor := from / to
		fit := firstOutside(counts, math.MinInt64/factor, math.MaxInt64/factor)
		for i := range counts[:fit] {
			counts[i] *= factor
		}
		return fit
	}
	divisor := to / from
	for i, n := range counts {
		if n%divisor != 0 {
			return i
		}
		counts[i] = n / divisor
	}
	return len(counts)
}

// storeCounts returns counts, which fit, as a vector of type t.
func storeCounts(a *mem.Arena, counts []int64, t arrow.DataType, null []bool) *vec.Vector {
	switch vec.Width(t) {
	case 1:
		return vec.Of(t, copyAs(mem.Make[int8](a, len(counts)), counts), null)
	case 2:
		return vec.Of(t, copyAs(mem.Make[int16](a, len(counts)), counts), null)
	case 4:
		return vec.Of(t, copyAs(mem.Make[int32](a, len(counts)), counts), null)
	case 8:
		return vec.Of(t, counts, null)
	case 16:
		wide := mem.Make[[2]int64](a, len(counts))
		for i, n := range counts {
			wide[i] = [2]int64{n, n >> 63}
		}
		return vec.Of(t, wide, null)
	}
	wide := mem.Make[[4]int64](a, len(counts))
	for i, n := range counts {
		wide[i] = [4]int64{n, n >> 63, n >> 63, n >> 63}
	}
	return vec.Of(t, wide, null)
}

// countRange is the counts that type t holds, as far as int64 goes.
func countRange(t arrow.DataType) (least, most int64) {
	spare := max(64-8*vec.Width(t), 0)
	switch decimal, isDecimal := t.(arrow.DecimalType); {
	case t.ID() == arrow.BOOL:
		return 0, 1
	case arrow.IsUnsignedInteger(t.ID()):
		return 0, math.MaxInt64 >> max(spare-1, 0)
	case isDecimal && decimal.GetPrecision() <= countDigits:
		most = powerOf10(int(decimal.GetPrecision())) - 1
		return -most, most
	}
	return math.MinInt64 >> spare, math.MaxInt64 >> spare
}

// countDigits is the number of digits that always fit an int64.
const countDigits = 18

func powerOf10(n int) int64 { return int64(math.Pow10(n)) }
