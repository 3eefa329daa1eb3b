package accum

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// IsNumeric reports whether values of type t can be added up. True counts as 1.
func IsNumeric(t arrow.DataType) bool {
	id := t.ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) || id == arrow.BOOL || id == arrow.NULL
}

func scaleOf(t arrow.DataType) int {
	if decimal, ok := t.(arrow.DecimalType); ok {
		return int(decimal.GetScale())
	}
	return 0
}

func convert[To, From int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | float32 | float64](a *mem.Arena, from []From) []To {
	to := mem.Make[To](a, len(from))[:len(from)]
	for i, value := range from {
		to[i] = To(value)
	}
	return to
}

// narrowed returns the unscaled values of integers or decimals, if they all fit.
func narrowed(a *mem.Arena, v *vec.Vector) (values []int64, fits bool) {
	switch v.Type.ID() {
	case arrow.INT8:
		return convert[int64](a, vec.Values[int8](v)), true
	case arrow.INT16:
		return convert[int64](a, vec.Values[int16](v)), true
	case arrow.INT32, arrow.DECIMAL32:
		return convert[int64](a, vec.Values[int32](v)), true
	case arrow.UINT8, arrow.BOOL, arrow.NULL:
		return convert[int64](a, vec.Values[uint8](v)), true
	case arrow.UINT16:
		return convert[int64](a, vec.Values[uint16](v)), true
	case arrow.UINT32:
		return convert[int64](a, vec.Values[uint32](v)), true
	case arrow.UINT64:
		all := int64(0)
		for _, value := range vec.Values[int64](v) {
			all |= value
		}
		return vec.Values[int64](v), all >= 0
	case arrow.DECIMAL128:
		return lowWords(a, vec.Values[[2]int64](v))
	case arrow.DECIMAL256:
		// Of the four words, the third and fourth must be the sign of the first.
		halves, fits := lowWords(a, mem.Cast[[2]int64](v.Data)[:2*v.Size])
		values = mem.Make[int64](a, v.Size)
		for row := range values {
			values[row] = halves[2*row]
			fits = fits && halves[2*row+1] == values[row]>>63
		}
		return values, fits
	}
	return vec.Values[int64](v), true
}

// lowWords narrows numbers of two words. Inlined, its loop would run out of registers.
//
//go:noinline
func lowWords(a *mem.Arena, numbers [][2]int64) (values []int64, fits bool) {
	values, excess := mem.Make[int64](a, len(numbers))[:len(numbers)], int64(0)
	for row := range numbers {
		low := numbers[row][0]
		values[row] = low
		excess |= numbers[row][1] ^ low>>63
	}
	return values, excess == 0
}

// wideValue returns one unscaled value of integers or decimals.
func wideValue(v *vec.Vector, row int) decimal256.Num {
	switch v.Type.ID() {
	case arrow.UINT64:
		return decimal256.FromU64(vec.Values[uint64](v)[row])
	case arrow.DECIMAL128:
		return decimal256.FromDecimal128(vec.Values[decimal128.Num](v)[row])
	case arrow.DECIMAL256:
		return vec.Values[decimal256.Num](v)[row]
	}
	one, _ := narrowed(nil, v.Slice(nil, row, row+1))
	return decimal256.FromI64(one[0])
}

// quotient returns the float nearest to dividend / divisor, which is above 0.
func quotient(dividend, divisor int64) float64 {
	size := uint64(max(dividend, -dividend))
	if size|uint64(divisor) < 1<<53 || size == 0 {
		return float64(dividend) / float64(divisor)
	}
	// Divide to 62 bits or more, and let a remainder tip the rounding.
	up, down := bits.LeadingZeros64(size)-2, bits.LeadingZeros64(uint64(divisor))
	high, low := size<<(up+2)>>2, size<<(up+2)<<62
	q, remainder := bits.Div64(high, low, uint64(divisor)<<down)
	return math.Copysign(math.Ldexp(float64(q|min(remainder, 1)), down-up-64), float64(dividend))
}

// wideFloat returns the float nearest to value / 10^scale.
func wideFloat(value decimal256.Num, scale int) float64 {
	f, _ := strconv.ParseFloat(value.BigInt().String()+"e"+strconv.Itoa(-scale), 64)
	return f
}

// roundingError returns what a row of integers or decimals has beyond its nearest float, which is large.
func roundingError(v *vec.Vector, row int, nearest float64) float64 {
	scale := scaleOf(v.Type)
	if id := v.Type.ID(); (id == arrow.INT64 || id == arrow.DECIMAL64) && scale >= 0 && math.Abs(nearest) < 1<<63 {
		value, power := vec.Values[int64](v)[row], int64(math.Pow10(scale))
		return float64(value/power-int64(nearest)) + (float64(value%power)/float64(power) - (nearest - math.Trunc(nearest)))
	}
	// The same steps in wide numbers, so that the result does not depend on a batch's type.
	value, _ := new(big.Rat).SetString(wideValue(v, row).BigInt().String() + "e" + strconv.Itoa(-scale))
	whole, rest := new(big.Int).QuoRem(value.Num(), value.Denom(), new(big.Int))
	rounded, _ := big.NewFloat(nearest).Int(nil)
	wholeError, _ := whole.Sub(whole, rounded).Float64()
	fraction, _ := new(big.Rat).SetFrac(rest, value.Denom()).Float64()
	return wholeError + (fraction - (nearest - math.Trunc(nearest)))
}

// Floats returns the values of numbers of any type, rounded to float64.
func Floats(a *mem.Arena, v *vec.Vector) []float64 {
	switch v.Type.ID() {
	case arrow.FLOAT64:
		return vec.Values[float64](v)
	case arrow.FLOAT32:
		return convert[float64](a, vec.Values[float32](v))
	case arrow.INT32:
		return convert[float64](a, vec.Values[int32](v))
	case arrow.INT64:
		return convert[float64](a, vec.Values[int64](v))
	}
	floats, scale := mem.Make[float64](a, v.Size), scaleOf(v.Type)
	if v.Type.ID() == arrow.FLOAT16 {
		for row, half := range vec.Values[uint16](v) {
			floats[row] = float64(format.Float16(half))
		}
		return floats
	}
	values, fits := narrowed(a, v)
	const exactPowers, exactIntegers = 22, 1 << 53
	power := math.Pow10(scale)
	for row, value := range values {
		if fits && (scale == 0 || uint(scale) <= exactPowers && value < exactIntegers && value > -exactIntegers) {
			floats[row] = float64(value) / power
		} else {
			floats[row] = wideFloat(wideValue(v, row), scale)
		}
	}
	return floats
}
