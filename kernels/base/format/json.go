package format

import (
	"bytes"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// JSON is printed a column at a time: first the children, which are then woven into their parent.

const nullWord = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24

// jsonValues are the rows of a column as JSON.
type jsonValues struct {
	// Vector is text with no Index, in which a null is empty.
	vec.Vector
	// quotes is 1 if every value still needs quotes around it, and otherwise 0.
	quotes int
}

func newJSONValues(a *mem.Arena, text *vec.Vector, quotes int) jsonValues {
	return jsonValues{*text.Flat(a), quotes}
}

// size is at least the bytes of all the rows.
func (j *jsonValues) size() int {
	return j.TextSize() + 2*j.quotes*j.Size + len("null")*vec.Count(j.Null)
}

func (j *jsonValues) put(out mem.Raw, at, row int) int {
	if j.Null != nil && j.Null[row] {
		out.SetWord(at, nullWord)
		return at + len("null")
	}
	start := int(j.Starts[row])
	n := int(j.Ends[row]) - start
	out.SetByte(at, '"')
	at += j.quotes
	out.Copy(at, mem.RawOf(j.Data), start, n)
	out.SetByte(at+n, '"')
	return at + n + j.quotes
}

// jsonOf prints the rows of v. Numbers and bools are bare, and other scalars are strings of their Text.
func jsonOf(a *mem.Arena, v *vec.Vector) jsonValues {
	id, quotes := vec.StorageType(v.Type).ID(), 0
	if v.Nested != nil && v.Index != nil && v.Size <= 2*len(v.Index) {
		// Printing a few values too many is quicker than copying the others.
		return newJSONValues(a, nestedJSON(a, v.Nested).Take(a, v.Index, v.Gaps), 0)
	}
	text, _ := v.Map(a, func(flat *vec.Vector) (*vec.Vector, error) {
		switch {
		case flat.Size == 0:
			return Text(a, flat), nil
		case flat.Layout() == vec.Nested:
			return nestedJSON(a, flat.Nested), nil
		case extensionName(v.Type) == "arrow.json":
			return rewritten(a, flat, appendCompact), nil
		case id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsDecimal(id):
			return Text(a, flat), nil
		case arrow.IsFloating(id):
			return quoteSpecialFloats(a, Text(a, flat)), nil
		}
		quotes = 1
		if flat.Layout() == vec.Text || id == arrow.FIXED_SIZE_BINARY {
			return escapeAll(a, Text(a, flat)), nil
		}
		return Text(a, flat), nil
	})
	return newJSONValues(a, text, quotes)
}

// rewritten returns the values of text, which has no Index, as rewrite appends them.
func rewritten(a *mem.Arena, text *vec.Vector, rewrite func(to, value []byte) []byte) *vec.Vector {
	b := vec.NewBuilder(a, text.Size, text.TextSize()+text.Size)
	var value []byte
	for i := range text.Size {
		if text.At(i) < 0 {
			b.AppendNull()
		} else {
			value = rewrite(value[:0], text.Text(i))
			b.Append(value)
		}
	}
	return b.Vector(arrow.BinaryTypes.String)
}

// appendCompact appends JSON text on one line, or as a string if it only claims to be JSON.
func appendCompact(to, value []byte) []byte {
	compact := bytes.NewBuffer(to)
	if json.Compact(compact, value) != nil {
		return appendQuoted(to, value)
	}
	return compact.Bytes()
}

// quoteSpecialFloats makes strings of NaN and Inf, which JSON lacks. No other float ends in a letter.
func quoteSpecialFloats(a *mem.Arena, text *vec.Vector) *vec.Vector {
	for i, end := range text.Ends {
		if end > text.Starts[i] && text.Data[end-1] > '9' {
			return rewritten(a, text, func(to, value []byte) []byte {
				if value[len(value)-1] > '9' {
					return appendQuoted(to, value)
				}
				return append(to, value...)
			})
		}
	}
	return text
}

func escapeAll(a *mem.Arena, text *vec.Vector) *vec.Vector {
	if scan.AnyJSONStop(text.Data, text.Starts, text.Ends) {
		return rewritten(a, text, appendEscaped)
	}
	return text
}

// appendEscaped appends text, which has mem.Slack, as the inside of a string.
func appendEscaped(to, text []byte) []byte {
	for len(text) > 0 {
		at := scan.FirstJSONStop(text)
		if at >= len(text) {
			break
		}
		to = append(to, text[:at]...)
		switch text[at] {
		case '"', '\\':
			to = append(to, '\\', text[at])
		case '\n':
			to = append(to, `\n`...)
		case '\r':
			to = append(to, `\r`...)
		case '\t':
			to = append(to, `\t`...)
		default:
			to = append(to, '\\', 'u', '0', '0', hexDigits[text[at]>>4], hexDigits[text[at]&15])
		}
		text = text[at+1:]
	}
	return append(to, text...)
}

func appendQuoted(to, text []byte) []byte { return append(appendEscaped(append(to, '"'), text), '"') }

// nestedText prints nested values as JSON. A union or a run shows the value that it holds, and a string there has no quotes.
func nestedText(a *mem.Arena, arr arrow.Array) *vec.Vector { return printNested(a, arr, Text) }

func nestedJSON(a *mem.Arena, arr arrow.Array) *vec.Vector { return printNested(a, arr, wholeJSON) }

// wholeJSON is jsonOf with the quotes in place.
func wholeJSON(a *mem.Arena, v *vec.Vector) *vec.Vector {
	j := jsonOf(a, v)
	if j.quotes == 0 {
		return &j.Vector
	}
	return woven(a, j.Size, j.size(), j.Null, j.put)
}

// printNested leaves to inner the values that arr only wraps.
func printNested(a *mem.Arena, arr arrow.Array, inner func(*mem.Arena, *vec.Vector) *vec.Vector) *vec.Vector {
	v := vec.FromArrow(a, arr)
	switch arr := arr.(type) {
	case array.ExtensionArray:
		return inner(a, vec.FromArrow(a, arr.Storage())).Flat(a)
	case array.Union:
		return unionText(a, arr, inner)
	case *array.Struct:
		names, fields := make([]string, arr.NumField()), make([]*vec.Vector, arr.NumField())
		for i, field := range arr.DataType().(*arrow.StructType).Fields() {
			names[i], fields[i] = field.Name, vec.FromArrow(a, arr.Field(i))
		}
		members, size := NewObjects(names, "", "").members(a, v.Size, fields)
		return woven(a, v.Size, size, v.Null, func(out mem.Raw, at, row int) int { return putObjects(out, at, members, row, row+1) })
	case array.ListLike:
		return listJSON(a, arr, v.Null)
	}
	return inner(a, v).Flat(a) // a dictionary or runs
}

// woven returns the text that put writes for each row that is not null, in at most size bytes.
func woven(a *mem.Arena, rows, size int, null []bool, put func(out mem.Raw, at, row int) int) *vec.Vector {
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	data, offsets := mem.Make[byte](a, size), mem.Make[int32](a, rows+1)
	out, at := mem.RawOf(data), 0
	offsets[0] = 0
	for row := range rows {
		if null == nil || !null[row] {
			at = put(out, at, row)
		}
		offsets[row+1] = int32(at)
	}
	return &vec.Vector{Type: arrow.BinaryTypes.String, Size: rows, Null: null, Data: data[:at], Starts: offsets[:rows], Ends: offsets[1:]}
}

func unionText(a *mem.Arena, union array.Union, inner func(*mem.Arena, *vec.Vector) *vec.Vector) *vec.Vector {
	members := make([]*vec.Vector, union.NumFields())
	for i := range members {
		members[i] = inner(a, vec.FromArrow(a, union.Field(i)))
	}
	dense, _ := union.(*array.DenseUnion)
	b := vec.NewBuilder(a, union.Len(), 32*union.Len())
	for row := range union.Len() {
		member := members[union.ChildID(row)]
		if dense != nil {
			row = int(dense.ValueOffset(row))
		}
		if i := member.At(row); i >= 0 {
			b.Append(member.Text(i))
		} else {
			b.AppendNull()
		}
	}
	return b.Vector(arrow.BinaryTypes.String)
}

// listJSON prints lists as arrays, and maps as objects whose names are the keys' text.
func listJSON(a *mem.Arena, lists array.ListLike, null []bool) *vec.Vector {
	// Views may overlap, so the items are first put in a row.
	offsets := mem.Zeroed[int](a, lists.Len()+1)
	for row := range lists.Len() {
		offsets[row+1] = offsets[row]
		if null == nil || !null[row] {
			from, to := lists.ValueOffsets(row)
			offsets[row+1] += int(to - from)
		}
	}
	positions := mem.Make[int32](a, offsets[lists.Len()])[:0]
	for row := range lists.Len() {
		for from, _ := lists.ValueOffsets(row); len(positions) < offsets[row+1]; from++ {
			positions = append(positions, int32(from))
		}
	}
	values, brackets, size := lists.ListValues(), "[]", 2*lists.Len()+len(positions)
	var keys jsonValues
	if entries, ok := values.(*array.Struct); ok && lists.DataType().ID() == arrow.MAP {
		keys = newJSONValues(a, escapeAll(a, Text(a, vec.TakeArrow(a, entries.Field(0), positions)).Flat(a)), 1)
		values, brackets, size = entries.Field(1), "{}", size+keys.size()+len(positions)
	}
	items := jsonOf(a, vec.TakeArrow(a, values, positions))
	return woven(a, lists.Len(), size+items.size(), null, func(out mem.Raw, at, row int) int {
		out.SetByte(at, brackets[0])
		for item := offsets[row]; item < offsets[row+1]; item++ {
			if keys.Starts != nil {
				at = keys.put(out, at+1, item)
				out.SetByte(at, ':')
			}
			at = items.put(out, at+1, item)
			out.SetByte(at, ',')
		}
		if offsets[row] == offsets[row+1] {
			at++
		}
		out.SetByte(at, brackets[1])
		return at + 1
	})
}
