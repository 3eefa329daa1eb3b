package vec

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// takeNested copies the rows of a Nested vector to a new array. The take
// kernel of arrow-go would not do: it lacks views, at any depth.
func takeNested(alloc memory.Allocator, a *mem.Arena, v *Vector) arrow.Array {
	if v.Size == 0 {
		return array.MakeArrayOfNull(alloc, v.Type, v.Rows())
	}
	rows := mem.Make[int32](a, v.Rows())
	for row := range rows {
		rows[row] = int32(v.At(row))
	}
	if extension, ok := v.Nested.(array.ExtensionArray); ok {
		storage := takeArray(alloc, a, extension.Storage(), rows)
		defer storage.Release()
		return array.NewExtensionArrayWithStorage(extension.ExtensionType(), storage)
	}
	switch nested := v.Nested.(type) {
	case *array.Struct:
		out := newOutput(alloc, len(rows), v.NullRows(a))
		for i := range nested.NumField() {
			out.child(takeArray(alloc, a, nested.Field(i), rows))
		}
		return out.array(v.Type)
	case array.ListLike:
		out := newOutput(alloc, len(rows), v.NullRows(a))
		if id := v.Type.ID(); id == arrow.LARGE_LIST || id == arrow.LARGE_LIST_VIEW {
			takeLists[int64](out, a, nested, rows)
		} else {
			takeLists[int32](out, a, nested, rows)
		}
		return out.array(v.Type)
	}
	return takeBySlices(alloc, v.Nested, rows)
}

func takeArray(alloc memory.Allocator, a *mem.Arena, arr arrow.Array, rows []int32) arrow.Array {
	return ToArrow(alloc, a, arr.DataType(), TakeArrow(a, arr, rows))
}

// TakeArrow is FromArrow and Take, at a cost that follows the stretch of arr
// that rows refer to. Rows may hold -1.
func TakeArrow(a *mem.Arena, arr arrow.Array, rows []int32) *Vector {
	from, to, gaps := int32(arr.Len()), int32(0), false
	for _, row := range rows {
		if row < 0 {
			gaps = true
		} else {
			from, to = min(from, row), max(to, row+1)
		}
	}
	from = min(from, to)
	rebased := mem.Make[int32](a, len(rows))
	for i, row := range rows {
		rebased[i] = max(row-from, -1)
	}
	stretch := array.NewSlice(arr, int64(from), int64(to))
	a.OnRelease(stretch.Release)
	return FromArrow(a, stretch).Take(a, rebased, gaps)
}

func takeLists[Offset int32 | int64](out *output, a *mem.Arena, lists array.ListLike, rows []int32) {
	nullLength := 0
	var offsets []Offset
	if fixed, ok := lists.DataType().(*arrow.FixedSizeListType); ok {
		nullLength, offsets = int(fixed.Len()), mem.Zeroed[Offset](a, len(rows)+1)
	} else {
		offsets = offsetBuffer[Offset](out)
	}
	for i, row := range rows {
		n := int64(nullLength)
		if row >= 0 {
			from, to := lists.ValueOffsets(int(row))
			n = to - from
		}
		offsets[i+1] = offsets[i] + Offset(n)
	}
	items := mem.Filled[int32](a, int(offsets[len(rows)]), -1)
	for i, row := range rows {
		if row >= 0 {
			from, _ := lists.ValueOffsets(int(row))
			for k := range int32(offsets[i+1] - offsets[i]) {
				items[int32(offsets[i])+k] = int32(from) + k
			}
		}
	}
	if id := lists.DataType().ID(); id == arrow.LIST_VIEW || id == arrow.LARGE_LIST_VIEW {
		sizes := offsetBuffer[Offset](out)
		for i := range rows {
			sizes[i] = offsets[i+1] - offsets[i]
		}
	}
	out.child(takeArray(out.alloc, a, lists.ListValues(), items))
}

// takeBySlices serves the rare types: unions and run-end encoded arrays.
func takeBySlices(alloc memory.Allocator, arr arrow.Array, rows []int32) arrow.Array {
	slices := []arrow.Array{array.NewSlice(arr, 0, 0)}
	for _, row := range rows {
		if row < 0 {
			slices = append(slices, array.MakeArrayOfNull(alloc, arr.DataType(), 1))
		} else {
			slices = append(slices, array.NewSlice(arr, int64(row), int64(row)+1))
		}
	}
	defer func() {
		for _, slice := range slices {
			slice.Release()
		}
	}()
	taken, err := array.Concatenate(slices, alloc)
	if err != nil {
		panic(Unsupported{err.Error()})
	}
	return taken
}
