package scan

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// jsonStops sets the high bit of each byte of word that a JSON string cannot
// hold as it is: a quote, a backslash or a control character.
func jsonStops(word uint64) uint64 {
	// Flipping a bit makes the quote the one byte that follows the control characters.
	low := word &^ highBits
	return ^((low^2*lowBits+(0x7f-' ')*lowBits)&(low^'\\'*lowBits+0x7f*lowBits) | word) & highBits
}

// FirstJSONStop returns the position of the first such byte in text, which has mem.Slack, or one from its end on.
func FirstJSONStop(text []byte) (at int) {
	for ; at < len(text); at += 8 {
		if found := jsonStops(mem.RawOf(text).Word(at)); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

// AnyJSONStop reports whether any of the spans of text, which has mem.Slack, holds one.
func AnyJSONStop(text []byte, starts, ends []int32) bool {
	return anyJSONStop(text, starts, ends[:len(starts)])
}

func anyJSONStopPortable(text []byte, starts, ends []int32) bool {
	for i, start := range starts {
		if span := text[start:ends[i]]; FirstJSONStop(span) < len(span) {
			return true
		}
	}
	return false
}

// JSONMasks marks those bytes in text and in the byte after it. Text has mem.Slack, where the marks mean nothing.
func JSONMasks(a *mem.Arena, text []byte) []uint64 {
	masks := mem.Make[uint64](a, len(text)/BlockBytes+1)
	jsonMasks(masks, text)
	return masks
}

func jsonMasksPortable(masks []uint64, text []byte) {
	raw := mem.RawOf(text)
	for i := range masks {
		var mask uint64
		for at := 0; at < BlockBytes; at += 8 {
			mask |= jsonStops(raw.Word(i*BlockBytes+at)) >> 7 * 0x0102040810204080 >> 56 << at
		}
		masks[i] = mask
	}
}
