package keys

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// Keys are looked up a block at a time, and then the new ones are added, while
	// their slots are still in cache. Blocks start small, as most keys are new then.
	firstBlock, largestBlock = 32, 1024
	// cachedSlots is the size up to which a table is taken to be in cache. It is
	// kept emptier there, since a collision then costs more than a miss.
	cachedSlots = 1 << 15
	// nearSlots stay in the first cache, where that holds even more.
	nearSlots = 1 << 11
	// lineSlots fill a cache line.
	lineSlots, slotBytes = 4, 16
	// liftedSlots are moved together when a table grows.
	liftedSlots = mem.PrefetchBytes / slotBytes
)

// A slot holds a key as Key does, with a long key's span in the table's heap.
type slot struct {
	low  uint64
	high uint32
	// next is the key's id plus one; 0 marks an empty slot.
	next uint32
}

// A Table gives each different key an id, counting from 0 in first-seen order.
// The zero value is an empty table on the Go heap.
type Table struct {
	// Budget, if set before the first use, is charged for the table.
	Budget *mem.Budget
	slots  mem.Slab[slot]
	// heap has the long keys, in its first heapUsed bytes.
	heap     mem.Slab[byte]
	heapUsed int
	// The table grows when count passes capacity.
	count, capacity int
	// mostlyNew is set if most keys of the last block were. Looking the next ones up first would then be wasted.
	mostlyNew bool
}

// Len is the number of keys.
func (t *Table) Len() int { return t.count }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots.Items)
	t.count, t.heapUsed = 0, 0
}

// Free empties the table and returns its memory.
func (t *Table) Free() {
	t.slots.Free()
	t.heap.Free()
	t.count, t.capacity, t.heapUsed = 0, 0, 0
}

// Intern returns the id of each key, and the positions of those that were new.
//
//	keys x, y, x, z  in a table that holds y  give  ids 1, 0, 1, 2  and fresh 0, 3
func (t *Table) Intern(a *mem.Arena, e Encoded) (ids, fresh []int32) {
	ids, fresh = mem.Make[int32](a, len(e.Keys)), mem.Make[int32](a, len(e.Keys))[:0]
	return ids, t.intern(e, 0, ids, fresh)
}

// intern looks up the keys from position from up to len(ids).
func (t *Table) intern(e Encoded, from int, ids, fresh []int32) []int32 {
	if t.slots.Items == nil {
		t.grow()
	}
	t.prefetchFirst(e.Keys[from:])
	for size := min(max(t.count, from, firstBlock), largestBlock); from < len(ids); size = min(2*size, largestBlock) {
		to, before, room := min(from+size, len(ids)), t.count, fresh[len(fresh):]
		if t.mostlyNew {
			if size == largestBlock {
				to = len(ids) // Each block would start by waiting for its first lines.
			}
			room = room[:to-from]
			for i := range room {
				room[i] = int32(from + i)
			}
			fresh = t.add(ids, e, room, fresh)
		} else if !t.lookUp(ids[from:to], e.Keys[from:], e.data) {
			fresh = t.add(ids, e, negatives(room, ids[:to], from), fresh)
		}
		t.mostlyNew, from = t.count-before > (to-from)*2/3, to
	}
	return fresh
}

// prefetchFirst loads the home lines of the keys that come before the lead of a loop.
func (t *Table) prefetchFirst(keys []Key) {
	if slots := t.slots.Items; len(slots) > cachedSlots {
		mem.Prefetch(slots, keys, 0, mem.LeadRows, uint32(len(slots)-1))
	}
}

// probe returns a key's place at each try. It uses up the slots of its home
// line, which lookUp sees at once, before it goes on to the next.
func probe(hash, try uint32) uint32 { return (hash + try&^(lineSlots-1)) ^ try&(lineSlots-1) }

// slotFor returns the slot that holds key, or else the empty one that it would take.
func (t *Table) slotFor(key *Key, data []byte) *slot {
	slots := t.slots.Items
	mask := uint32(len(slots) - 1)
	for try := uint32(0); ; try++ {
		s := &slots[probe(key.hash, try)&mask]
		if s.next == 0 || s.high == key.high &&
			(key.high < longBit && s.low == key.low || key.high >= longBit && string(span(t.heap.Items, s.low)) == string(span(data, key.low))) {
			return s
		}
	}
}

