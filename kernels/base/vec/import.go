package vec

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// FromArrow returns the rows of arr, sharing its buffers where it can. The
// caller keeps arr alive as long as the vector.
func FromArrow(a *mem.Arena, arr arrow.Array) *Vector {
	if dictionary, ok := arr.(*array.Dictionary); ok {
		return fromDictionary(a, dictionary)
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

func bufferBytes(data arrow.ArrayData, i int) []byte {
	if buffer := data.Buffers()[i]; buffer != nil {
		return buffer.Bytes()
	}
	return nil
}

func nullFlags(a *mem.Arena, arr arrow.Array) []bool {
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
	v.Data = bufferBytes(data, 2)[first:last]
	if cap(v.Data)-len(v.Data) < mem.Slack {
		v.Data = mem.Clone(a, v.Data)
	}
	rebased := mem.Make[int32](a, len(offsets))
	for i, offset := range offsets {
		rebased[i] = int32(offset - first)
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

func fromDictionary(a *mem.Arena, dictionary *array.Dictionary) *Vector {
	indices := FromArrow(a, dictionary.Indices())
	var index []int32
	switch indices.Type.ID() {
	case arrow.INT8, arrow.UINT8:
		index = toIndex[uint8](a, indices)
	case arrow.INT16, arrow.UINT16:
		index = toIndex[uint16](a, indices)
	case arrow.INT32, arrow.UINT32:
		index = toIndex[uint32](a, indices)
	default:
		index = toIndex[uint64](a, indices)
	}
	// Dictionary() caches its result without a lock, and workers share arrays.
	values := array.MakeFromData(dictionary.Data().Dictionary())
	a.OnRelease(values.Release)
	return FromArrow(a, values).Take(a, index, indices.Null != nil)
}

func toIndex[T uint8 | uint16 | uint32 | uint64](a *mem.Arena, indices *Vector) []int32 {
	index := mem.Make[int32](a, indices.Size)
	for row, i := range Values[T](indices) {
		index[row] = int32(i)
	}
	for row, null := range indices.Null {
		if null {
			index[row] = -1
		}
	}
	return index
}
