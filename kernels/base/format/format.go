// Package format prints values of every Arrow type as text, losing nothing.
//
//	float      3  0.25  1e+21  NaN  -Inf      the shortest digits that read back
//	decimal    12.50                          every digit of its scale
//	timestamp  2024-01-31T09:30:00.25+01:00   a fraction and an offset if it has them
//	duration   PT1H30M  P1M2DT0.5S            ISO 8601, a sign on each negative part
//	binary     abc  \xff00                    hex unless it is UTF-8 that cannot pass for hex
//	nested     {"a":[1,null]}                 JSON
//
// Each fixed-width type has a put function, which writes one value at a
// position in a buffer and returns the position after it. Digits are looked up
// four at a time and stored as whole words, so a put may overwrite a few bytes
// past its value; buffers have mem.Slack for that.
package format

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Text returns the rows of v as a String vector, which may have an Index.
// Nulls stay null, and a value that repeats is printed once.
func Text(a *mem.Arena, v *vec.Vector) *vec.Vector {
	switch {
	case v.Type.ID() == arrow.STRING:
		return v
	case vec.IsString(v.Type):
		return v.WithType(arrow.BinaryTypes.String)
	case v.Size == 0 || v.Type.ID() == arrow.NULL:
		return vec.Nulls(a, arrow.BinaryTypes.String, v.Rows()).Flat(a)
	case v.Repeats():
		return flatText(a, v.Base()).Take(a, v.Index, v.Gaps)
	}
	return flatText(a, v.Flat(a))
}

// Value returns one row of v, for names and messages. A null is "null".
func Value(v *vec.Vector, row int) string {
	if v.At(row) >= 0 {
		if text := Text(nil, v.Slice(nil, row, row+1)); text.At(0) >= 0 {
			return string(text.Text(text.At(0)))
		}
	}
	return "null"
}

func flatText(a *mem.Arena, v *vec.Vector) *vec.Vector {
	if v.Layout() == vec.Nested {
		return nestedText(a, v.Nested)
	}
	switch extensionName(v.Type) {
	case "arrow.uuid":
		return putAll(a, v, uuidBytes, putUUID)
	case bool8:
		return putAll(a, v, len("false"), putBool)
	}
	switch t := vec.StorageType(v.Type); {
	case t.ID() == arrow.NULL:
		return Text(a, v.WithType(t))
	case t.ID() == arrow.BOOL:
		return putAll(a, v, len("false"), putBool)
	case arrow.IsInteger(t.ID()):
		return integerText(a, v, t.ID())
	case arrow.IsFloating(t.ID()):
		return floatText(a, v, t.ID())
	case arrow.IsDecimal(t.ID()):
		return decimalText(a, v, int(t.(arrow.DecimalType).GetScale()))
	case t.ID() == arrow.FIXED_SIZE_BINARY || v.Layout() == vec.Text:
		return binaryText(a, v)
	default:
		return temporalText(a, v, t)
	}
}

const bool8 = "arrow.bool8"

func extensionName(t arrow.DataType) string {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.ExtensionName()
	}
	return ""
}

// putAll prints the values of a Fixed vector, each in at most longest bytes.
func putAll[T any](a *mem.Arena, v *vec.Vector, longest int, put func(out mem.Raw, at int, value T) int) *vec.Vector {
	data, offsets := mem.Make[byte](a, v.Size*longest), mem.Make[int32](a, v.Size+1)
	values, null := vec.Values[T](v), v.Null
	out, at, ends := mem.RawOf(data), 0, offsets[1:][:len(values)]
	offsets[0] = 0
	for i, value := range values {
		if null == nil || !null[i] {
			at = put(out, at, value)
		}
		ends[i] = int32(at)
	}
	if at > vec.MaxText {
		panic(vec.TooLarge{})
	}
	return &vec.Vector{Type: arrow.BinaryTypes.String, Size: v.Size, Null: null, Data: data[:at], Starts: offsets[:v.Size], Ends: ends}
}

func putBytes[T string | []byte](out mem.Raw, at int, text T) int {
	for i := range len(text) {
		out.SetByte(at+i, text[i])
	}
	return at + len(text)
}

func putBool(out mem.Raw, at int, value uint8) int {
	const no, yes = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32, 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
	set := (uint64(value) + 255) >> 8 // Booleans are too unpredictable for a branch.
	out.SetWord(at, no-set*(no-yes))
	return at + len("false") - int(set)
}
