package keys

import (
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/internal/variant"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// The portable loops and the vector ones have different hashes, so all the keys
// of one table must come from the same.

var seed = [4]uint64{rand.Uint64() | 1<<63, rand.Uint64() | 1<<63, rand.Uint64(), rand.Uint64()}

// hashed gives keys whose low and high are set their hashes.
func hashed(keys []Key) []Key {
	if len(keys) > 0 {
		hashKeys(keys)
	}
	return collided(keys)
}

// collided takes the hashes away if a test has asked for that.
func collided(keys []Key) []Key {
	for i := 0; variant.Colliding && i < len(keys); i++ {
		keys[i].hash = 0
		if keys[i].high >= longBit {
			keys[i].high = longBit
		}
	}
	return keys
}

func hashKeysPortable(keys []Key) {
	for i, key := range keys {
		keys[i].hash = key.high
		if key.high < longBit {
			keys[i] = shortKey(key.low, key.high)
		}
	}
}

func shortKey(low uint64, high uint32) Key {
	return Key{low, high, uint32(fold(low, uint64(high)) * 0x9e3779b97f4a7c15 >> 32)}
}

func longKey(start, n int32, hash uint64) Key {
	return Key{uint64(start)<<lengthBits | uint64(n), uint32(hash) | longBit, uint32(hash) | longBit}
}

func fold(x, y uint64) uint64 {
	upper, lower := bits.Mul64(x^seed[0], y^seed[1])
	return upper ^ lower
}

// foldMedium hashes the sixteen bytes at each of two places.
func foldMedium(raw mem.Raw, first, second int) uint64 {
	return fold(fold(raw.Word(first), raw.Word(first+8)), fold(raw.Word(second), raw.Word(second+8)))
}

// textKeys returns the keys of the values of a Text vector, taking nulls as empty.
func textKeys(a *mem.Arena, v *vec.Vector) []Key {
	keys := mem.Make[Key](a, v.Size)
	if v.Size > 0 {
		encodeSpans(keys, v.Data, v.Starts[:v.Size], v.Ends[:v.Size])
	}
	return collided(keys)
}

// encodeSpansPortable gives a key to each span.
func encodeSpansPortable(keys []Key, text []byte, starts, ends []int32) {
	raw := mem.RawOf(text)
	keys, ends = keys[:len(starts)], ends[:len(starts)]
	for row, start := range starts {
		at, end := int(start), int(ends[row])
		switch n := ends[row] - start; {
		case n <= shortBytes:
			mask := &lengthMasks[n].keep
			keys[row] = shortKey(raw.Word(at)&mask[0], uint32(raw.Word(at+8)&mask[1])|uint32(n+1)<<24)
		case n == fullBytes && int8(text[end-1]) >= leastFull:
			keys[row] = shortKey(raw.Word(at), uint32(raw.Word(at+8)))
		case n <= mediumBytes:
			// Four words cover the text, and overlap as needed.
			inner, last := min(8, int(n)-8), end-8
			keys[row] = longKey(start, n, fold(fold(raw.Word(at), raw.Word(at+inner))+uint64(n), fold(raw.Word(last-inner), raw.Word(last))))
		case n <= 2*mediumBytes:
			keys[row] = longKey(start, n, fold(foldMedium(raw, at, at+16)+uint64(n), foldMedium(raw, end-32, end-16)))
		default:
			keys[row] = longKey(start, n, xxh3.HashSeed(text[at:end], seed[0]))
		}
	}
}

// A lengthMask makes the key of a text of one length.
type lengthMask struct {
	// keep has ones for the bytes of the text.
	keep [mediumBytes / 8]uint64
	// tag is what a short key has beside those, and isLong all ones for any other.
	tag, isLong [2]uint64
}

// fullMask is the place among lengthMasks of that for a full key.
const fullMask = mediumBytes + 1

var lengthMasks = func() (masks [fullMask + 1]lengthMask) {
	for n := range fullMask {
		for i := range masks[n].keep {
			masks[n].keep[i] = 1<<(8*min(max(n-8*i, 0), 8)) - 1
		}
		if n <= shortBytes {
			masks[n].tag[1] = uint64(n+1) << 24
		} else {
			masks[n].isLong = [2]uint64{1<<64 - 1, 1<<64 - 1}
		}
	}
	masks[fullMask].keep = masks[fullBytes].keep
	return masks
}()
