package format

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// zeros is "00000000". Added to a word of digits, it makes them characters.
const zeros = 0x3030303030303030

var powersOf10 = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

func integerText(a *mem.Arena, v *vec.Vector, id arrow.Type) *vec.Vector {
	switch id {
	case arrow.INT8:
		return putAll(a, v, 4, putInt[int8])
	case arrow.INT16:
		return putAll(a, v, 6, putInt[int16])
	case arrow.INT32:
		return putAll(a, v, 11, putInt[int32])
	case arrow.INT64:
		return putAll(a, v, 20, putInt64)
	case arrow.UINT8:
		return putAll(a, v, 3, putInt[uint8])
	case arrow.UINT16:
		return putAll(a, v, 5, putInt[uint16])
	case arrow.UINT32:
		return putAll(a, v, 10, putInt[uint32])
	}
	return putAll(a, v, 20, putUint)
}

// fourDigits holds the digits of each number, one in each byte, the first one
// lowest.
var fourDigits [10000]uint32

func init() {
	for n := 1; n < len(fourDigits); n++ {
		fourDigits[n] = fourDigits[n/10]>>8 | uint32(n%10)<<24
	}
}

// eightDigits is fourDigits for n < 1e8.
func eightDigits(n uint64) uint64 {
	high := n * 109951163 >> 40 // n / 10000
	return uint64(fourDigits[high]) | uint64(fourDigits[n-high*10000])<<32
}

// putLeading writes a word of digits without its leading zeros, or "0".
func putLeading(out mem.Raw, at int, digits uint64) int {
	skip := bits.TrailingZeros64(digits|1<<56) & 56
	out.SetWord(at, (digits|zeros)>>skip)
	return at + 8 - skip>>3
}

// significant is the length of a word of digits without its trailing zeros.
func significant(digits uint64) int { return (bits.Len64(digits) + 7) >> 3 }

func putUint(out mem.Raw, at int, n uint64) int {
	if n < 1e8 {
		return putLeading(out, at, eightDigits(n))
	}
	at = putUint(out, at, n/1e8)
	out.SetWord(at, eightDigits(n%1e8)|zeros)
	return at + 8
}

// putSign writes a minus if n is negative, and returns n's magnitude too.
func putSign(out mem.Raw, at int, n int64) (int, uint64) {
	sign := n >> 63
	out.SetByte(at, '-')
	return at - int(sign), uint64(n ^ sign - sign)
}

func putInt64(out mem.Raw, at int, n int64) int {
	at, magnitude := putSign(out, at, n)
	if magnitude < 1e8 {
		return putLeading(out, at, eightDigits(magnitude))
	}
	return putUint(out, at, magnitude)
}

func putInt[T int8 | int16 | int32 | uint8 | uint16 | uint32](out mem.Raw, at int, n T) int {
	return putInt64(out, at, int64(n))
}

// putPadded writes n as exactly width digits, of which there is at least one.
func putPadded(out mem.Raw, at int, n uint64, width int) int {
	if width > 8 {
		at, n, width = putPadded(out, at, n/1e8, width-8), n%1e8, 8
	}
	out.SetWord(at, (eightDigits(n)|zeros)>>((64-8*width)&63))
	return at + width
}
