package codec

import (
	"encoding/binary"
	"math/bits"

	"github.com/klauspost/compress/s2"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// textSample is long, since matches in text take a while to build up.
	textSample    = 16 << 10
	textTolerance = 32
)

// compressTexts is for pages that end, from position first, in plain byte
// arrays. Keys, addresses and the like repeat only near their two ends; where a
// sample shows that, one lookup for each value does as well as one for each byte.
func compressTexts(room, src []byte, first int) []byte {
	if len(src)-first < 8*textSample {
		return s2.EncodeSnappy(room, src)
	}
	sample := src[first:][:textSample]
	general := len(s2.EncodeSnappy(room, sample))
	if general > textSample-textSample/10 { // Hashes and the like are slow to compress, for little.
		return appendLiteral(binary.AppendUvarint(room[:0], uint64(len(src))), src)
	}
	best, bestShift := textSample, 0
	for shift := -8; shift <= 4; shift += 4 {
		if size := len(compressAtEnds(room, sample, 0, shift)); size < best {
			best, bestShift = size, shift
		}
	}
	if best > general+general/textTolerance {
		return s2.EncodeSnappy(room, src)
	}
	return compressAtEnds(room, src, first, bestShift)
}

// compressAtEnds looks up the word that lies shift bytes from each value's
// length, and extends a match by up to 16 bytes each way.
func compressAtEnds(room, src []byte, first, shift int) []byte {
	var seen wordTable
	out := binary.AppendUvarint(room[:0:Bound(len(src))], uint64(len(src)))
	from, to, d, done := mem.RawOf(src), mem.RawOf(out), len(out), 0
	for at := first; at <= len(src)-48; at += 4 + int(uint32(from.Word(at))) {
		anchor := at + shift
		if anchor < done || anchor < 16 {
			continue
		}
		word := from.Word(anchor)
		slot := &seen[word*0x9e3779b97f4a7c15>>(64-tableBits)]
		offset := int(uint16(anchor) - *slot)
		*slot = uint16(anchor)
		match := anchor - offset
		if offset == 0 || match < 16 || from.Word(match) != word {
			continue
		}
		before := bits.LeadingZeros64(from.Word(anchor-8)^from.Word(match-8)) >> 3
		before += bits.LeadingZeros64(from.Word(anchor-16)^from.Word(match-16)) >> 3 & -(before >> 3)
		after := bits.TrailingZeros64(from.Word(anchor+8)^from.Word(match+8)) >> 3
		after += bits.TrailingZeros64(from.Word(anchor+16)^from.Word(match+16)) >> 3 & -(after >> 3)
		start := max(anchor-before, done)

		if n := start - done; n > shortLiteral {
			d = len(appendLiteral(out[:d], src[done:start]))
		} else {
			to.SetByte(d, byte(n-1)<<2)
			to.Copy(d+1, from, done, n)
			d += n + min(n, 1)
		}
		done = anchor + 8 + after
		code, size := offset<<8|(done-start-1)<<2|copyTag, 3
		if (offset-nearOffset)&(done-start-12) < 0 {
			code, size = offset<<8|offset>>3&0xe0|(done-start-4)<<2|nearCopyTag, 2
		}
		to.SetWord(d, uint64(code))
		d += size
	}
	return appendLiteral(out[:d], src[done:])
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
