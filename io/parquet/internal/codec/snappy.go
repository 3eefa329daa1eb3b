package codec

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/klauspost/compress/s2"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A Snappy block is its length and then elements, whose kind is in the low two
// bits of their first byte.
const (
	literalTag  = 0
	nearCopyTag = 1 // under nearLength bytes, from under nearOffset back
	copyTag     = 2
	nearOffset  = 2048
	nearLength  = 12
	// shortLiteral is the longest literal whose length lies in its tag.
	shortLiteral = 60
)

const (
	// Samples of these sizes choose a phase, and then between the two compressors.
	phaseSample = 1 << 10
	trialSample = 4 << 10
	// Words may take a sixteenth more room than s2 for their speed.
	wordsTolerance = 16
)

// compressNumbers is for pages of numbers. A general compressor mispredicts a
// branch or two on each of those, to find one short match at much the same place
// in each. Where a sample shows that looking only there does as well, this does.
func compressNumbers(room, src []byte) []byte {
	if len(src) < 4*trialSample {
		return s2.EncodeSnappy(room, src)
	}
	// The front of a page holds levels; the sample ends a whole number of words from the back.
	sample := src[len(src)-trialSample:]
	general := len(s2.EncodeSnappy(room, sample))
	if general > trialSample-trialSample/wordsTolerance {
		return s2.EncodeSnappy(room, src) // It is quick to give up.
	}
	best, phase := trialSample, 0
	for try := range 8 {
		if size := len(compressWords(room, sample[:phaseSample], try)); size < best {
			best, phase = size, try
		}
	}
	if len(compressWords(room, sample, phase)) > general+general/wordsTolerance {
		return s2.EncodeSnappy(room, src)
	}
	return compressWords(room, src, (len(src)+phase)%8)
}

// compressWords cuts src, of 16 bytes or more, into words from position phase,
// and looks for the start of each among those before it.
func compressWords(room, src []byte, phase int) []byte {
	start, end := phase+8, len(src)-(len(src)-phase)%8
	out := appendLiteral(binary.AppendUvarint(room[:0:Bound(len(src))], uint64(len(src))), src[:start])
	return appendLiteral(out[:matchWords(out, src, len(out), start)], src[end:])
}

const (
	tableBits = 12
	wordHash  = 0x1e35a7bd
)

// A wordTable has the last position of each hash of a word's first four bytes.
// Positions wrap, so each is within a copy's reach, if often wrong.
type wordTable [1 << tableBits]uint16

// A wordStep says how a word is written: as a copy, if four bytes or more match,
// and then the rest as a literal.
type wordStep struct {
	// The copy is tag, the offset, and those of its high bits that high selects.
	tag, high uint32
	// keep is all ones if there is no copy, so that the last literal may grow.
	keep, rest uint32
	// advance is rest, or -1 to take back the tag of an empty literal.
	advance          int32
	copyBytes, shift uint8
}

// wordSteps is indexed by twice the matching bytes, plus one if they are near.
type wordSteps [18]wordStep

var steps = func() (steps wordSteps) {
	for i := range steps {
		matched := uint32(i / 2)
		step := wordStep{tag: (matched-1)<<2 | copyTag, copyBytes: 3}
		if matched < 4 {
			matched, step = 0, wordStep{keep: math.MaxUint32}
		} else if i%2 == 1 {
			step = wordStep{tag: (matched-4)<<2 | nearCopyTag, high: 0xe0, copyBytes: 2}
		}
		step.rest, step.shift, step.advance = 8-matched, uint8(8*matched), cmp.Or(int32(8-matched), -1)
		steps[i] = step
	}
	return steps
}()

// matchWordsPortable writes the whole words of src[s:] at dst[d:], in the spare
// capacity of dst, and returns where they end.
func matchWordsPortable(dst, src []byte, d, s int) int {
	var seen wordTable
	from, to := mem.RawOf(src), mem.RawOf(dst)
	// literal is the length of the literal that may yet grow, whose tag is at tagAt.
	literal, tagAt := uint32(0), 0
	for ; s+8 <= len(src); s += 8 {
		word := from.Word(s)
		slot := &seen[uint32(word)*wordHash>>(32-tableBits)]
		offset := uint32(uint16(s) - *slot)
		*slot = uint16(s)

		matched := uint32(bits.TrailingZeros64(word^from.Word(s-int(offset))) >> 3)
		if offset == 0 {
			matched = 0
		}
		step := &steps[2*matched+(offset-nearOffset)>>31]
		to.SetWord(d, uint64(offset<<8|offset>>3&step.high|step.tag))

		d += int(step.copyBytes)
		literal &= step.keep
		if literal == 0 {
			tagAt, d = d, d+1
		}
		literal += step.rest
		to.SetByte(tagAt, byte(literal-1)<<2)
		to.SetWord(d, word>>(step.shift&63))
		d += int(step.advance)

		if literal > shortLiteral-8 {
			literal = 0
		}
	}
	return d
}

func appendLiteral(out, literal []byte) []byte {
	switch n := len(literal) - 1; {
	case n < 0:
	case n < shortLiteral:
		out = append(out, byte(n)<<2)
	default:
		size := (bits.Len(uint(n)) + 7) / 8
		out = binary.LittleEndian.AppendUint32(append(out, byte(shortLiteral-1+size)<<2), uint32(n))[:len(out)+1+size]
	}
	return append(out, literal...)
}
