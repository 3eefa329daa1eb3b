package json

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// brackets finds where objects and arrays end, 64 bytes at a time, without checking what they hold.
type brackets struct{ strings, pairs []scan.Block }

func findBrackets(a *mem.Arena, text []byte) *brackets {
	strings, _ := scan.Masks(a, text, scan.Targets{'"', '\\', '"', '"'})
	pairs, _ := scan.Masks(a, text, scan.Targets{'{', '[', '}', ']'})
	return &brackets{strings, pairs}
}

// skip passes over up to most objects and arrays, from a position outside any
// string, and stops in the block of to. It returns their number and the position
// after the last, and that of the bracket that closes what holds them, or else -1.
func (b *brackets) skip(from, to, most int) (count, end, closer int) {
	var inString, escapedFirst uint64
	depth, end, live := 0, from, ^uint64(0)<<(from%scan.BlockBytes)
	for i := from / scan.BlockBytes; i*scan.BlockBytes < to; i, live = i+1, ^uint64(0) {
		var escapedBytes uint64
		escapedBytes, escapedFirst = scan.Escaped(b.strings[i][1]&live, escapedFirst, scan.BlockBytes-1)
		inside := scan.Inside(b.strings[i][0]&live&^escapedBytes) ^ inString
		inString = uint64(int64(inside) >> 63)

		pairs := &b.pairs[i]
		opens := pairs[0] | pairs[1]
		for all := (opens | pairs[2] | pairs[3]) & live &^ inside; all != 0; all &= all - 1 {
			bit := bits.TrailingZeros64(all)
			depth += 2*int(opens>>bit&1) - 1
			if depth < 0 {
				return count, end, i*scan.BlockBytes + bit
			}
			if depth == 0 {
				count, end = count+1, i*scan.BlockBytes+bit+1
				if count == most {
					return count, end, -1
				}
			}
		}
	}
	return count, end, -1
}
