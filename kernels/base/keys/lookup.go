package keys

import (
	"math"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const unsure = -2

// lookUpPortable is Table.lookUp. That gives ids, of which there are at most
// largestBlock, to the first of keys, and reports whether it found them all. It
// gives -1 to a key that is not in its home line, though it may look further, and
// unsure to one behind another of the same hash. Later keys are prefetched.
func (t *Table) lookUpPortable(ids []int32, keys []Key, data []byte) (all bool) {
	const lineBytes, ahead = 64, mem.PrefetchRows
	slots := t.slots.Items
	mask, seen := uint32(len(slots)-1), int32(0)
	for from := 0; from < len(ids); from += ahead {
		if len(slots) > nearSlots {
			mem.Prefetch(slots, keys, from+mem.LeadRows, ahead, mask)
		}
		// A long key is taken on its hash at first, while its text is on its way.
		var long, lines [ahead]uint32
		var spans [ahead]uint64
		n := 0
		for i := from; i < min(from+ahead, len(ids)); i++ {
			key := &keys[i]
			s := &slots[key.hash&mask]
			for try := uint32(1); s.next != 0 && (s.high != key.high || s.low != key.low && key.high < longBit); try++ {
				s = &slots[probe(key.hash, try)&mask]
			}
			ids[i], seen = int32(s.next-1), seen|int32(s.next-1)
			if s.high >= longBit {
				long[n], spans[n], lines[n] = uint32(i), s.low, uint32(s.low>>lengthBits/lineBytes)
				n++
			}
		}
		if len(t.heap.Items) > mem.CachedBytes {
			mem.Prefetch(mem.Cast[[lineBytes]byte](t.heap.Items), lines[:], 0, n, math.MaxUint32)
		}
		for k, i := range long[:n] {
			if string(span(t.heap.Items, spans[k])) != string(span(data, keys[i].low)) {
				ids[i], seen = unsure, unsure
			}
		}
	}
	return seen >= 0
}

// addSimplePortable leaves every key to add, and only prefetches for it.
func (t *Table) addSimplePortable(e Encoded, positions []int32) (done int) {
	if slots := t.slots.Items; len(positions)%mem.PrefetchRows == 0 && t.mostlyNew {
		mem.Prefetch(slots, e.Keys, int(positions[0])+mem.LeadRows, mem.PrefetchRows, uint32(len(slots)-1))
	}
	return 0
}
