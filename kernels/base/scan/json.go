package scan

import "github.com/swivel-etl/swivel/kernels/base/mem"

// JSONStops sets the high bit of each byte of word that a JSON string cannot
// hold as it is: a quote, a backslash or a control character.
func JSONStops(word uint64) uint64 {
	// Flipping a bit makes the quote the one byte that follows the control characters.
	low := word &^ highBits
	return ^((low^2*lowBits+(0x7f-' ')*lowBits)&(low^'\\'*lowBits+0x7f*lowBits) | word) & highBits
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
			mask |= JSONStops(raw.Word(i*BlockBytes+at)) >> 7 * 0x0102040810204080 >> 56 << at
		}
		masks[i] = mask
	}
}
