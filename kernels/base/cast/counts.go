package cast

import (
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Integers, most decimals and all times are int64 counts of some unit. This
// file loads, rescales and stores such counts, a whole vector at a time.

// Scale is the number of digits after the point in a decimal type, and 0 for any other.
func Scale(t arrow.DataType) int {
	if decimal, ok := t.(arrow.DecimalType); ok {
		return int(decimal.GetScale())
	}
	return 0
}

// Unscaled returns the values of booleans, integers, decimals or times as counts, and
// whether all but the nulls fit. It ignores any Index, and may return the memory of v.
func Unscaled(a *mem.Arena, v *vec.Vector) (counts []int64, fits bool) {
	switch unsigned, width := arrow.IsUnsignedInteger(v.Type.ID()), vec.Width(v.Type); {
	case width == 1 && unsigned:
		return converted[int64](a, vec.Values[uint8](v)), true
	case width == 1:
		return converted[int64](a, vec.Values[int8](v)), true
	case width == 2 && unsigned:
		return converted[int64](a, vec.Values[uint16](v)), true
	case width == 2:
		return converted[int64](a, vec.Values[int16](v)), true
	case width == 4 && unsigned:
		return converted[int64](a, vec.Values[uint32](v)), true
	case width == 4:
		return converted[int64](a, vec.Values[int32](v)), true
	case width == 8 && unsigned:
		counts = vec.Values[int64](v)
		for i, n := range counts {
			if n < 0 && (v.Null == nil || !v.Null[i]) {
				return nil, false
			}
		}
		return counts, true
	case width == 8:
		return vec.Values[int64](v), true
	case width == 16:
		counts, fits = arith.Narrow(a, vec.Values[[2]int64](v))
		if fits || v.Null == nil {
			return counts, fits
		}
	}
	words, perValue := mem.Cast[int64](v.Data), vec.Width(v.Type)/8
	counts = mem.Make[int64](a, v.Size)
	for i := range counts {
		counts[i] = words[i*perValue]
		for _, high := range words[i*perValue+1 : (i+1)*perValue] {
			if high != counts[i]>>63 && (v.Null == nil || !v.Null[i]) {
				return nil, false
			}
		}
	}
	return counts, true
}

// loadCounts is Unscaled into memory that the caller may change, with 0 for a null.
func loadCounts(a *mem.Arena, v *vec.Vector) (counts []int64, fits bool) {
	counts, fits = Unscaled(a, v)
	if !fits {
		return nil, false
	}
	if vec.Width(v.Type) == 8 {
		counts = mem.Clone(a, counts)
	}
	if v.Null != nil {
		arith.Blend(mem.Cast[uint64](counts), v.Null[:v.Size], mem.Zeroed[uint64](a, v.Size), mem.Cast[uint64](counts))
	}
	return counts, true
}

func converted[To, From arith.Number](a *mem.Arena, from []From) []To {
	to, i := mem.Make[To](a, len(from))[:len(from)], 0
	for ; i+8 <= len(from); i += 8 {
		out, in := mem.Eight(to, i), mem.Eight(from, i)
		out[0], out[1], out[2], out[3] = To(in[0]), To(in[1]), To(in[2]), To(in[3])
		out[4], out[5], out[6], out[7] = To(in[4]), To(in[5]), To(in[6]), To(in[7])
	}
	for ; i < len(from); i++ {
		to[i] = To(from[i])
	}
	return to
}

// firstOutside returns the position of the first count outside a range, or len(counts).
func firstOutside(counts []int64, least, most int64) int {
	if _, width := arith.SumIntegers(counts); least <= -1<<width && most >= 1<<width-1 {
		return len(counts)
	}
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
		return vec.Of(t, converted[int8](a, counts), null)
	case 2:
		return vec.Of(t, converted[int16](a, counts), null)
	case 4:
		return vec.Of(t, converted[int32](a, counts), null)
	case 8:
		return vec.Of(t, counts, null)
	case 16:
		return vec.Of(t, arith.Widen(a, counts), null)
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
	case isDecimal && decimal.GetPrecision() <= Digits64:
		most = powerOf10(int(decimal.GetPrecision())) - 1
		return -most, most
	}
	return math.MinInt64 >> spare, math.MaxInt64 >> spare
}

func powerOf10(n int) int64 { return int64(math.Pow10(n)) }

// markMisfits makes null the numbers or times of v that plainly do not fit the type to, which is of their family.
func markMisfits(a *mem.Arena, v *vec.Vector, to arrow.DataType) {
	least, most := countRange(to)
	isBounded := most < math.MaxInt64 || arrow.IsSignedInteger(to.ID())
	from, unit := powerOf10(min(Scale(to), Digits64)), powerOf10(min(Scale(v.Type), Digits64))
	switch {
	case familyOf(to) != numbers:
		from, unit = int64(tick(v.Type)), int64(tick(to))
	case arrow.IsFloating(to.ID()) || min(Scale(to), Scale(v.Type)) < 0 || max(Scale(to), Scale(v.Type)) > Digits64:
		return
	case v.Type.ID() == arrow.FLOAT64:
		for i, x := range vec.Values[float64](v) {
			n := math.RoundToEven(x * float64(from))
			if math.IsNaN(n) || math.Abs(n) <= shortCount && (n/float64(from) != x || int64(n) < least || int64(n) > most) {
				v.Null[i] = true
			}
		}
		return
	case arrow.IsFloating(v.Type.ID()):
		return
	}
	counts, fits := Unscaled(a, v)
	factor, divisor := max(from/unit, 1), max(unit/from, 1)
	if fits && from == unit {
		null := mem.Cast[uint8](v.Null)[:len(counts)]
		for i, n := range counts {
			_, outside := bits.Sub64(uint64(most-least), uint64(n-least), 0) // A branch could not be predicted.
			null[i] |= uint8(outside)
		}
		return
	}
	for i := 0; fits && i < len(counts); i++ {
		n, rest := counts[i], int64(0)
		if divisor > 1 {
			n, rest = n/divisor, n%divisor
		}
		high, low := arith.Product(n, factor)
		if overflows := high != low>>63; rest != 0 || overflows && isBounded || !overflows && uint64(low-least) > uint64(most-least) {
			v.Null[i] = true
		}
	}
}
