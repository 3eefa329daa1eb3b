package cells

import (
	"math"
	"math/bits"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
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
	// seen has the shapes that came.
	seen shapeSet
	// short has those that fit in eight bytes, as bit 8*(whole-1) + scale.
	short [2]uint64
	// left has the rows before wideEnd that parseWide has not taken.
	left    []int32
	wideEnd int
}

// shapes has, for each count of digits before the mark and then again with a
// leading zero, a bit for each scale that came with it.
type shapes [2 * (plainDigits + 1)]uint32

// A shapeSet has a bit for each position in shapes, and one for each scale.
type shapeSet struct{ wholes, scales uint64 }

func (s *shapeSet) add(shape, scale int) {
	s.wholes, s.scales = s.wholes|1<<(shape&63), s.scales|1<<(scale&63)
}

// extent returns the most digits before and after the mark, the least after
// it, and whether a number had a leading zero that it did not need.
func (s shapeSet) extent() (whole, scale, leastScale int, coded bool) {
	const leadingZeros = 0xaaaaaaaaaaaaaaa0
	scale = bits.Len64(s.scales >> 1)
	return bits.Len64(s.wholes>>1) / 2, scale, min(bits.TrailingZeros64(s.scales), scale), s.wholes&leadingZeros != 0
}

// parsePlain parses text, which has no Index, and shows watch, if there is
// one, every cell that could prove something new. A caller that makes floats
// of them shows it those that a float may change.
func parsePlain(a *mem.Arena, text *vec.Vector, m mark, watch *Watch, makesFloats bool) *plain {
	p := &plain{mantissas: mem.Make[int64](a, text.Size), scales: mem.Make[uint8](a, text.Size)}
	if watch != nil && watch.formatsOpen() {
		// Whether 20240131 is also a date does not follow from its shape.
		for row := range text.Size {
			watch.show(text, row)
		}
		watch = nil
	}
	raw := mem.RawOf(text.Data)
	first := p.parseSmall(text, m, watch)
	p.parseWide(a, text, first, m, watch, makesFloats)
	for row := p.nextLeft(text, first, m); row < text.Size; row = p.nextLeft(text, row+1, m) {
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
		p.seen.add(shape, scale)
		if whole+scale <= 8 {
			p.short[leadingZero] |= 1 << (8*(whole-1) + scale)
		}
		if watch == nil {
			continue
		}
		if seen := &watch.shapes[m][shape]; *seen&(1<<scale) == 0 {
			*seen |= 1 << scale
			watch.show(text, row)
		} else if whole+scale > floatDigits && !makesFloats && !watch.has(notFloat<<m) {
			if _, sure := exactFloat(mantissa, scale); !sure {
				watch.show(text, row)
			}
		}
	}
	if watch != nil && !watch.OnlySummed && !watch.has(twins) {
		p.findTwins(text, watch)
	}
	return p
}

// The shape of a small integer is a bit: its number of digits, plus these if they apply.
const (
	smallDigits          = 4
	smallZero, smallNull = 8, 16
)

// parseSmall parses the first rows while they are null, or are integers of up to
// smallDigits that have nothing to show, as counts, flags and codes are. It returns their number.
func (p *plain) parseSmall(text *vec.Vector, m mark, watch *Watch) int {
	if !scan.Vectors() || text.Size < 8 || text.Ends[0]-text.Starts[0] > smallDigits {
		return 0
	}
	known := uint32(1<<smallNull | 1<<(smallNull+smallZero))
	for shape := 2; shape < 2*(smallDigits+1); shape++ {
		if watch == nil || watch.shapes[m][shape]&1 != 0 {
			known |= 1 << (shape/2 + shape%2*smallZero)
		}
	}
	n, seen := parseEights(p.mantissas[:text.Size&^7], text.Data, text.Starts, text.Ends, text.Null, known)
	clear(p.scales[:n])
	for seen &= 1<<smallNull - 1; seen != 0; seen &= seen - 1 {
		bit := bits.TrailingZeros32(seen)
		whole, leadingZero := bit%smallZero, bit/smallZero
		p.seen.add(2*whole+leadingZero, 0)
		p.short[leadingZero] |= 1 << (8 * (whole - 1))
	}
	return n
}

var everyShape = (*shapes)(slices.Repeat([]uint32{math.MaxUint32}, len(shapes{})))

