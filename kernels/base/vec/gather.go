package vec

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// Gather returns from[i] for each i in index.
func Gather[T any](a *mem.Arena, from []T, index []int32) []T {
	to := mem.Make[T](a, len(index))
	GatherTo(to, from, index)
	return to
}

// GatherTo is Gather into the front of to.
func GatherTo[T any](to, from []T, index []int32) { arith.Gather(to, from, index, 0) }

// Used marks the positions, all below size, that index holds.
func Used(a *mem.Arena, index []int32, size int) []bool {
	if bulk.Climbs(index, size-1) {
		return mem.Filled(a, size, true)
	}
	used := mem.Zeroed[bool](a, size)
	// A few positions are soon all seen.
	for stretch := range slices.Chunk(index, 8*size+1) {
		for _, i := range stretch {
			used[i] = true
		}
		if Count(used) == size {
			break
		}
	}
	return used
}

// GatherOr is Gather for an index that may hold -1, which gives gap.
func GatherOr[T any](a *mem.Arena, from []T, index []int32, gap T) []T {
	to := mem.Make[T](a, len(index))[:len(index)]
	if len(from) < 2*len(index) {
		// Gaps are often unpredictable; a copy with the gap in front needs no branch.
		shifted := append(append(mem.Make[T](a, len(from)+1)[:0], gap), from...)
		arith.Gather(to, shifted, index, 1)
		return to
	}
	for row, i := range index {
		to[row] = gap
		if i >= 0 {
			to[row] = from[i]
		}
	}
	return to
}

// PerRow turns one result per value of v into one per row; gaps give gap.
func PerRow[T any](a *mem.Arena, v *Vector, perValue []T, gap T) []T {
	switch {
	case v.Index == nil:
		return perValue
	case v.Gaps:
		return GatherOr(a, perValue, v.Index, gap)
	}
	return Gather(a, perValue, v.Index)
}

// Staggered returns a stride for columns of rows values that are stored one after
// another and read side by side. At a power of two they would share one cache set.
func Staggered(rows int) int {
	if rows%256 == 0 {
		return rows + min(rows, 72)
	}
	return rows
}

// Sequence returns from, from+1, ... up to but without to.
func Sequence(a *mem.Arena, from, to int) []int32 {
	sequence := mem.Make[int32](a, to-from)
	for i := range sequence {
		sequence[i] = int32(from + i)
	}
	return sequence
}

// SortedStarts begins a counting sort: it sets next, which is zero, to where the
// rows of each id start. Negative ids get no place.
func SortedStarts[ID uint8 | int32](next []int32, ids []ID) {
	for _, id := range ids {
		if id >= 0 {
			next[id]++
		}
	}
	at := int32(0)
	for id, rows := range next {
		next[id], at = at, at+rows
	}
}

// Take returns the chosen rows of v without moving a value. If gaps is set,
// rows may hold -1 for a null.
func (v *Vector) Take(a *mem.Arena, rows []int32, gaps bool) *Vector {
	taken := *v
	taken.Index, taken.Gaps = rows, gaps
	if v.Index != nil {
		taken.Index, taken.Gaps = PerRow(a, &taken, v.Index, -1), gaps || v.Gaps
	}
	return &taken
}

// Filter is Take for the rows whose flag equals want. Rows are their positions, as Where gives them.
func (v *Vector) Filter(a *mem.Arena, flags []bool, want bool, rows []int32) *Vector {
	if v.Index == nil || 4*len(rows) < len(flags) {
		return v.Take(a, rows, false)
	}
	kept := *v
	kept.Index = arith.Compress(a, v.Index, flags, want)
	return &kept
}

// Slice returns the rows from, up to but without to.
func (v *Vector) Slice(a *mem.Arena, from, to int) *Vector {
	s := *v
	switch {
	case v.Index != nil:
		s.Index = v.Index[from:to]
		return &s
	case v.Layout() == Nested:
		s.Index = Sequence(a, from, to)
		return &s
	case v.Layout() == Text:
		s.Starts, s.Ends = v.Starts[from:to], v.Ends[from:to]
	default:
		s.Data = v.Data[from*Width(v.Type) : to*Width(v.Type)]
	}
	s.Size, s.Shared = to-from, 0
	if v.Null != nil {
		s.Null = v.Null[from:to]
	}
	return &s
}

// NullRows marks the rows that are null. It is nil if none is.
func (v *Vector) NullRows(a *mem.Arena) []bool {
	null := v.Null
	if null != nil {
		null = PerRow(a, v, null, true)
	} else if v.Gaps {
		null = mem.Make[bool](a, len(v.Index))
		arith.Less(null, v.Index, mem.Zeroed[int32](a, len(v.Index)))
	}
	if !Any(null) {
		return nil
	}
	return null
}

// Flat returns the rows of v with no Index. Text stays where it lies.
func (v *Vector) Flat(a *mem.Arena) *Vector {
	if v.Index == nil {
		return v
	}
	flat := &Vector{Type: v.Type, Size: len(v.Index), Null: v.NullRows(a)}
	switch v.Layout() {
	case Text:
		flat.Data, flat.Starts, flat.Ends = v.Data, PerRow(a, v, v.Starts, 0), PerRow(a, v, v.Ends, 0)
	case Fixed:
		flat.Data = gatherFixed(a, v)
	case Nested:
		flat.Nested = toNested(memory.DefaultAllocator, a, v.Type, v)
	}
	return flat
}

func gatherFixed(a *mem.Arena, v *Vector) []byte {
	width := Width(v.Type)
	switch width {
	case 1:
		return gatherAs[uint8](a, v)
	case 2:
		return gatherAs[uint16](a, v)
	case 4:
		return gatherAs[uint32](a, v)
	case 8:
		return gatherAs[uint64](a, v)
	case 16:
		return gatherAs[[2]uint64](a, v)
	}
	data := mem.Zeroed[byte](a, len(v.Index)*width)
	for row, i := range v.Index {
		if i >= 0 {
			copy(data[row*width:], v.Data[int(i)*width:][:width])
		}
	}
	return data
}

func gatherAs[T any](a *mem.Arena, v *Vector) []byte {
	var zero T
	return mem.Cast[byte](PerRow(a, v, Values[T](v), zero))
}

// Map applies convert, which takes and returns vectors with no Index, to the
// rows of v: once per value if values repeat. A fault.Cell error names a row of v.
func (v *Vector) Map(a *mem.Arena, convert func(*Vector) (*Vector, error)) (*Vector, error) {
	if v.Repeats() && v.Size > 0 {
		mapped, err := convert(v.Base())
		if err == nil {
			return mapped.Take(a, v.Index, v.Gaps), nil
		}
		// The value at fault may be one that no row uses.
		if cell := new(fault.Cell); !errors.As(err, &cell) {
			return nil, err
		}
	}
	return convert(v.Flat(a))
}
