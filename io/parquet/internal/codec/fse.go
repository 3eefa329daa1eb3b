package codec

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// Zstandard writes the codes of its sequences with finite state entropy. A table deals
// its states out to the symbols by how often they come, and each step from one state to the next takes some bits.

const (
	// With fseBits, three steps and a sequence's extra bits fit in a bitBuffer.
	fseBits    = 8
	fseStates  = 1 << fseBits
	fseSymbols = 64
)

// A bitBuffer has the low n bits of word waiting to be written.
type bitBuffer struct {
	word uint64
	n    uint8
}

// with adds a value that has no more than n bits.
func (b bitBuffer) with(value uint64, n uint8) bitBuffer {
	return bitBuffer{b.word | value<<(b.n&63), b.n + n}
}

// flush writes the whole bytes at a position, and returns where they end.
func (b bitBuffer) flush(to mem.Raw, at int) (int, bitBuffer) {
	to.SetWord(at, b.word)
	return at + int(b.n/8), bitBuffer{b.word >> (b.n & 56), b.n % 8}
}

func (b bitBuffer) appendTo(out []byte) []byte { return appendNumber(out, b.word, (int(b.n)+7)/8) }

// An fseTable numbers its states from fseStates.
type fseTable struct {
	// states has those of each symbol in turn, less fseStates.
	states  [fseStates]uint8
	symbols [fseSymbols]struct {
		// Added to a state, toBits has above its low 16 bits how many of the state's are
		// written. What is left of the state, plus toPlace, is the next one's place in states.
		toBits, toPlace uint32
		// first is the place of the symbol's first state.
		first uint8
	}
}

func (t *fseTable) first(symbol uint8) uint32 {
	return fseStates + uint32(t.states[t.symbols[symbol].first])
}

// next returns the state of symbol from which a reader comes to state, by the bits that it adds to b.
func (t *fseTable) next(b bitBuffer, state uint32, symbol uint8) (bitBuffer, uint32) {
	s := &t.symbols[symbol%fseSymbols]
	n := (state + s.toBits) >> 16 & 31
	rest := state >> n
	return bitBuffer{b.word | uint64(state-rest<<n)<<(b.n&63), b.n + uint8(n)}, fseStates + uint32(t.states[uint8(rest+s.toPlace)])
}

// build makes the table for symbols that come so often, and appends its description
// in the spare capacity of out.
func (t *fseTable) build(out []byte, counts *[fseSymbols]int32) []byte {
	shares := sharesOf(counts)
	// The format says how the symbols are spread over the states.
	const step = fseStates/2 + fseStates/8 + 3
	var owners [fseStates]uint8
	var places [fseSymbols]int
	dealt := 0
	for symbol, share := range shares {
		most := fseBits + 1 - bits.Len(uint(max(share-1, 1)))
		s := &t.symbols[symbol]
		s.toBits, s.toPlace, s.first = uint32(most<<16-share<<most), uint32(dealt-share), uint8(dealt)
		places[symbol] = dealt
		for range share {
			owners[dealt*step%fseStates], dealt = uint8(symbol), dealt+1
		}
	}
	for state, symbol := range owners {
		t.states[places[symbol]] = uint8(state)
		places[symbol]++
	}
	return appendShares(out, shares[:])
}

// sharesOf returns the number of states of each symbol. The first two always get one, so that none has all.
func sharesOf(counts *[fseSymbols]int32) (shares [fseSymbols]int) {
	total, left := 0, fseStates
	for symbol, count := range counts {
		if count > 0 || symbol < 2 {
			shares[symbol], total, left = 1, total+int(count), left-1
		}
	}
	spare, commonest := left, 0
	for symbol, count := range counts {
		more := int(count) * spare / total
		shares[symbol], left = shares[symbol]+more, left-more
		if count > counts[commonest] {
			commonest = symbol
		}
	}
	shares[commonest] += left
	return shares
}

// appendShares writes each share plus one, in as few bits as the states that are left allow.
func appendShares(out []byte, shares []int) []byte {
	const leastBits = 5
	to, at, pending := mem.RawOf(out), len(out), bitBuffer{}.with(fseBits-leastBits, 4)
	for symbol, left := 0, fseStates; left > 0; symbol++ {
		value, size := shares[symbol]+1, bits.Len(uint(left+1))
		// The values below short take a bit less, and the highest make room for them.
		switch short := 1<<size - 1 - (left + 1); {
		case value < short:
			size--
		case value >= 1<<(size-1):
			value += short
		}
		pending, left = pending.with(uint64(value), uint8(size)), left-shares[symbol]
		// After a share of 0, two bits at a time count the further ones.
		for zeros := 3; value == 1 && zeros == 3; symbol += zeros {
			for zeros = 0; zeros < 3 && shares[symbol+1+zeros] == 0; {
				zeros++
			}
			pending = pending.with(uint64(zeros), 2)
		}
		at, pending = pending.flush(to, at)
	}
	return pending.appendTo(out[:at])
}
