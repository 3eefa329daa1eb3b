package ipc

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// toArray returns the rows of v as type t, which may lack dictionaries that v's type has.
func toArray(a *flow.Arena, t arrow.DataType, v *vec.Vector) arrow.Array {
	if v.Layout() != vec.Nested {
		return vec.ToArrow(memory.DefaultAllocator, a, t, v)
	}
	return array.MakeFromData(decoded(a, t, vec.ToArrow(memory.DefaultAllocator, a, v.Type, v).Data()))
}

func decoded(a *flow.Arena, t arrow.DataType, data arrow.ArrayData) arrow.ArrayData {
	if arrow.TypeEqual(t, data.DataType()) {
		return data
	}
	arr := array.MakeFromData(data)
	switch arr := arr.(type) {
	case array.ExtensionArray:
		return decoded(a, t, arr.Storage().Data())
	case *array.Dictionary:
		return toArray(a, t, vec.FromArrow(a, arr)).Data()
	}
	children := slices.Clone(data.Children())
	for i, field := range t.(arrow.NestedType).Fields() {
		children[i] = decoded(a, field.Type, children[i])
	}
	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// plainType returns t with no dictionary at any depth.
func plainType(t arrow.DataType) arrow.DataType {
	var fields []arrow.Field
	if nested, ok := t.(arrow.NestedType); ok {
		fields = slices.Clone(nested.Fields())
		for i := range fields {
			fields[i].Type = plainType(fields[i].Type)
		}
		if slices.EqualFunc(fields, nested.Fields(), arrow.Field.Equal) {
			return t
		}
	}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return plainType(t.ValueType)
	case arrow.ExtensionType:
		if storage := plainType(t.StorageType()); !arrow.TypeEqual(storage, t.StorageType()) {
			return storage
		}
	case *arrow.StructType:
		return arrow.StructOf(fields...)
	case *arrow.MapType:
		entry := fields[0].Type.(*arrow.StructType)
		plain := arrow.MapOfFields(entry.Field(0), entry.Field(1))
		plain.KeysSorted = t.KeysSorted
		return plain
	case *arrow.ListType:
		return arrow.ListOfField(fields[0])
	case *arrow.LargeListType:
		return arrow.LargeListOfField(fields[0])
	case *arrow.ListViewType:
		return arrow.ListViewOfField(fields[0])
	case *arrow.LargeListViewType:
		return arrow.LargeListViewOfField(fields[0])
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), fields[0])
	case arrow.UnionType:
		return arrow.UnionOf(t.Mode(), fields, t.TypeCodes())
	case *arrow.RunEndEncodedType:
		return arrow.RunEndEncodedOf(t.RunEnds(), fields[1].Type)
	}
	return t
}
