package accum

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// IsNumeric reports whether values of type t can be added up. True counts as 1.
func IsNumeric(t arrow.DataType) bool {
	id := t.ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) || id == arrow.BOOL || id == arrow.NULL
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
	one, _ := cast.Unscaled(nil, v.Slice(nil, row, row+1))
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

// roundingErrors returns what each number of v has beyond its nearest float, where that may lack digits that matter.
func roundingErrors(a *mem.Arena, v *vec.Vector, floats []float64) []float64 {
	rests := mem.Zeroed[float64](a, v.Size)
	if arrow.IsFloating(v.Type.ID()) || v.Size == 0 {
		return rests
	}
	least, greatest := bulk.Extremes(floats)
	for row := 0; max(-least, greatest) >= largeNumber && row < len(floats); row++ {
		if math.Abs(floats[row]) >= largeNumber {
			rests[row] = roundingError(v, row, floats[row])
		}
	}
	return rests
}

// roundingError returns what a row of integers or decimals has beyond its nearest float, which is large.
func roundingError(v *vec.Vector, row int, nearest float64) float64 {
	scale := cast.Scale(v.Type)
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
