package vec

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// ToArrow copies the rows of v to an array of type t, which the caller
// releases. The array's buffers come from alloc, but for a large dictionary of
// the input, which it may retain; a is for scratch. At any depth, t may lack
// encodings that v's type has.
func ToArrow(alloc memory.Allocator, a *mem.Arena, t arrow.DataType, v *Vector) arrow.Array {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return toDictionary(alloc, a, t, v)
	case *arrow.RunEndEncodedType:
		return toRuns(alloc, a, t, v)
	}
	if v.Layout() == Nested {
		return toNested(alloc, a, t, v)
	}
	if !v.Repeats() && v.Layout() == Text {
		v = v.Flat(a)
	}
	null := v.NullRows(a)
	out := newOutput(alloc, v.Rows(), null)
	switch StorageType(t).ID() {
	case arrow.NULL:
		out.release()
		out = &output{rows: v.Rows(), nulls: v.Rows(), buffers: []*memory.Buffer{nil}}
	case arrow.BOOL:
		PackBits(out.buffer((v.Rows()+7)/8), Values[bool](v.Flat(a)), false)
	case arrow.STRING, arrow.BINARY:
		toOffsets[int32](out, a, v)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		toOffsets[int64](out, a, v)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		toViews(out, a, v)
	default:
		toFixed(out, a, Width(t), v, null)
	}
	return out.array(t)
}

// toFixed writes zeros under nulls, where recycled memory may lie that must not reach a file.
func toFixed(o *output, a *mem.Arena, width int, v *Vector, null []bool) {
	data := o.buffer(o.rows * width)
	if width == 8 && v.Index != nil && !v.Gaps {
		gatherWords(mem.Cast[uint64](data), Values[uint64](v), v.Index, mem.Cast[uint8](null))
		return
	}
	copy(data, v.Flat(a).Data)
	if o.nulls > 0 {
		for _, i := range Where(a, null, true) {
			clear(data[int(i)*width:][:width])
		}
	}
}

func gatherWords(to, from []uint64, index []int32, null []uint8) {
	if len(null) == 0 {
		GatherTo(to, from, index)
		return
	}
	to, null = to[:len(index)], null[:len(index)]
	for row, i := range index {
		to[row] = from[i] & (uint64(null[row]) - 1)
	}
}

// An UnzeroedAllocator can save the zeroing of a buffer that will be overwritten.
// Its arrays are for another runtime, so they share no buffer that may be Go's.
type UnzeroedAllocator interface {
	// AllocateUnzeroed is Allocate with arbitrary contents.
	AllocateUnzeroed(size int) []byte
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
	var buffer *memory.Buffer
	if alloc, ok := o.alloc.(UnzeroedAllocator); ok {
		buffer = memory.NewBufferWithAllocator(alloc.AllocateUnzeroed(size+mem.Slack), o.alloc)
	} else {
		buffer = memory.NewResizableBuffer(o.alloc)
		buffer.Reserve(size + mem.Slack)
	}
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

func toOffsets[Offset int32 | int64](o *output, a *mem.Arena, v *Vector) {
	ends := offsetBuffer[Offset](o)[1:]
	if v.Index == nil || v.Gaps {
		v = v.Flat(a)
		data := textBuffer[Offset](o, v.TextSize())
		packText(data, 0, ends, v)
		clear(data[len(data):][:mem.Slack])
		return
	}
	// Repeated values go straight to their rows, with no spans gathered on the way.
	data := textBuffer[Offset](o, sumLengths(ends, v.Starts, v.Ends, v.Index))
	copyRepeated(mem.RawOf(data), mem.RawOf(v.Data), ends, v.Starts, v.Index)
	clear(data[len(data):][:mem.Slack])
}

func textBuffer[Offset int32 | int64](o *output, size int) []byte {
	if _, narrow := any(Offset(0)).(int32); narrow {
		checkTextSize(size)
	}
	return o.buffer(size)
}

func sumLengths[Offset int32 | int64](sums []Offset, starts, ends, index []int32) (size int) {
	sums, ends = sums[:len(index)], ends[:len(starts)]
	for row, i := range index {
		size += int(ends[i] - starts[i])
		sums[row] = Offset(size)
	}
	return size
}

func copyRepeated[Offset int32 | int64](to, from mem.Raw, ends []Offset, starts, index []int32) {
	at, ends := 0, ends[:len(index)]
	for row, i := range index {
		to.Copy(at, from, int(starts[i]), int(ends[row])-at)
		at = int(ends[row])
	}
}

// toViews gives the rows that share a value one copy of it.
func toViews(o *output, a *mem.Arena, v *Vector) {
	rows := mem.Cast[[2]uint64](o.buffer(v.Rows() * viewBytes))
	if v.Index == nil {
		makeViews(o, rows, v)
		return
	}
	// A value that no row uses must not reach a file. Gaps get the empty view in front.
	used := Vector{Data: v.Data, Starts: mem.Zeroed[int32](a, v.Size+1), Ends: mem.Zeroed[int32](a, v.Size+1)}
	for _, i := range v.Index {
		if i >= 0 {
			used.Starts[i+1], used.Ends[i+1] = v.Starts[i], v.Ends[i]
		}
	}
	views := mem.Make[[2]uint64](a, v.Size+1)
	makeViews(o, views, &used)
	for row, i := range v.Index {
		rows[row] = views[i+1]
	}
}

// inlineMasks keep, of the two words of a view, the bytes of a short value of each length.
var inlineMasks = func() (masks [mostInline + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{(1<<(8*n) - 1) << 32, 1<<(8*max(n-4, 0)) - 1}
	}
	return masks
}()

// makeViews fills in a view for each span of v, and adds the buffer of the long ones.
func makeViews(o *output, views [][2]uint64, v *Vector) {
	size, ends := 0, v.Ends[:len(v.Starts)]
	for i, start := range v.Starts {
		if n := int(ends[i] - start); n > mostInline {
			size += n
		}
	}
	checkTextSize(size)
	data := o.buffer(size)
	to, from, at := mem.RawOf(data), mem.RawOf(v.Data), 0
	for i, start := range v.Starts {
		n := int(ends[i] - start)
		head := from.Word(int(start))<<32 | uint64(n)
		if n <= mostInline {
			views[i] = [2]uint64{head&inlineMasks[n][0] | uint64(n), from.Word(int(start)+4) & inlineMasks[n][1]}
			continue
		}
		views[i] = [2]uint64{head, uint64(at) << 32}
		to.Copy(at, from, int(start), n)
		at += n
	}
	clear(data[size:][:mem.Slack])
}