func span(data []byte, low uint64) []byte { return data[low>>lengthBits:][:low&(1<<lengthBits-1)] }

func capacityOf(slots int) int {
	switch {
	case slots <= nearSlots:
		return slots / 8
	case slots <= cachedSlots:
		return slots / 4
	}
	return slots / 8 * 5
}

// Reserve gives the table room for n keys in all. That spares an empty one its growing.
func (t *Table) Reserve(n int) {
	if t.count == 0 {
		t.extend(slotsFor(n))
	}
	for t.capacity < n {
		t.grow()
	}
}

// ReservedBytes is the size of a table with room for n short keys.
func ReservedBytes(n int) int64 { return slotBytes * int64(slotsFor(n)) }

func slotsFor(n int) int {
	slots := 8 * lineSlots
	for capacityOf(slots) < n {
		slots *= 2
	}
	return slots
}

// Growth is the number of bytes that the table will take on if it gets n more keys.
// It is more than any budget if one more batch of long keys might not fit.
func (t *Table) Growth(n int) int64 {
	if int64(t.heapUsed) >= maxHeap-vec.MaxText {
		return 1 << 50
	}
	if t.count+n > t.capacity {
		return ReservedBytes(t.count + n) // Where a slab cannot grow in place, the old one lives on for a moment.
	}
	return 0
}

// Find returns the id of each key, or -1. Goroutines may call it side by side.
func (t *Table) Find(a *mem.Arena, e Encoded) []int32 {
	if t.count == 0 {
		return mem.Filled[int32](a, len(e.Keys), -1)
	}
	ids := mem.Make[int32](a, len(e.Keys))
	var room [largestBlock]int32
	var next [largestBlock]uint32
	t.prefetchFirst(e.Keys)
	for from := 0; from < len(ids); from += largestBlock {
		to := min(from+largestBlock, len(ids))
		if t.lookUp(ids[from:to], e.Keys[from:], e.data) {
			continue
		}
		left := t.inDoubt(negatives(room[:], ids[:to], from), next[:], ids, e.Keys)
		mem.Prefetch(t.slots.Items, next[:], 0, len(left), uint32(len(t.slots.Items)-1))
		for _, i := range left {
			ids[i] = int32(t.slotFor(&e.Keys[i], e.data).next) - 1
		}
	}
	return ids
}

// inDoubt keeps those of the positions that lookUp has missed whose keys may still be in the table, and
// sets next to a slot of the line after each one's home. No key goes past a line that has an empty slot.
func (t *Table) inDoubt(missed []int32, next []uint32, ids []int32, keys []Key) []int32 {
	slots, n := t.slots.Items, 0
	for _, i := range missed {
		home := keys[i].hash & uint32(len(slots)-lineSlots)
		line := (*[lineSlots]slot)(slots[home:])
		hasRoom := ((line[0].next - 1) | (line[1].next - 1) | (line[2].next - 1) | (line[3].next - 1)) >> 31
		missed[n], next[n] = i, home+lineSlots
		n += int(hasRoom&uint32(ids[i])&1 ^ 1) // Of -1 and unsure, only the first is odd.
	}
	return missed[:n]
}

// A Reverse looks the keys of a table up by id, while the table is unchanged.
type Reverse struct {
	table *Table
	slots mem.Slab[uint32]
}

// Reverse returns the way back from ids, which the caller frees.
func (t *Table) Reverse() *Reverse {
	r := &Reverse{table: t}
	r.slots.Grow(t.Budget, t.count)
	for at, s := range t.slots.Items {
		if s.next != 0 {
			r.slots.Items[s.next-1] = uint32(at)
		}
	}
	return r
}

// Keys returns the keys that have ids.
func (r *Reverse) Keys(a *mem.Arena, ids []int32) Encoded {
	keys, slots := mem.Make[Key](a, len(ids)), mem.Cast[Key](r.table.slots.Items)
	for i, id := range ids {
		keys[i] = slots[r.slots.Items[id]]
	}
	return Encoded{hashed(keys), r.table.heap.Items}
}

// Free returns the memory of r.
func (r *Reverse) Free() { r.slots.Free() }