// parseWide parses the rows from first on that have nothing to show, eight at a time, where there is AVX-512.
func (p *plain) parseWide(a *mem.Arena, text *vec.Vector, first int, m mark, watch *Watch, makesFloats bool) {
	known, mostDigits, end := everyShape, plainDigits, text.Size&^7
	if !scan.WideVectors() || first == end {
		return
	}
	if watch != nil {
		known = &watch.shapes[m]
		if *known == (shapes{}) {
			return // It would take no row, and the other loops learn as they go.
		}
		if !makesFloats && !watch.has(notFloat<<m) {
			mostDigits = floatDigits
		}
	}
	p.left, p.wideEnd = mem.Make[int32](a, end-first), end
	p.left = p.left[:parseWideVector(p.mantissas[:end], p.scales, text.Data, text.Starts, text.Ends, text.Null, p.left, first, known, &p.seen, uint64(m.char()^'0'), mostDigits)]
}

// nextLeft returns the first row from the given one that the quicker loops do not take.
func (p *plain) nextLeft(text *vec.Vector, row int, m mark) int {
	if len(p.left) == 0 {
		return p.parseShort(text, max(row, p.wideEnd), m)
	}
	row, p.left = int(p.left[0]), p.left[1:]
	return row
}

// parseShort parses rows from the given one while they are null, or have up to
// eight bytes and a shape that has come before. It returns the row at which it stopped.
func (p *plain) parseShort(text *vec.Vector, row int, m mark) int {
	raw, markBits := mem.RawOf(text.Data), uint64(m.char()^'0')
	for streak := 0; row < text.Size; row, streak = row+1, streak+1 {
		if streak == 4 && scan.Vectors() {
			var null []bool
			if text.Null != nil {
				null = text.Null[row:]
			}
			row += parseFours(p.mantissas[row:], p.scales[row:], text.Data, text.Starts[row:], text.Ends[row:], null, &p.short, markBits*eachByte)
			streak = 0
			if row == text.Size {
				break
			}
		}
		n := uint(text.Ends[row] - text.Starts[row])
		if n == 0 && text.Null != nil && text.Null[row] {
			p.mantissas[row], p.scales[row] = 0, 0
		} else if n-1 >= 8 || !p.parseOne(row, raw.Word(int(text.Starts[row])), n, markBits) {
			break
		}
	}
	return row
}

// parseOne parses the first n bytes of word. It drops the sign, moves the rest
// to the top so that zeros lead, closes the gap at the mark, and adds up the digits.
func (p *plain) parseOne(row int, word uint64, n uint, markBits uint64) bool {
	sign := uint64(0)
	if byte(word) == '-' {
		sign = 1
	}
	word, n = word>>(8*sign&63)^'0'*eachByte, n-uint(sign)
	leadingZero := (word&0xff - 1) >> 63
	word <<= (64 - 8*n) & 63
	scale := uint(0)
	if others := nonDigits(word); others != 0 {
		at := uint(bits.TrailingZeros64(others)) & 56
		if others&(others-1) != 0 || word>>at&0xff != markBits || at == 56 {
			return false
		}
		before := word & (1<<at - 1)
		word, scale = word&^(0xff<<at)^before|before<<8, 7-at/8
		n -= scale + 1
	}
	value := eightDigits(word)
	p.mantissas[row], p.scales[row] = int64(value^-sign+sign), uint8(scale)
	return p.short[leadingZero&1]>>(8*(n-1)+scale)&1 == 1 && value >= sign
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
	sign := when(raw.Byte(at) == '-', 1)
	at += int(sign)
	leadingZero = int(when(raw.Byte(at) == '0', 1))
	value, whole, ok := longFraction(raw, at, end, m)
	if ok {
		scale = end - at - whole - 1
	} else if value, ok = longInteger(raw, at, end); ok {
		whole = end - at
	} else {
		var next int
		value, next = digitRun(raw, at, end, 0)
		whole = next - at
		if next+1 < end && raw.Byte(next) == m.char() {
			at = next + 1
			value, next = digitRun(raw, at, end, value)
			scale = next - at
		}
		ok = next == end && whole <= plainDigits
	}
	if !ok || scale > plainScale || value < uint64(sign) {
		return 0, 0, 0, 0
	}
	return int64(value ^ -uint64(sign) + uint64(sign)), whole, scale, leadingZero
}

