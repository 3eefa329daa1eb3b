// Package arith has the loops of expressions and aggregates over flat numbers.
//
// Each function lets AVX2 do the front of its input, in turns of eight elements,
// and does the rest in Go. Both give the same bits.
package arith

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// An Op is an operation on two numbers or, from Floor on, on one.
type Op int

// The operations. Quotient is that of integers, and Round takes halves away from zero.
const (
	Add Op = iota
	Subtract
	Multiply
	Divide
	Quotient
	Remainder
	Floor
	Ceil
	Round
	Sqrt
	Abs
)

const (
	turn    = 8
	lowBits = 0x0101010101010101
	// packLowBits, as a factor, brings the low bits of all bytes together in the top one.
	packLowBits = 0x0102040810204080
)

// Integers sets out[i] to x[i] op y[i], or to the Abs of x[i]. It returns the number of rows that it did
// before one had no result, for an overflow or a division by zero.
func Integers(op Op, out, x, y []int64) int {
	out, y = out[:len(x)], y[:len(x)]
	i := IntegersInTurns(op, out, x, y)
	switch op {
	case Add:
		for ; i < len(x); i++ {
			out[i] = x[i] + y[i]
			if (out[i]^x[i])&(out[i]^y[i]) < 0 {
				break
			}
		}
	case Subtract:
		for ; i < len(x); i++ {
			out[i] = x[i] - y[i]
			if (x[i]^y[i])&(x[i]^out[i]) < 0 {
				break
			}
		}
	case Multiply:
		for ; i < len(x); i++ {
			high, low := Product(x[i], y[i])
			if high != low>>63 {
				break
			}
			out[i] = low
		}
	case Quotient:
		for ; i < len(x) && y[i] != 0 && (y[i] != -1 || x[i] != math.MinInt64); i++ {
			out[i] = x[i] / y[i]
		}
	case Abs:
		for ; i < len(x) && x[i] != math.MinInt64; i++ {
			out[i] = max(x[i], -x[i])
		}
	default:
		for ; i < len(x) && y[i] != 0; i++ {
			out[i] = x[i] % y[i]
		}
	}
	return i
}

// IntegersInTurns is the part of Integers that the assembly does, which may be none. It divides only numbers of up to 50 bits.
func IntegersInTurns(op Op, out, x, y []int64) (done int) {
	return integersVector(wholeTurns(len(x)), op, out[:len(x)], x, y[:len(x)])
}

// Product is x times y in 128 bits.
func Product(x, y int64) (high, low int64) {
	h, l := bits.Mul64(uint64(x), uint64(y))
	return int64(h) - x>>63&y - y>>63&x, int64(l)
}

// belowHalf is the largest float below 0.5. Adding it and dropping the fraction rounds with no branch.
const belowHalf = 0.5 - 0x1p-54

// Floats sets out[i] to x[i] op y[i], or to op of x[i]; y is then x. Out may be x too.
func Floats(op Op, out, x, y []float64) {
	done := 0
	if op != Remainder {
		done = floatsVector(wholeTurns(len(x)), op, out[:len(x)], x, y[:len(x)])
	}
	out, x, y = out[done:], x[done:], y[done:]
	switch op {
	case Add:
		each(out, x, y, func(x, y float64) float64 { return x + y })
	case Subtract:
		each(out, x, y, func(x, y float64) float64 { return x - y })
	case Multiply:
		each(out, x, y, func(x, y float64) float64 { return x * y })
	case Divide, Quotient:
		each(out, x, y, func(x, y float64) float64 { return x / y })
	case Remainder:
		each(out, x, y, remainder)
	case Floor:
		each(out, x, y, func(x, _ float64) float64 { return math.Floor(x) })
	case Ceil:
		each(out, x, y, func(x, _ float64) float64 { return math.Ceil(x) })
	case Round:
		each(out, x, y, func(x, _ float64) float64 { return math.Trunc(x + math.Copysign(belowHalf, x)) })
	case Sqrt:
		each(out, x, y, func(x, _ float64) float64 { return math.Sqrt(x) })
	case Abs:
		each(out, x, y, func(x, _ float64) float64 { return math.Abs(x) })
	}
}

// Signs sets out[i] to -1, 0 or 1, as x[i] is below zero, neither, or above.
func Signs(out []int64, x []float64) {
	out = out[:len(x)]
	for i := signsVector(wholeTurns(len(x)), out, x); i < len(x); i++ {
		var above, below int64
		if x[i] > 0 {
			above = 1
		}
		if x[i] < 0 {
			below = 1
		}
		out[i] = above - below
	}
}

// Nearest sets out[i] to the integer nearest to x[i], the even one for a half. It returns the number of rows that it did before one had none.
func Nearest(out []int64, x []float64) int {
	out = out[:len(x)]
	i := nearestVector(wholeTurns(len(x)), out, x)
	for ; i < len(x) && math.Abs(x[i]) < 1<<63; i++ {
		out[i] = int64(math.RoundToEven(x[i]))
	}
	return i
}

// each is small enough to be inlined, and op with it.
func each[Out, In any](out []Out, x, y []In, op func(x, y In) Out) {
	out, y = out[:len(x)], y[:len(x)]
	for i := range x {
		out[i] = op(x[i], y[i])
	}
}

// remainder is math.Mod, which is slow. A fused multiply-add is exact here, once
// the quotient is the right one.
func remainder(x, y float64) float64 {
	size, divisor := math.Abs(x), math.Abs(y)
	if quotient := math.Trunc(size / divisor); quotient < 1<<52 {
		if rest := math.FMA(-quotient, divisor, size); rest >= 0 && rest < divisor {
			return math.Copysign(rest, x)
		}
	}
	return math.Mod(x, y)
}

