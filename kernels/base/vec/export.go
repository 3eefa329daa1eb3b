package vec

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// ToArrow copies the rows of v to an array of type t, which the caller
// releases. The array's buffers come from alloc; a is for scratch.
func ToArrow(alloc memory.Allocator, a *mem.Arena, t arrow.DataType, v *Vector) arrow.Array {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return toDictionary(alloc, a, dictionary, v)
	}
	if v.Layout() == Nested {
		return takeNested(alloc, a, v)
	}
	v = v.Flat(a)
	out := newOutput(alloc, v.Size, v.Null)
	switch StorageType(t).ID() {
	case arrow.NULL:
		out.release()
		out = &output{rows: v.Size, nulls: v.Size, buffers: []*memory.Buffer{nil}}
	case arrow.BOOL:
		PackBits(out.buffer((v.Size+7)/8), Values[bool](v), false)
	case arrow.STRING, arrow.BINARY:
		checkTextSize(v.TextSize())
		toOffsets[int32](out, v)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		toOffsets[int64](out, v)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		toViews(out, v)
	default:
		data := out.buffer(v.Size * Width(t))
		copy(data, v.Data)
		// Recycled memory lies under nulls; it must not reach a file.
		for i, null := range v.Null {
			if null {
				clear(data[i*len(data)/v.Size:][:len(data)/v.Size])
			}
		}
	}
	return out.array(t)
}

// An output is an Arrow array in the making.
type output struct {
	alloc       memory.Allocator
	rows, nulls int
	buffers     []*memory.Buffer
	children    []arrow.ArrayData
}

func newOutput(alloc memory.Allocator, rows int, null []bool) *output {
	out := &output{alloc: alloc, rows: rows, nulls: Count(null)}
	if out.nulls == 0 {
		out.buffers = append(out.buffers, nil)
	} else {
		PackBits(out.buffer((rows+7)/8), null, true)
	}
	return out
}

// buffer adds a buffer of size bytes, with mem.Slack.
func (o *output) buffer(size int) []byte {
	buffer := memory.NewResizableBuffer(o.alloc)
	buffer.Reserve(size + mem.Slack)
	buffer.ResizeNoShrink(size)
	o.buffers = append(o.buffers, buffer)
	return buffer.Bytes()
}

func (o *output) child(arr arrow.Array) {
	arr.Data().Retain()
	o.children = append(o.children, arr.Data())
	arr.Release()
}

func (o *output) array(t arrow.DataType) arrow.Array {
	defer o.release()
	data := array.NewData(t, o.rows, o.buffers, o.children, o.nulls, 0)
	defer data.Release()
	return array.MakeFromData(data)
}

func (o *output) release() {
	for _, buffer := range o.buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
	for _, child := range o.children {
		child.Release()
	}
}

func offsetBuffer[Offset int32 | int64](o *output) []Offset {
	offsets := mem.Cast[Offset](o.buffer((o.rows + 1) * len(mem.Cast[byte]([]Offset{0}))))
	offsets[0] = 0
	return offsets
}

func toOffsets[Offset int32 | int64](o *output, v *Vector) {
	offsets := offsetBuffer[Offset](o)
	data := o.buffer(v.TextSize())
	packText(data, 0, offsets[1:], v)
	clear(data[len(data):][:mem.Slack])
}

func toViews(o *output, v *Vector) {
	views := mem.Cast[arrow.ViewHeader](o.buffer(v.Size * arrow.ViewHeaderSizeBytes))
	size := 0
	for i := range views {
		if n := len(v.Text(i)); !arrow.IsViewInline(n) {
			size += n
		}
	}
	checkTextSize(size)
	data := o.buffer(size)[:0]
	clear(views)
	for i := range views {
		text := v.Text(i)
		if views[i].SetBytes(text); !views[i].IsInline() {
			views[i].SetIndexOffset(0, int32(len(data)))
			data = append(data, text...)
		}
	}
}

// toDictionary keeps v's values as the dictionary. Steps give a column a
// dictionary type only while they pass its values on, so they fit its indices.
func toDictionary(alloc memory.Allocator, a *mem.Arena, t *arrow.DictionaryType, v *Vector) arrow.Array {
	if v.Index == nil {
		v = distinctValues(a, v)
	}
	width := Width(t.IndexType)
	indices := &Vector{Type: t.IndexType, Size: v.Rows(), Null: v.NullRows(a), Data: mem.Make[byte](a, v.Rows()*width)}
	for row, i := range v.Index {
		mem.RawOf(indices.Data).SetWord(row*width, uint64(max(i, 0)))
	}
	indexArray, values := ToArrow(alloc, a, t.IndexType, indices), ToArrow(alloc, a, t.ValueType, v.Base())
	defer indexArray.Release()
	defer values.Release()
	return array.NewDictionaryArray(t, indexArray, values)
}

// distinctValues gives a vector with no Index one, over its different values.
func distinctValues(a *mem.Arena, v *Vector) *Vector {
	if v.Layout() == Nested {
		return v.Take(a, Sequence(a, 0, v.Size), false)
	}
	seen := map[string]int32{}
	index, firsts := mem.Filled[int32](a, v.Size, -1), mem.Make[int32](a, v.Size)[:0]
	for row := range index {
		if v.At(row) < 0 {
			continue
		}
		i, ok := seen[mem.String(v.Bytes(row))]
		if !ok {
			i = int32(len(firsts))
			seen[mem.String(v.Bytes(row))], firsts = i, append(firsts, int32(row))
		}
		index[row] = i
	}
	return v.Take(a, firsts, false).Flat(a).Take(a, index, slices.Contains(index, -1))
}
