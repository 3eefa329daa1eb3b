package cells

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Twins are the like of 345.1 and 345.10, which codes have and measurements seldom do.
// Clean batches have one scale, or no zeros at the end, and are not searched.

const (
	// A code has fewer than mostCodeScale digits after its mark.
	mostCodeScale = 8
	// Across batches, only codes below mostKeptCode are compared, which bounds their memory.
	mostKeptCode = 100_000
	// The codes of clean batches are kept too, for a lone twin elsewhere, but only in the first
	// morsels, which bounds the time, and in long batches, which a wide table does not have.
	keptMorsels, leastKeptRows = 16, 1024
)

// A code is a number as it is written.
type code struct {
	mantissa int64
	scale    uint8
}

// shortest returns c without the zeros at its end, but for the first digit after the mark.
func (c code) shortest() code {
	for c.scale > 1 && c.mantissa%10 == 0 {
		c = code{c.mantissa / 10, c.scale - 1}
	}
	return c
}

func (c code) spelled(m mark) string {
	digits := strconv.FormatInt(c.mantissa, 10)
	digits = strings.Repeat("0", max(0, int(c.scale)+1-len(digits))) + digits
	return digits[:len(digits)-int(c.scale)] + string(rune(m.char())) + digits[len(digits)-int(c.scale):]
}

// A codeSet has a bit for each scale and mantissa. A scale with none is nil.
type codeSet [mostCodeScale]*[mostKeptCode/64 + 1]uint64

func (s *codeSet) addAll(p *plain) {
	for scale := range s {
		if s[scale] == nil && p.seen.scales&^1>>scale&1 != 0 {
			s[scale] = new([mostKeptCode/64 + 1]uint64)
		}
	}
	for row, mantissa := range p.mantissas {
		if words := s[p.scales[row]%mostCodeScale]; words != nil && uint64(mantissa) < mostKeptCode {
			words[mantissa/64] |= 1 << (mantissa % 64)
		}
	}
}

func (s *codeSet) has(c code) bool {
	return s[c.scale] != nil && s[c.scale][c.mantissa/64]>>(c.mantissa%64)&1 == 1
}

func (s *codeSet) merge(other *codeSet) {
	for scale, words := range other {
		switch {
		case words == nil:
		case s[scale] == nil:
			s[scale] = new(*words)
		default:
			for i, word := range words {
				s[scale][i] |= word
			}
		}
	}
}

// twins returns the first pair in s.
func (s *codeSet) twins() (short, long code, found bool) {
	for scale := uint8(2); scale < mostCodeScale; scale++ {
		for mantissa := int64(0); s[scale] != nil && mantissa < mostKeptCode; mantissa += 10 {
			long = code{mantissa, scale}
			for short = long; s.has(long) && short != short.shortest(); {
				short = code{short.mantissa / 10, short.scale - 1}
				if s.has(short) {
					return short, long, true
				}
			}
		}
	}
	return code{}, code{}, false
}

// findTwins looks for them in a batch of short numbers of several scales, of which some
// end in zero. Its codes are kept, to be compared with those of other batches.
func (p *plain) findTwins(text *vec.Vector, watch *Watch) {
	const mostPadded = 256
	scales := p.seen.scales &^ 1
	if scales == 0 || bits.Len64(scales) > mostCodeScale {
		return
	}
	isClean := bits.OnesCount64(scales) < 2 || !p.anyPadded()
	if !isClean || watch.Spot.Morsel < keptMorsels && text.Size >= leastKeptRows {
		watch.codes.addAll(p)
	}
	if isClean {
		return
	}
	padded := map[code]int{}
	for row, mantissa := range p.mantissas {
		c := code{mantissa, p.scales[row]}
		if c != c.shortest() && len(padded) < mostPadded {
			padded[c.shortest()] = row
		}
	}
	for row, mantissa := range p.mantissas {
		if other, ok := padded[code{mantissa, p.scales[row]}.shortest()]; ok && p.scales[row] != p.scales[other] {
			watch.testify(text, row, twins, string(text.Text(other)))
			return
		}
	}
}

// anyPadded reports whether a number with several digits after its mark ends in zero.
func (p *plain) anyPadded() bool {
	// Multiplying by the inverse of 5 and rotating leaves a multiple of 10 its tenth, and any other number more.
	const positive, inverse = 1 << 63 / 10 * 10, 0xcccccccccccccccd
	scales := p.scales[:len(p.mantissas)]
	for row, mantissa := range p.mantissas {
		// The scale has no branch of its own, as the like of 0.0 may come at random.
		short := uint64((int64(scales[row]) - 2) >> 63)
		if bits.RotateLeft64((uint64(mantissa)+positive)*inverse, -1)|short <= math.MaxUint64/10 {
			return true
		}
	}
	return false
}

// twinsIn names two twins among the cells, if there are any.
func (e *Evidence) twinsIn(m mark) (first witness, second string, found bool) {
	if e.has(twins) {
		first = e.first(twins)
		return first, first.key, true
	}
	short, long, found := e.codes.twins()
	return witness{Value: short.spelled(m)}, long.spelled(m), found
}
