package keys

import (
	"math/bits"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/internal/variant"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A PairSet is a set of pairs of ids. It numbers nothing, and so takes half the
// memory of a Table. The zero value is an empty set on the Go heap.
type PairSet struct {
	// Budget, if set before the first use, is charged for the set.
	Budget *mem.Budget
	// A slot has the first id plus one above the second, and so no top bit; 0 marks an empty one.
	slots mem.Slab[uint64]
	count int
}

func (s *PairSet) fits(n int) bool { return s.count+n <= len(s.slots.Items)/8*5 }

// Growth is the number of bytes that the set will take on if it gets n more pairs.
func (s *PairSet) Growth(n int) int64 {
	if s.fits(n) {
		return 0
	}
	return int64(2 * len(s.slots.Items) * 8)
}

// Free empties the set and returns its memory.
func (s *PairSet) Free() {
	s.slots.Free()
	s.count = 0
}

// linePairs fill a cache line, from its start.
const linePairs = 8

// homeOf returns the first slot of a pair's line. It goes by the high bits of a
// hash, so that growing keeps the lines in order.
func homeOf(pair uint64, shift int) uint64 {
	if variant.Colliding {
		return 0
	}
	return fold(pair, 0) * 0x9e3779b97f4a7c15 >> (shift & 63) &^ (linePairs - 1)
}

func shiftFor(slots []uint64) int { return bits.LeadingZeros64(uint64(len(slots) - 1)) }

// put adds pair, and returns 1 if it was new. It looks at a whole line with no
// branch, as where a pair lies in it cannot be predicted.
func put(slots []uint64, pair, home uint64) int {
	for mask := uint64(len(slots) - 1); ; home += linePairs {
		l := mem.Eight(slots, int(home&mask))
		taken := -l[0]>>63 + -l[1]>>63 + -l[2]>>63 + -l[3]>>63 + -l[4]>>63 + -l[5]>>63 + -l[6]>>63 + -l[7]>>63
		found := ((l[0] ^ pair - 1) | (l[1] ^ pair - 1) | (l[2] ^ pair - 1) | (l[3] ^ pair - 1) |
			(l[4] ^ pair - 1) | (l[5] ^ pair - 1) | (l[6] ^ pair - 1) | (l[7] ^ pair - 1)) >> 63
		if taken < linePairs {
			l[taken] = pair & (found - 1)
			return int(found ^ 1)
		}
		if found == 1 {
			return 0
		}
	}
}

// Add returns the positions of the pairs that were new.
func (s *PairSet) Add(a *mem.Arena, first, second []int32) (fresh []int32) {
	for !s.fits(len(first)) {
		s.grow()
	}
	pairs, fresh := mem.Make[uint64](a, len(first)), mem.Make[int32](a, len(first))
	for row := range first {
		pairs[row] = uint64(first[row]+1)<<32 | uint64(second[row])
	}
	fresh = fresh[:s.putAll(pairs, mem.Make[int32](a, len(first)), fresh)]
	s.count += len(fresh)
	return fresh
}

// putAll adds pairs, lists in fresh the positions of those that were new, and returns how many. It overwrites homes.
func (s *PairSet) putAll(pairs []uint64, homes, fresh []int32) int {
	if len(pairs) == 0 {
		return 0
	}
	shift := shiftFor(s.slots.Items)
	homes = homes[:len(pairs)]
	for row, pair := range pairs {
		homes[row] = int32(homeOf(pair, shift))
	}
	return putPairs(s.slots.Items, pairs, homes, fresh)
}

func putPairsPortable(slots, pairs []uint64, homes, fresh []int32) (n int) {
	mem.Ahead(slots, homes, func(from, to int) {
		for row := from; row < to; row++ {
			fresh[n] = int32(row)
			n += put(slots, pairs[row], uint64(homes[row]))
		}
	})
	return n
}

func (s *PairSet) grow() {
	const leastSlots, atOnce = 64, 1024
	old := s.slots
	s.slots = mem.Slab[uint64]{}
	s.slots.Grow(s.Budget, max(2*len(old.Items), leastSlots))
	var homes, fresh [atOnce]int32
	for stretch := range slices.Chunk(old.Items, atOnce) {
		s.putAll(occupied(stretch, stretch), homes[:], fresh[:])
	}
	old.Free()
}

// occupied copies the slots that are not empty to room, with no branch.
func occupied(room, slots []uint64) []uint64 {
	n := 0
	for _, pair := range slots {
		room[n], n = pair, n+int(-pair>>63)
	}
	return room[:n]
}

// Each gives the pairs to visit, in no order and at most n at a time.
func (s *PairSet) Each(a *mem.Arena, n int, visit func(scratch *mem.Arena, first, second []int32) error) error {
	for stretch := range slices.Chunk(s.slots.Items, n) {
		scratch := a.Child()
		pairs := occupied(mem.Make[uint64](scratch, n), stretch)
		first, second := mem.Make[int32](scratch, len(pairs)), mem.Make[int32](scratch, len(pairs))
		for i, pair := range pairs {
			first[i], second[i] = int32(pair>>32)-1, int32(pair)
		}
		err := visit(scratch, first, second)
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
