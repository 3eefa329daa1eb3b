package items

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Key returns v if it is not nested, and otherwise bytes that are equal just where its rows are.
// Fields and items are equal as keys are, and the entries of a map count in their order.
func Key(a *mem.Arena, v *vec.Vector) *vec.Vector {
	if v.Layout() != vec.Nested {
		return v
	}
	if v.Size == 0 {
		return vec.Nulls(a, arrow.BinaryTypes.Binary, v.Rows())
	}
	// rows has the value of each row, and present the row itself. Both have -1 for a null.
	rows, present := mem.Make[int32](a, v.Rows()), vec.Sequence(a, 0, v.Rows())
	for row := range rows {
		rows[row] = int32(v.At(row))
		present[row] |= rows[row] >> 31
	}
	var parts []*vec.Vector
	switch nested := v.Nested.(type) {
	case array.ExtensionArray:
		return Key(a, vec.TakeArrow(a, nested.Storage(), rows))
	case array.ListLike:
		return listKeys(a, unnest(a, v)).Take(a, present, true)
	case *array.Struct:
		for i := range nested.NumField() {
			parts = append(parts, Key(a, vec.TakeArrow(a, nested.Field(i), rows)))
		}
	case array.Union:
		members := vec.GatherOr(a, nested.RawTypeCodes(), rows, 0)
		parts = append(parts, vec.Of(arrow.PrimitiveTypes.Int8, members, nil), format.Text(a, v))
	}
	if parts == nil { // A struct may have no fields.
		parts = append(parts, vec.Nulls(a, arrow.BinaryTypes.Binary, len(rows)))
	}
	return keys.Join(a, parts...).Take(a, present, true)
}

// listKeys puts the keys of each row's items end to end. The joined key of one column starts with its length.
func listKeys(a *mem.Arena, l *Lists) *vec.Vector {
	items := Key(a, l.Items[0])
	if len(l.Items) == 2 {
		items = keys.Join(a, items, Key(a, l.Items[1]))
	}
	packed, rows := keys.Join(a, items).Clone(a), len(l.Offsets)-1
	starts, ends := vec.Gather(a, packed.Starts, l.Offsets[:rows]), mem.Make[int32](a, rows)
	for row := range ends {
		ends[row] = starts[row]
		if l.Count(row) > 0 {
			ends[row] = packed.Ends[l.Offsets[row+1]-1]
		}
	}
	return &vec.Vector{Type: arrow.BinaryTypes.Binary, Size: rows, Data: packed.Data, Starts: starts, Ends: ends}
}
