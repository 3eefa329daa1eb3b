package inflate

import "math/bits"

const (
	maxSymbols, maxDistances, maxCodeBits = 286, 30, 15

	// These are the bits that index the first level of each table.
	symbolBits, distanceBits, lengthBits = 10, 8, 7

	endOfBlock = 256
	// repeatsLast is added to a count of code lengths that are not zeros but the last one again.
	repeatsLast = 256
)

// An entry says what a code means:
//
//	bits 0-7    the length of the code and its extra bits
//	bits 8-13   the length of the code
//	bits 14-15  flags
//	bits 16-31  the value, to which the extra bits are added
type entry uint32

const (
	literal entry = 1 << 14
	// special alone marks the end of a block, or a code that may not be used.
	special entry = 1 << 15
	// A link gives the position of a second level, and the bits that both levels take.
	link = special | literal
)

func (e entry) bits() int { return int(e & 63) }

func (e entry) base() int { return int(e >> 16) }

// value is the meaning of the bits that e was found by.
func (e entry) value(bits uint64) int { return e.base() + int(bits&(1<<(e&63)-1)>>(e>>8&63)) }

func meaning(base, extraBits int) entry { return entry(base<<16 | extraBits) }

// These are the entries of each alphabet, before the length of a code is added.
var symbolMeanings, distanceMeanings, lengthMeanings = func() (symbols [288]entry, distances [32]entry, lengths [19]entry) {
	for i := range endOfBlock {
		symbols[i] = meaning(i, 0) | literal
	}
	for i, base := 0, 3; i < 28; i++ {
		extra := max(i/4-1, 0)
		symbols[257+i], base = meaning(base, extra), base+1<<extra
	}
	symbols[endOfBlock], symbols[285], symbols[286], symbols[287] = meaning(endOfBlock, 0)|special, meaning(258, 0), special, special
	for i, base := 0, 1; i < maxDistances; i++ {
		extra := max(i/2-1, 0)
		distances[i], base = meaning(base, extra), base+1<<extra
	}
	distances[30], distances[31] = special, special
	copy(lengths[:], symbols[:16])
	lengths[16], lengths[17], lengths[18] = meaning(repeatsLast+3, 2), meaning(3, 3), meaning(11, 7)
	return symbols, distances, lengths
}()

// A table decodes a Huffman code in two levels. Codes are canonical, so each second
// level is no deeper than the next is shallow: all but one of them have no more
// entries than the next has codes, and they all fit.
type table [2048]entry

func (t *table) lookUp(bits uint64, rootBits int) entry {
	e := t[bits&(1<<rootBits-1)]
	if e&link == link {
		e = t[e.value(bits)%len(t)]
	}
	return e
}

// A code is a symbol's bits, in the order in which they are read, and its entry.
type code struct {
	bits  uint32
	entry entry
}

func (c code) length() int { return int(c.entry >> 8 & 63) }

// build fills t from the length of each symbol's code, and gives p, unless it is nil,
// the codes. As in zlib, no bits may be left without a meaning, unless there is no
// code at all or just one of one bit.
func (t *table) build(lengths []uint8, meanings []entry, rootBits int, p *packer) (valid bool) {
	var counts, places [maxCodeBits + 1]int
	var next [maxCodeBits + 1]uint16
	for _, length := range lengths {
		counts[length&maxCodeBits]++
	}
	total, used := 0, 0
	for length := 1; length <= maxCodeBits; length++ {
		places[length], next[length] = total, uint16(used)
		total, used = total+counts[length], used+counts[length]<<(maxCodeBits-length)
	}
	if used != 1<<maxCodeBits && total > 0 && (total != 1 || counts[1] != 1) {
		return false
	}
	var room [len(symbolMeanings)]code
	for symbol, length := range lengths {
		length &= maxCodeBits
		if length > 0 {
			room[places[length]] = code{uint32(bits.Reverse16(next[length] << 1)), meanings[symbol] + entry(length)*0x101}
			places[length]++
			next[length] += 1 << (maxCodeBits - length)
		}
	}
	sorted := room[:total]

	// Each doubling of the table repeats the shorter codes.
	t[0] = special
	for length := 1; length <= rootBits; length++ {
		copy(t[1<<(length-1):], t[:1<<(length-1)])
		for _, c := range sorted[places[length]-counts[length] : places[length]] {
			t[c.bits] = c.entry
		}
	}
	// Backwards, the first code with some first bits is the longest that has them.
	for i, free := total-1, 1<<rootBits; i >= places[rootBits]; i-- {
		c := sorted[i]
		root := &t[c.bits&(1<<rootBits-1)]
		if *root&link != link {
			*root = meaning(free, c.length()) | entry(rootBits)<<8 | link
			free += 1 << (c.length() - rootBits)
		}
		for at := int(c.bits) >> rootBits; at < 1<<(root.bits()-rootBits); at += 1 << (c.length() - rootBits) {
			t[root.base()+at] = c.entry
		}
	}
	if p != nil {
		p.take(sorted)
	}
	return true
}

// codes are the tables of one block.
type codes struct {
	packed             [1 << packedBits]packed
	symbols, distances table
	// mostlyLiterals is set if a processor can predict that no match comes next.
	mostlyLiterals bool
}

func (c *codes) build(symbols, distances []uint8, p *packer) (valid bool) {
	if !c.symbols.build(symbols, symbolMeanings[:], symbolBits, p) {
		return false
	}
	p.fill(c)
	return c.distances.build(distances, distanceMeanings[:], distanceBits, nil)
}
