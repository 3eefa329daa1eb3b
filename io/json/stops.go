package json

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// stopsPortable gives each block of text a mask of the bytes at which a string
// ends or needs care: quotes, backslashes and control characters.
func stopsPortable(masks []uint64, text []byte) {
	const belowSpace, gatherHighBits = 0x1f1f1f1f1f1f1f1f, 0x0102040810204080
	raw := mem.RawOf(text)
	for i := range masks {
		var mask uint64
		for at := 0; at < scan.BlockBytes; at += 8 {
			word := raw.Word(i*scan.BlockBytes + at)
			mask |= (scan.Equal(word, '"') | scan.Equal(word, '\\') | scan.Equal(word&^belowSpace, 0)) >> 7 * gatherHighBits >> 56 << at
		}
		masks[i] = mask
	}
}
