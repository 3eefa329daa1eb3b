package vec

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// FromArrow returns the rows of arr, sharing its buffers where it can. The
// caller keeps arr alive as long as the vector.
func FromArrow(a *mem.Arena, arr arrow.Array) *Vector {
	switch arr := arr.(type) {
	case *array.Dictionary:
		return fromDictionary(a, arr, nil)
	case *array.RunEndEncoded:
		return fromRuns(a, arr)
	}
	v := &Vector{Type: arr.DataType(), Size: arr.Len(), Null: nullFlags(a, arr)}
	if v.Layout() == Nested {
		v.Nested = arr
		return v
	}
	if extension, ok := arr.(array.ExtensionArray); ok {
		return FromArrow(a, extension.Storage()).WithType(v.Type)
	}
	if v.Size == 0 {
		return Nulls(a, v.Type, 0).Flat(a)
	}
	data := arr.Data()
	switch v.Type.ID() {
	case arrow.NULL:
		v.Data, v.Null = mem.Zeroed[byte](a, v.Size), mem.Filled(a, v.Size, true)
	case arrow.BOOL:
		v.Data = mem.Make[byte](a, v.Size)
		UnpackBits(Values[bool](v), data.Buffers()[1].Bytes(), data.Offset(), false)
	case arrow.STRING, arrow.BINARY:
		fromOffsets[int32](a, v, data)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		fromOffsets[int64](a, v, data)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		fromViews(a, v, data)
	default:
		width := Width(v.Type)
		v.Data = bufferBytes(data, 1)[data.Offset()*width:][:v.Size*width]
	}
	return v
}

// storageOf looks through an extension array.
func storageOf(arr arrow.Array) arrow.Array {
	if extension, ok := arr.(array.ExtensionArray); ok {
		return extension.Storage()
	}
	return arr
}

func bufferBytes(data arrow.ArrayData, i int) []byte {
	if buffer := data.Buffers()[i]; buffer != nil {
		return buffer.Bytes()
	}
	return nil
}

func nullFlags(a *mem.Arena, arr arrow.Array) []bool {
	if union, ok := storageOf(arr).(array.Union); ok {
		return unionNulls(a, union)
	}
	if len(arr.NullBitmapBytes()) == 0 || arr.Data().NullN() == 0 {
		return nil
	}
	null := mem.Make[bool](a, arr.Len())
	UnpackBits(null, arr.NullBitmapBytes(), arr.Data().Offset(), true)
	if !Any(null) {
		return nil
	}
	return null
}

func fromOffsets[Offset int32 | int64](a *mem.Arena, v *Vector, data arrow.ArrayData) {
	offsets := mem.Cast[Offset](bufferBytes(data, 1))[data.Offset():][:v.Size+1]
	first, last := offsets[0], offsets[v.Size]
	checkTextSize(int(last - first))
	// With nothing to change and slack at hand, even a large dictionary costs no time.
	if narrow, ok := any(offsets).([]int32); ok && first == 0 && v.Null == nil && 4*(cap(narrow)-len(narrow)) >= mem.Slack && cap(bufferBytes(data, 2))-int(last) >= mem.Slack {
		v.Data, v.Starts, v.Ends = bufferBytes(data, 2)[:last], narrow[:v.Size], narrow[1:]
		return
	}
	v.Data = bufferBytes(data, 2)[first:last]
	if cap(v.Data)-len(v.Data) < mem.Slack {
		v.Data = mem.Clone(a, v.Data)
	}
	rebased := mem.Make[int32](a, len(offsets))
	if narrow, ok := any(offsets).([]int32); ok {
		bulk.Add(rebased, narrow, -int32(first))
	} else {
		for i, offset := range offsets {
			rebased[i] = int32(offset - first)
		}
	}
	v.Starts, v.Ends = rebased[:v.Size], rebased[1:]
	if v.Null != nil {
		v.Ends = mem.Clone(a, v.Ends)
		for i, null := range v.Null {
			if null {
				v.Ends[i] = v.Starts[i]
			}
		}
	}
}

// A view is four int32s: a length, and then the value itself or, for a long
// one, its first bytes, its buffer and its offset there.
type view struct{ length, _, buffer, offset int32 }

const (
	viewBytes   = arrow.ViewHeaderSizeBytes
	lengthBytes = 4
	mostInline  = viewBytes - lengthBytes
)

