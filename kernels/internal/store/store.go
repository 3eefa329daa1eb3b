// Package store keeps values beyond the life of their batch: in a Store by the caller's ids, or in a Dictionary by codes.
package store

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A validity says whether an id has been given a value, and whether that is null.
type validity uint8

const (
	unset validity = iota
	null
	valid
)

// A span is an offset into the heap, above a length of lengthBits.
type span uint64

const lengthBits = 30

func (s span) offset() int { return int(s >> lengthBits) }
func (s span) length() int { return int(s & (1<<lengthBits - 1)) }

// A Store is a column in slabs, written and read at any id.
type Store struct {
	Type   arrow.DataType
	budget *mem.Budget
	layout vec.Layout
	// width is the size of an id's slot, which has the value if it is Fixed, a
	// span if it is Text, and its row among all the chunks if it is Nested.
	width      int
	validities mem.Slab[validity]
	slots      mem.Slab[byte]

	heap mem.Slab[byte]
	// deadBytes is the part of heap that overwritten values have left.
	deadBytes int

	chunks      []*vec.Vector
	chunkStarts []int
	chunkRows   int
}

// New returns an empty store for a column of type t.
func New(budget *mem.Budget, t arrow.DataType) *Store {
	s := &Store{Type: vec.ValueType(t), budget: budget, layout: vec.LayoutOf(t), width: 8}
	if s.layout == vec.Fixed {
		s.width = vec.Width(t)
	}
	return s
}

// Len is one more than the greatest id that there is room for.
func (s *Store) Len() int { return len(s.validities.Items) }

// Grow makes room for the ids below n.
func (s *Store) Grow(n int) {
	s.validities.Grow(s.budget, n)
	s.slots.Grow(s.budget, n*s.width)
}

// Has reports whether id has been set, even to null.
func (s *Store) Has(id int32) bool { return s.validities.Items[id] != unset }

// Claim reports for each of ids, in order, whether it was set already. One that was not is set to null.
func (s *Store) Claim(a *mem.Arena, ids []int32) []bool {
	wasSet := mem.Make[bool](a, len(ids))
	mem.Ahead(s.validities.Items, ids, func(from, to int) {
		validities, wasSet := s.validities.Items, wasSet[from:to]
		for row, id := range ids[from:to] {
			was := validities[id]
			wasSet[row], validities[id] = was != unset, max(was, null)
		}
	})
	return wasSet
}

// TextSize is the number of bytes in the text values held.
func (s *Store) TextSize() int64 { return int64(len(s.heap.Items) - s.deadBytes) }

// Append gives the rows of v the next ids.
func (s *Store) Append(a *mem.Arena, v *vec.Vector) {
	from := s.Len()
	s.Grow(from + v.Rows())
	if s.layout != vec.Fixed {
		s.Set(a, vec.Sequence(a, from, s.Len()), v)
		return
	}
	v = v.Flat(a)
	copy(s.validities.Items[from:], validityOf(a, v))
	copy(s.slots.Items[from*s.width:], v.Data)
}

func validityOf(a *mem.Arena, v *vec.Vector) []validity {
	validities := mem.Filled(a, v.Size, valid)
	for row, isNull := range mem.Cast[validity](v.Null) {
		validities[row] = valid - isNull*(valid-null)
	}
	return validities
}

func scatter[T any](to []T, ids []int32, from []T) {
	from = from[:len(ids)]
	for row, id := range ids {
		to[id] = from[row]
	}
}

// Set stores the rows of v under ids, in order.
func (s *Store) Set(a *mem.Arena, ids []int32, v *vec.Vector) {
	if len(ids) == 0 {
		return
	}
	if s.layout == vec.Nested {
		v = v.Clone(a) // Its array is on the Go heap.
	}
	v = v.Flat(a)
	scatter(s.validities.Items, ids, validityOf(a, v))
	switch {
	case s.layout == vec.Text:
		s.setText(a, ids, v)
	case s.layout == vec.Nested:
		for row, id := range ids {
			s.spans()[id] = span(s.chunkRows + row)
		}
		s.chunks, s.chunkStarts, s.chunkRows = append(s.chunks, &vec.Vector{Type: v.Type, Size: v.Size, Nested: v.Nested}), append(s.chunkStarts, s.chunkRows), s.chunkRows+v.Size
		s.budget.Charge(int64(v.Nested.Data().SizeInBytes()))
	case s.width == 8:
		scatter(mem.Cast[uint64](s.slots.Items), ids, vec.Values[uint64](v))
	case s.width == 4:
		scatter(mem.Cast[uint32](s.slots.Items), ids, vec.Values[uint32](v))
	default:
		for row, id := range ids {
			copy(s.slots.Items[int(id)*s.width:], v.Data[row*s.width:][:s.width])
		}
	}
}

func (s *Store) spans() []span { return mem.Cast[span](s.slots.Items) }

func (s *Store) setText(a *mem.Arena, ids []int32, v *vec.Vector) {
	at, spans := len(s.heap.Items), s.spans()
	s.heap.Grow(s.budget, at+v.TextSize()+1)
	s.heap.Items = s.heap.Items[:len(s.heap.Items)-1]
	mem.Ahead(spans, ids, func(from, to int) {
		end, replaced := copyTexts(mem.RawOf(s.heap.Items), at, spans, ids[:to], v, from)
		at, s.deadBytes = end, s.deadBytes+replaced
	})
	if s.deadBytes > max(at/2, 8*len(spans), 64<<10) {
		s.compact(a)
	}
}

