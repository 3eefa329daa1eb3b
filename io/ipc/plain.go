package ipc

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// plainType returns t with the type of its values for each dictionary, at any depth.
func plainType(t arrow.DataType) arrow.DataType {
	return replaceDictionaries(t, func(t *arrow.DictionaryType) arrow.DataType { return plainType(t.ValueType) })
}

func replaceDictionaries(t arrow.DataType, replace func(*arrow.DictionaryType) arrow.DataType) arrow.DataType {
	var fields []arrow.Field
	if nested, ok := t.(arrow.NestedType); ok {
		fields = slices.Clone(nested.Fields())
		for i := range fields {
			fields[i].Type = replaceDictionaries(fields[i].Type, replace)
		}
		if slices.EqualFunc(fields, nested.Fields(), arrow.Field.Equal) {
			return t
		}
	}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return replace(t)
	case arrow.ExtensionType:
		if storage := replaceDictionaries(t.StorageType(), replace); !arrow.TypeEqual(storage, t.StorageType()) {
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
