package cast

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// children returns the fields of a struct, the item of a list, or the key and value of a map.
func children(t arrow.DataType) []arrow.Field {
	if m, ok := t.(*arrow.MapType); ok {
		return []arrow.Field{m.KeyField(), m.ItemField()}
	}
	return t.(arrow.NestedType).Fields()
}

// matchChildren returns the position in from of each child of to, two types of one family.
func matchChildren(from, to arrow.DataType) (positions []int, ok bool) {
	have, want := children(from), children(to)
	for i, field := range want {
		if i >= len(have) {
			return nil, false
		}
		if to.ID() == arrow.STRUCT && have[i].Name != field.Name {
			i = slices.IndexFunc(have, func(f arrow.Field) bool { return f.Name == field.Name })
		}
		if i < 0 || slices.Contains(positions, i) {
			return nil, false
		}
		positions = append(positions, i)
	}
	return positions, len(have) == len(want)
}

func childrenConvert(from, to arrow.DataType) bool {
	positions, ok := matchChildren(from, to)
	have, want := children(from), children(to)
	for i, position := range positions {
		ok = ok && Possible(have[position].Type, want[i].Type)
	}
	return ok
}

// convertNested builds its array on the Go heap, so nothing here is released.
func convertNested(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	// The copy starts at offset 0, and has only nulls beneath its nulls.
	source := vec.ToArrow(memory.NewGoAllocator(), a, v.Type, v)
	var data arrow.ArrayData
	var bad int
	if records, ok := source.(*array.Struct); ok {
		positions, _ := matchChildren(v.Type, to)
		data, bad = convertStruct(a, records, positions, to)
	} else {
		data, bad = convertLists(a, source.(array.ListLike), to)
	}
	if bad < v.Size {
		return nil, misfit(v, bad, to)
	}
	return &vec.Vector{Type: to, Size: v.Size, Null: v.Null, Nested: array.MakeFromData(data)}, nil
}

// convertChild returns the first row that does not fit field, or the number of
// rows. A null under a null parent is no fault, whatever the field says.
func convertChild(a *mem.Arena, v *vec.Vector, field arrow.Field, parentIsNull func(row int) bool) (data arrow.ArrayData, bad int) {
	bad = v.Rows()
	converted, err := Exact(a, v, field.Type)
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		bad = cell.Row
	}
	for row := 0; row < bad && !field.Nullable; row++ {
		if v.At(row) < 0 && !parentIsNull(row) {
			bad = row
		}
	}
	if bad < v.Rows() {
		return nil, bad
	}
	return vec.ToArrow(memory.NewGoAllocator(), a, field.Type, converted).Data(), bad
}

func convertStruct(a *mem.Arena, records *array.Struct, positions []int, to arrow.DataType) (data arrow.ArrayData, bad int) {
	bad = records.Len()
	fields := make([]arrow.ArrayData, len(positions))
	for i, field := range children(to) {
		var row int
		fields[i], row = convertChild(a, vec.FromArrow(a, records.Field(positions[i])), field, records.IsNull)
		bad = min(bad, row)
	}
	if bad < records.Len() {
		return nil, bad
	}
	return array.NewData(to, records.Len(), records.Data().Buffers()[:1], fields, records.NullN(), 0), bad
}

func convertLists(a *mem.Arena, source array.ListLike, to arrow.DataType) (data arrow.ArrayData, bad int) {
	bad = source.Len()
	fixed, _ := to.(*arrow.FixedSizeListType)
	offsets, items := make([]int32, 1, source.Len()+1), []int32{}
	for row := range source.Len() {
		if source.IsValid(row) {
			from, end := source.ValueOffsets(row)
			if fixed != nil && end-from != int64(fixed.Len()) {
				bad = row
				break
			}
			for ; from < end; from++ {
				items = append(items, int32(from))
			}
		}
		for fixed != nil && len(items) < (row+1)*int(fixed.Len()) {
			items = append(items, -1)
		}
		offsets = append(offsets, int32(len(items)))
	}
	var child arrow.ArrayData
	var badItem int
	if item := to.(arrow.ListLikeType).ElemField(); to.ID() == arrow.MAP {
		entries := vec.ToArrow(memory.NewGoAllocator(), a, source.ListValues().DataType(), vec.TakeArrow(a, source.ListValues(), items))
		child, badItem = convertStruct(a, entries.(*array.Struct), []int{0, 1}, item.Type)
	} else {
		child, badItem = convertChild(a, vec.TakeArrow(a, source.ListValues(), items), item, func(i int) bool { return items[i] < 0 })
	}
	if badItem < len(items) {
		bad, _ = slices.BinarySearch(offsets[1:], int32(badItem+1))
	}
	if bad < source.Len() {
		return nil, bad
	}
	buffers := append(source.Data().Buffers()[:1:1], offsetBuffers(to.ID(), offsets)...)
	return array.NewData(to, source.Len(), buffers, []arrow.ArrayData{child}, source.NullN(), 0), bad
}

// offsetBuffers returns the buffers that follow the validity of a kind of list.
func offsetBuffers(kind arrow.Type, offsets []int32) []*memory.Buffer {
	buffer := func(values []int32) *memory.Buffer {
		if kind == arrow.LARGE_LIST || kind == arrow.LARGE_LIST_VIEW {
			return memory.NewBufferBytes(mem.Cast[byte](converted[int64](nil, values)))
		}
		return memory.NewBufferBytes(mem.Cast[byte](values))
	}
	switch kind {
	case arrow.FIXED_SIZE_LIST:
		return nil
	case arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		sizes := make([]int32, len(offsets)-1)
		for i := range sizes {
			sizes[i] = offsets[i+1] - offsets[i]
		}
		return []*memory.Buffer{buffer(offsets), buffer(sizes)}
	}
	return []*memory.Buffer{buffer(offsets)}
}
