package meaning

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Clash is two columns whose equal bytes stand for different values.
type Clash struct{ First, Second string }

func (c *Clash) Error() string { return "the first holds " + c.First + ", and the second " + c.Second }

func clash(first, second string) error {
	words := func(label string) string {
		if label == "" {
			return "plain values"
		}
		return fault.Quote(label)
	}
	return &Clash{words(first), words(second)}
}

// Merge returns a with only what is true of the values of b as well. Its error is a Clash.
func Merge(a, b arrow.Field) (merged arrow.Field, err error) {
	merged = a
	if merged.Type, err = mergeChildren(a.Type, b.Type); err != nil {
		return merged, err
	}
	if a.Metadata.Equal(b.Metadata) && labelOf(a) == labelOf(b) && a.Metadata.FindKey(geometryKey) < 0 {
		return merged, nil
	}
	var first, second geometry
	areGeometries := decode(a.Metadata, geometryKey, &first) && decode(b.Metadata, geometryKey, &second)
	switch x, y := labelOf(a), labelOf(b); {
	case areGeometries && first.system() != second.system():
		return merged, clash(first.system(), second.system())
	case areGeometries || x == y:
	case x != "" && y != "" || vec.LayoutOf(a.Type) != vec.Text || strings.HasPrefix(x+y, "geo"):
		return merged, clash(x, y)
	default:
		merged.Type = vec.StorageType(a.Type) // Text is still text without its label.
	}
	merged.Metadata = without(a.Metadata, func(key string) bool {
		// Two releases of a library may spell one coordinate system differently.
		sameSystem := areGeometries && labelOf(b) != "" && (key == extensionMetadataKey || key == logicalTypeKey)
		return !sameSystem && (b.Metadata.FindKey(key) < 0 || get(a.Metadata, key) != get(b.Metadata, key))
	})
	merged.Metadata = mergeDtypes(merged.Metadata, a.Metadata, b.Metadata)
	if areGeometries {
		merged.Metadata = with(merged.Metadata, geometryKey, first.with(second))
	}
	if x, y := Categories(a), Categories(b); x != nil || y != nil {
		merged.Metadata = with(merged.Metadata, categoriesKey, commonOrder(x, y))
		if !slices.Equal(x, y) {
			merged.Type = vec.ValueType(a.Type) // No one dictionary has the order.
		}
	}
	return merged, nil
}

// mergeChildren merges the fields of two nested types of one kind, and otherwise returns a.
func mergeChildren(a, b arrow.DataType) (arrow.DataType, error) {
	first, isNested := a.(arrow.NestedType)
	second, _ := b.(arrow.NestedType)
	if !isNested || second == nil || first.NumFields() != second.NumFields() {
		return a, nil
	}
	fields, others := first.Fields(), second.Fields()
	var failure error
	for i, f := range fields {
		merged, err := Merge(f, others[i])
		fields[i].Metadata, failure = merged.Metadata, cmp.Or(failure, err)
		if arrow.TypeEqual(f.Type, merged.Type) {
			fields[i].Type = merged.Type
		}
	}
	switch t := a.(type) {
	case *arrow.StructType:
		return arrow.StructOf(fields...), failure
	case *arrow.ListType:
		return arrow.ListOfField(fields[0]), failure
	case *arrow.LargeListType:
		return arrow.LargeListOfField(fields[0]), failure
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), fields[0]), failure
	case *arrow.MapType:
		pair := fields[0].Type.(*arrow.StructType)
		merged := arrow.MapOfFields(pair.Field(0), pair.Field(1))
		merged.KeysSorted = t.KeysSorted
		return merged, failure
	}
	return a, failure
}
