package vec

import (
	"bytes"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A loan says that an array has the very rows of a vector. Steps copy a vector to change
// it, and with it the loan, so that holds only for the vector at this address.
type loan struct {
	lender arrow.Array
	to     *Vector
	// unread is set if the vector has an Index and no values. That holds for its copies too.
	unread bool
}

// LentBy returns v, which was imported from arr, such that an Exporter gives arr for it.
// The caller keeps arr alive as long as the vector.
func (v *Vector) LentBy(arr arrow.Array) *Vector {
	lent := *v
	lent.loan = &loan{lender: arr, to: &lent}
	return &lent
}

// Unread stands for arr, an array of text, on a way to an Exporter along which rows are
// chosen and no value is looked at. It costs no time. Rows count from 0 to the length of arr.
func Unread(arr arrow.Array, rows []int32) *Vector {
	v := &Vector{Type: arr.DataType(), Size: arr.Len(), Index: rows}
	v.loan = &loan{lender: arr, to: v, unread: true}
	return v
}

// Lender returns the array that LentBy or Unread gave v, or nil.
func (v *Vector) Lender() arrow.Array {
	if v.loan == nil || v.loan.to != v {
		return nil
	}
	return v.loan.lender
}

// An Exporter is ToArrow for the batches of one column. It copies no lent column, and
// a constant or a large ordered dictionary only once. Workers may use it side by side.
type Exporter struct {
	alloc memory.Allocator
	t     arrow.DataType

	// mu guards the fields below, which remember the last copy of either kind.
	mu sync.Mutex
	// constant has value in every row.
	constant arrow.Array
	value    []byte
	// dictionary is a copy of from, which is retained so that no other can come to have its buffers.
	dictionary arrow.Array
	from       arrow.ArrayData
}

// NewExporter returns an exporter to arrays of type t. The caller releases it.
func NewExporter(alloc memory.Allocator, t arrow.DataType) *Exporter {
	return &Exporter{alloc: alloc, t: t}
}

// ToArrow is the function of that name. It also returns how many bytes of the array are its own.
func (e *Exporter) ToArrow(a *mem.Arena, v *Vector) (arr arrow.Array, ownBytes int) {
	const leastConstantRows = 1024
	// Package cdata would apply the offset of a sliced struct or union twice, so nested columns are copied.
	if lender := v.Lender(); lender != nil && v.Layout() != Nested && arrow.TypeEqual(lender.DataType(), e.t) {
		lender.Retain()
		return lender, 0
	}
	if v.loan != nil && v.loan.unread {
		if arr = e.takeUnread(a, v); arr != nil {
			return arr, int(arr.Data().SizeInBytes())
		}
		v = FromArrow(a, v.loan.lender).Take(a, v.Index, v.Gaps)
	}
	dictionary, isDictionary := e.t.(*arrow.DictionaryType)
	_, foreign := e.alloc.(UnzeroedAllocator)
	switch {
	case isDictionary && foreign && v.hasWholeDictionary():
		indices := toIntegers(e.alloc, a, dictionary.IndexType, v.Index, v.NullRows(a))
		defer indices.Release()
		return e.withDictionary(a, dictionary, indices, v), int(indices.Data().SizeInBytes())
	case v.Size == 1 && len(v.Index) >= leastConstantRows && !v.Gaps && !Any(v.Null) && v.Layout() != Nested:
		return e.repeated(a, v), 0
	}
	arr = ToArrow(e.alloc, a, e.t, v)
	if v.SharesDictionary(arr) {
		return arr, int(arr.(*array.Dictionary).Indices().Data().SizeInBytes())
	}
	return arr, int(arr.Data().SizeInBytes())
}

// takeUnread copies the rows of an unread vector, and looks at no others. It returns nil if they have to be imported.
func (e *Exporter) takeUnread(a *mem.Arena, v *Vector) arrow.Array {
	if e.t.ID() != v.Type.ID() || v.Gaps {
		return nil
	}
	switch from := v.loan.lender; e.t.ID() {
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return takeViews(e.alloc, a, from, v.Index)
	case arrow.STRING, arrow.BINARY:
		return takeText(e.alloc, a, from, v.Index)
	}
	return nil
}

// takeText copies rows of an array with 32-bit offsets. It returns nil if the text lacks slack, or a null has some.
func takeText(alloc memory.Allocator, a *mem.Arena, arr arrow.Array, rows []int32) arrow.Array {
	text, offsets := bufferBytes(arr.Data(), 2), mem.Cast[int32](bufferBytes(arr.Data(), 1))[arr.Data().Offset():][:arr.Len()+1]
	if cap(text)-int(offsets[arr.Len()]) < mem.Slack {
		return nil
	}
	null := nullFlags(a, arr)
	if null != nil {
		null = Gather(a, null, rows)
		if slices.ContainsFunc(Where(a, null, true), func(row int32) bool { return offsets[rows[row]] != offsets[rows[row]+1] }) {
			return nil
		}
	}
	out := newOutput(alloc, len(rows), null)
	toOffsets[int32](out, a, &Vector{Data: text, Starts: offsets[:arr.Len()], Ends: offsets[1:], Index: rows})
	return out.array(arr.DataType())
}

// takeViews copies rows of an array of views in one pass, with no spans between.
func takeViews(alloc memory.Allocator, a *mem.Arena, arr arrow.Array, rows []int32) arrow.Array {
	data, null := arr.Data(), nullFlags(a, arr)
	if null != nil {
		null = Gather(a, null, rows)
	}
	out := newOutput(alloc, len(rows), null)
	words := mem.Cast[[2]uint64](out.buffer(len(rows) * viewBytes))
	GatherTo(words, mem.Cast[[2]uint64](bufferBytes(data, 1))[data.Offset():], rows)
	views, size := mem.Cast[view](words), 0
	for row := range views {
		if null != nil && null[row] {
			words[row] = [2]uint64{}
		} else if n := int(views[row].length); n > mostInline {
			size += n
		}
	}
	checkTextSize(size)
	// Long values are copied too, so that a few rows do not keep all the text of arr alive.
	long, buffers := out.buffer(size), data.Buffers()[2:]
	for row, at := 0, 0; at < size; row++ {
		if v := &views[row]; int(v.length) > mostInline {
			copy(long[at:], buffers[v.buffer].Bytes()[v.offset:][:v.length])
			v.buffer, v.offset, at = 0, int32(at), at+int(v.length)
		}
	}
	return out.array(arr.DataType())
}

// hasWholeDictionary reports whether the values of v are all those of a large dictionary that sameBuffers can tell again.
func (v *Vector) hasWholeDictionary() bool {
	from := v.origin
	return from != nil && v.Index != nil && from.codes == nil && from.hasValuesOf(v) &&
		len(from.dictionary.Children()) == 0 && from.dictionary.DataType().ID() != arrow.DICTIONARY
}

// repeated exports v, whose rows all have its one value.
func (e *Exporter) repeated(a *mem.Arena, v *Vector) arrow.Array {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.constant == nil || e.constant.Len() < v.Rows() || !bytes.Equal(e.value, v.Bytes(0)) {
		made := ToArrow(e.alloc, a, e.t, v)
		e.dropConstant()
		e.constant, e.value = made, bytes.Clone(v.Bytes(0))
	}
	return array.NewSlice(e.constant, 0, int64(v.Rows()))
}

func (e *Exporter) withDictionary(a *mem.Arena, t *arrow.DictionaryType, indices arrow.Array, v *Vector) arrow.Array {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.from == nil || !sameBuffers(e.from, v.origin.dictionary) {
		made := ToArrow(e.alloc, a, t.ValueType, v.Base())
		e.dropDictionary()
		e.dictionary, e.from = made, v.origin.dictionary
		e.from.Retain()
	}
	return array.NewDictionaryArray(t, indices, e.dictionary)
}

func (e *Exporter) dropConstant() {
	if e.constant != nil {
		e.constant.Release()
		e.constant = nil
	}
}

func (e *Exporter) dropDictionary() {
	if e.from != nil {
		e.dictionary.Release()
		e.from.Release()
		e.dictionary, e.from = nil, nil
	}
}

// Release frees what the exporter holds. Its arrays stay valid.
func (e *Exporter) Release() {
	e.dropConstant()
	e.dropDictionary()
}
