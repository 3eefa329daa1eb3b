package format

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A column gives the text of a row of an array, and whether JSON puts it in
// quotes; ok is false for a null. Children are printed a column at a time, and
// then woven into their parent.
type column func(row int) (text []byte, quoted, ok bool)

// nestedText prints nested values as JSON. A union or a run shows the value that it holds.
func nestedText(a *mem.Arena, arr arrow.Array) *vec.Vector {
	c := columnOf(a, arr)
	b := vec.NewBuilder(a, arr.Len(), 32*arr.Len())
	for row := range arr.Len() {
		if text, _, ok := c(row); ok {
			b.Append(text)
		} else {
			b.AppendNull()
		}
	}
	return b.Vector(arrow.BinaryTypes.String)
}

func columnOf(a *mem.Arena, arr arrow.Array) column {
	if vec.LayoutOf(arr.DataType()) != vec.Nested {
		return leafColumn(a, vec.FromArrow(a, arr))
	}
	switch arr := arr.(type) {
	case array.ExtensionArray:
		return columnOf(a, arr.Storage())
	case *array.Dictionary:
		v := vec.FromArrow(a, arr)
		return redirected(columnOf(a, v.Nested), v.At)
	case *array.RunEndEncoded:
		return redirected(columnOf(a, arr.Values()), arr.GetPhysicalIndex)
	case array.Union:
		return unionColumn(a, arr)
	case *array.Struct:
		return structColumn(a, arr)
	}
	return listColumn(a, arr.(array.ListLike))
}

func leafColumn(a *mem.Arena, v *vec.Vector) column {
	id := vec.StorageType(v.Type).ID()
	bare, float := id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsDecimal(id), arrow.IsFloating(id)
	return textColumn(Text(a, v), func(text []byte) bool {
		// JSON has no NaN or Inf, the only floats that end in a letter.
		return !bare && (!float || text[len(text)-1] > '9')
	})
}

func textColumn(v *vec.Vector, quoted func(text []byte) bool) column {
	return func(row int) ([]byte, bool, bool) {
		i := v.At(row)
		if i < 0 {
			return nil, false, false
		}
		return v.Text(i), quoted(v.Text(i)), true
	}
}

// redirected returns a column whose rows are those of values that at names, or null for -1.
func redirected(values column, at func(row int) int) column {
	return func(row int) ([]byte, bool, bool) {
		if i := at(row); i >= 0 {
			return values(i)
		}
		return nil, false, false
	}
}

func unionColumn(a *mem.Arena, union array.Union) column {
	members := make([]column, union.NumFields())
	for i := range members {
		members[i] = columnOf(a, union.Field(i))
	}
	dense, _ := union.(*array.DenseUnion)
	return func(row int) ([]byte, bool, bool) {
		member := members[union.ChildID(row)]
		if dense != nil {
			row = int(dense.ValueOffset(row))
		}
		return member(row)
	}
}

// woven returns a column of the JSON that weave appends for each row that is not null.
func woven(a *mem.Arena, arr arrow.Array, weave func(json []byte, row int) []byte) column {
	b := vec.NewBuilder(a, arr.Len(), 32*arr.Len())
	var json []byte
	for row := range arr.Len() {
		if arr.IsNull(row) {
			b.AppendNull()
			continue
		}
		json = weave(json[:0], row)
		b.Append(json)
	}
	return textColumn(b.Vector(arrow.BinaryTypes.String), func([]byte) bool { return false })
}

func structColumn(a *mem.Arena, structs *array.Struct) column {
	fields, labels := make([]column, structs.NumField()), make([][]byte, structs.NumField())
	for i, field := range structs.DataType().(*arrow.StructType).Fields() {
		fields[i], labels[i] = columnOf(a, structs.Field(i)), append(appendQuoted(nil, []byte(field.Name)), ':')
	}
	return woven(a, structs, func(json []byte, row int) []byte {
		json = append(json, '{')
		for i, field := range fields {
			json = field.appendJSON(append(appendComma(json), labels[i]...), row)
		}
		return append(json, '}')
	})
}

// listColumn prints lists as arrays, and maps as objects whose names are the keys' text.
func listColumn(a *mem.Arena, lists array.ListLike) column {
	first, last := int64(lists.ListValues().Len()), int64(0)
	for row := range lists.Len() {
		if from, to := lists.ValueOffsets(row); from < to && lists.IsValid(row) {
			first, last = min(first, from), max(last, to)
		}
	}
	stretch := array.NewSlice(lists.ListValues(), min(first, last), last)
	defer stretch.Release()
	var keys, items column
	brackets := "[]"
	if entries, ok := stretch.(*array.Struct); ok && lists.DataType().ID() == arrow.MAP {
		keys, items, brackets = columnOf(a, entries.Field(0)), columnOf(a, entries.Field(1)), "{}"
	} else {
		items = columnOf(a, stretch)
	}
	return woven(a, lists, func(json []byte, row int) []byte {
		json = append(json, brackets[0])
		for item, to := lists.ValueOffsets(row); item < to; item++ {
			json = appendComma(json)
			if keys != nil {
				key, _, _ := keys(int(item - first))
				json = append(appendQuoted(json, key), ':')
			}
			json = items.appendJSON(json, int(item-first))
		}
		return append(json, brackets[1])
	})
}

// appendComma adds a comma unless json is only its opening bracket.
func appendComma(json []byte) []byte {
	if len(json) > 1 {
		return append(json, ',')
	}
	return json
}

func (c column) appendJSON(json []byte, row int) []byte {
	switch text, quoted, ok := c(row); {
	case !ok:
		return append(json, "null"...)
	case quoted:
		return appendQuoted(json, text)
	default:
		return append(json, text...)
	}
}

func appendQuoted(json, text []byte) []byte {
	json = append(json, '"')
	for _, b := range text {
		switch {
		case b == '"' || b == '\\':
			json = append(json, '\\', b)
		case b >= ' ':
			json = append(json, b)
		case b == '\n':
			json = append(json, `\n`...)
		case b == '\r':
			json = append(json, `\r`...)
		case b == '\t':
			json = append(json, `\t`...)
		default:
			json = append(json, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&15])
		}
	}
	return append(json, '"')
}