// longFraction parses 9 to 24 bytes with the mark among the first eight, as a float that
// is printed in full has. Their lengths vary at random, so no branch depends on those.
func longFraction(raw mem.Raw, at, end int, m mark) (value uint64, whole int, ok bool) {
	const zeros = '0' * eachByte
	rest := uint(end - at - 8)
	if rest-1 >= 16 {
		return 0, 0, false
	}
	first := raw.Word(at) ^ zeros
	others := nonDigits(first)
	markAt := uint(bits.TrailingZeros64(others)) & 56
	if others&(others-1) != 0 || byte(first>>markAt) != m.char()^'0' {
		return 0, 0, false
	}
	before := first & (1<<markAt - 1)
	first = first&^(0xff<<markAt) ^ before | before<<8
	// A shift of 64 bits or more leaves no digit.
	middle, last := (raw.Word(at+8)^zeros)<<(8*(16-rest)), (raw.Word(end-8)^zeros)&^(math.MaxUint64>>(8*rest))
	high, low := bits.Mul64(eightDigits(first), uint64(powersOfTen[rest]))
	value = low + eightDigits(middle)*1e8 + eightDigits(last)
	return value, int(markAt / 8), nonDigits(middle)|nonDigits(last)|high|(low|value)>>63 == 0
}

// longInteger parses 9 to 19 digits, as ids have, with no step waiting for the last.
// It refuses anything else, and the few that come near the greatest int64.
func longInteger(raw mem.Raw, at, end int) (value uint64, ok bool) {
	const zeros, greatestTop = '0' * eachByte, math.MaxInt64/10_000_000_000_000_000 - 1
	n := end - at
	if n <= 8 || n > 19 {
		return 0, false
	}
	first, last := raw.Word(at)^zeros, raw.Word(end-8)^zeros
	if nonDigits(first)|nonDigits(last) != 0 {
		return 0, false
	}
	if n <= 16 {
		return eightDigits(first<<(8*(16-n)&63))*1e8 + eightDigits(last), true
	}
	top, middle := eightDigits(first<<(8*(24-n)&63)), raw.Word(end-16)^zeros
	return top*1e16 + eightDigits(middle)*1e8 + eightDigits(last), nonDigits(middle) == 0 && top <= greatestTop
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
		value, at = sum, at+n
		if n < 8 {
			break
		}
	}
	return value, at
}

// toFloats turns mantissas of up to digits digits into floats, in place. It returns the rows
// of which exactFloat is not sure.
func (p *plain) toFloats(a *mem.Arena, digits int) (floats []float64, unsure []int32) {
	floats, scales, done := mem.Cast[float64](p.mantissas)[:len(p.mantissas)], p.scales[:len(p.mantissas)], 0
	if digits > floatDigits {
		unsure = mem.Make[int32](a, len(floats))[:0]
		if scan.WideVectors() {
			done = len(floats) &^ 7
			unsure = unsure[:exactFloatsVector(p.mantissas[:done], scales, unsure, &floatPowersOfTen)]
		}
		for row := done; row < len(floats); row++ {
			var sure bool
			floats[row], sure = exactFloat(p.mantissas[row], int(scales[row]))
			if !sure {
				unsure = append(unsure, int32(row))
			}
		}
		return floats, unsure
	}
	for row, mantissa := range p.mantissas {
		floats[row] = float64(mantissa) / floatPowersOfTen[scales[row]&31]
	}
	return floats, nil
}

// exactFloat returns mantissa / 10^scale. If sure, that is the nearest float64
// and prints as the same digits; if not, the slow parser has to tell.
func exactFloat(mantissa int64, scale int) (f float64, sure bool) {
	const margin = 0.499999 // Half, less the error of working out the residue.
	power := floatPowersOfTen[scale&31]
	if mantissa > -1e15 && mantissa < 1e15 || scale == 0 && mantissa > -1<<53 && mantissa < 1<<53 {
		return float64(mantissa) / power, true
	}
	high, low := float64(mantissa&^0x7ff), float64(mantissa&0x7ff)
	f = high / power
	f += (math.FMA(-f, power, high) + low) / power
	residue := math.Abs(math.FMA(-f, power, high) + low)
	gap := math.Abs(f) - math.Float64frombits(math.Float64bits(math.Abs(f))-1)
	return f, residue < margin && residue < margin*gap*power && math.Abs(f) < 1e15
}
