package format

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// Magnitudes from leastPlain up to but without leastHuge have no exponent.
	leastPlain, leastHuge = 1e-7, 1e21
	floatBytes            = len("-0.00000012345678901234567")
)

var powersOf5 = func() (powers [24]uint64) {
	powers[0] = 1
	for i := range powers[1:] {
		powers[i+1] = 5 * powers[i]
	}
	return powers
}()

func floatText(a *mem.Arena, v *vec.Vector, id arrow.Type) *vec.Vector {
	switch id {
	case arrow.FLOAT16:
		return putAll(a, v, floatBytes, func(out mem.Raw, at int, half uint16) int { return putFloat32(out, at, Float16(half)) })
	case arrow.FLOAT32:
		return putAll(a, v, floatBytes, putFloat32)
	}
	return putAll(a, v, floatBytes, putFloat64)
}

// Float16 returns the value of a half-precision float. The conversion in
// arrow-go gets the subnormal ones wrong.
func Float16(half uint16) float32 {
	sign, rest := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112
}

func putFloat64(out mem.Raw, at int, x float64) int {
	word := math.Float64bits(x)
	out.SetByte(at, '-')
	at += int(word >> 63)
	x = math.Abs(x)
	// Most floats were written as short decimals. No two numbers of 15 digits
	// share a float, so one that gives x back is x's shortest form.
	if x < 1e8 {
		// Adding 2^52 rounds to an integer, and leaves it in the low bits.
		if rounded := x*1e7 + 1<<52; (rounded-1<<52)/1e7 == x {
			whole, scaled := uint64(int64(x)), math.Float64bits(rounded)&(1<<52-1)
			at = putLeading(out, at, eightDigits(whole))
			fraction := eightDigits(scaled - whole*1e7)
			out.SetWord(at, fraction|(zeros&^0xff|'.'))
			return at + significant(fraction)
		}
	}
	if mantissa := word & (1<<52 - 1); mantissa != 0 && x >= leastPlain && x < 1<<52 {
		return putShortest(out, at, uint64(int64(x)), mantissa|1<<52, 1075-int(word>>52&0x7ff))
	}
	return putRare(out, at-int(word>>63), math.Float64frombits(word), 64)
}

func putFloat32(out mem.Raw, at int, x float32) int {
	word, magnitude := math.Float32bits(x), math.Abs(float64(x))
	if mantissa := word & (1<<23 - 1); mantissa != 0 && magnitude >= leastPlain && magnitude < 1<<23 {
		out.SetByte(at, '-')
		return putShortest(out, at+int(word>>31), uint64(magnitude), uint64(mantissa|1<<23), 150-int(word>>23&0xff))
	}
	return putRare(out, at, float64(x), 32)
}

// putShortest writes mantissa / 2^shift, whose integer part is whole and whose
// neighbours are equally far on both sides.
//
// It scales by the power of ten that puts neighbouring floats 1 to 10 apart.
// The numbers that read back as this float then include an integer, and at
// most one multiple of ten. That multiple is the shortest form if it is there,
// and otherwise the nearest integer is. At ordinary sizes the products fit in
// 128 bits, so all of this is exact.
func putShortest(out mem.Raw, at int, whole, mantissa uint64, shift int) int {
	decimals := shift*78913>>18 + 1 // 78913 / 2^18 is log10(2).
	halfGap, point := powersOf5[decimals], uint(shift-decimals+1)&63
	high, low := bits.Mul64(2*mantissa, halfGap)
	mask := uint64(1)<<point - 1
	floor, rest := high<<((64-point)&63)|low>>point, low&mask
	// halfGap is odd and rest is even, so neither bound is an integer.
	below, above := floor+uint64(int64(rest-halfGap)>>point), floor+(rest+halfGap)>>point
	digits := floor + (rest+mask>>1+floor&1)>>point
	if tens := above / 10 * 10; tens > below {
		digits = tens
	}

	if whole < 1e8 {
		at = putLeading(out, at, eightDigits(whole))
	} else {
		at = putUint(out, at, whole)
	}
	if decimals <= 16 && digits == whole*powersOf10[decimals] {
		return at
	}
	out.SetWord(at, zeros&^0xff|'.')
	at++
	if decimals <= 16 {
		digits = (digits - whole*powersOf10[decimals]) * powersOf10[16-decimals]
	} else {
		at += decimals - 16
		out.SetByte(at-1, byte('0'+digits/1e16))
		digits %= 1e16
		if digits == 0 {
			return at
		}
	}
	first, second := eightDigits(digits/1e8), eightDigits(digits%1e8)
	out.SetWord(at, first|zeros)
	if second == 0 {
		return at + significant(first)
	}
	out.SetWord(at+8, second|zeros)
	return at + 8 + significant(second)
}

// putRare is the complete path, for floats of bitSize bits.
func putRare(out mem.Raw, at int, x float64, bitSize int) int {
	var buffer [32]byte
	switch magnitude := math.Abs(x); {
	case math.IsInf(x, 1):
		return putBytes(out, at, "Inf")
	case magnitude >= leastHuge || magnitude < leastPlain && x != 0:
		return putBytes(out, at, strconv.AppendFloat(buffer[:0], x, 'e', -1, bitSize))
	}
	return putBytes(out, at, strconv.AppendFloat(buffer[:0], x, 'f', -1, bitSize))
}
