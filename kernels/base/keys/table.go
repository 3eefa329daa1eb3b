package keys

import (
	"math"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// blockKeys are looked up between two checks for room.
	blockKeys = 256
	// cachedSlots is the size up to which a table is taken to be in cache. It is
	// kept emptier there, since a collision then costs more than a miss.
	cachedSlots = 1 << 15
	// nearSlots stay in the first cache from one batch to the next; more are prefetched.
	nearSlots = 1 << 12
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
	heap   mem.Slab[byte]
	count  int
}

// Len is the number of keys.
func (t *Table) Len() int { return t.count }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots.Items)
	t.heap.Reset()
	t.count = 0
}

// Free empties the table and returns its memory.
func (t *Table) Free() {
	t.slots.Free()
	t.heap.Free()
	t.count = 0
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
	if slots := t.slots.Items; len(slots) > nearSlots {
		mem.Prefetch(slots, e.Keys, from, uint32(len(slots)-1))
		mem.Prefetch(slots, e.Keys, from+mem.PrefetchRows, uint32(len(slots)-1))
	}
	for from < len(ids) {
		block := e.Keys[from:min(from+blockKeys, len(ids))]
		for t.count+len(block) > capacity(len(t.slots.Items)) {
			t.grow()
		}
		if slots := t.slots.Items; len(slots) > nearSlots {
			block = block[:min(len(block), mem.PrefetchRows)]
			mem.Prefetch(slots, e.Keys, from+2*len(block), uint32(len(slots)-1))
			if next := e.Keys[from+len(block):]; len(t.heap.Items) > mem.CachedBytes {
				t.prefetchText(next[:min(len(next), len(block))])
			}
		}
		out := ids[from:][:len(block)]
		for i := t.findKnown(block, e.data, out); i < len(block); i += 1 + t.findKnown(block[i+1:], e.data, out[i+1:]) {
			s := t.slotFor(&block[i], e.data)
			if s.next == 0 {
				t.add(s, &block[i], e.data)
				fresh = append(fresh, int32(from+i))
			}
			out[i] = int32(s.next - 1)
		}
		from += len(block)
	}
	return fresh
}

// probe returns a key's place at each try. It uses up the four slots of one
// cache line, which has been prefetched, before it goes on to the next.
func probe(hash, try uint32) uint32 { return (hash + try&^3) ^ try&3 }

// findKnown gives ids to keys while they are known and at most medium, and returns
// how many it did. It calls nothing, so that its loop stays in registers.
func (t *Table) findKnown(keys []Key, data []byte, ids []int32) int {
	slots, heap, text := t.slots.Items, mem.RawOf(t.heap.Items), mem.RawOf(data)
	mask := uint32(len(slots) - 1)
	ids = ids[:len(keys)]
	for i := range keys {
		key := &keys[i]
		s := &slots[key.hash&mask]
		for try := uint32(1); s.high != key.high || s.low != key.low && key.high < longBit; try++ {
			if s.next == 0 {
				return i
			}
			s = &slots[probe(key.hash, try)&mask]
		}
		if key.high >= longBit {
			n := int(key.low & (1<<lengthBits - 1))
			if n > mediumBytes || (key.low^s.low)&(1<<lengthBits-1) != 0 {
				return i
			}
			a, b, c, d := mediumWords(text, int(key.low>>lengthBits), n)
			e, f, g, h := mediumWords(heap, int(s.low>>lengthBits), n)
			if (a^e)|(b^f)|(c^g)|(d^h) != 0 {
				return i
			}
		}
		if ids[i] = int32(s.next - 1); s.next == 0 {
			return i
		}
	}
	return len(keys)
}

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

func (t *Table) add(s *slot, key *Key, data []byte) {
	t.count++
	*s = slot{key.low, key.high, uint32(t.count)}
	if key.high >= longBit {
		text := span(data, key.low)
		s.low = uint64(len(t.heap.Items))<<lengthBits | uint64(len(text))
		t.heap.Append(t.Budget, text...)
	}
}

func span(data []byte, low uint64) []byte { return data[low>>lengthBits:][:low&(1<<lengthBits-1)] }

// prefetchText starts loading the long keys that the slots of keys point to.
func (t *Table) prefetchText(keys []Key) {
	const lineBytes = 64
	slots := t.slots.Items
	mask, n := uint32(len(slots)-1), 0
	var lines [2 * mem.PrefetchRows]uint32
	for i := range keys {
		s := &slots[keys[i].hash&mask]
		for try := uint32(1); s.high != keys[i].high && s.next != 0; try++ {
			s = &slots[probe(keys[i].hash, try)&mask]
		}
		if s.high >= longBit {
			start := s.low >> lengthBits
			lines[n], lines[n+1] = uint32(start/lineBytes), uint32((start+s.low&(1<<lengthBits-1)-1)/lineBytes)
			n += 2
		}
	}
	for from := 0; from < n; from += mem.PrefetchRows {
		mem.Prefetch(mem.Cast[[lineBytes]byte](t.heap.Items), lines[:n], from, math.MaxUint32)
	}
}

func capacity(slots int) int {
	if slots <= cachedSlots {
		return slots / 4
	}
	return slots / 8 * 5
}

// Growth is the number of bytes that the table will take on if it gets n more keys.
func (t *Table) Growth(n int) int64 {
	if slots := len(t.slots.Items); t.count+n > capacity(slots) {
		return int64(2 * slots * 16)
	}
	return 0
}

func (t *Table) grow() {
	old := t.slots
	t.slots = mem.Slab[slot]{}
	t.slots.Grow(t.Budget, max(2*len(old.Items), 16))
	slots := t.slots.Items
	mask := uint32(len(slots) - 1)
	for _, s := range old.Items {
		if s.next == 0 {
			continue
		}
		hash, try := s.key().hash, uint32(0)
		for slots[probe(hash, try)&mask].next != 0 {
			try++
		}
		slots[probe(hash, try)&mask] = s
	}
	old.Free()
}

func (s slot) key() Key {
	if s.high < longBit {
		return shortKey(s.low, s.high)
	}
	return Key{s.low, s.high, s.high}
}

// Find returns the id of each key, or -1. Goroutines may call it side by side.
func (t *Table) Find(a *mem.Arena, e Encoded) []int32 {
	ids := mem.Make[int32](a, len(e.Keys))
	for i := range e.Keys {
		if ids[i] = -1; t.count > 0 {
			ids[i] = int32(t.slotFor(&e.Keys[i], e.data).next) - 1
		}
	}
	return ids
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
	keys := mem.Make[Key](a, len(ids))
	for i, id := range ids {
		keys[i] = r.table.slots.Items[r.slots.Items[id]].key()
	}
	return Encoded{keys, r.table.heap.Items}
}

// Free returns the memory of r.
func (r *Reverse) Free() { r.slots.Free() }
