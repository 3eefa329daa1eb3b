package keys

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// addMissing completes the work of lookUp. The first of keys is at position base.
func (t *Table) addMissing(ids []int32, keys []Key, data []byte, fresh []int32, base int) []int32 {
	// The list is made where fresh goes on, which never catches up with it.
	missing := negatives(fresh[len(fresh):], ids)
	slots := t.slots.Items
	findVacancies(ids, keys, missing, slots)
	if len(slots) > distantSlots {
		prefetchSecondLines(slots, keys, ids, missing)
	}
	for _, i := range missing {
		// An equal key before this one would have taken the same vacancy.
		key, s := &keys[i], (*slot)(nil)
		if at := uint(ids[i]); at < uint(len(slots)) && slots[at].next == 0 {
			s = &slots[at]
		} else if s = t.slotFor(key, data); s.next != 0 {
			ids[i] = int32(s.next - 1)
			continue
		}
		ids[i], fresh = int32(t.count), append(fresh, int32(base)+i)
		t.count++
		*s = (slot{key.low, key.high, uint32(t.count)})
		if key.high >= longBit {
			s.low = t.keep(data, key.low)
		}
		if t.count > t.capacity {
			t.grow()
			slots = nil // The vacancies have moved.
		}
	}
	return fresh
}

// negatives lists the positions of the ids that are, in room.
// Inlined, its loop would run out of registers.
//
//go:noinline
func negatives(room, ids []int32) []int32 {
	n := 0
	room = room[:len(ids)]
	for i, id := range ids {
		room[n], n = int32(i), n+int(uint32(id)>>31)
	}
	return room[:n]
}

// findVacancies replaces each missing id with the slot that its key would take.
// The id stays negative if it is unsure, or the home line is full. No branch
// depends on which slots are taken, as that cannot be predicted.
func findVacancies(ids []int32, keys []Key, missing []int32, slots []slot) {
	for _, i := range missing {
		hash := keys[i].hash
		home := hash & uint32(len(slots)-lineSlots)
		line := (*[lineSlots]slot)(slots[home:])
		taken := -line[0].next>>31 | -line[1].next>>31<<1 | -line[2].next>>31<<2 | -line[3].next>>31<<3
		ids[i] = int32(home) | int32(firstVacant[taken%16][hash%lineSlots]) | (ids[i] + 1)
	}
}

// firstVacant is indexed by the taken slots of a line and by a key's first try. A full line has -1.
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

// prefetchSecondLines starts loading where the keys that have no vacancy go on.
func prefetchSecondLines(slots []slot, keys []Key, vacancies, missing []int32) {
	var hashes [mem.PrefetchRows]uint32
	n := uint(0)
	for k, i := range missing {
		hashes[n%mem.PrefetchRows], n = keys[i].hash+lineSlots, n+uint(uint32(vacancies[i])>>31)
		if n == mem.PrefetchRows || k == len(missing)-1 {
			mem.Prefetch(slots, hashes[:n], 0, uint32(len(slots)-1))
			n = 0
		}
	}
}

// keep copies a long key to the heap, and returns its span there.
func (t *Table) keep(data []byte, low uint64) uint64 {
	at, n := t.heapUsed, int(low&(1<<lengthBits-1))
	if int64(at+n) >= maxHeap {
		panic(vec.Unsupported{Reason: "one table holds more than 8 GiB of different keys; lower --memory-limit, so that they go to disk"})
	}
	t.heapUsed += n
	if t.heapUsed > len(t.heap.Items) {
		t.heap.Grow(t.Budget, t.heapUsed+min(at, 4<<10))
	}
	mem.RawOf(t.heap.Items).Copy(at, mem.RawOf(data), int(low>>lengthBits), n)
	return uint64(at)<<lengthBits | uint64(n)
}

// grow doubles the table in place. Put back line by line, a key lands no further
// from its new home than it was from the old one, so never in a line that is yet
// to be done. That fails for those that went round the end, which wait until last.
func (t *Table) grow() {
	size := len(t.slots.Items)
	t.slots.Grow(t.Budget, max(2*size, 8*lineSlots))
	slots := t.slots.Items
	t.capacity = capacityOf(len(slots))
	isEmpty := func(s slot) bool { return s.next == 0 }
	front := min(slices.IndexFunc(slots, isEmpty)&^(lineSlots-1)+lineSlots, size)
	waiting := slices.Clone(slots[:front])
	clear(slots[:front])
	var lifted [liftedSlots + 1]slot
	for at := front; at < size; at += liftedSlots {
		lines, n := slots[at:min(at+liftedSlots, size)], 0
		for _, s := range lines {
			lifted[n], n = s, n+int(min(s.next, 1))
		}
		clear(lines)
		putBack(slots, lifted[:n])
	}
	putBack(slots, slices.DeleteFunc(waiting, isEmpty))
}

func putBack(slots, lifted []slot) {
	mask := uint32(len(slots) - 1)
	var room [liftedSlots]Key
	for i, key := range hashed(append(room[:0], mem.Cast[Key](lifted)...)) {
		s, hash, try := lifted[i], key.hash, uint32(0)
		for slots[probe(hash, try)&mask].next != 0 {
			try++
		}
		slots[probe(hash, try)&mask] = s
	}
}
