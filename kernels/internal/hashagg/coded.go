package hashagg

import (
	"bytes"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Keys that a keys.Coder serves are hashed only when they first come. Arrays by
// code then remember their partition and their group. The table of keys still has
// them all, so coded batches mix with others, and the coder changes only the speed.

// cachedCells have state that mostly stays in cache.
const cachedCells = 1 << 17

// code sets the codes of p, if it has them and they are too many to be reduced.
// Reducing changes how floats round, so it must not depend on the coder.
func (w *worker) code(p *prepared) bool {
	if !w.hadManyKeys || w.coder == nil {
		return false
	}
	codes := w.coder.Codes(p.batch.Arena, p.by, &w.dictionaries)
	if codes != nil && keys.MoreThan(codes, len(codes)/rowsPerReducedCell) {
		p.codes = codes
	}
	return p.codes != nil
}

// lanesOfCodes returns the partition of each row of a coded batch.
func (t *Table) lanesOfCodes(p *prepared) []uint8 {
	a := p.batch.Arena
	t.laneMu.RLock()
	lanes := vec.Gather(a, t.laneOf, p.codes)
	t.laneMu.RUnlock()
	if bytes.IndexByte(lanes, 0) >= 0 {
		missing := zeros(a, lanes)
		unknown := keys.Encode(a, spool.Take(a, p.by, missing)...)
		t.laneMu.Lock()
		for i, key := range unknown.Keys {
			lane := uint8(key.Lane(t.partitions) + 1)
			lanes[missing[i]], t.laneOf[p.codes[missing[i]]] = lane, lane
		}
		t.laneMu.Unlock()
	}
	for at, words := 0, mem.RawOf(lanes); at < len(lanes); at += 8 {
		words.SetWord(at, words.Word(at)-0x0101010101010101) // Only the slack can borrow.
	}
	return lanes
}

// zeros returns the positions of the values that are.
func zeros[T uint8 | int32](a *mem.Arena, values []T) []int32 {
	positions, n := mem.Make[int32](a, len(values)), 0
	for i, value := range values {
		positions[n] = int32(i)
		if value == 0 {
			n++
		}
	}
	return positions[:n]
}

// encoded returns m with keys in place of codes.
func (m message) encoded(a *mem.Arena) message {
	if m.codes != nil {
		m.keys, m.codes = keys.Encode(a, spool.Take(a, m.by, m.first)...), nil
	}
	return m
}

// internCodes is intern for a coded message.
func (p *partition) internCodes(a *mem.Arena, m message) []int32 {
	groupOf := p.table.groupOf()
	groups := vec.Gather(a, groupOf, m.codes)
	if least, _ := bulk.Extremes(groups); least == 0 {
		missing, unknown := zeros(a, groups), m
		unknown.first = vec.Gather(a, m.first, missing)
		for i, group := range p.intern(a, unknown.encoded(a)) {
			groups[missing[i]], groupOf[m.codes[missing[i]]] = group+1, group+1
		}
	}
	bulk.Add(groups, groups, -1)
	return groups
}
