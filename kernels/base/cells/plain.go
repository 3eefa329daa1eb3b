package cells

import (
	"math"
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	eachByte = 0x0101010101010101
	// plainScale is the greatest power of ten that a float64 holds exactly.
	plainScale = 22
	// plainDigits bounds the digits before the mark, leading zeros included.
	plainDigits = 31
)

var (
	powersOfTen = func() (powers [19]int64) {
		powers[0] = 1
		for i := 1; i < len(powers); i++ {
			powers[i] = 10 * powers[i-1]
		}
		return powers
	}()
	floatPowersOfTen = func() (powers [32]float64) {
		for i := range powers {
			powers[i] = math.Pow10(i)
		}
		return powers
	}()
)

// plain is a column parsed by the fast loop, which knows one spelling: a sign,
// digits and a decimal mark, within an int64. Row i is mantissas[i] / 10^scales[i].
type plain struct {
	mantissas []int64
	scales    []uint8
	// odd lists the other rows that are not null. They and nulls have zeros above.
	odd []int32
	// shapes has, for each count of digits before the mark and then again with a
	// leading zero, a bit for each scale that came with it.
	shapes shapes
}

type shapes [2 * (plainDigits + 1)]uint32

// each visits every shape that came.
func (s *shapes) each(visit func(whole, scale int, leadingZero bool)) {
	for i, scales := range s {
		for ; scales != 0; scales &= scales - 1 {
			visit(i/2, bits.TrailingZeros32(scales), i%2 == 1)
		}
	}
}

// extent returns the most digits before and after the mark, the least after
// it, and whether a number had a leading zero that it did not need.
func (p *plain) extent() (whole, scale, leastScale int, coded bool) {
	leastScale = plainScale
	p.shapes.each(func(w, s int, leadingZero bool) {
		whole, scale, leastScale, coded = max(whole, w), max(scale, s), min(leastScale, s), coded || leadingZero && w > 1
	})
	return whole, scale, min(leastScale, scale), coded
}

// parsePlain parses text, which has no Index, and shows watch, if there is
// one, every cell that could prove something new.
func parsePlain(a *mem.Arena, text *vec.Vector, m mark, watch *Watch) *plain {
	p := &plain{mantissas: mem.Make[int64](a, text.Size), scales: mem.Make[uint8](a, text.Size)}
	if watch != nil && watch.formatsOpen() {
		// Whether 20240131 is also a date does not follow from its shape.
		watch.showAll(text)
		watch = nil
	}
	raw := mem.RawOf(text.Data)
	for row := p.parseShort(text, 0, m); row < text.Size; row = p.parseShort(text, row+1, m) {
		p.mantissas[row], p.scales[row] = 0, 0
		mantissa, whole, scale, leadingZero := parseLong(raw, int(text.Starts[row]), int(text.Ends[row]), m)
		if whole == 0 {
			if p.odd == nil {
				p.odd = mem.Make[int32](a, text.Size)[:0]
			}
			p.odd = append(p.odd, int32(row))
			watch.show(text, row)
			continue
		}
		shape := 2*whole + leadingZero
		p.mantissas[row], p.scales[row] = mantissa, uint8(scale)
		p.shapes[shape] |= 1 << scale
		if watch == nil {
			continue
		}
		if seen := &watch.shapes[m][shape]; *seen&(1<<scale) == 0 {
			*seen |= 1 << scale
			watch.show(text, row)
		} else if whole+scale > floatDigits && !watch.has(notFloat<<m) {
			if _, sure := exactFloat(mantissa, scale); !sure {
				watch.show(text, row)
			}
		}
	}
	return p
}