// A Number is a type that Less and Equal take. NaN equals itself, and is above every other value.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// A comparison is a loop of the assembly. That for equality follows that for order.
type comparison int

const (
	lessInt32 comparison = iota
	equalInt32
	lessInt64
	equalInt64
	lessFloat64
	equalFloat64
)

// compareFront takes lessInt32 or equalInt32, and finds the like for T.
func compareFront[T Number](c comparison, out []bool, x, y []T) int {
	switch any(T(0)).(type) {
	case int32:
	case int64:
		c += lessInt64
	case float64:
		c += lessFloat64
	default:
		return 0
	}
	return compareVector(wholeTurns(len(x)), c, out[:len(x)], mem.Cast[byte](x), mem.Cast[byte](y[:len(x)]))
}

func isNaN[T Number](x T) bool { return x != x } //nolint:gocritic // It is true of NaN alone.

// Less sets out[i] to whether x[i] is below y[i].
func Less[T Number](out []bool, x, y []T) {
	done := compareFront(lessInt32, out, x, y)
	each(out[done:], x[done:], y[done:], func(x, y T) bool {
		if isNaN(y) {
			return !isNaN(x)
		}
		return x < y
	})
}

// Equal sets out[i] to whether x[i] equals y[i].
func Equal[T Number](out []bool, x, y []T) {
	done := compareFront(equalInt32, out, x, y)
	each(out[done:], x[done:], y[done:], func(x, y T) bool {
		if isNaN(y) {
			return isNaN(x)
		}
		return x == y
	})
}

// Blend sets out[i] to x[i] where flags[i] is set, and to y[i] elsewhere.
func Blend(out []uint64, flags []bool, x, y []uint64) {
	out, x, y = out[:len(flags)], x[:len(flags)], y[:len(flags)]
	masks := mem.Cast[uint8](flags)
	for i := blendVector(wholeTurns(len(x)), unsafe.SliceData(flags), out, x, y); i < len(masks); i++ {
		out[i] = y[i] ^ (y[i]^x[i])&-uint64(masks[i])
	}
}

// Compress returns the values whose flag equals want or, if values is nil, their positions.
func Compress(a *mem.Arena, values []int32, flags []bool, want bool) []int32 {
	kept, flip := mem.Make[int32](a, len(flags)), uint64(lowBits)
	if want {
		flip = 0
	}
	if values != nil {
		values = values[:len(flags)]
	}
	at, n := compressVector(wholeTurns(len(flags)), flip, kept, values, flags, &scan.SetBits)
	source, out, first := mem.RawOf(mem.Cast[byte](flags)), mem.RawOf(mem.Cast[byte](kept)), n
	for base := uint64(at) * (1<<32 + 1); at < len(flags); at, base = at+turn, base+turn*(1<<32+1) {
		var eight uint64
		if rest := mem.Cast[byte](flags[at:]); len(rest) >= turn {
			eight = source.Word(at) ^ flip
		} else {
			for i, flag := range rest {
				eight |= uint64(flag^byte(flip)) << (8 * i)
			}
		}
		eight &= lowBits
		pairs := &scan.SetBits[eight*packLowBits>>56]
		out.SetWord(4*n, pairs[0]+base)
		out.SetWord(4*n+8, pairs[1]+base)
		out.SetWord(4*n+16, pairs[2]+base)
		out.SetWord(4*n+24, pairs[3]+base)
		n += int(eight * lowBits >> 56)
	}
	for i := first; values != nil && i < n; i++ {
		kept[i] = values[kept[i]]
	}
	return kept[:n]
}

// Widen returns integers in 128 bits each, the low word first.
func Widen(a *mem.Arena, x []int64) [][2]int64 {
	out := mem.Make[[2]int64](a, len(x))[:len(x)]
	for i := widenVector(wholeTurns(len(x)), out, x); i < len(x); i++ {
		out[i] = [2]int64{x[i], x[i] >> 63}
	}
	return out
}

// Narrow undoes Widen, and reports whether the low words are all of the values.
func Narrow(a *mem.Arena, x [][2]int64) (out []int64, fits bool) {
	out = mem.Make[int64](a, len(x))[:len(x)]
	i := narrowVector(wholeTurns(len(x)), out, x)
	excess := int64(0)
	for ; i < len(x); i++ {
		out[i] = x[i][0]
		excess |= x[i][1] ^ x[i][0]>>63
	}
	return out, excess == 0
}

// SumIntegers returns the sum, which may have wrapped, and a number of bits that is enough for the size of any value.
func SumIntegers(x []int64) (sum int64, width int) {
	var lanes [turn]int64
	done := sumIntegersVector(wholeTurns(len(x)), lanes[:], x)
	sum = lanes[0] + lanes[1] + lanes[2] + lanes[3]
	sizes := lanes[4] | lanes[5] | lanes[6] | lanes[7]
	for _, n := range x[done:] {
		sum, sizes = sum+n, sizes|(n^n>>63)
	}
	return sum, bits.Len64(uint64(sizes))
}

// SumFloats adds every eighth value to one of eight sums, and then those, so that no addition waits for the one before.
func SumFloats(x []float64) float64 {
	var lanes [turn]float64
	for i := sumFloatsVector(wholeTurns(len(x)), lanes[:], x); i < len(x); i++ {
		lanes[i%turn] += x[i]
	}
	return lanes[0] + lanes[1] + (lanes[2] + lanes[3]) + (lanes[4] + lanes[5] + (lanes[6] + lanes[7]))
}
