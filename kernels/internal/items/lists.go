// Package items takes apart the cells that hold several values: separated
// text, lists and maps.
package items

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Lists are the items of some rows, end to end. Every row has a slot at least:
// that of a null or an empty list is vacant, and holds a null.
type Lists struct {
	// Items is one vector, or the keys and the values of maps.
	Items []*vec.Vector
	// Offsets has where the slots of each row start, and then their number.
	Offsets []int32
	// vacant marks the slots that hold no item. It may be nil if none is.
	vacant []bool
}

// Len is the number of slots of a row.
func (l *Lists) Len(row int) int32 { return l.Offsets[row+1] - l.Offsets[row] }

// Count is the number of items of a row.
func (l *Lists) Count(row int) int32 {
	if l.isVacant(int(l.Offsets[row])) {
		return 0
	}
	return l.Len(row)
}

func (l *Lists) isVacant(slot int) bool { return l.vacant != nil && l.vacant[slot] }

func (l *Lists) slots() int { return int(l.Offsets[len(l.Offsets)-1]) }

// Parents returns the row of each slot.
func (l *Lists) Parents(a *mem.Arena) []int32 {
	const atOnce = 8 // Most rows have no more, so the loop is seldom mispredicted.
	parents := mem.Make[int32](a, l.slots())
	out, at := mem.RawOf(mem.Cast[byte](parents)), 0
	for row, end := range l.Offsets[1:] {
		for twice := uint64(row) * (1<<32 + 1); at < int(end); at += atOnce {
			out.SetWord(4*at, twice)
			out.SetWord(4*at+8, twice)
			out.SetWord(4*at+16, twice)
			out.SetWord(4*at+24, twice)
		}
		at = int(end)
	}
	return parents
}

// Pad adds vacant slots to each row, up to offsets.
func (l *Lists) Pad(a *mem.Arena, offsets []int32) {
	old := l.Offsets
	l.Offsets = offsets
	index := mem.Filled[int32](a, l.slots(), -1)
	for row, start := range old[:len(old)-1] {
		for slot := start; slot < old[row+1]; slot++ {
			index[offsets[row]+slot-start] = slot
		}
	}
	if l.vacant == nil {
		l.vacant = mem.Zeroed[bool](a, int(old[len(old)-1]))
	}
	l.vacant = vec.GatherOr(a, l.vacant, index, true)
	for i, col := range l.Items {
		l.Items[i] = col.Take(a, index, true)
	}
}

// Trim removes the white space around items of text.
func (l *Lists) Trim(a *mem.Arena) {
	for i, col := range l.Items {
		if col.Layout() != vec.Text || col.Size == 0 {
			continue
		}
		trimmed := *col
		trimmed.Starts, trimmed.Ends, trimmed.Shared = mem.Clone(a, col.Starts), mem.Clone(a, col.Ends), 0
		for at := range col.Size {
			if text := col.Text(at); len(text) > 0 && (mayBeSpace(text[0]) || mayBeSpace(text[len(text)-1])) {
				// What was cut from the front shows in the capacity.
				if inner := bytes.TrimSpace(text); len(inner) > 0 {
					trimmed.Starts[at] += int32(cap(text) - cap(inner))
					trimmed.Ends[at] = trimmed.Starts[at] + int32(len(inner))
				} else {
					trimmed.Ends[at] = trimmed.Starts[at]
				}
			}
		}
		l.Items[i] = &trimmed
	}
}

func mayBeSpace(c byte) bool { return int8(c) <= ' ' }

// NotEmpty returns the slots in which any of lists has an item that is not empty text.
func NotEmpty(a *mem.Arena, lists []*Lists) []int32 {
	filled := mem.Zeroed[bool](a, lists[0].slots())
	for _, l := range lists {
		isText := len(l.Items) == 1 && l.Items[0].Layout() == vec.Text
		var text *vec.Vector
		if isText {
			text = l.Items[0].Flat(a)
		}
		for slot := range filled {
			if !l.isVacant(slot) && (!isText || text.Starts[slot] < text.Ends[slot] || text.Null != nil && text.Null[slot]) {
				filled[slot] = true
			}
		}
	}
	return vec.Where(a, filled, true)
}

// Positions numbers the slots of each row from 1; those vacant in all lists are null.
func Positions(a *mem.Arena, lists []*Lists, parents []int32) *vec.Vector {
	positions := mem.Make[int64](a, len(parents))
	for slot, row := range parents {
		positions[slot] = int64(slot) - int64(lists[0].Offsets[row]) + 1
	}
	null := lists[0].vacant
	for _, l := range lists[1:] {
		null = arith.And(a, null, l.vacant)
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, positions, null)
}

// Storage returns the array of a Nested vector, without any extension type.
func Storage(v *vec.Vector) arrow.Array {
	if extension, ok := v.Nested.(array.ExtensionArray); ok {
		return extension.Storage()
	}
	return v.Nested
}

// unnest returns the items of Arrow lists or maps.
func unnest(a *mem.Arena, v *vec.Vector) *Lists {
	l := &Lists{Offsets: mem.Make[int32](a, v.Rows()+1)}
	nested := Storage(v)
	lists, isList := nested.(array.ListLike)
	starts, slots, anyVacant := mem.Make[int32](a, v.Rows()), 0, false
	for row := range starts {
		from, to := int64(0), int64(0)
		if at := v.At(row); at >= 0 {
			from, to = lists.ValueOffsets(at)
		}
		if from == to {
			from, to, anyVacant = -1, 0, true
		}
		starts[row], l.Offsets[row] = int32(from), int32(slots)
		slots += int(to - from)
		if slots > vec.MaxText || to > vec.MaxText {
			panic(vec.TooLarge{})
		}
	}
	l.Offsets[len(starts)] = int32(slots)
	index := mem.Make[int32](a, slots)
	for slot, row := range l.Parents(a) {
		index[slot] = starts[row] + int32(slot) - l.Offsets[row]
	}
	if anyVacant {
		l.vacant = (&vec.Vector{Index: index, Gaps: true}).NullRows(a)
	}
	switch maps, isMap := nested.(*array.Map); {
	case isMap:
		entries, _ := maps.ListValues().(*array.Struct)
		l.Items = []*vec.Vector{vec.TakeArrow(a, entries.Field(0), index), vec.TakeArrow(a, entries.Field(1), index)}
	case isList && v.Items != nil:
		l.Items = []*vec.Vector{v.Items.Take(a, index, anyVacant)}
	case isList:
		l.Items = []*vec.Vector{vec.TakeArrow(a, lists.ListValues(), index)}
	default:
		l.Items = nullItems(a, vec.StorageType(v.Type), slots)
	}
	return l
}

// nullItems serves a column that has nulls only, and so no array.
func nullItems(a *mem.Arena, t arrow.DataType, slots int) []*vec.Vector {
	switch t := t.(type) {
	case *arrow.MapType:
		return []*vec.Vector{vec.Nulls(a, t.KeyType(), slots), vec.Nulls(a, t.ItemType(), slots)}
	case arrow.ListLikeType:
		return []*vec.Vector{vec.Nulls(a, t.Elem(), slots)}
	}
	return []*vec.Vector{vec.Nulls(a, t, slots)}
}
