package format

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// widestScale is the precision of a decimal256. A scale beyond it, either way,
// is printed as an exponent and not as a run of zeros.
const widestScale = 76

func decimalText(a *mem.Arena, v *vec.Vector, scale int) *vec.Vector {
	const signAndExponent = len("-e-2147483648")
	width := vec.Width(v.Type)
	longest := signAndExponent + 5*width/2 + min(max(scale, -scale), widestScale)
	switch width {
	case 4:
		return putAll(a, v, longest, func(out mem.Raw, at int, n int32) int { return putDecimal(out, at, int64(n), scale) })
	case 8:
		return putAll(a, v, longest, func(out mem.Raw, at int, n int64) int { return putDecimal(out, at, n, scale) })
	case 16:
		return putAll(a, v, longest, func(out mem.Raw, at int, n [2]int64) int {
			if n[1] == n[0]>>63 {
				return putDecimal(out, at, n[0], scale)
			}
			return putWideDecimal(out, at, [4]int64{n[0], n[1], n[1] >> 63, n[1] >> 63}, scale)
		})
	}
	return putAll(a, v, longest, func(out mem.Raw, at int, n [4]int64) int { return putWideDecimal(out, at, n, scale) })
}

func putDecimal(out mem.Raw, at int, n int64, scale int) int {
	if scale < 0 || scale >= len(powersOf10) {
		return putWideDecimal(out, at, [4]int64{n, n >> 63, n >> 63, n >> 63}, scale)
	}
	at, magnitude := putSign(out, at, n)
	if scale == 0 {
		return putUint(out, at, magnitude)
	}
	if magnitude < 1e8 && scale < 8 {
		digits, point := eightDigits(magnitude), 8*(8-scale)&63
		at = putLeading(out, at, digits<<(8*scale&63))
		out.SetWord(at, (digits|zeros)>>point<<8|'.')
		return at + 1 + scale
	}
	at = putUint(out, at, magnitude/powersOf10[scale])
	out.SetByte(at, '.')
	return putPadded(out, at+1, magnitude%powersOf10[scale], scale)
}

// putWideDecimal is the complete path: n has 256 bits, the lowest word first.
func putWideDecimal(out mem.Raw, at int, n [4]int64, scale int) int {
	at, _ = putSign(out, at, n[3])
	var magnitude [4]uint64
	flip := uint64(n[3] >> 63)
	carry := flip & 1
	for i, word := range n {
		magnitude[i], carry = bits.Add64(uint64(word)^flip, 0, carry)
	}
	const groupDigits, groups = 16, 5
	var buffer [groups * groupDigits]byte
	for group := groups - 1; group >= 0; group-- {
		var rest uint64
		for i := 3; i >= 0; i-- {
			magnitude[i], rest = bits.Div64(rest, magnitude[i], 1e16)
		}
		putPadded(mem.RawOf(buffer[:]), group*groupDigits, rest, groupDigits)
	}
	decimals := 0
	if scale > 0 && scale <= widestScale {
		decimals = scale
	}
	digits := buffer[:]
	for len(digits) > decimals+1 && digits[0] == '0' {
		digits = digits[1:]
	}
	at = putBytes(out, at, digits[:len(digits)-decimals])
	switch {
	case decimals > 0:
		return putBytes(out, putBytes(out, at, "."), digits[len(digits)-decimals:])
	case scale == 0 || digits[0] == '0':
		return at
	case scale < 0 && scale >= -widestScale:
		return putPadded(out, at, 0, -scale)
	}
	return putInt64(out, putBytes(out, at, "e"), -int64(scale))
}
