package keys

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// add gives ids to the keys at positions, whether they are new or not, and appends the positions
// of the new ones to fresh. That may be the room in which positions lie, as it never overtakes them.
func (t *Table) add(ids []int32, e Encoded, positions, fresh []int32) []int32 {
	if t.mostlyNew {
		t.prefetchFirst(e.Keys[positions[0]:])
	} else if slots := t.slots.Items; len(slots) > cachedSlots {
		// Keys that lookUp has missed have their home lines in cache, and often need the next.
		var next [mem.LeadRows]uint32
		first := positions[:min(len(positions), len(next))]
		for k, at := range first {
			next[k] = e.Keys[at].hash + lineSlots
		}
		mem.Prefetch(slots, next[:], 0, len(first), uint32(len(slots)-1))
	}
	for len(positions) > 0 {
		before := t.count
		done := t.addSimple(ids, e, positions, fresh[len(fresh):cap(fresh)])
		fresh, positions = fresh[:len(fresh)+t.count-before], positions[done:]
		if len(positions) == 0 {
			break
		}
		at := positions[0]
		key := &e.Keys[at]
		s := t.slotFor(key, e.data)
		if s.next == 0 {
			t.count++
			fresh, *s = append(fresh, at), slot{key.low, key.high, uint32(t.count)}
			if key.high >= longBit {
				s.low = t.keep(e.data, key.low)
			}
		}
		ids[at], positions = int32(s.next-1), positions[1:]
		if t.count > t.capacity {
			t.grow()
		}
	}
	return fresh
}

// negatives lists in room the positions of the ids that are, from position from on.
// Inlined, its loop would run out of registers.
//
//go:noinline
func negatives(room, ids []int32, from int) []int32 {
	n := 0
	room = room[:len(ids)-from]
	for i, id := range ids[from:] {
		room[n], n = int32(from+i), n+int(uint32(id)>>31)
	}
	return room[:n]
}

// keep copies a long key to the heap, and returns its span there.
func (t *Table) keep(data []byte, low uint64) uint64 {
	at, n := t.heapUsed, int(low&(1<<lengthBits-1))
	const ahead = 32 << 10
	if int64(at+n)+ahead >= maxHeap {
		panic(vec.Unsupported{Reason: "one table holds more than 8 GiB of different keys; lower --memory-limit, so that they go to disk"})
	}
	t.heapUsed += n
	if t.heapUsed > len(t.heap.Items) {
		t.heap.Grow(t.Budget, t.heapUsed+min(at, ahead))
	}
	mem.RawOf(t.heap.Items).Copy(at, mem.RawOf(data), int(low>>lengthBits), n)
	return uint64(at)<<lengthBits | uint64(n)
}

// extend adds empty slots, up to n in all.
func (t *Table) extend(n int) {
	t.slots.Grow(t.Budget, n)
	t.capacity = capacityOf(len(t.slots.Items))
}

// grow doubles the table in place. Put back line by line, a key lands no further
// from its new home than it was from the old one, so never in a line that is yet
// to be done. That fails for those that went round the end, which wait until last.
func (t *Table) grow() {
	size := len(t.slots.Items)
	t.extend(max(2*size, 8*lineSlots))
	slots := t.slots.Items
	isEmpty := func(s slot) bool { return s.next == 0 }
	front := min(slices.IndexFunc(slots, isEmpty)&^(lineSlots-1)+lineSlots, size)
	waiting := slices.Clone(slots[:front])
	clear(slots[:front])
	var lifted [liftedSlots + 1]slot
	for at := front; at < size; at += liftedSlots {
		lines, n := slots[at:min(at+liftedSlots, size)], 0
		// The keys come in no order that the processor would foresee.
		mem.PrefetchRange(mem.Cast[byte](slots), (size+at+liftedSlots)*slotBytes)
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
