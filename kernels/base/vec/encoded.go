package vec

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/encoded"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// This file turns Arrow's dictionary and run-end encodings into an Index, and back.

// An origin is a dictionary far larger than its batch. Copying it for each batch
// would take quadratic time, so it is passed on to the output as it is.
type origin struct {
	dictionary arrow.ArrayData
	// values are those that the vector was given; a step may have changed them since.
	values Vector
	// codes has the place of each value in the dictionary. It is nil if they are all there.
	codes []int32
}

func same[T any](x, y []T) bool { return len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0]) }

func (o *origin) hasValuesOf(v *Vector) bool {
	return same(v.Data, o.values.Data) && same(v.Starts, o.values.Starts) && same(v.Ends, o.values.Ends) &&
		same(v.Null, o.values.Null) && v.Nested == o.values.Nested
}

// HasLargeDictionary reports whether ToArrow may share a dictionary with the input.
func (v *Vector) HasLargeDictionary() bool { return v.origin != nil }

// SharesDictionary reports whether arr, which ToArrow made of v, has the very dictionary of the input.
func (v *Vector) SharesDictionary(arr arrow.Array) bool {
	_, isDictionary := arr.(*array.Dictionary)
	return isDictionary && v.origin != nil && arr.Data().Dictionary() == v.origin.dictionary
}

// An Importer is FromArrow for the batches of one column. It imports a large ordered
// dictionary only once while they share it. Workers may use it side by side.
type Importer struct {
	mu sync.Mutex
	// dictionary is retained, so that no other can come to have its buffers.
	dictionary arrow.ArrayData
	values     *Vector
}

// FromArrow is the function of that name.
func (im *Importer) FromArrow(a *mem.Arena, arr arrow.Array) *Vector {
	if dictionary, ok := arr.(*array.Dictionary); ok {
		return fromDictionary(a, dictionary, im)
	}
	return FromArrow(a, arr)
}

// valuesOf returns all the values of a dictionary. The importer may be nil.
func (im *Importer) valuesOf(a *mem.Arena, dictionary arrow.Array) *Vector {
	data := dictionary.Data()
	if im == nil || LayoutOf(data.DataType()) == Nested || len(data.Children()) > 0 || data.DataType().ID() == arrow.DICTIONARY {
		return FromArrow(a, dictionary).Flat(a)
	}
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.dictionary == nil || !sameBuffers(im.dictionary, data) {
		values := FromArrow(nil, dictionary).Flat(nil)
		im.Release()
		data.Retain()
		im.dictionary, im.values = data, values
	}
	return im.values
}

// sameBuffers reports whether two arrays with no children are the same rows of the same memory.
func sameBuffers(x, y arrow.ArrayData) bool {
	sameBuffer := func(x, y *memory.Buffer) bool { return x == y || x != nil && y != nil && same(x.Bytes(), y.Bytes()) }
	return x.Len() == y.Len() && x.Offset() == y.Offset() && slices.EqualFunc(x.Buffers(), y.Buffers(), sameBuffer)
}

// Release frees what the importer holds. Its vectors stay valid as long as their arrays.
func (im *Importer) Release() {
	if im.dictionary != nil {
		im.dictionary.Release()
		im.dictionary, im.values = nil, nil
	}
}

// A DictionaryCopy serves a writer that keeps the dictionary of a column for longer
// than the input lives. It copies the first large one, once. Batches with any other
// get the values that they use, so that one which keeps growing is not sent each time.
type DictionaryCopy struct{ source, copy arrow.ArrayData }

// Detach returns v, which has a large dictionary, such that ToArrow shares only the Go heap.
func (c *DictionaryCopy) Detach(v *Vector) *Vector {
	detached, from := *v, *v.origin
	if c.source == nil {
		values := SharedArray(from.dictionary)
		defer values.Release()
		c.source, c.copy = from.dictionary, ToArrow(memory.DefaultAllocator, nil, values.DataType(), FromArrow(nil, values)).Data()
	}
	detached.origin = nil
	if c.source == from.dictionary {
		from.dictionary, detached.origin = c.copy, &from
	}
	return &detached
}

// SharedArray is array.MakeFromData for data that other goroutines use too. That writes to data of the type Null.
func SharedArray(data arrow.ArrayData) arrow.Array {
	if data.DataType().ID() == arrow.NULL {
		return array.NewNull(data.Len())
	}
	return array.MakeFromData(data)
}

// fromDictionary takes only the values in use from a large dictionary, unless it
// is ordered: then the positions of the values have a meaning.
func fromDictionary(a *mem.Arena, arr *array.Dictionary, importer *Importer) *Vector {
	indices := FromArrow(a, arr.Indices())
	index, gaps := toIndex(a, indices), indices.Null != nil
	// Dictionary() caches its result without a lock, and workers share arrays.
	dictionary := SharedArray(arr.Data().Dictionary())
	a.OnRelease(dictionary.Release)
	if !isSparse(dictionary.Len(), len(index)) {
		return FromArrow(a, dictionary).Take(a, index, gaps)
	}
	from := &origin{dictionary: dictionary.Data()}
	if arr.DataType().(*arrow.DictionaryType).Ordered {
		from.values = *importer.valuesOf(a, dictionary)
	} else {
		from.codes = renumber(a, index)
		from.values = *TakeArrow(a, dictionary, from.codes).Flat(a)
	}
	v := from.values.Take(a, index, gaps)
	v.origin = from
	return v
}