// copyTexts puts the values of v, from row on, in heap from position at. It returns where
// they end, and the bytes of those that they replace. Inlined, its loop would run out of registers.
//
//go:noinline
func copyTexts(heap mem.Raw, at int, spans []span, ids []int32, v *vec.Vector, row int) (end, replaced int) {
	from, starts, ends := mem.RawOf(v.Data), v.Starts[:len(ids)], v.Ends[:len(ids)]
	for ; row < len(ids); row++ {
		id, n := ids[row], int(ends[row]-starts[row])
		heap.Copy(at, from, int(starts[row]), n)
		replaced += spans[id].length()
		spans[id], at = span(at)<<lengthBits|span(n), at+n
	}
	return at, replaced
}

func (s *Store) compact(a *mem.Arena) {
	old, spans := s.heap, s.spans()
	size := len(old.Items) - s.deadBytes
	s.heap, s.deadBytes = mem.Slab[byte]{}, 0
	s.heap.Grow(s.budget, size+1)
	s.heap.Items = s.heap.Items[:size]
	const atOnce = 8192
	at := 0
	for some := range slices.Chunk(spans, atOnce) {
		scratch := a.Child()
		gatherTexts(scratch, s.heap.Items[at:], old.Items, some)
		scratch.Release()
		for i, value := range some {
			some[i], at = span(at)<<lengthBits|span(value.length()), at+value.length()
		}
	}
	old.Free()
}

// Bytes returns the value of id, which is Text or Fixed, until the next Set.
func (s *Store) Bytes(id int32) []byte {
	if s.layout == vec.Fixed {
		return s.slots.Items[int(id)*s.width:][:s.width]
	}
	value := s.spans()[id]
	return s.heap.Items[value.offset():][:value.length()]
}

// chunkOf returns the chunk that holds a Nested id, and its row there.
func (s *Store) chunkOf(id int32) (chunk, row int) {
	at := int(s.spans()[id])
	chunk, exact := slices.BinarySearch(s.chunkStarts, at)
	if !exact {
		chunk--
	}
	return chunk, at - s.chunkStarts[chunk]
}

// Take copies the values of ids to a vector with no Index; unset ones are null.
// Goroutines may call it side by side.
func (s *Store) Take(a *mem.Arena, ids []int32) (*vec.Vector, error) {
	validities := vec.Gather(a, s.validities.Items, ids)
	nulls := mem.Zeroed[bool](a, len(ids))
	if bytes.Count(mem.Cast[byte](validities), []byte{byte(valid)}) < len(ids) {
		for row, state := range validities {
			nulls[row] = state != valid
		}
	}
	var v *vec.Vector
	switch s.layout {
	case vec.Fixed:
		v = (&vec.Vector{Type: s.Type, Size: s.Len(), Data: s.slots.Items, Index: ids[:len(ids):len(ids)]}).Flat(a)
	case vec.Text:
		v = s.takeText(a, ids)
	default:
		return s.takeNested(a, ids, nulls)
	}
	if vec.Any(nulls) {
		v.Null = nulls
	}
	return v, nil
}

func (s *Store) takeText(a *mem.Arena, ids []int32) *vec.Vector {
	spans, offsets, size := vec.Gather(a, s.spans(), ids), mem.Zeroed[int32](a, len(ids)+1), 0
	for row, value := range spans {
		size += value.length()
		offsets[row+1] = int32(size)
	}
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	data := mem.Make[byte](a, size)
	if size > 0 {
		gatherTexts(a, data, s.heap.Items, spans)
	}
	return &vec.Vector{Type: s.Type, Size: len(ids), Data: data, Starts: offsets[:len(ids)], Ends: offsets[1:]}
}

// gatherTexts copies spans of heap to data, end to end.
func gatherTexts(a *mem.Arena, data, heap []byte, spans []span) {
	// A copy takes copyBytes at least, which may reach into a second line.
	const lineBytes, copyBytes = 64, 32
	lines := mem.Make[int32](a, 2*len(spans))
	for row, value := range spans {
		lines[2*row], lines[2*row+1] = int32(value.offset()/lineBytes), int32((value.offset()+copyBytes-1)/lineBytes)
	}
	done := 0
	mem.Ahead(mem.Cast[[lineBytes]byte](heap), lines, func(first, end int) {
		to, from, at := mem.RawOf(data), mem.RawOf(heap), done
		for _, value := range spans[first/2 : end/2] {
			to.Copy(at, from, value.offset(), value.length())
			at += value.length()
		}
		done = at
	})
}

// takeNested takes the rows from each chunk, and then puts them in order.
func (s *Store) takeNested(a *mem.Arena, ids []int32, nulls []bool) (*vec.Vector, error) {
	wanted := vec.Where(a, nulls, false)
	slices.SortFunc(wanted, func(i, j int32) int { return int(s.spans()[ids[i]]) - int(s.spans()[ids[j]]) })
	parts := []*vec.Vector{vec.Nulls(a, s.Type, 0)}
	index, rows := mem.Filled[int32](a, len(ids), -1), mem.Make[int32](a, len(wanted))
	for from, to := 0, 0; from < len(wanted); from = to {
		chunk, _ := s.chunkOf(ids[wanted[from]])
		for ; to < len(wanted); to++ {
			next, row := s.chunkOf(ids[wanted[to]])
			if next != chunk {
				break
			}
			index[wanted[to]], rows[to] = int32(to), int32(row)
		}
		parts = append(parts, s.chunks[chunk].Take(a, rows[from:to], false))
	}
	all, err := vec.Concat(a, parts...)
	if err != nil {
		return nil, err
	}
	return all.Take(a, index, true).Flat(a), nil
}

// Budget is what the store is charged to.
func (s *Store) Budget() *mem.Budget { return s.budget }
