package parquet

import (
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	wordCacheBits = 12
	// mostCachedWords seldom share a slot, and their slots stay in the first cache.
	mostCachedWords = 400
)

// A wordCache has the dictionary ids of a few values that fit in a word, such as rates and
// flags. Each has one slot, so a lookup costs far less than one in a key table. It has no effect on the file.
type wordCache struct {
	words [1 << wordCacheBits]uint64
	ids   [1 << wordCacheBits]int32
}

// wordCacheSlots is the size of a wordCache, in slots of a directMap.
const wordCacheSlots = 3 << wordCacheBits

func (c *wordCache) reset() {
	for i := range c.ids {
		c.ids[i] = -1
	}
}

func slotOfWord(word uint64) uint64 {
	return (word ^ word>>32) * 0x9e3779b97f4a7c15 >> (64 - wordCacheBits)
}

// mapWords sets the id of each of words, and calls intern for the positions of those that c lacks.
func (c *wordCache) mapWords(a *mem.Arena, ids []int32, words []uint64, intern func(positions []int32) []int32) {
	if c.lookUp(ids, words) {
		return
	}
	missing := mem.Make[int32](a, len(words))[:0]
	for i, id := range ids {
		if id < 0 {
			missing = append(missing, int32(i))
		}
	}
	for i, id := range intern(missing) {
		word := words[missing[i]]
		ids[missing[i]], c.words[slotOfWord(word)], c.ids[slotOfWord(word)] = id, word, id
	}
}

// lookUp gives -1 to the words that c lacks, and reports whether it has them all.
// Inlined, its loop would run out of registers.
//
//go:noinline
func (c *wordCache) lookUp(ids []int32, words []uint64) bool {
	ids, all := ids[:len(words)], int32(0)
	for i, word := range words {
		slot := slotOfWord(word)
		id := c.ids[slot]
		if c.words[slot] != word {
			id = -1
		}
		ids[i], all = id, all|id
	}
	return all >= 0
}

// wordsOf returns a word for each value of v that is the same only for the same value, or nil if some has none.
func wordsOf(a *mem.Arena, v *vec.Vector, width int) []uint64 {
	if width == 8 {
		return vec.Values[uint64](v)
	}
	if width > 0 {
		return nil
	}
	if _, longest := bulk.Lengths(v.Starts, v.Ends); longest >= 8 {
		return nil
	}
	text, words, ends := mem.RawOf(v.Data), mem.Make[uint64](a, v.Size)[:len(v.Starts)], v.Ends[:len(v.Starts)]
	for i, start := range v.Starts {
		// A bit past the last byte tells the length.
		end := lengthBits[(ends[i]-start)&7]
		words[i] = text.Word(int(start))&(end-1) | end
	}
	return words
}

var lengthBits = [8]uint64{1, 1 << 8, 1 << 16, 1 << 24, 1 << 32, 1 << 40, 1 << 48, 1 << 56}
