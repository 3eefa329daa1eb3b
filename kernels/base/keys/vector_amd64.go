//go:build !purego

package keys

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// keysAhead is how far the prefetches run ahead of the loops.
const keysAhead = mem.LeadRows

func (t *Table) lookUp(ids []int32, keys []Key, data []byte) (all bool) {
	switch {
	case !scan.Vectors():
		return t.lookUpPortable(ids, keys, data)
	case t.heapUsed == 0 && len(t.slots.Items) <= nearSlots:
		return searchFirst(ids, keys, t.slots.Items) >= 0
	case t.heapUsed == 0:
		return searchShort(ids, keys, t.slots.Items) >= 0
	}
	var spans [largestBlock]uint64
	searchLines(ids, keys, t.slots.Items, &spans[0], t.heap.Items)
	return confirmText(ids, keys, &spans[0], data, t.heap.Items) >= 0
}

// searchShort compares each key with the four slots of its home line at once, so
// that no branch depends on where, or whether, it is. It returns the ids ORed.
//
//go:noescape
func searchShort(ids []int32, keys []Key, slots []slot) (seen int32)

// searchFirst is searchShort for a table so empty that most keys are in their first slot.
//
//go:noescape
func searchFirst(ids []int32, keys []Key, slots []slot) (seen int32)

// searchLines is searchShort, but takes a long key on its hash. It notes the span
// that the slot has, or 0 if the key is short or not found, and prefetches that text.
//
//go:noescape
func searchLines(ids []int32, keys []Key, slots []slot, spans *uint64, heap []byte)

// confirmText takes back the id of each key whose text is not that of its span.
//
//go:noescape
func confirmText(ids []int32, keys []Key, spans *uint64, data, heap []byte) (seen int32)

func (t *Table) addSimple(ids []int32, e Encoded, positions, fresh []int32) (done int) {
	if !scan.Vectors() {
		return t.addSimplePortable(e, positions)
	}
	return insertLines(t, ids, e.Keys, positions, fresh, t.slots.Items, e.data, t.heap.Items)
}

// insertLines does the work of add for the first of positions, and returns how many. It stops
// at a key for which the slots or the heap must grow, and at a long one whose hash another key has.
// It visits each line once, while those of later keys are on their way.
//
//go:noescape
func insertLines(t *Table, ids []int32, keys []Key, positions, fresh []int32, slots []slot, data, heap []byte) (done int)

// firstVacant is indexed by the taken slots of a line and by a key's first try. A full line has -1.
//
//nolint:unused // The assembly of insertLines reads it.
var firstVacant = func() (table [1 << lineSlots][lineSlots]int8) {
	for taken := range table {
		for first := range uint32(lineSlots) {
			table[taken][first] = -1
			for try := uint32(0); try < lineSlots && table[taken][first] < 0; try++ {
				if at := probe(first, try); taken>>at&1 == 0 {
					table[taken][first] = int8(at)
				}
			}
		}
	}
	return table
}()

func hashKeys(keys []Key) {
	if scan.Vectors() {
		hashKeysVector(keys)
	} else {
		hashKeysPortable(keys)
	}
}

//go:noescape
func hashKeysVector(keys []Key)

func encodeSpans(keys []Key, text []byte, starts, ends []int32) {
	if scan.Vectors() {
		encodeSpansVector(keys, text, starts, ends)
	} else {
		encodeSpansPortable(keys, text, starts, ends)
	}
}

//go:noescape
func encodeSpansVector(keys []Key, text []byte, starts, ends []int32)

func putPairs(slots, pairs []uint64, homes, fresh []int32) int {
	if scan.Vectors() {
		mem.Prefetch(slots, homes, 0, keysAhead, 1<<32-1)
		return putPairsVector(slots, pairs, homes, fresh)
	}
	return putPairsPortable(slots, pairs, homes, fresh)
}

//go:noescape
func putPairsVector(slots, pairs []uint64, homes, fresh []int32) (n int)