// parseShort parses rows from the given one while they have up to eight bytes
// and a shape that has come before. It returns the row at which it stopped.
func (p *plain) parseShort(text *vec.Vector, row int, m mark) int {
	raw, starts := mem.RawOf(text.Data), text.Starts
	ends, mantissas, scales := text.Ends[:len(starts)], p.mantissas[:len(starts)], p.scales[:len(starts)]
	markBits := uint64(m.char() ^ '0')
	for ; uint(row) < uint(len(starts)); row++ {
		n := uint(ends[row] - starts[row])
		if n-1 >= 8 {
			if n > 0 || text.Null == nil || !text.Null[row] {
				return row
			}
			mantissas[row], scales[row] = 0, 0
			continue
		}
		word, sign := raw.Word(int(starts[row])), uint64(0)
		if byte(word) == '-' {
			sign = 1
		}
		word, n = word>>(8*sign&63)^'0'*eachByte, n-uint(sign)
		leadingZero := uint((word&0xff - 1) >> 63)
		word <<= (64 - 8*n) & 63
		scale := uint(0)
		if others := nonDigits(word); others != 0 {
			at := uint(bits.TrailingZeros64(others)) & 56
			if others&(others-1) != 0 || word>>at&0xff != markBits || at == 56 {
				return row
			}
			before := word & (1<<at - 1)
			word, scale = word&^(0xff<<at)^before|before<<8, 7-at/8
			n -= scale + 1
		}
		value := eightDigits(word)
		if p.shapes[(2*n+leadingZero)&63]>>(scale&31)&1 == 0 || value < sign {
			return row
		}
		mantissas[row], scales[row] = int64(value^-sign+sign), uint8(scale)
	}
	return row
}

// nonDigits flags the bytes above 9, and perhaps some that follow one.
func nonDigits(word uint64) uint64 { return (word + 0x76*eachByte | word) & (0x80 * eachByte) }

// eightDigits returns the value of eight digits, the first in the lowest byte.
func eightDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// parseLong parses one plain number. It returns no whole digits for anything
// else, and for minus zero, which a mantissa cannot hold.
func parseLong(raw mem.Raw, at, end int, m mark) (mantissa int64, whole, scale, leadingZero int) {
	negative := raw.Byte(at) == '-'
	if negative {
		at++
	}
	if raw.Byte(at) == '0' {
		leadingZero = 1
	}
	value, next := digitRun(raw, at, end, 0)
	if whole = next - at; next+1 < end && raw.Byte(next) == m.char() {
		at = next + 1
		value, next = digitRun(raw, at, end, value)
		scale = next - at
	}
	if next != end || whole > plainDigits || scale > plainScale || negative && value == 0 {
		return 0, 0, 0, 0
	}
	if negative {
		return -int64(value), whole, scale, leadingZero
	}
	return int64(value), whole, scale, leadingZero
}

// digitRun appends the digits from at to value, as far as an int64 holds them.
func digitRun(raw mem.Raw, at, end int, value uint64) (uint64, int) {
	for at < end {
		word := raw.Word(at) ^ '0'*eachByte
		n := min(bits.TrailingZeros64(nonDigits(word))/8, end-at)
		high, low := bits.Mul64(value, uint64(powersOfTen[n]))
		sum := low + eightDigits(word<<(64-8*n))
		if high|(low|sum)>>63 != 0 {
			break
		}
		if value, at = sum, at+n; n < 8 {
			break
		}
	}
	return value, at
}

// exactFloat returns mantissa / 10^scale. If sure, that is the nearest float64
// and prints as the same digits; if not, the slow parser has to tell.
func exactFloat(mantissa int64, scale int) (f float64, sure bool) {
	const margin = 0.499 // Half, less the error of working out the residue.
	power := floatPowersOfTen[scale&31]
	if mantissa > -1e15 && mantissa < 1e15 {
		return float64(mantissa) / power, true
	}
	high, low := float64(mantissa&^0x7ff), float64(mantissa&0x7ff)
	f = high / power
	f += (math.FMA(-f, power, high) + low) / power
	residue := math.Abs(math.FMA(-f, power, high) + low)
	gap := math.Abs(f) - math.Float64frombits(math.Float64bits(math.Abs(f))-1)
	return f, residue < margin && residue < margin*gap*power
}
