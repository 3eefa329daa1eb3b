package parquet

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// mostDirectSlots still fit in the second cache.
	mostDirectSlots = 64 << 10
	// The direct maps of a file may take one part in directShare of the memory limit.
	directShare = 32
	// A map has at most directSpread slots for each value that it is asked for.
	directSpread = 8
)

// A directMap has the dictionary ids of integers that lie close together,
// so that they need no hashing. It has no effect on the file.
type directMap struct {
	// ids has the id of first and of each integer after it, or -1.
	first int64
	ids   []int32
}

// cover extends m to the integers from least to greatest, unless that takes more than most slots.
func (m *directMap) cover(least, greatest int64, most int) bool {
	if len(m.ids) > 0 {
		least, greatest = min(least, m.first), max(greatest, m.first+int64(len(m.ids)-1))
	} else {
		m.first = least
	}
	span := uint64(greatest - least)
	if span < uint64(len(m.ids)) {
		return true
	}
	if span >= uint64(most) {
		return false
	}
	old, shift := m.ids, int(m.first-least)
	m.first, m.ids = least, slices.Grow(old, int(span)+1-len(old))[:span+1]
	copy(m.ids[shift:], old)
	for _, fresh := range [][]int32{m.ids[:shift], m.ids[shift+len(old):]} {
		for i := range fresh {
			fresh[i] = -1
		}
	}
	return true
}

// mapDirectly sets the id of each of values, and calls intern for the positions
// of those that m lacks. It does nothing if they lie too far apart for most slots.
func mapDirectly[T int32 | int64](a *mem.Arena, m *directMap, most int, ids []int32, values []T, intern func(positions []int32) []int32) bool {
	if lookUp(ids, m.ids, values, m.first) {
		return true
	}
	least, greatest := bulk.Extremes(values)
	if !m.cover(int64(least), int64(greatest), most) {
		return false
	}
	known, first := m.ids, T(m.first)
	lookUp(ids, known, values, m.first)
	const claimed = -2
	missing := mem.Make[int32](a, len(values))[:0]
	for i, id := range ids {
		if id < 0 && known[values[i]-first] != claimed {
			known[values[i]-first], missing = claimed, append(missing, int32(i))
		}
	}
	for i, id := range intern(missing) {
		known[values[missing[i]]-first] = id
	}
	lookUp(ids, known, values, m.first)
	return true
}

// lookUp reports whether all values have an id. It gives up at one that lies outside known.
func lookUp[T int32 | int64](ids, known []int32, values []T, first int64) bool {
	at, all, size := 0, int32(0), uint64(len(known))
	for ; at+8 <= len(values); at += 4 {
		to, from := mem.Eight(ids, at), mem.Eight(values, at)
		i, j, k, l := uint64(int64(from[0])-first), uint64(int64(from[1])-first), uint64(int64(from[2])-first), uint64(int64(from[3])-first)
		if i >= size || j >= size || k >= size || l >= size {
			return false
		}
		w, x, y, z := known[i], known[j], known[k], known[l]
		to[0], to[1], to[2], to[3], all = w, x, y, z, all|w|x|y|z
	}
	for ; at < len(values); at++ {
		i := uint64(int64(values[at]) - first)
		if i >= size {
			return false
		}
		ids[at], all = known[i], all|known[i]
	}
	return all >= 0
}