// fromViews makes a short value a span of its own view. If there are long ones,
// it copies the views and then those values into one buffer.
func fromViews(a *mem.Arena, v *Vector, data arrow.ArrayData) {
	v.Data = bufferBytes(data, 1)[data.Offset()*viewBytes:][:v.Size*viewBytes]
	views := mem.Cast[view](v.Data)
	starts, ends := mem.Make[int32](a, v.Size)[:len(views)], mem.Make[int32](a, v.Size)[:len(views)]
	v.Starts, v.Ends = starts, ends
	size, null := len(v.Data), v.Null
	long := mem.Make[int32](a, v.Size)[:0]
	for i := range views {
		start, n := i*viewBytes+lengthBytes, int(views[i].length)
		if null != nil && null[i] {
			n = 0
		} else if n > mostInline {
			start, size, long = size, size+n, append(long, int32(i))
		}
		starts[i], ends[i] = int32(start), int32(start+n)
	}
	if len(long) == 0 && cap(v.Data)-len(v.Data) >= mem.Slack {
		return
	}
	checkTextSize(size)
	v.Data = append(mem.Make[byte](a, size)[:0], v.Data...)[:size]
	buffers := data.Buffers()[2:]
	// Values that lie end to end, as most do, are copied at once.
	for len(long) > 0 {
		first, count := views[long[0]], 1
		end := first.offset + first.length
		for ; count < len(long) && views[long[count]].offset == end && views[long[count]].buffer == first.buffer; count++ {
			end += views[long[count]].length
		}
		copy(v.Data[starts[long[0]]:], buffers[first.buffer].Bytes()[first.offset:end])
		long = long[count:]
	}
}

// TakeArrow is FromArrow and Take, at a cost that follows the number of rows and
// not the length of arr. Rows may hold -1. The result shares no dictionary with
// arr when it is exported, so arr may lie in an arena.
func TakeArrow(a *mem.Arena, arr arrow.Array, rows []int32) *Vector {
	from, to, gaps := int32(min(arr.Len(), math.MaxInt32)), int32(0), false
	for _, row := range rows {
		if row < 0 {
			gaps = true
		} else {
			from, to = min(from, row), max(to, row+1)
		}
	}
	from = min(from, to)
	if isSparse(int(to-from), len(rows)) {
		if v := gatherArrow(a, arr, rows); v != nil {
			return v
		}
	}
	rebased := mem.Make[int32](a, len(rows))
	for i, row := range rows {
		rebased[i] = max(row-from, -1)
	}
	stretch := array.NewSlice(arr, int64(from), int64(to))
	a.OnRelease(stretch.Release)
	v := FromArrow(a, stretch).Take(a, rebased, gaps)
	v.origin = nil
	return v
}

// isSparse reports whether rows use so few of some values that work on all of
// those, batch after batch, would take quadratic time.
func isSparse(values, rows int) bool { return values > max(4*rows, 4096) }

// gatherArrow copies rows of arr one by one. It returns nil for arrays that have
// bits, children or an encoding.
func gatherArrow(a *mem.Arena, arr arrow.Array, rows []int32) *Vector {
	if LayoutOf(arr.DataType()) == Fixed {
		return gatherArrowFixed(a, arr, rows)
	}
	texts, isString := storageOf(arr).(interface{ Value(int) string })
	binaries, isBinary := storageOf(arr).(interface{ Value(int) []byte })
	if !isString && !isBinary {
		return nil
	}
	b := NewBuilder(a, len(rows), 16*len(rows))
	for _, row := range rows {
		switch {
		case row < 0 || arr.IsNull(int(row)):
			b.AppendNull()
		case isString:
			text := texts.Value(int(row))
			b.End(append(b.Room(len(text)), text...))
		default:
			b.Append(binaries.Value(int(row)))
		}
	}
	return b.Vector(arr.DataType())
}

func gatherArrowFixed(a *mem.Arena, arr arrow.Array, rows []int32) *Vector {
	if id := storageOf(arr).DataType().ID(); id == arrow.NULL || id == arrow.BOOL || id == arrow.DICTIONARY || id == arrow.RUN_END_ENCODED {
		return nil
	}
	null := mem.Make[bool](a, len(rows))
	for i, row := range rows {
		null[i] = row < 0 || arr.IsNull(int(row))
	}
	if !Any(null) {
		null = nil
	}
	all := &Vector{Type: arr.DataType(), Size: arr.Len(), Data: bufferBytes(arr.Data(), 1)[arr.Data().Offset()*Width(arr.DataType()):], Index: rows, Gaps: true}
	return &Vector{Type: all.Type, Size: len(rows), Null: null, Data: gatherFixed(a, all)}
}
