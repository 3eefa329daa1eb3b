package keys

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A List is a Table that also gives back the values that its keys were made of,
// so that nobody need store them a second time.
type List struct {
	table Table
	// lows and highs are those of the slots, by id.
	lows  mem.Slab[uint64]
	highs mem.Slab[uint32]
}

// NewList returns an empty list that is charged to budget.
func NewList(budget *mem.Budget) *List { return &List{table: Table{Budget: budget}} }

// Len is the number of keys.
func (l *List) Len() int { return len(l.lows.Items) }

// TextSize is the number of bytes in the long keys.
func (l *List) TextSize() int64 { return int64(l.table.heapUsed) }

// Growth is that of Table.
func (l *List) Growth(n int) int64 { return l.table.Growth(n) }

// Seal frees what only Intern needs.
func (l *List) Seal() { l.table.slots.Free() }

// Intern is that of Table.
func (l *List) Intern(a *mem.Arena, e Encoded) (ids, fresh []int32) {
	from, at := l.Len(), uint64(l.table.heapUsed)
	ids, fresh = l.table.Intern(a, e)
	l.lows.Grow(l.table.Budget, from+len(fresh))
	l.highs.Grow(l.table.Budget, from+len(fresh))
	lows, highs := l.lows.Items[from:][:len(fresh)], l.highs.Items[from:][:len(fresh)]
	for k, i := range fresh {
		low, high := e.Keys[i].low, e.Keys[i].high
		if n := low & (1<<lengthBits - 1); high >= longBit {
			low, at = at<<lengthBits|n, at+n // The heap has them in this order.
		}
		lows[k], highs[k] = low, high
	}
	return ids, fresh
}

// Values undoes Encode for the keys of ids, which were made of one or more columns of types.
// Floats come back canonical. Goroutines may call it side by side.
func (l *List) Values(a *mem.Arena, ids []int32, types []arrow.DataType) []*vec.Vector {
	return Columns(a, l.Joined(a, ids, types), types)
}

// Columns is the second half of Values. It takes any rows of what Joined gave, with no Index.
func Columns(a *mem.Arena, joined *vec.Vector, types []arrow.DataType) []*vec.Vector {
	if isJoined(types[0], len(types)) {
		return unjoin(a, joined, types)
	}
	return []*vec.Vector{joined}
}

// Joined is the first half of Values: the keys as one vector, which is cheaper to move
// than their columns. Its text may lie in the list, until that changes.
func (l *List) Joined(a *mem.Arena, ids []int32, types []arrow.DataType) *vec.Vector {
	lows, highs := vec.Gather(a, l.lows.Items, ids), vec.Gather(a, l.highs.Items, ids)
	if isJoined(types[0], len(types)) {
		return l.texts(a, lows, highs)
	}
	var v *vec.Vector
	if vec.LayoutOf(types[0]) == vec.Text {
		v = l.texts(a, lows, highs)
	} else {
		v = &vec.Vector{Size: len(ids), Data: narrowWords(lows, vec.Width(types[0]))}
	}
	null := mem.Make[bool](a, len(ids))
	for row, high := range highs {
		null[row] = high == nullHigh
	}
	v.Type = types[0]
	if vec.Any(null) {
		v.Null = null
	}
	return v
}

// narrowWords packs the low width bytes of each word, in place.
func narrowWords(words []uint64, width int) []byte {
	data := mem.Cast[byte](words)
	for row := 0; width < 8 && row < len(words); row++ {
		// What spills over lands on words that have been read.
		mem.RawOf(data).SetWord(row*width, words[row])
	}
	return data[:len(words)*width]
}

func lengthOf(low uint64, high uint32) int {
	if high >= longBit {
		return int(low & (1<<lengthBits - 1))
	}
	if high == nullHigh {
		return 0
	}
	return int(min(high>>24-1, fullBytes))
}

// texts returns the bytes of keys.
func (l *List) texts(a *mem.Arena, lows []uint64, highs []uint32) *vec.Vector {
	offsets, size := mem.Make[int32](a, len(lows)+1), 0
	offsets[0] = 0
	// Long keys that came one after another lie end to end in the heap, and need no copy.
	var first, apart uint64
	if len(lows) > 0 {
		first = lows[0] >> lengthBits
	}
	for row, low := range lows {
		apart |= low>>lengthBits ^ (first + uint64(size)) | uint64(^highs[row]&longBit)
		size += lengthOf(low, highs[row])
		offsets[row+1] = int32(size)
	}
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	v := &vec.Vector{Type: arrow.BinaryTypes.Binary, Size: len(lows), Starts: offsets[:len(lows)], Ends: offsets[1:]}
	if apart == 0 && size > 0 {
		v.Data = l.table.heap.Items[first:][:size]
		return v
	}
	v.Data = mem.Make[byte](a, size)
	to, heap := mem.RawOf(v.Data), mem.RawOf(l.table.heap.Items)
	for row, low := range lows {
		if at := int(offsets[row]); highs[row] >= longBit {
			to.Copy(at, heap, int(low>>lengthBits), int(offsets[row+1])-at)
		} else {
			to.SetWord(at, low)
			to.SetWord(at+8, uint64(highs[row]))
		}
	}
	return v
}