// toIndex returns integers, none of them negative, as an Index.
func toIndex(a *mem.Arena, integers *Vector) []int32 {
	index := mem.Make[int32](a, integers.Size)
	switch Width(integers.Type) {
	case 1:
		narrow(index, Values[uint8](integers))
	case 2:
		narrow(index, Values[uint16](integers))
	case 4:
		copy(index, Values[int32](integers))
	default:
		narrow(index, Values[uint64](integers))
	}
	for row, null := range integers.Null {
		if null {
			index[row] = -1
		}
	}
	return index
}

func narrow[T uint8 | uint16 | uint64](to []int32, from []T) {
	for row, i := range from {
		to[row] = int32(i)
	}
}

// renumber replaces the codes in index, but for -1, with numbers that count from 0
// in first-seen order. It returns the code of each number.
func renumber(a *mem.Arena, index []int32) (codes []int32) {
	width := bits.Len(uint(2 * len(index)))
	slots, codes := mem.Filled[int32](a, 1<<width, -1), mem.Make[int32](a, len(index))[:0]
	for row, code := range index {
		if code < 0 {
			continue
		}
		at := uint64(code) * 0x9e3779b97f4a7c15 >> (64 - width)
		for slots[at] >= 0 && codes[slots[at]] != code {
			at = (at + 1) & (1<<width - 1)
		}
		if slots[at] < 0 {
			slots[at], codes = int32(len(codes)), append(codes, code)
		}
		index[row] = slots[at]
	}
	return codes
}

// toDictionary keeps v's values as the dictionary.
func toDictionary(alloc memory.Allocator, a *mem.Arena, t *arrow.DictionaryType, v *Vector) arrow.Array {
	if v.Index == nil {
		v = distinctValues(a, v)
	}
	var values arrow.Array
	index := v.Index
	if _, foreign := alloc.(UnzeroedAllocator); !foreign && v.origin != nil && v.origin.hasValuesOf(v) && arrow.TypeEqual(t.ValueType, v.origin.dictionary.DataType()) {
		values = SharedArray(v.origin.dictionary)
		if v.origin.codes != nil {
			index = PerRow(a, v, v.origin.codes, -1)
		}
	} else {
		values = ToArrow(alloc, a, t.ValueType, v.Base())
	}
	defer values.Release()
	indices := toIntegers(alloc, a, t.IndexType, index, v.NullRows(a))
	defer indices.Release()
	return array.NewDictionaryArray(t, indices, values)
}

// toIntegers makes the indices or the run ends of an encoding. Steps give a column
// an encoded type only while they pass its values on, so these seldom outgrow t.
func toIntegers(alloc memory.Allocator, a *mem.Arena, t arrow.DataType, numbers []int32, null []bool) arrow.Array {
	width, greatest := Width(t), int32(0)
	integers := &Vector{Type: t, Size: len(numbers), Null: null, Data: mem.Make[byte](a, len(numbers)*width)}
	for row, n := range numbers {
		mem.RawOf(integers.Data).SetWord(row*width, uint64(max(n, 0)))
		greatest = max(greatest, n)
	}
	if used := bits.Len32(uint32(greatest)); used > 8*width || used == 8*width && arrow.IsSignedInteger(t.ID()) {
		panic(Unsupported{fmt.Sprintf("a dictionary or run-end encoded column outgrows its %s positions; write the input with wider ones", t)})
	}
	return ToArrow(alloc, a, t, integers)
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

// fromRuns takes the values of the runs that arr covers, which may be a slice.
func fromRuns(a *mem.Arena, arr *array.RunEndEncoded) *Vector {
	if arr.Len() == 0 {
		return Nulls(a, arr.DataType(), 0).Flat(a)
	}
	first, index := encoded.FindPhysicalOffset(arr.Data()), mem.Make[int32](a, arr.Len())
	endOf, run := runEnds(arr.RunEndsArr()), first
	for row := range index {
		for endOf(run) <= int64(arr.Offset()+row) {
			run++
		}
		index[row] = int32(run)
	}
	return TakeArrow(a, arr.Values(), index)
}

func runEnds(ends arrow.Array) func(run int) int64 {
	switch ends := ends.(type) {
	case *array.Int16:
		return func(run int) int64 { return int64(ends.Value(run)) }
	case *array.Int32:
		return func(run int) int64 { return int64(ends.Value(run)) }
	}
	return ends.(*array.Int64).Value
}

// toRuns makes one run of the neighbouring rows that share a value.
func toRuns(alloc memory.Allocator, a *mem.Arena, t *arrow.RunEndEncodedType, v *Vector) arrow.Array {
	ends, lasts := mem.Make[int32](a, v.Rows())[:0], mem.Make[int32](a, v.Rows())[:0]
	for row := range v.Rows() {
		if row+1 == v.Rows() || v.Index == nil || v.Index[row] != v.Index[row+1] {
			ends, lasts = append(ends, int32(row+1)), append(lasts, int32(row))
		}
	}
	out := newOutput(alloc, v.Rows(), nil)
	out.child(toIntegers(alloc, a, t.RunEnds(), ends, nil))
	out.child(ToArrow(alloc, a, t.Encoded(), v.Take(a, lasts, false)))
	return out.array(t)
}
